"""`make demo` tells its story, and leaves nothing behind however it ends."""

import re
import signal
import subprocess
import sys

import psutil
import pytest

from tests.rig import REPOSITORY
from tests.rig.process import local_environment
from tests.rig.waiting import wait_for


@pytest.fixture
def demo(tmp_path):
    command = [sys.executable, "-m", "tools.demo", "--pause=0.5"]
    environment = local_environment(TMPDIR=tmp_path, COLUMNS=110)
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, cwd=REPOSITORY, env=environment, **options) as process:
        yield process
        process.kill()


def children_once_running(demo, program):
    def children():
        found = [process for process in psutil.process_iter(["ppid", "name"]) if process.info["ppid"] == demo.pid]
        return found if program in [child.info["name"] for child in found] else None

    return wait_for(children, timeout=120)


def alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_it_shows_a_spike_an_outage_and_a_slower_deploy(demo, tmp_path):
    output, _ = demo.communicate(timeout=220)

    assert demo.returncode == 0, output
    story = [
        "can serve 100",
        "→ 8 pods",
        r"(\d+) → \d+ pods +sockets",
        r"→ \1 pods +breaker",
        r"holds at \1",
        "recommendations=true",
    ]
    story += ["load has needed at most", r"can serve 4\d "]
    assert re.search(".*".join(story), output, re.DOTALL), output
    assert "recommendations=false" in output
    assert not list(tmp_path.iterdir())


def test_ctrl_c_cleans_up(demo, tmp_path):
    children = children_once_running(demo, "prometheus")

    demo.send_signal(signal.SIGINT)
    output, _ = demo.communicate(timeout=60)

    assert "Traceback" not in output
    wait_for(lambda: list(filter(alive, children)), [])
    assert not list(tmp_path.iterdir())


def test_no_server_outlives_kill_9(demo):
    children = children_once_running(demo, "kube-apiserver")

    demo.kill()

    wait_for(lambda: list(filter(alive, children)), [])
