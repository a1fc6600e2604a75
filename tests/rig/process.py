"""Child processes that never outlive the rig, and the ports that they listen on."""

import functools
import os
import random
import socket
import subprocess

import psutil
import requests

from tests.rig.waiting import wait_for

LOOPBACK = "127.0.0.1"
_claims = []


def free_port():
    """A port that stays free while its server restarts.

    It lies below the range that the kernel gives to outgoing connections, and a UDP socket on the same number tells
    other rigs on this machine that it is taken.
    """
    for port in random.SystemRandom().sample(range(20_000, 32_000), 200):
        claim = socket.socket(type=socket.SOCK_DGRAM)
        try:
            claim.bind((LOOPBACK, port))
            socket.create_server((LOOPBACK, port)).close()
        except OSError:
            claim.close()
        else:
            _claims.append(claim)
            return port
    raise RuntimeError("Found no free port on loopback")


def local_session():
    """An HTTP session that takes no proxy, certificate or credential from the environment."""
    session = requests.Session()
    session.trust_env = False
    session.mount("https://", requests.adapters.HTTPAdapter(pool_maxsize=32))
    return session


def local_environment(**variables):
    """This process's environment without the settings that could point a child at anything but the rig."""
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("SEAWALL_", "KUBE", "HELM_")) and not name.lower().endswith("_proxy")
    }
    return inherited | {"KUBECONFIG": os.devnull} | {name: str(value) for name, value in variables.items()}


@functools.cache
def _reaper():
    """Leads the process group of all children, and kills it when this process ends, however that happens."""
    return subprocess.Popen(["sh", "-c", "trap '' HUP; read _; kill -KILL 0"], stdin=subprocess.PIPE, process_group=0)


class Process:
    """A program that writes to a log file, and can be killed and started again with the same arguments."""

    def __init__(self, command, log, environment=None):
        self.command = [str(word) for word in command]
        self.log = log
        self.environment = local_environment(**(environment or {}))
        self._child = None

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        """Start the program, unless it is running, and wait until it is ready."""
        if not self.running():
            with self.log.open("ab") as log:
                self._child = subprocess.Popen(
                    self.command,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    env=self.environment,
                    process_group=_reaper().pid,
                )
            wait_for(self._started, timeout=120)

    def ready(self):
        """Whether the program has finished starting."""
        return True

    def _started(self):
        assert self.running(), f"{self.command[0]} ended with {self._child.returncode}:\n{self.logs()[-3000:]}"
        try:
            return self.ready()
        except requests.RequestException:
            return False

    def running(self):
        return self._child is not None and self._child.poll() is None

    def signal(self, number):
        self._child.send_signal(number)

    def kill(self):
        if self._child:
            self._child.kill()
            self._child.wait()

    def terminate(self):
        """Send SIGTERM and return the exit code."""
        self._child.terminate()
        return self.exit_code()

    def exit_code(self):
        return self._child.wait(timeout=45)

    def restart(self):
        self.kill()
        self.start()

    def logs(self):
        return self.log.read_text(errors="replace")

    @property
    def pid(self):
        return self._child.pid

    def cpu_seconds(self):
        times = psutil.Process(self.pid).cpu_times()
        return times.user + times.system

    def memory_mib(self):
        return psutil.Process(self.pid).memory_info().rss / 2**20
