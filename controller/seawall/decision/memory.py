"""What a restart must not forget, as kept in `status.state`.

It holds no times, so it changes rarely and survives a clock that jumps. Every timer starts again after a restart,
which can only put a scale-in or a recovery off.
"""

from typing import Literal

from pydantic import Field, ValidationError

from seawall.decision.outages.memory import OutageMemory
from seawall.decision.signals.memory import SignalMemory


class Memory(OutageMemory):
    """One policy's state. A later release may add fields, and this one then passes them over."""

    version: Literal[1]
    target: str
    asleep: bool = False
    """If the count is 0, the workload is asleep and not parked."""
    served: bool = False
    """The workload has had ready pods."""
    startup: int | None = None
    stepping: bool = False
    """A step of a scale-in was taken less than `stepEvery` ago."""
    overloaded: bool = False
    signals: dict[str, SignalMemory] = Field(default_factory=dict)

    @classmethod
    def load(cls, text: str | None, target: str) -> "Memory | None":
        """None where there is nothing to remember about this target."""
        try:
            memory = cls.model_validate_json(text or "")
        except ValidationError:
            return None
        return memory if memory.target == target else None

    def dump(self) -> str:
        return self.model_dump_json(exclude_defaults=True)
