"""Where Prometheus is and how to sign in to it. Light to import, since every command's options need it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

from seawall.errors import InputError

DEFAULT_MAX_QPS = 200.0
_HEADER = re.compile(r"([\w!#$%&'*+.^`|~-]+)\s*[:=]\s*([ -~]+)", re.ASCII)


@dataclass(frozen=True, repr=False)
class Connection:
    """Raises InputError for settings that cannot work. Neither that nor `str` ever shows a credential."""

    url: str
    token_file: Path | None = None
    username: str | None = None
    password_file: Path | None = None
    ca_file: Path | None = None
    cert_file: Path | None = None
    key_file: Path | None = None
    headers: Sequence[str] = ()
    insecure: bool = False
    max_qps: float = DEFAULT_MAX_QPS

    def __post_init__(self) -> None:
        _check_url(self.url)
        if (self.username is None) != (self.password_file is None):
            raise InputError("--prometheus-username and --prometheus-password-file go together")
        if self.key_file and not self.cert_file:
            raise InputError("--prometheus-key-file needs --prometheus-cert-file")
        if self.insecure and self.ca_file:
            raise InputError("give --prometheus-ca-file or --prometheus-insecure, not both")
        if (self.ca_file or self.cert_file) and urlsplit(self.url).scheme != "https":
            raise InputError("a CA or a client certificate needs an https:// address", field="--prometheus-url")
        in_header = any(name.lower() == "authorization" for name in self.extra_headers)
        if sum(map(bool, (self.token_file, self.password_file, self.url_credentials, in_header))) > 1:
            raise InputError(
                "sign in to Prometheus in one way only: a token file, a password file, "
                "a password in the URL or an Authorization header"
            )
        if not 0 < self.max_qps < float("inf"):
            raise InputError("must be a number above 0", field="--prometheus-max-qps")

    def __repr__(self) -> str:
        """The address, with any path prefix and without credentials."""
        parts = urlsplit(self.url.strip())
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"

    @property
    def url_credentials(self) -> tuple[str, str] | None:
        parts = urlsplit(self.url)
        return None if parts.username is None else (unquote(parts.username), unquote(parts.password or ""))

    @property
    def extra_headers(self) -> dict[str, str]:
        matches = [_HEADER.fullmatch(header.strip()) for header in self.headers]
        if not all(matches):
            raise InputError("write each as 'Name: value', in ASCII and on one line", field="--prometheus-header")
        return {match[1]: match[2] for match in matches if match}


def _check_url(url: str) -> None:
    """No message quotes the URL: in one that cannot be read, nobody can tell which part is the password."""
    try:
        parts = urlsplit(url.strip())
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and "@" not in parts.path
    except ValueError:
        usable = False
    if not usable or parts.query or parts.fragment or not url.strip().isprintable():
        raise InputError(
            "expected http(s)://HOST[:PORT][/PREFIX], such as http://prometheus:9090, with no ? or # "
            "(percent-encode any of /?#[] in a password)",
            field="--prometheus-url",
        )
