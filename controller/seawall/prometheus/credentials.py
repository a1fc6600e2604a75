"""The headers that sign in, from files that may be replaced at any time."""

import ssl
from base64 import b64encode
from contextlib import suppress
from pathlib import Path

from seawall.errors import InputError
from seawall.prometheus.connection import Connection

_LONGEST_SECRET = 65_536


class Credentials:
    """Raises InputError if a file cannot be used at the start."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._extra_headers = connection.extra_headers | self._read_headers()
        self._authorization, self._secret = self._read()
        _check_certificates(connection)

    def headers(self) -> dict[str, str]:
        # A file that is being rotated may be missing or empty for a moment; the last secret then serves.
        with suppress(InputError):
            self._authorization, self._secret = self._read()
        with suppress(InputError):
            self._extra_headers = self._extra_headers | self._read_headers()
        return self._extra_headers | ({"Authorization": self._authorization} if self._authorization else {})

    def redact(self, text: str) -> str:
        """Take the secrets out of what a server said, in case it quotes the request."""
        for value in (self._authorization, self._secret, *self._extra_headers.values()):
            # Blanking a tenant called "1" wherever it occurs would only garble the message.
            if len(secret := value.rpartition(" ")[2]) > 3:
                text = text.replace(value, "***").replace(secret, "***")
        return text

    def _read_headers(self) -> dict[str, str]:
        headers = {}
        for name, path in self._connection.header_files.items():
            headers[name] = _read_secret(path).strip()
            if not headers[name] or not headers[name].isascii():
                raise InputError("expected the header's value alone, in ASCII", source=str(path))
        return headers

    def _read(self) -> tuple[str, str]:
        connection = self._connection
        if connection.token_file:
            token = _read_secret(connection.token_file).strip()
            if not token or not token.isascii() or " " in token:
                raise InputError("expected the bearer token alone", source=str(connection.token_file))
            return f"Bearer {token}", token
        pair = connection.url_credentials
        if connection.password_file:
            pair = connection.username or "", _read_secret(connection.password_file)
        return (f"Basic {b64encode(':'.join(pair).encode()).decode()}", pair[1]) if pair else ("", "")


def _read_secret(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(_LONGEST_SECRET + 1)
    except OSError as error:
        raise InputError(error.strerror or "cannot be read", source=str(path)) from None
    except UnicodeError:
        raise InputError("not UTF-8 text", source=str(path)) from None
    secret = text.strip("\n")
    if not secret or not secret.isprintable() or len(text) > _LONGEST_SECRET:
        raise InputError("expected one line of text, of at most 64 KiB", source=str(path))
    return secret


def _check_certificates(connection: Connection) -> None:
    for path in filter(None, (connection.ca_file, connection.cert_file, connection.key_file)):
        if not path.is_file():
            raise InputError("no such file", source=str(path))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        if connection.ca_file:
            context.load_verify_locations(connection.ca_file)
    except OSError:
        raise InputError("cannot be read as PEM certificates", source=str(connection.ca_file)) from None
    try:
        if connection.cert_file:
            # With no password at all, OpenSSL would ask for one on the terminal.
            context.load_cert_chain(connection.cert_file, connection.key_file, password="")
    except OSError:
        cause = "expected a PEM certificate, and its unencrypted key in the key file or in the same file"
        raise InputError(cause, source=str(connection.cert_file)) from None
