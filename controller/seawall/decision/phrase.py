"""Reasons in the operator's words, put into text only when someone reads them."""

from seawall.api.durations import format_duration


class Phrase:
    """A template and its values. Most decisions are never shown, and formatting would cost more than deciding."""

    __slots__ = ("_template", "_values")

    def __init__(self, template: str, *values: object) -> None:
        self._template = template
        self._values = values

    def __str__(self) -> str:
        return self._template.format(*(number(v) if type(v) is float else v for v in self._values))

    def __repr__(self) -> str:
        return repr(str(self))


class Span(float):
    """Seconds that read as a duration."""

    def __format__(self, spec: str) -> str:
        return format_duration(round(self) if self >= 1 else self)


def number(value: float) -> str:
    """Three significant digits, or the whole number."""
    return f"{value:.0f}" if 100 <= abs(value) < 1e15 else f"{value:.3g}"
