"""Figures as people read them."""

from collections.abc import Sequence

from seawall.api.durations import format_duration


def amount(value: float) -> str:
    """Three significant digits, or the whole number with its thousands marked."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{float(f'{value:.3g}'):.6f}".rstrip("0").removesuffix(".")


def percent(share: float) -> str:
    return "<0.0001%" if 1e-12 < share < 1e-6 else f"{amount(share * 100)}%"


def wait(seconds: float) -> str:
    if seconds >= 100:
        return format_duration(round(seconds))
    return "<0.01s" if 1e-9 < seconds < 0.01 else f"{amount(round(seconds, 2))}s"


def listed(names: Sequence[str], most: int = 4) -> str:
    """Names as in a sentence. A long list is cut short."""
    shown = [*names[: most - 1], f"{len(names) - most + 1} more"] if len(names) > most else list(names)
    return " and ".join(filter(None, (", ".join(shown[:-1]), shown[-1])))
