import copy
import json
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from seawall.api.policy import ScalingPolicy
from seawall.cli import app
from seawall.files.documents import walk
from seawall.files.parsing import parse_documents
from seawall.migration.importing import import_autoscalers
from seawall.migration.output import as_yaml

TEXT = Path(__file__).with_name("autoscalers.yaml").read_text()
ITEMS = yaml.safe_load(TEXT)["items"]
CHECKOUT, CPU_ONLY, _, WORKER = ITEMS


def seawall(command, stdin):
    return CliRunner().invoke(app, [command, "-"], input=stdin)


def test_a_list_from_kubectl_gives_policies_that_validate_and_notes_on_the_rest():
    result = seawall("import", TEXT + "---\nkind: TriggerAuthentication")

    assert result.exit_code == 0
    assert [policy["metadata"]["name"] for policy in yaml.safe_load_all(result.stdout)] == ["checkout", "worker"]
    assert "Valid: 2 policies" in seawall("validate", result.stdout).output
    for stream in (result.stdout, result.stderr):
        assert "Not imported: HorizontalPodAutoscaler shop/search" in stream
        assert "Import the ScaledObject worker instead" in stream
        assert "hunter2" not in stream
    assert "Imported 2 of 4 autoscalers.\nPassed over: 1 TriggerAuthentication." in result.stderr


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_gives_the_same(encoding):
    assert seawall("import", TEXT.replace("\n", "\r\n").encode(encoding)).stdout == seawall("import", TEXT).stdout


def test_two_autoscalers_of_one_name_give_two_valid_policies():
    result = seawall("import", yaml.dump_all([CHECKOUT, WORKER | {"metadata": CHECKOUT["metadata"]}]))
    assert [policy["metadata"]["name"] for policy in yaml.safe_load_all(result.stdout)] == ["checkout", "checkout-2"]


def test_the_exit_code_tells_nothing_made_from_bad_input():
    assert seawall("import", yaml.dump(CPU_ONLY)).exit_code == 1
    assert "holds no HorizontalPodAutoscaler" in str(seawall("import", "kind: Service").exception)

    result = seawall("import", yaml.dump_all([CHECKOUT | {"spec": {}}, WORKER]))
    assert result.exit_code == 2
    assert "spec.scaleTargetRef.name: is required" in result.stderr
    assert yaml.safe_load(result.stdout)["metadata"]["name"] == "worker"


ODD_VALUES = [
    None,
    True,
    -1,
    0,
    10**400,
    1.5,
    "",
    "1e999",
    "NaN",
    "0o17",
    "x\nkind: Pod\x1b\u2028a: b",
    [],
    [1],
    {"a": 1},
]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.sampled_from([path for path, _ in walk(ITEMS) if path]), st.sampled_from(ODD_VALUES))
def test_whatever_a_field_holds_the_output_is_only_valid_policies(path, value):
    parent = items = copy.deepcopy(ITEMS)
    for step in path[:-1]:
        parent = parent[step]
    parent[path[-1]] = value

    results = import_autoscalers(parse_documents(json.dumps({"kind": "List", "items": items}), "in.json"))

    written = [document.data for document in parse_documents(as_yaml(results), "out.yaml")]
    assert written == [result.policy for result in results if result.policy]
    assert all(ScalingPolicy.model_validate(policy).spec.mode == "Observe" for policy in written)


def targets(*documents):
    policies = yaml.safe_load_all(seawall("import", yaml.dump_all(documents)).stdout)
    return [(each["spec"]["scaleTargetRef"]["name"], each["spec"]["signals"][0]["requestRate"]) for each in policies]


def test_under_flagger_the_policy_scales_the_primary():
    canary = {"kind": "Canary", "metadata": CHECKOUT["metadata"], "spec": {"targetRef": {"name": "checkout"}}}
    [(name, rate)] = targets(CHECKOUT, canary)
    assert name == "checkout-primary"
    assert 'pod=~"checkout-primary-' in rate["query"]

    made = copy.deepcopy(CHECKOUT)
    made["metadata"] |= {"name": "checkout-primary", "ownerReferences": [{"kind": "Canary", "name": "checkout"}]}
    made["spec"]["scaleTargetRef"]["name"] = "checkout-primary"
    assert targets(CHECKOUT, made) == [(name, rate)]
    assert targets(CHECKOUT, canary | {"metadata": {"name": "checkout", "namespace": "other"}})[0][0] == "checkout"
