"""--prometheus-servers: the file, and who may read which server."""

import pytest
import typer
from typer.testing import CliRunner

from seawall.cli.prometheus_options import with_prometheus
from seawall.errors import InputError
from seawall.prometheus.credentials import Credentials
from seawall.prometheus.servers import NoServerError, Servers

FILE = """\
servers:
  - name: shop
    url: http://127.0.0.1:2
    namespaces: [shop, cart]
    headers: {X-Scope-OrgID: 12}
    headerFiles: {X-Api-Key: key}
    minInterval: 30s
  - name: platform
    url: http://127.0.0.1:3
"""


@pytest.fixture
def load(tmp_path):
    def load(text, *arguments):
        app, seen = typer.Typer(), []

        @app.command()
        @with_prometheus
        def command(servers: Servers):
            seen.append(servers)

        (tmp_path / "servers.yaml").write_text(text)
        (tmp_path / "key").write_text("hunter2\n")
        CliRunner().invoke(app, [f"--prometheus-servers={tmp_path}/servers.yaml", *arguments], catch_exceptions=False)
        return seen[0]

    return load


def test_a_namespace_reads_its_own_server_and_those_that_are_everyones(load):
    servers = load(FILE, "--prometheus-url=http://127.0.0.1:1")
    asked = [("blog", None), ("cart", None), ("cart", "shop"), ("cart", "platform"), ("cart", "default")]
    assert [servers.client(*who).connection.url[-1] for who in asked] == list("12231")
    assert servers.client("shop") is servers.client("cart")


@pytest.mark.parametrize(
    ("name", "cause"),
    [("shop", "belongs to other namespaces"), ("nope", 'no Prometheus server "nope"'), (None, "no --prometheus-url")],
)
def test_any_other_server_is_refused(load, name, cause):
    with pytest.raises(NoServerError, match=f"{cause}.*namespace blog may use: platform$"):
        load(FILE).client("blog", name)


def test_limits_are_inherited_and_credentials_are_not(load):
    options = ["--prometheus-url=http://127.0.0.1:1", "--prometheus-header=A: b", "--prometheus-min-interval=5s"]
    servers = load(FILE, *options)
    assert [client.connection.min_interval for client in servers.clients()] == [5, 30, 5]
    assert Credentials(servers.client("shop", "platform").connection).headers() == {}


def test_a_secret_header_may_be_rotated_and_is_never_shown(load, tmp_path):
    credentials = Credentials(load(FILE).client("shop").connection)
    assert credentials.headers() == {"X-Scope-OrgID": "12", "X-Api-Key": "hunter2"}
    (tmp_path / "key").write_text("hunter3")
    assert credentials.headers()["X-Api-Key"] == "hunter3"
    assert credentials.redact("bad key hunter3") == "bad key ***"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("name: platform", "name: shop", r':8: servers\[1\].name: two servers are called "shop"'),
        ("name: platform", "name: default", ":8: .*--prometheus-url"),
        ("1:3", "1:3\n    namespaces: [cart]", ':10: .*cart is already listed under the server "shop"'),
        ("[shop, cart]", "[]", r":4: servers\[0\].namespaces"),
        ("[shop, cart]", "", r":4: servers\[0\].namespaces"),
        ("namespaces:", "namespace:", ":4: .*namespaces"),
        ("http://127.0.0.1:3", "me:hunter2@127.0.0.1:3", r":9: servers\[1\].url: expected http"),
        ("1:3", "1:3\n    username: me", ":8: .*username and passwordFile go together"),
        ("Key: key", "Key: missing", ":2: .*missing: No such file"),
        ("30s", "1h", ":7: .*minInterval: must be at most 5m"),
        (FILE, "", "expected one YAML document"),
        (FILE, "servers: []", "lists no server"),
    ],
)
def test_a_mistake_is_named_with_its_line(load, old, new, message):
    with pytest.raises(InputError, match=message) as refusal:
        load(FILE.replace(old, new))
    assert "hunter2" not in str(refusal.value)
