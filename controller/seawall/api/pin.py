"""The pin annotation, such as `seawall.dev/pin: "20 until 2027-01-02T19:00:00Z"`."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime

from seawall.api.base import MAX_REPLICAS


def timestamp(epoch_seconds: float) -> str:
    """A time as Kubernetes writes it."""
    return datetime.fromtimestamp(epoch_seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


@dataclass(frozen=True, slots=True)
class Pin:
    """A count that an operator has fixed for a while. It always expires, so that it cannot be forgotten."""

    replicas: int
    until: float
    """Wall-clock epoch seconds."""

    @classmethod
    def parse(cls, text: str) -> "Pin":
        match = re.fullmatch(r"\s*([0-9]{1,9})\s+until\s+(\S+)\s*", text)
        try:
            until = datetime.fromisoformat(match[2]) if match else None
        except ValueError:
            until = None
        if not match or not until or until.tzinfo is None or not 1970 < until.year < 9999:
            raise ValueError(f'{text[:80]!r} is not a pin: write it as "20 until 2027-01-02T19:00:00Z"')
        if int(match[1]) > MAX_REPLICAS:
            raise ValueError(f"a pin is at most {MAX_REPLICAS} replicas")
        return cls(int(match[1]), until.timestamp())

    def __str__(self) -> str:
        return f"{self.replicas} until {timestamp(self.until)}"
