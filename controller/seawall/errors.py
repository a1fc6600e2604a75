"""The one error that commands turn into a message and exit code 2."""


class InputError(Exception):
    """Something the user gave cannot be used. The text names the file, the place and the cause."""

    def __init__(self, cause: str, *, source: str = "", line: int | None = None, field: str = "") -> None:
        self.cause, self.source, self.line, self.field = cause, source, line, field
        place = f"{source}:{line}" if source and line else source
        super().__init__(printable(": ".join(part for part in (place, field, cause) if part)))


def printable(text: str) -> str:
    """Spell out control characters, so that users' text cannot drive a terminal."""
    return "".join(char if char.isprintable() or char == "\n" else repr(char)[1:-1] for char in text)
