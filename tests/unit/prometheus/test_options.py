import pytest
import typer
from typer.testing import CliRunner

from seawall.cli.prometheus_options import with_prometheus
from seawall.errors import InputError
from seawall.prometheus.client import Client
from seawall.prometheus.connection import Connection

URL = "https://127.0.0.1:1"


def parse(*arguments, **environment):
    app, seen = typer.Typer(), []

    @app.command()
    @with_prometheus
    def command(prometheus: Connection | None = None):
        seen.append(prometheus)

    CliRunner().invoke(app, arguments, env=environment, catch_exceptions=False)
    return seen[0]


def test_options_and_variables_make_a_connection():
    assert parse(SEAWALL_PROMETHEUS_URL=None) is None
    connection = parse(
        "--prometheus-max-qps=5",
        SEAWALL_PROMETHEUS_URL="https://me:p%40ss@127.0.0.1:1/prefix/\n",
        SEAWALL_PROMETHEUS_HEADER="X-Scope-OrgID: a|b\nX-Note: two words\n",
    )
    assert (str(connection), connection.url_credentials) == (f"{URL}/prefix", ("me", "p@ss"))
    assert (connection.extra_headers, connection.max_qps) == ({"X-Scope-OrgID": "a|b", "X-Note": "two words"}, 5)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"url": "me:hunter2@127.0.0.1:1"}, "expected http"),
        ({"url": "http://me:hunter2/x@127.0.0.1:1"}, "percent-encode"),
        ({"url": "http://me:1/hunter2@127.0.0.1:1"}, "percent-encode"),
        ({"url": "http://me:1#hunter2@127.0.0.1:1"}, "percent-encode"),
        ({"url": f"{URL}?token=hunter2"}, "with no ?"),
        ({"url": URL, "headers": ["hunter2"]}, "Name: value"),
        ({"url": URL, "headers": ["A: hunter2\r\nB: c"]}, "on one line"),
        ({"url": "https://me:hunter2@127.0.0.1:1", "headers": ["authorization: x"]}, "one way only"),
        ({"url": URL, "username": "me"}, "go together"),
        ({"url": URL, "max_qps": float("nan")}, "above 0"),
    ],
)
def test_bad_settings_are_refused_without_showing_a_secret(settings, cause):
    with pytest.raises(InputError) as refusal:
        Connection(**settings)
    assert cause in str(refusal.value)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("option", ["token_file", "ca_file", "cert_file"])
@pytest.mark.parametrize("content", [None, b"", b"hunter2\nhunter2", b"\xff\xfehunter2"])
def test_an_unusable_file_is_named_at_the_start(tmp_path, option, content):
    path = tmp_path / "file"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(InputError, match=str(path)) as refusal:
        Client(Connection(URL, **{option: path}))
    assert "hunter2" not in str(refusal.value)
