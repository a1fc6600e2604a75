"""Raw JSON calls to the API server, each with a timeout.

The kubernetes package supplies credentials, TLS and proxies. Its models are left out: they cost ten times the CPU.
"""

import json
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import urllib3
from kubernetes import client

from seawall import __version__
from seawall.api.names import FIELD_MANAGER
from seawall.errors import InputError
from seawall.kube.exec_plugin import ExecPlugin, PluginError
from seawall.kube.kubeconfig import load_credentials
from seawall.resilience.guard import CallError

Json = dict[str, Any]
Query = Mapping[str, str | int]

TIMEOUT_SECONDS = 5.0
_FENCE: ContextVar[Callable[[], None] | None] = ContextVar("fence", default=None)


class ApiError(CallError):
    """The API server refused a call, or, with status 0, did not answer it."""

    def __init__(self, status: int, message: str, retry_after: float | None = None) -> None:
        # A 500 is not counted as transient: it may be about one object, such as its admission webhook.
        super().__init__(message, transient=status in (0, 429, 502, 503, 504), retry_after=retry_after)
        self.status = status

    @property
    def failed_test(self) -> bool:
        """A JSON Patch did not apply. An admission policy refuses with 422 too, but says why."""
        return self.status == 422 and "rejected our request" in str(self)


@contextmanager
def fenced(check: Callable[[], None]) -> Iterator[None]:
    """Call `check` just before each request that this thread sends. It raises to keep the request from being sent."""
    outer = _FENCE.set(check)
    try:
        yield
    finally:
        _FENCE.reset(outer)


class Client:
    """A thread-safe connection. Every method raises ApiError, and none retries except once with fresh credentials."""

    def __init__(self, kubeconfig: Path | None = None, context: str | None = None) -> None:
        """Use the given file, else $KUBECONFIG, else the pod's service account, else ~/.kube/config.

        Raises InputError if that cannot be used. Nothing is sent yet.
        """
        self._kubeconfig, self._context, self._plugin = kubeconfig, context, ExecPlugin()
        self._configuration, namespace = load_credentials(kubeconfig, context, self._plugin)
        self._pool = client.rest.RESTClientObject(self._configuration).pool_manager
        self._lock = threading.Lock()
        self._requests: Counter[tuple[str, int]] = Counter()
        self.namespace: str = namespace
        """The pod's own namespace, or that of the kubeconfig's context."""

    def get(self, path: str, query: Query | None = None, *, timeout: float = TIMEOUT_SECONDS) -> Json:
        return self._call("GET", path, query or {}, None, "", timeout)

    def create(self, path: str, body: Json, *, timeout: float = TIMEOUT_SECONDS) -> Json:
        return self._call("POST", path, {"fieldManager": FIELD_MANAGER}, body, "application/json", timeout)

    def update(self, path: str, body: Json, *, timeout: float = TIMEOUT_SECONDS) -> Json:
        return self._call("PUT", path, {"fieldManager": FIELD_MANAGER}, body, "application/json", timeout)

    def patch(self, path: str, body: Json | list[Json], *, timeout: float = TIMEOUT_SECONDS) -> Json:
        """A dict is a merge patch, in which None deletes a key. A list is a JSON Patch."""
        content_type = f"application/{'json' if isinstance(body, list) else 'merge'}-patch+json"
        return self._call("PATCH", path, {"fieldManager": FIELD_MANAGER}, body, content_type, timeout)

    def delete(self, path: str) -> Json:
        return self._call("DELETE", path, {}, None, "", TIMEOUT_SECONDS)

    def watch(self, path: str, query: Query, *, silence: float) -> Iterator[bytes]:
        """Open a watch and return its events, one undecoded line each. They fail after `silence` seconds with none."""
        timeout = urllib3.Timeout(connect=TIMEOUT_SECONDS, read=silence)
        return _lines(self._send("GET", path, {**query, "watch": "true"}, None, "", timeout, stream=True))

    def requests(self) -> dict[tuple[str, int], int]:
        """How many requests were sent, by method and status."""
        with self._lock:
            return dict(self._requests)

    def _call(self, method: str, path: str, query: Query, body: object, content_type: str, timeout: float) -> Json:
        response = self._send(method, path, query, body, content_type, urllib3.Timeout(total=timeout), stream=False)
        try:
            answer: Json = json.loads(response.data)
        except ValueError:
            raise ApiError(502, f"the answer to {method} {path} is not JSON") from None
        return answer

    def _send(
        self, method: str, path: str, query: Query, body: object, content_type: str, timeout: urllib3.Timeout,
        *, stream: bool,
    ) -> urllib3.BaseHTTPResponse:  # fmt: skip
        headers = {"Accept": "application/json", "User-Agent": f"seawall/{__version__}"}
        if content_type:
            headers["Content-Type"] = content_type
        target = f"{path}?{urlencode(query)}" if query else path
        payload = None if body is None else json.dumps(body)

        def attempt() -> urllib3.BaseHTTPResponse:
            status, authorization = 0, self._authorization()
            if check := _FENCE.get():
                check()
            try:
                response: urllib3.BaseHTTPResponse = self._pool.request(
                    method,
                    self._configuration.host + target,
                    body=payload,
                    headers=headers | authorization,
                    timeout=timeout,
                    retries=False,
                    preload_content=not stream,
                )
                status = response.status
                if status >= 300:
                    raise _refusal(response)
            except urllib3.exceptions.HTTPError as error:
                self._pool.clear()  # Idle connections are probably as dead as this one, and each would cost a timeout.
                raise ApiError(0, f"the API server did not answer: {error}") from None
            finally:
                with self._lock:
                    self._requests[method, status] += 1
            return response

        try:
            return attempt()
        except ApiError as error:
            # A token file that was empty when it was read makes every call anonymous: 403.
            anonymous = error.status == 403 and not (self._authorization() or self._configuration.cert_file)
            if not (error.status == 401 or anonymous) or not self._reload_credentials():
                raise
        return attempt()

    def _authorization(self) -> dict[str, str]:
        try:
            token = (self._configuration.get_api_key_with_prefix("BearerToken", alias="authorization") or "").strip()
        except PluginError as error:
            raise ApiError(0, str(error)) from None
        if not (token.isascii() and token.isprintable()):  # The HTTP library's own error would quote it.
            raise ApiError(401, "the token is not one line of ASCII text")
        return {"Authorization": token} if token else {}

    def _reload_credentials(self) -> bool:
        self._plugin.refused()
        try:
            configuration, _ = load_credentials(self._kubeconfig, self._context, self._plugin)
        except InputError:
            return False  # The file may be half written; the next 401 tries again.
        if configuration.host != self._configuration.host:
            return False  # The user switched context, and that must not move a running controller to another cluster.
        self._configuration = configuration
        self._pool = client.rest.RESTClientObject(configuration).pool_manager
        return True


def _refusal(response: urllib3.BaseHTTPResponse) -> ApiError:
    try:
        message = str(json.loads(response.data)["message"])
    except (ValueError, KeyError, TypeError):
        message = f"the API server answered {response.status} {response.reason}"
    retry_after = response.headers.get("Retry-After", "")
    return ApiError(response.status, message, float(retry_after) if retry_after.isdecimal() else None)


def _lines(response: urllib3.BaseHTTPResponse) -> Iterator[bytes]:
    unfinished = b""
    try:
        while chunk := response.read1(1 << 16):
            *lines, unfinished = (unfinished + chunk).split(b"\n")
            yield from filter(None, lines)
    except urllib3.exceptions.HTTPError as error:
        raise ApiError(0, f"the watch broke: {error}") from None
    finally:
        response.close()
        response.release_conn()
