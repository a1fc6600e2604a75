import os
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
import yaml
from structlog.testing import capture_logs

from seawall.errors import InputError
from seawall.kube import exec_plugin
from seawall.kube.client import Client
from seawall.kube.exec_plugin import ExecPlugin
from seawall.kube.kubeconfig import load_credentials


def kubeconfig(folder, name, user=None, server=None):
    config = {
        "current-context": name,
        "contexts": [{"name": name, "context": {"cluster": name, "user": name, "namespace": name}}],
        "clusters": [{"name": name, "cluster": {"server": server or f"https://{name}.invalid"}}],
        "users": [{"name": name, "user": user or {"token": name}}],
    }
    (folder / name).write_text(yaml.safe_dump(config))
    return str(folder / name)


def test_of_several_kubeconfigs_the_first_chooses_the_context_as_for_kubectl(tmp_path, monkeypatch):
    monkeypatch.setenv("KUBECONFIG", os.pathsep.join(kubeconfig(tmp_path, name) for name in ("staging", "production")))
    assert Client().namespace == "staging"
    assert Client(context="production").namespace == "production"


PLUGIN = """#!/bin/sh
echo run >> runs
[ -e broken ] && echo "the session has ended" >&2 && exit 1
echo '{"status": {"token": "secret-'$(wc -l < runs | tr -d ' ')'", "expirationTimestamp": "%s"}}'
"""


def with_plugin(folder, script, command="./plugin"):
    (folder / "plugin").write_text(script)
    (folder / "plugin").chmod(0o700)
    plugin = {"apiVersion": "client.authentication.k8s.io/v1", "command": command, "installHint": "Install it."}
    return Path(kubeconfig(folder, "rig", {"exec": plugin}))


def lasting(seconds):
    return PLUGIN % (datetime.now(UTC) + timedelta(seconds=seconds)).isoformat()


def test_a_plugin_is_not_run_for_every_call_near_the_end_of_its_token(tmp_path):
    now = [0.0]
    configuration, _ = load_credentials(with_plugin(tmp_path, lasting(25)), None, ExecPlugin(lambda: now[0]))

    def tokens():
        return {configuration.get_api_key_with_prefix("BearerToken") for _ in range(20)}

    assert tokens() == {"Bearer secret-1"}
    now[0] += 10
    assert tokens() == {"Bearer secret-2"}

    (tmp_path / "broken").touch()
    with capture_logs() as lines:
        for _ in range(3):
            now[0] += 10
            assert tokens() == {"Bearer secret-2"}
    assert [line["event"] for line in lines] == ["cannot renew the credentials"]
    assert (tmp_path / "runs").read_text().count("run") == 5


def test_a_refused_token_is_replaced_however_long_it_should_last(tmp_path):
    now = [0.0]
    file, plugin = with_plugin(tmp_path, lasting(3600)), ExecPlugin(lambda: now[0])
    load_credentials(file, None, plugin)
    now[0] += 60
    assert load_credentials(file, None, plugin)[0].api_key["BearerToken"] == "Bearer secret-1"
    plugin.refused()
    assert load_credentials(file, None, plugin)[0].api_key["BearerToken"] == "Bearer secret-2"


def test_a_plugin_may_give_a_certificate(tmp_path):
    script = """#!/bin/sh\necho '{"status": {"clientCertificateData": "CERT", "clientKeyData": "KEY"}}'"""
    configuration, _ = load_credentials(with_plugin(tmp_path, script), None, ExecPlugin())
    assert [Path(file).read_text() for file in (configuration.cert_file, configuration.key_file)] == ["CERT", "KEY"]


@pytest.mark.parametrize(
    ("script", "command", "cause"),
    [
        ("", "./missing", "cannot be run: No such file or directory. Install it."),
        ("#!/bin/sh\nexec sleep 5", "./plugin", "did not finish within 1s"),
        ("#!/bin/sh\necho sign in first >&2; exit 3", "./plugin", "ended with status 3: sign in first"),
        ("#!/bin/sh\necho secret", "./plugin", "did not print an ExecCredential"),
    ],
)
def test_a_plugin_that_does_not_work_is_one_clear_error(tmp_path, monkeypatch, script, command, cause):
    monkeypatch.setattr(exec_plugin, "TIMEOUT_SECONDS", 1)
    with pytest.raises(InputError) as raised:
        Client(with_plugin(tmp_path, script, command))
    assert str(raised.value).endswith(f"credential plugin {command} {cause}")
