"""What a tuned policy must achieve."""

from dataclasses import dataclass

from seawall.api.durations import format_duration
from seawall.api.signals import SignalKind
from seawall.errors import InputError
from seawall.simulation import wording
from seawall.simulation.results import Figures
from seawall.simulation.scenarios.expectations import goal_checks
from seawall.simulation.scenarios.format import format_percent
from seawall.simulation.world import Service

_ROUNDING = 1e-12


@dataclass(frozen=True)
class Goal:
    """A limit on the unserved share, or for a queue, on the mean wait."""

    limit: float
    on_wait: bool

    @classmethod
    def from_options(cls, service: Service, *, max_unserved: str | None, max_wait: str | None) -> "Goal":
        signal = service.lead_signal
        queue = signal.kind is SignalKind.QUEUE
        if (max_unserved if queue else max_wait) is not None:
            given, fitting = ("--max-unserved", "--max-wait") if queue else ("--max-wait", "--max-unserved")
            raise InputError(
                f"{signal.name} is {'a' if queue else 'not a'} queue, so its goal is {fitting}", field=given
            )
        if queue:
            limit = goal_checks([service], max_unserved=None, max_wait=max_wait or "5s")[0].limits.max_wait
        elif max_unserved is None and signal.request_rate:
            limit = signal.request_rate.max_unserved
        else:
            limit = goal_checks([service], max_unserved=max_unserved or "0.1%", max_wait=None)[0].limits.max_unserved
        assert limit is not None
        return cls(limit, queue)

    def met_by(self, figures: Figures) -> bool:
        return (figures.mean_wait if self.on_wait else figures.unserved_share) <= self.limit + _ROUNDING

    def shown(self, figures: Figures) -> str:
        return wording.wait(figures.mean_wait) if self.on_wait else wording.percent(figures.unserved_share)

    def __str__(self) -> str:
        if self.on_wait:
            return f"a mean wait of at most {format_duration(self.limit)}"
        return f"at most {format_percent(self.limit)} unserved"
