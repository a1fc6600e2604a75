"""Where Prometheus is and how to sign in to it. Light to import, since every command's options need it."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit

from seawall.errors import InputError

DEFAULT_MAX_QPS = 200.0
DEFAULT_SERVER = "default"
"""The name of the server in --prometheus-url."""
LONGEST_MIN_INTERVAL = 300.0
_HEADER_NAME = r"[\w!#$%&'*+.^`|~-]+"
_HEADER = re.compile(rf"({_HEADER_NAME})\s*[:=]\s*([ -~]+)", re.ASCII)


def option_of(setting: str) -> str:
    return f"--prometheus-{setting.replace('_', '-')}".replace("-headers", "-header")


class SettingError(InputError):
    """A connection cannot work. `cause` has the names of settings in braces, since options and files spell them."""

    def __init__(self, cause: str, setting: str = "") -> None:
        self._cause, self.setting = cause, setting
        super().__init__(self.spelt(option_of), field=option_of(setting) if setting else "")

    def spelt(self, spell: Callable[[str], str]) -> str:
        return re.sub(r"\{(\w+)\}", lambda name: spell(name[1]), self._cause)


@dataclass(frozen=True, repr=False)
class Connection:
    """Raises SettingError for settings that cannot work. Neither that nor `str` ever shows a credential."""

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
    min_interval: float = 0.0
    """The least seconds between two polls of one query."""
    header_files: Mapping[str, Path] = field(default_factory=dict)
    """Headers whose values are secret, by name."""
    name: str = DEFAULT_SERVER

    def __post_init__(self) -> None:
        _check_url(self.url)
        if (self.username is None) != (self.password_file is None):
            raise SettingError("{username} and {password_file} go together")
        if self.key_file and not self.cert_file:
            raise SettingError("{key_file} needs {cert_file}")
        if self.insecure and self.ca_file:
            raise SettingError("give {ca_file} or {insecure}, not both")
        if (self.ca_file or self.cert_file) and urlsplit(self.url).scheme != "https":
            raise SettingError("a CA or a client certificate needs an https:// address", "url")
        if not all(re.fullmatch(_HEADER_NAME, name, re.ASCII) for name in self.header_files):
            raise SettingError("each key must be the name of a header, such as X-Api-Key", "header_files")
        in_header = any(name.lower() == "authorization" for name in (*self.extra_headers, *self.header_files))
        if sum(map(bool, (self.token_file, self.password_file, self.url_credentials, in_header))) > 1:
            raise SettingError(
                "sign in to Prometheus in one way only: a token file, a password file, "
                "a password in the URL or an Authorization header"
            )
        if not 0 < self.max_qps < float("inf"):
            raise SettingError("must be a number above 0", "max_qps")
        if self.min_interval > LONGEST_MIN_INTERVAL:
            raise SettingError("must be at most 5m", "min_interval")

    def __repr__(self) -> str:
        """The address, with any path prefix and without credentials."""
        parts = urlsplit(self.url.strip())
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"

    @property
    def dependency(self) -> str:
        """What Seawall's own metrics call this server."""
        return "prometheus" if self.name == DEFAULT_SERVER else f"prometheus/{self.name}"

    @property
    def url_credentials(self) -> tuple[str, str] | None:
        parts = urlsplit(self.url)
        return None if parts.username is None else (unquote(parts.username), unquote(parts.password or ""))

    @property
    def extra_headers(self) -> dict[str, str]:
        matches = [_HEADER.fullmatch(header.strip()) for header in self.headers]
        if not all(matches):
            raise SettingError("write each as 'Name: value', in ASCII and on one line", "headers")
        return {match[1]: match[2] for match in matches if match}


def _check_url(url: str) -> None:
    """No message quotes the URL: in one that cannot be read, nobody can tell which part is the password."""
    try:
        parts = urlsplit(url.strip())
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and "@" not in parts.path
    except ValueError:
        usable = False
    if not usable or parts.query or parts.fragment or not url.strip().isprintable():
        raise SettingError(
            "expected http(s)://HOST[:PORT][/PREFIX], such as http://prometheus:9090, with no ? or # "
            "(percent-encode any of /?#[] in a password)",
            "url",
        )
