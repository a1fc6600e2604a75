"""What Prometheus answers, and the ways in which it fails to."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from seawall.errors import printable
from seawall.resilience.guard import CallError


class Fault(Enum):
    UNAVAILABLE = auto()  # down or overloaded: worth another try
    SETUP = auto()  # the address, the credentials or TLS: no query can work until someone mends it
    QUERY = auto()  # this query is refused, or its answer is too large
    TIMEOUT = auto()  # this query is slow, or the server has hung


class PrometheusError(CallError):
    def __init__(self, message: str, fault: Fault, retry_after: float | None = None, status: int = 0) -> None:
        super().__init__(brief(message), transient=fault is Fault.UNAVAILABLE, retry_after=retry_after)
        self.fault, self.conclusive = fault, fault is not Fault.TIMEOUT
        self.status = status
        """The HTTP status, or 0 if there was no answer."""


class Series(NamedTuple):
    labels: dict[str, str]
    value: float


class Points:
    """Pairs of a time and a value, oldest first. A list of them would take 7 times the memory."""

    __slots__ = ("_times", "_values")

    def __init__(self, pairs: Iterable[Sequence[float | str]] = ()) -> None:
        self._times, self._values = array("d"), array("d")
        for at, value in pairs:
            self._times.append(float(at))
            self._values.append(float(value))

    def __iter__(self) -> Iterator[tuple[float, float]]:
        return zip(self._times, self._values, strict=True)

    def __len__(self) -> int:
        return len(self._times)

    def extend(self, later: "Points") -> None:
        self._times += later._times
        self._values += later._values


class RangeSeries(NamedTuple):
    labels: dict[str, str]
    points: Points


@dataclass(frozen=True)
class Answer:
    series: list[Series]
    """A scalar is one series with no labels."""
    warnings: tuple[str, ...]
    """With any of these, the answer may be partial."""
    time: float
    """When the query was evaluated, by the server's clock. 0 if the result is empty."""
    sent: float
    """When the query was sent, by `time.monotonic`."""
    took: float

    @property
    def doubt(self) -> str:
        return f"Prometheus warns: {self.warnings[0]}" if self.warnings else ""

    @property
    def has_warning_about_series(self) -> bool:
        """Prometheus has no field for the kind of a warning. It marks those of the query engine with this word."""
        return any(text.startswith("PromQL") for text in self.warnings)


@dataclass(frozen=True)
class RangeAnswer:
    series: list[RangeSeries]
    warnings: tuple[str, ...]


def brief(text: str) -> str:
    """A server's words, fit for a status or a terminal."""
    line = printable(" ".join(text[:1000].split()))
    return line if len(line) <= 300 else f"{line[:297]}..."
