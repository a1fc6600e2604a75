"""What the leader knows of one policy between passes."""

from dataclasses import dataclass
from typing import NamedTuple

from seawall.api.policy import PolicySpec
from seawall.api.status import Change
from seawall.decision.inputs import NOT_READ, Key, Observation
from seawall.decision.outcome import Cause, Decision
from seawall.kube.scale import Scalable, Target
from seawall.reconcile.problem import Problem


class Overwrites(NamedTuple):
    """A run of changes that someone else made to the count."""

    manager: str
    times: int
    forgotten_at: float


class Refusal(NamedTuple):
    message: str
    forgotten_at: float


class LastChange(NamedTuple):
    """The latest change of the count that Seawall made, or would have made if it had the workload."""

    wall: float
    before: int
    after: int
    cause: Cause


@dataclass(slots=True, eq=False)
class PolicyRecord:
    key: Key
    uid: str
    target: Target
    since: float
    """When this leader first saw the current spec."""
    generation: int = 0
    spec: PolicySpec | None = None
    """The spec in force. None if it is invalid and no earlier one is known."""
    invalid: Problem | None = None
    """What is wrong with the spec as it is written."""
    problem: Problem | None = None
    """Why nothing can be decided."""

    workload: Scalable | None = None
    observation: Observation | None = None
    short_since: float | None = None
    """Since when fewer pods have been ready than were asked for."""
    obstacle: Problem | None = None
    pin_problem: Problem | None = None
    overwrites: Overwrites | None = None
    counts_ready: bool = False
    """The workload has been seen to say how many of its pods are ready."""
    choice_problem: Problem | None = None
    """Why Seawall cannot choose the pods that a scale-in removes, though the policy has a busyPodsQuery."""
    marking_refused: Refusal | None = None

    decision: Decision | None = None
    state: str | None = None
    """For `status.state`."""

    asked: int | None = None
    """The count in the last write, whatever became of it."""
    writing: bool = False
    wrote_at: float = 0.0
    write_failures: int = 0
    write_after: float = 0.0
    write_problem: Problem | None = None

    last_change: LastChange | None = None
    unreported: tuple[Change, ...] = ()
    """Changes that are not yet in the status, newest first."""
    summary: tuple[object, ...] = ()
    """Enough of the last decision to notice, cheaply, that its status has news."""

    @property
    def active(self) -> bool:
        return self.spec is not None and self.spec.mode == "Active"

    @property
    def breakers_unread(self) -> bool:
        return self.observation is not None and any(breaker.unread for breaker in self.observation.breakers)

    @property
    def unread(self) -> bool:
        """Whether some query has yet to get its first answer, good or bad."""
        signals = self.observation.signals if self.observation else ()
        return self.breakers_unread or any(
            reading is NOT_READ for s in signals for reading in (s.load, s.arrivals, s.utilization)
        )
