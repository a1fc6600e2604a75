"""Unquoted values as kubectl reads them.

PyYAML's own rules differ where it matters: it makes dates of timestamps, 90 of `1:30`, and text of `1e3` and `n`.
"""

import re

_WORDS: dict[str, bool | float | None] = {
    spelling: value
    for value, words in (
        (None, ["", "~", "null"]),
        (True, ["true", "yes", "y", "on"]),
        (False, ["false", "no", "n", "off"]),
    )
    for word in words
    for spelling in (word, word.capitalize(), word.upper())
}
_OCTAL = re.compile(r"[-+]?0[0-7]{1,21}")
_INTEGER = re.compile(r"[-+]?([1-9][0-9]{0,18}|0x[0-9a-f]{1,16}|0o[0-7]{1,21}|0b[01]{1,64})", re.IGNORECASE)
_DECIMAL = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)(e[-+]?[0-9]+)?", re.IGNORECASE)
_NOT_FINITE = re.compile(r"[-+]?\.(inf|nan)", re.IGNORECASE)


def plain_value(text: str) -> str | bool | int | float | None:
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in "+-.0123456789":
        return text
    digits = text.replace("_", "")
    if _OCTAL.fullmatch(digits):
        return int(digits, 8)
    if _INTEGER.fullmatch(digits):
        return int(digits, 0)
    if _DECIMAL.fullmatch(digits):
        # kubectl sends 10.0 as 10.
        number = float(digits)
        return int(number) if number.is_integer() and abs(number) < 2**63 else number
    return float(text.replace(".", "")) if _NOT_FINITE.fullmatch(text) else text
