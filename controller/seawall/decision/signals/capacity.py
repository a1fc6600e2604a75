"""What one replica can serve of a signal's load. Sizing, the forecast and the queue rules all read it here.

The policy's number, a utilization, a backlog that drains and a rate that follows the ready count are all evidence.
"""

from math import inf
from typing import NamedTuple

from seawall.api.signals import USUAL_UTILIZATION, Signal
from seawall.decision.outcome import CapacityReport, CapacitySource

_WITHIN_TARGET = 1.05
"""A policy's target stands while full pods serve this many times as much."""
_FASTER_EACH_MINUTE = 0.03
"""A utilization raises the figure by at most this share a minute. Too high a figure loses requests."""
_RETEST_LOAD = 1.15
"""A retest sizes each replica for this many times the figure. Pods that are still slow lose little that way."""
FIRST_PATIENCE, _LONGEST_PATIENCE = 3600.0, 2 * 86400.0
_RUN_UP = 300.0
"""Seconds before an incident in which a failing dependency may already have slowed the pods."""


class Learnt(NamedTuple):
    figure: float
    source: CapacitySource


class Capacity:
    def __init__(self, signal: Signal, learnt: Learnt | None = None, patience: float = FIRST_PATIENCE) -> None:
        self.figure: float | None = None
        """The most that one replica can serve. None while that is not known."""
        self.source = CapacitySource.POLICY
        self.target = inf
        """The load to size each replica for. For a queue it is the throughput. inf while it is not known."""
        self.limit = inf
        """The figure, or else the best guess at it."""
        self.aim: float | None = None
        """The utilization that the replicas are sized for, once there is a figure."""
        self.is_measured = False
        self.costs_replicas = False
        """A figure that was learnt from full pods keeps the count above what the policy would ask for."""
        self.report: CapacityReport | None = None
        self.patience = patience
        """Seconds until a figure that was learnt from full pods is tested again."""
        self.retesting = False
        self._stated, self._stated_target = signal.stated_capacity, signal.source.target_per_replica
        self._implied = self._stated or (self._stated_target and self._stated_target / USUAL_UTILIZATION)
        self._most_used = signal.request_rate.max_utilization if signal.request_rate else 1.0
        self._used = self._most_used
        self._measured_at: float | None = None
        self._earlier: list[tuple[float, Learnt | None]] = []
        """The figures that were lowered lately, each with the time at which it was."""
        self._set(learnt)

    @property
    def learnt(self) -> Learnt | None:
        return Learnt(self.figure, self.source) if self.figure and self.is_measured else None

    @property
    def policy_target(self) -> float:
        """The target if nothing had been learnt."""
        return self._stated_target or self._used * (self._stated or inf)

    def measure(self, now: float, per_replica: float, source: CapacitySource) -> None:
        """Take in what one fully busy replica was seen to serve."""
        before, since = self.learnt, self._measured_at
        if before and source is before.source is CapacitySource.UTILIZATION:
            minutes = 0.0 if since is None else min(1.0, (now - since) / 60)
            per_replica = min(per_replica, before.figure * (1 + _FASTER_EACH_MINUTE * minutes))
        if not before or per_replica < before.figure:
            self._drop_earlier(now)
            self._earlier.append((now, before))
        self._measured_at, self.retesting = now, False
        self._set(Learnt(per_replica, source))

    def use_up_to(self, utilization: float) -> None:
        """The share of the figure to size for, where the policy has no target."""
        if utilization != self._used:
            self._used = utilization
            self._set(self.learnt)

    def forget(self) -> None:
        """Replicas have served more than the figure."""
        self.patience, self.retesting = FIRST_PATIENCE, False
        self._set(None)

    def take_back(self, now: float) -> None:
        """Go back to the figure from before the run-up to an incident: it was the dependency that was slow."""
        self._drop_earlier(now)
        if self._earlier and (self._earlier[0][1] or self._implied):
            self._set(self._earlier[0][1])
        self._earlier.clear()

    def begin_retest(self) -> None:
        self.retesting = True
        self._set(self.learnt)

    def end_retest(self) -> None:
        """The figure stands."""
        self.retesting, self.patience = False, min(2 * self.patience, _LONGEST_PATIENCE)
        self._set(self.learnt)

    def _drop_earlier(self, now: float) -> None:
        while self._earlier and self._earlier[0][0] < now - _RUN_UP:
            del self._earlier[0]

    def _set(self, learnt: Learnt | None) -> None:
        self.figure, self.source = learnt or (self._stated, CapacitySource.POLICY)
        figure, self.is_measured = self.figure, learnt is not None
        self.costs_replicas = learnt is not None and self._is_too_slow(learnt)
        self.limit, self.target = figure or self._implied or inf, self._target_for(figure)
        self.report = self.aim = None
        if figure is not None:
            self.aim = self.target / figure
            drift = figure / self._implied - 1 if self._implied else None
            self.report = CapacityReport(per_replica=figure, source=self.source, target=self.target, drift=drift)

    def _is_too_slow(self, learnt: Learnt) -> bool:
        if learnt.source is not CapacitySource.SATURATION:
            return False
        if self._stated_target:
            return learnt.figure < _WITHIN_TARGET * self._stated_target
        return learnt.figure * _WITHIN_TARGET < (self._stated or 0.0)

    def _target_for(self, figure: float | None) -> float:
        stated = self._stated_target
        if figure is None or (stated and self.source is CapacitySource.POLICY):
            return stated or inf
        if self.retesting:
            return min(_RETEST_LOAD * figure, self.policy_target)
        if not stated:
            return self._used * figure
        if self.source is CapacitySource.UTILIZATION:
            return min(stated, self._most_used * figure)
        return min(USUAL_UTILIZATION, self._most_used) * figure if self.costs_replicas else stated
