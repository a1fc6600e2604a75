"""The HTTP session under prometheus-api-client.

Left to itself, that library puts even a POST's query in the URL, reads an answer of any size, drops its warnings, and
gives the status of a failure only as text. This session makes up for each.
"""

import json
import re
import time
from dataclasses import dataclass
from typing import Any

import requests
import urllib3

from seawall import __version__
from seawall.prometheus.answers import Fault, Points, PrometheusError, brief
from seawall.prometheus.connection import Connection
from seawall.prometheus.credentials import Credentials

MAX_ANSWER_BYTES = 4 << 20
_CONNECT_TIMEOUT = 3.0
# Short queries go by GET, which read-only proxies allow. Percent-encoding may triple this.
_LONGEST_GET = 1300
_HINTS = {
    401: "check the token, the password or the tenant header",
    403: "these credentials may not run queries",
    404: "check the URL, which must end just before /api/v1",
}


@dataclass(frozen=True)
class Reply:
    """A successful answer, with as much of a Response as the library uses."""

    body: dict[str, Any]
    status_code = 200

    def json(self) -> dict[str, Any]:
        return self.body


class Session(requests.Session):
    """For one thread. Raises only PrometheusError."""

    result_type = ""
    warnings: tuple[str, ...] = ()
    """Both are of the last answer. Its body is not kept, or each idle worker would hold on to megabytes."""
    max_bytes = MAX_ANSWER_BYTES

    def __init__(self, connection: Connection, credentials: Credentials) -> None:
        super().__init__()
        self._address, self._credentials = str(connection), credentials
        # Looking through the environment for each call, and gzip, would double what a small query costs.
        self.trust_env = False
        self.proxies = requests.utils.get_environ_proxies(self._address)
        self.headers.update({"Accept-Encoding": "identity", "User-Agent": f"seawall/{__version__}"})
        self.verify = str(connection.ca_file) if connection.ca_file else not connection.insecure
        if connection.cert_file:
            self.cert = str(connection.cert_file), str(connection.key_file or connection.cert_file)

    def get_redirect_target(self, resp: requests.Response) -> None:
        """Follow none: the extra headers, which may be secret, would go along to the other host."""

    def request(self, *, url: str, params: dict[str, Any], timeout: float, **_: object) -> Reply:  # type: ignore[override]
        deadline = time.monotonic() + timeout
        long = len(params["query"].encode()) > _LONGEST_GET
        try:
            with super().request(
                "POST" if long else "GET",
                url,
                params=None if long else params,
                data=params if long else None,
                headers=self._credentials.headers(),
                timeout=(_CONNECT_TIMEOUT, timeout),
                stream=True,
            ) as response:
                content = _read(response, deadline, self.max_bytes)
        except (requests.ReadTimeout, urllib3.exceptions.ReadTimeoutError, TimeoutError):
            raise PrometheusError(f"Prometheus did not answer within {timeout:g}s", Fault.TIMEOUT) from None
        except (OSError, urllib3.exceptions.HTTPError) as error:
            raise self._unreachable(error) from None
        body = self._understand(response, content)
        self.result_type, self.warnings = body["data"]["resultType"], self._warnings(body)
        return Reply(body)

    def _unreachable(self, error: BaseException) -> PrometheusError:
        # Only the innermost cause is quoted: the outer ones spell out the request, and the proxy with its password.
        while inner := error.__cause__ or error.__context__:
            error = inner
        cause = re.sub(r" \(_ssl\.c:\d+\)", "", getattr(error, "strerror", None) or type(error).__name__)
        if untrusted := getattr(error, "verify_message", None):
            message = f"the certificate of {self._address} is not trusted ({untrusted}); see --prometheus-ca-file"
            return PrometheusError(message, Fault.SETUP)
        return PrometheusError(f"cannot reach Prometheus at {self._address}: {cause}", Fault.UNAVAILABLE)

    def _understand(self, response: requests.Response, content: bytes) -> dict[str, Any]:
        try:
            body = json.loads(content, object_hook=_with_points if b'"values"' in content else None)
        except (ValueError, TypeError, RecursionError):
            body = None
        match response.status_code, body:
            case 200, {"status": "success", "data": {"resultType": str(), "result": list()}}:
                return dict(body)
            case status, {"status": "error", "error": str(error)} if status not in _HINTS:
                fault = Fault.TIMEOUT if body.get("errorType") == "timeout" else _fault_of(status)
                message = f"Prometheus answered {status}: {self._credentials.redact(error)}"
            case 200, _:
                fault = Fault.SETUP
                message = f"{self._address} did not answer as Prometheus does: is it a sign-in page, or the wrong path?"
            case status, _:
                fault = _fault_of(status)
                hint = "give the URL that it redirects to" if 300 <= status < 400 else _HINTS.get(status)
                message = f"Prometheus at {self._address} answered {status}" + (f": {hint}" if hint else "")
                if said := _own_words(response, content, body):
                    message += f"{'; it said' if hint else ''}: {self._credentials.redact(said)}"
        retry_after = response.headers.get("Retry-After", "")
        raise PrometheusError(
            message, fault, float(retry_after) if retry_after.isdecimal() else None, response.status_code
        )

    def _warnings(self, body: dict[str, Any]) -> tuple[str, ...]:
        given = body.get("warnings") or []
        texts = map(str, given[:10] if isinstance(given, list) else [given])
        # Some versions list advice on style among the warnings. It casts no doubt on the answer.
        warnings = tuple(brief(self._credentials.redact(text)) for text in texts if not text.startswith("PromQL info"))
        return (*warnings, "the answer is partial") if body.get("isPartial") else warnings


def _read(response: requests.Response, deadline: float, max_bytes: int) -> bytes:
    chunks, size = [], 0
    # A socket's timeout starts again with every byte, so an answer that trickles in needs a deadline too.
    while chunk := response.raw.read1(1 << 16, decode_content=True):
        chunks.append(chunk)
        size += len(chunk)
        if size > max_bytes:
            chunks.clear()  # The error's traceback would hold on to them until the next full collection.
            message = f"the answer is larger than {max_bytes >> 10:,} KiB: aggregate the query, as with sum()"
            raise PrometheusError(message, Fault.QUERY)
        if time.monotonic() > deadline:
            raise TimeoutError
    response.raw.release_conn()
    return b"".join(chunks)


def _with_points(item: dict[str, Any]) -> dict[str, Any]:
    """Make numbers of a series' values as soon as it is parsed. As text, a week of them takes megabytes more."""
    if isinstance(values := item.get("values"), list):
        item["values"] = Points(values)
    return item


def _own_words(response: requests.Response, content: bytes, body: object) -> str:
    """The reason for a failure, as Google, gateways and plain proxies give it. A web page has none worth showing."""
    match body[0] if isinstance(body, list) and body else body:
        case {"error": {"message": str(text)}} | {"error": str(text)} | {"message": str(text)}:
            return text
    is_text = response.headers.get("Content-Type", "").startswith("text/plain")
    return content.decode(errors="replace").strip() if is_text else ""


def _fault_of(status: int) -> Fault:
    if status in (429, 502, 503):
        return Fault.UNAVAILABLE
    if status in (408, 504):
        return Fault.TIMEOUT
    return Fault.SETUP if status in _HINTS or 300 <= status < 400 else Fault.QUERY
