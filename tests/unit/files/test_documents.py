import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from seawall.errors import InputError
from seawall.files.documents import Document
from seawall.files.parsing import Unreadable, parse_documents, read_documents, scan_documents
from seawall.files.sources import MAX_BYTES, find_files

TWO = "# Grüße\na: 1\nb:\n  - x\n  - c: 2\n---\n---\nd: 3\n"


def data(text):
    [document] = parse_documents(text, "f.yaml")
    return document.data


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding, line_end):
    file = tmp_path / "f.yaml"
    file.write_bytes(TWO.replace("\n", line_end).encode(encoding))
    first, second = read_documents([file])
    assert (first.data, second.data) == ({"a": 1, "b": ["x", {"c": 2}]}, {"d": 3})
    assert (first.line(("b", 1, "c")), first.line(("b", 7)), second.line(("d",))) == (5, 3, 8)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *[("yes", True), ("Off", False), ("n", False), ("'yes'", "yes"), ("!!str 5", "5"), ("~", None), ("", None)],
        *[("010", 8), ("0x10", 16), ("1_000", 1000), ("1e3", 1000), ("10.0", 10), (".5", 0.5), ("-0", 0), ("089", 89)],
        *[(text, text) for text in ("2027-01-02", "2027-01-02T19:00:00Z", "1:30", "1.2.3", "5m", "=", "-x")],
    ],
)
def test_values_are_read_as_kubectl_reads_them(text, value):
    read = data(f"v: {text}")["v"]
    assert (read, type(read)) == (value, type(value))


def test_keys_are_always_text():
    assert data("{0: a, 0.5: b, on: c}") == {"0": "a", "0.5": "b", "true": "c"}


def test_merged_keys_give_way_to_own_keys_and_are_not_repeats():
    [document] = parse_documents("a: &a {p: 1, q: 1}\nb: &b {q: 2, r: 2}\nc: {p: 3, <<: [*a, *b], r: 3}", "f.yaml")
    assert document.data["c"] == {"p": 3, "q": 1, "r": 3}
    assert document.repeated_keys() == []


def test_a_repeated_key_names_both_lines():
    [document] = parse_documents("spec:\n  a: 1\n  b: 2\n  a: 3\n", "f.yaml")
    assert list(map(str, document.repeated_keys())) == ["f.yaml:4: spec.a: is given twice; the first is on line 2"]


def test_the_items_of_a_list_are_documents_with_their_own_lines():
    documents = parse_documents("kind: List\nitems:\n- kind: A\n- kind: B\n  spec: 1\n", "f.yaml")
    assert [(each.data["kind"], each.line(("spec",))) for each in documents] == [("A", 3), ("B", 5)]


@given(
    st.recursive(
        st.booleans() | st.integers(-(2**62), 2**62) | st.text(st.characters(max_codepoint=0xD7FF)),
        lambda inner: st.lists(inner) | st.dictionaries(st.text("abc 1:#", max_size=5), inner),
    )
)
def test_json_and_quoted_yaml_read_back(value):
    assert data(json.dumps({"v": value}, indent="\t")) == {"v": value}
    assert data(yaml.safe_dump({"v": value}, default_style='"')) == {"v": value}


BOMB = "a0: &a0 [lol, lol]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 30))
LADDER = "a0: &a0 []\n" + "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 100))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a:\n\tb: 1\n", "f.yaml:2: not valid YAML: a tab is used to indent"),
        ("a: 1\n---\nb: [1,\nc: 2\n", r"f.yaml:4: not valid YAML: .* starts on line 3"),
        ("a: 1\n  b: 2\n", "f.yaml:2: .*check the indentation"),
        ("a: 1\nb: \x1b[2J\n", "f.yaml:2: not valid YAML: it holds a control character"),
        ("a:\xa01\nb: 2\n", "f.yaml:2: not valid YAML: a no-break space"),
        ("```yaml\na: 1\n```\n", "f.yaml:1: not valid YAML: this line is a Markdown fence"),
        ("a: {{ b }}\n", "f.yaml:1: not valid YAML: a key must be a plain value"),
        ("a: &a [*a]\n", r"f.yaml:1: the alias \*a has no finished anchor"),
        ("a: {<<: 1}\n", "<< merges only mappings"),
        pytest.param("- " * 1_000_000, "nested deeper than the limit of 64", id="nesting"),
        pytest.param(LADDER, "nested deeper than the limit of 64", id="nesting by aliases"),
        pytest.param("".join(f"k{n}: 1\n<<: {{}}\n" for n in range(70_000)), "limit of 16 << keys", id="merges"),
        pytest.param(BOMB, "aliases expand past the limit", id="aliases"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_line(text, message):
    with pytest.raises(InputError, match=message):
        parse_documents(text, "f.yaml")


def test_a_broken_document_does_not_hide_the_next():
    broken, fine = scan_documents("a: [\n---\nb: 1\n", "f.yaml")
    assert isinstance(broken, Unreadable)
    assert isinstance(fine, Document)
    assert fine.first_line == 3


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"#" * (MAX_BYTES + 1), "larger than the limit of 16 MiB"), (b"a: 1\nb: caf\xe9\n", ":2: is not UTF-8")],
    ids=["size", "encoding"],
)
def test_a_file_that_cannot_be_read_says_why(tmp_path, content, message):
    (tmp_path / "f.yaml").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_documents([tmp_path])


def test_folders_give_each_yaml_and_json_file_once_and_nothing_hidden(tmp_path):
    for name in ("b.yml", "a/c.json", "a/notes.md", ".git/d.yaml"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "a/loop").symlink_to(tmp_path)
    assert find_files([tmp_path, tmp_path / "b.yml"]) == [str(tmp_path / "b.yml"), str(tmp_path / "a/c.json")]


def test_a_file_of_too_many_values_is_refused(monkeypatch):
    monkeypatch.setattr("seawall.files.builder.MAX_VALUES", 10)
    with pytest.raises(InputError, match=r"f.yaml:10: the file has more than the limit of 10 values"):
        parse_documents("- 1\n" * 20, "f.yaml")


def test_a_file_past_a_limit_gets_one_error_and_is_read_no_further(monkeypatch):
    [refused] = scan_documents("---\n" * 50_001, "f.yaml")
    assert "limit of 50,000 documents" in str(refused.error)
    monkeypatch.setattr("seawall.files.builder.MAX_VALUES", 4)
    assert [type(part) for part in scan_documents("---\na: 1\n" * 5, "f.yaml")] == [Document, Unreadable]
