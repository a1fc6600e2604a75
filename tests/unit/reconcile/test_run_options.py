import socket
import subprocess

import pytest

from tests.rig.process import LOOPBACK, local_environment
from tests.rig.programs import SEAWALL

KUBECONFIG = """
current-context: here
contexts: [{name: here, context: {cluster: here, user: me}}]
clusters: [{name: here, cluster: {server: "SERVER"}}]
users: [{name: me, user: {token: hunter2}}]
"""


@pytest.fixture
def nowhere():
    """The URL of a port that this test holds and does not listen on."""
    with socket.socket() as held:
        held.bind((LOOPBACK, 0))
        yield f"http://{LOOPBACK}:{held.getsockname()[1]}"


@pytest.mark.parametrize(
    ("kubeconfig", "option", "message"),
    [
        (KUBECONFIG, "--namespace=", "--namespace: '' is not the name of a namespace"),
        (KUBECONFIG, "--listen=8080", "--listen: '8080' is not HOST:PORT"),
        (KUBECONFIG, "--context=there", "there"),
        (KUBECONFIG.replace("hunter2}", "hunter2"), "--dry-run", "config:5: the kubeconfig is not valid YAML"),
        ("just text", "--dry-run", "not a kubeconfig"),
        (None, "--dry-run", "no such kubeconfig file"),
    ],
    ids=["namespace", "listen", "context", "yaml", "shape", "absent"],
)
def test_bad_input_is_named_and_shows_no_secret(tmp_path, nowhere, kubeconfig, option, message):
    file = tmp_path / "config"
    if kubeconfig:
        file.write_text(kubeconfig.replace("SERVER", nowhere))
    command = [SEAWALL, "run", f"--prometheus-url={nowhere}", f"--kubeconfig={file}", option]

    done = subprocess.run(command, capture_output=True, text=True, timeout=60, env=local_environment())

    assert done.returncode == 2
    assert message in done.stderr
    assert "hunter2" not in done.stderr
    assert "Traceback" not in done.stderr
