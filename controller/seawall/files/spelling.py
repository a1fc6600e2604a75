"""What a misspelt name was meant to be."""

from collections.abc import Iterable
from difflib import get_close_matches


def closest(word: str, choices: Iterable[str], *, by_start: bool = True) -> str | None:
    """The choice that the word is most likely a misspelling of or, with `by_start`, the beginning of."""
    by_letters = {choice.lower(): choice for choice in choices}
    letters = word[:80].lower().replace("_", "").replace("-", "")
    matches = get_close_matches(letters, by_letters, n=1, cutoff=0.7)
    if by_start and not matches and len(letters) >= 3:
        matches = [choice for choice in by_letters if choice.startswith(letters)]
    return by_letters[matches[0]] if len(matches) == 1 else None


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """An ending for a message, or nothing if no choice is close."""
    meant = closest(word, choices)
    return f"; did you mean {meant}?" if meant else ""
