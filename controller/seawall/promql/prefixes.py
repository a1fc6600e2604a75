"""Regular expressions that are a literal prefix and a tail, such as `cart-` and `.*`.

Take several with the same tail, of which no prefix begins another. A value then matches one of them at most, and
`(cart-|web-).*` captures the prefix that says which. So the prefix can be made a label, and merged on like any other.
"""

import re
from collections.abc import Collection

# The last character is not part of the prefix if it is repeated or optional.
_PREFIX = re.compile(r"(?:(?:[\w:/@-]|\\[.-]|\[\.\])(?![*+?{]))+", re.ASCII)
_ATOM = r"(?:[\w:/@.-]|\\[.dw-]|\[\^?[\w.-]+\])"
_REPEAT = r"(?:[*+?]|\{\d+(?:,\d*)?\})?"
# A tail with a bare | or with flags would change the meaning of what stands before it.
_TAIL = re.compile(rf"(?:(?:{_ATOM}|\((?:\?:)?(?:{_ATOM}{_REPEAT}|\|)*+\)){_REPEAT})*+\$?", re.ASCII)


def split_pattern(pattern: str) -> tuple[str, str] | None:
    """The text that every match begins with, and the rest of the pattern. None if it is not plainly of that form."""
    prefix = _PREFIX.match(pattern)
    if prefix and _TAIL.fullmatch(tail := pattern[prefix.end() :]):
        return re.sub(r"[\\\[\]]", "", prefix[0]), tail
    return None


def join_pattern(prefixes: Collection[str], tail: str) -> str:
    """A pattern for any of the prefixes and then the tail. Of several, its first group is the prefix."""
    either = "|".join(prefix.replace(".", r"\.") for prefix in sorted(prefixes))
    return f"({either}){tail}" if len(prefixes) > 1 else either + tail


def depths(prefixes: set[str]) -> dict[str, int]:
    """How many of the others each prefix begins with. Of those with the same depth, none begins another."""
    return {prefix: sum(prefix[:end] in prefixes for end in range(1, len(prefix))) for prefix in prefixes}
