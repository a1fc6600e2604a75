"""Tests again what was learnt from full pods, since a later deploy may have made them fast again."""

from seawall.decision.inputs import Situation
from seawall.decision.signals.capacity import Capacity

_STEPS_SECONDS = 600.0
"""The time that a retest has, after the scale-in window, to remove replicas and see the result."""


class Retest:
    """After a rollout, or with growing patience, it lets the count fall to just under what the figure needs."""

    def __init__(self, capacity: Capacity, window: float) -> None:
        self.rate_before = 0.0
        self._capacity, self._length = capacity, window + _STEPS_SECONDS
        self._since: float | None = None
        """When the figure was last borne out, or when the retest began."""
        self._rolled_out = False

    def borne_out(self, now: float) -> None:
        """The pods have been full at the figure."""
        if self._capacity.retesting:
            self._capacity.end_retest()
        self._since, self._rolled_out = now, False

    def _end(self, now: float) -> None:
        """The pods were not found full. If they ran at the policy's own target, the figure has no more use."""
        if self._capacity.target >= self._capacity.policy_target:
            self._capacity.forget()
        self.borne_out(now)

    def see(self, situation: Situation, rate: float) -> None:
        now, capacity = situation.now, self._capacity
        if self._since is None:
            self._since = now
        if situation.workload.rollout is not None:
            self._rolled_out = True
        elif capacity.retesting:
            if now >= self._since + self._length:
                self._end(now)
        elif self._rolled_out or now >= self._since + capacity.patience:
            capacity.begin_retest()
            self._since, self._rolled_out, self.rate_before = now, False, rate
