"""Runs a kubeconfig's credential plugin, such as `aws eks get-token`: seldom, and never for long."""

import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from math import inf
from typing import Any

import structlog

log = structlog.get_logger()

TIMEOUT_SECONDS = 20.0
_SIGN_IN_TIMEOUT_SECONDS = 180.0  # On a terminal, the plugin may wait for someone to sign in.
_RENEW_AHEAD_SECONDS = 30.0
_LEAST_GAP_SECONDS = 10.0  # Many plugins give the same token until it ends, and one that fails will fail again.
_EXTENSION = "client.authentication.k8s.io/exec"


class PluginError(Exception):
    """The plugin gave no credential. The message never quotes its standard output, which may hold one."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Credential:
    token: str
    certificate: str
    key: str
    expires: datetime | None


class ExecPlugin:
    """Keeps the plugin's last answer. Thread-safe."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._last: Credential | None = None
        self._failure = ""
        self._refused = False
        self._ran_at = -inf

    def refused(self) -> None:
        """The API server did not accept the last credential."""
        self._refused = True

    def credential(self, plugin: dict[str, Any], cluster: dict[str, Any], folder: str) -> Credential:
        """`plugin` and `cluster` are those parts of the kubeconfig, which is in `folder`. Raises PluginError."""
        # While the last one is good, only one thread waits for the next.
        if self._lock.acquire(blocking=self._seconds_left() <= 0):
            try:
                due = self._refused or self._seconds_left() < _RENEW_AHEAD_SECONDS
                if due and self._clock() >= self._ran_at + _LEAST_GAP_SECONDS:
                    self._renew(plugin, cluster, folder)
            finally:
                self._lock.release()
        if self._last is None or (self._failure and self._seconds_left() <= 0):
            raise PluginError(self._failure)
        return self._last

    def _seconds_left(self) -> float:
        if self._last is None:
            return 0.0
        return (self._last.expires - datetime.now(UTC)).total_seconds() if self._last.expires else inf

    def _renew(self, plugin: dict[str, Any], cluster: dict[str, Any], folder: str) -> None:
        try:
            self._last, self._failure, self._refused = _parse(_run(plugin, cluster, folder)), "", False
        except PluginError as error:
            failure = f"the kubeconfig's credential plugin {plugin['command']} {error}"
            if self._last and not self._failure:
                log.warning("cannot renew the credentials", error=failure)
            self._failure = failure
        self._ran_at = self._clock()


def _run(plugin: dict[str, Any], cluster: dict[str, Any], folder: str) -> bytes:
    interactive = plugin.get("interactiveMode") != "Never" and sys.stdin is not None and sys.stdin.isatty()
    spec: dict[str, Any] = {"interactive": interactive}
    if plugin.get("provideClusterInfo"):
        extensions = {entry["name"]: entry["extension"] for entry in cluster.get("extensions") or ()}
        spec["cluster"] = cluster | ({"config": extensions[_EXTENSION]} if _EXTENSION in extensions else {})
    request = json.dumps({"apiVersion": plugin["apiVersion"], "kind": "ExecCredential", "spec": spec})
    variables = {entry["name"]: entry["value"] for entry in plugin.get("env") or ()}
    timeout = _SIGN_IN_TIMEOUT_SECONDS if interactive else TIMEOUT_SECONDS
    try:
        done = subprocess.run(
            [plugin["command"], *(plugin.get("args") or ())],
            cwd=folder or None,
            env={**os.environ, **variables, "KUBERNETES_EXEC_INFO": request},
            stdin=None if interactive else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=None if interactive else subprocess.PIPE,
            timeout=timeout,
        )
    except subprocess.TimeoutExpired:
        raise PluginError(f"did not finish within {timeout:g}s") from None
    except OSError as error:
        hint = " ".join(str(plugin.get("installHint") or "").split())
        raise PluginError(f"cannot be run: {error.strerror}" + (f". {hint}" if hint else "")) from None
    if done.returncode:
        complaint = (done.stderr or b"").decode(errors="replace").strip().rpartition("\n")[2][:200]
        raise PluginError(f"ended with status {done.returncode}" + (f": {complaint}" if complaint else ""))
    return done.stdout


def _parse(output: bytes) -> Credential:
    try:
        status = json.loads(output)["status"]
        expires = status.get("expirationTimestamp")
        credential = Credential(
            token=status.get("token") or "",
            certificate=status.get("clientCertificateData") or "",
            key=status.get("clientKeyData") or "",
            expires=datetime.fromisoformat(expires).astimezone(UTC) if expires else None,
        )
    except (AttributeError, KeyError, OverflowError, TypeError, ValueError):
        raise PluginError("did not print an ExecCredential") from None
    if not (credential.token or (credential.certificate and credential.key)):
        raise PluginError("gave neither a token nor a certificate with its key")
    return credential
