"""One policy's decision: demand, then each rule that can overrule it."""

from math import inf

from seawall.api.policy import PolicySpec
from seawall.decision import limits
from seawall.decision.count import Change, Count
from seawall.decision.inputs import Observation, Situation
from seawall.decision.memory import Memory
from seawall.decision.outages.rule import OutageRule
from seawall.decision.outcome import Cause, Choice, Decision, NextScaleIn, higher
from seawall.decision.overload import Overload
from seawall.decision.phrase import Phrase
from seawall.decision.scale_in.busy import BusyPods
from seawall.decision.scale_in.readiness import Readiness
from seawall.decision.scale_in.rule import ScaleInRule, budget_floor
from seawall.decision.scale_out import ScaleOutRule
from seawall.decision.schedule import Timetable
from seawall.decision.signals.combined import Signals

_WRITE_AGAIN_AFTER = 1.0
"""Seconds until a count that has not been written is asked for again."""
_STARTUP_ROUNDING = 5
"""The start-up time is stored in steps of this many seconds, so that status is not written for each small change."""


class PolicyRules:
    """`propose` may be called at any time and any number of times. `settle` says what was made of the proposal."""

    def __init__(self, spec: PolicySpec, saved: str | None, *, observe_only: bool) -> None:
        self.observation: Observation | None = None
        self.decision: Decision | None = None
        self._observe_only = observe_only
        self._target = "/".join(spec.scale_target_ref.identity)
        memory = Memory.load(saved, self._target)
        self.signals = Signals(spec, memory.signals if memory else None)
        memory = memory or Memory(version=1, target=self._target, asleep=spec.min_replicas == 0)
        self._count = Count(asleep=memory.asleep)
        self._readiness = Readiness(served=memory.served, startup=memory.startup)
        self._outage = OutageRule(spec, memory)
        self._scale_in = ScaleInRule(spec.scale_in, stepping=memory.stepping)
        self._scale_out = ScaleOutRule(spec.scale_out)
        self._overload = Overload(spec, degraded=memory.overloaded)
        self._busy: BusyPods | None = None
        self._restore_to = 0
        """The count that someone else lowered, until the need has been restored."""
        self._traffic = 0
        """What request rates, forecasts and schedules last asked for."""
        self._lowest = 0
        """The count that a scale-in would end at."""
        self._decided_at = 0.0
        self._saved: tuple[object, str] = None, ""
        self.edit(spec)

    def edit(self, spec: PolicySpec) -> None:
        self.spec = spec
        self.observation = None
        self._observing = self._observe_only or spec.mode == "Observe"
        self.signals.edit(spec)
        self._overload.edit(spec)
        self._scale_out.rule = spec.scale_out
        self._has_jobs = any(signal.queue_depth for signal in spec.signals)
        self._outage.edit(spec)
        self._timetable = Timetable(spec.schedules) if spec.schedules else None
        self._scale_in.edit(spec.scale_in, self.signals.longest_range)

    def lose_target(self) -> None:
        """A target that comes back is another object, and its count is whatever its creator chose."""
        self.observation = self.decision = None
        self._count = Count(asleep=self.spec.min_replicas == 0)
        self._readiness = Readiness(served=False, startup=self._readiness.observed_startup)

    @property
    def before_incident(self) -> int | None:
        return self._outage.baseline

    def propose(self, now: float, wall: float) -> Decision:
        """What every rule but the Bulkhead makes of the last observation.

        Each step may overrule those above it. docs/concepts.md ranks them in the same order.
        """
        seen, spec, outage = self.observation, self.spec, self._outage
        assert seen is not None
        if seen.rival or self._observing:
            # Another autoscaler may leave the workload at 0 when it hands over.
            self._count.asleep = spec.min_replicas == 0
        parked = seen.workload.replicas == 0 and not self._count.asleep and seen.rival is None
        acts = not (self._observing or parked or seen.rival)
        pin = seen.pin if seen.pin and seen.pin.until > wall else None
        situation = self._take_in(now, seen, acts=acts, parked=parked)
        count = situation.count

        demand, traffic = self._demand(wall)
        choice = self._scale_out.limit(situation, demand, self._readiness, self.signals.beside_connections)
        choice = self._scale_in.brake(now, choice, count, spec.min_replicas, seen.workload)
        choice = self._spare_jobs(choice, count)
        choice = outage.apply(now, choice, count=count, traffic=traffic, signals=self.signals)
        choice = self._restore(choice, demand, count)
        choice = limits.under_ceilings(choice, spec, outage.quota)
        choice = limits.pinned(choice, pin)
        # A Bulkhead ranks here. It needs every member's proposal, so `Fleet` applies it, and keeps to the floor.
        choice = limits.above_floor(choice, spec)
        choice = self._stand_aside(choice, seen, count, acts=acts, parked=parked)

        self._traffic, self._lowest = outage.traffic, max(demand.replicas, spec.min_replicas, outage.floor)
        flags = self._overload.flags(outage.flags, outage.normal_flags)
        return Decision(
            current=count,
            replicas=choice.replicas,
            cause=choice.cause,
            why=choice.why,
            acts=acts,
            need=demand.replicas,
            serving=min(choice.replicas, pin.replicas if pin else self._serving(count)),
            signals=self.signals.needs,
            breakers=outage.reports,
            flags=flags if acts else outage.normal_flags,
            degraded=flags is not outage.normal_flags,
            overloaded=self._overload.degraded,
            wake=self._wake(now, wall, pin.until if pin else inf),
        )

    def settle(self, now: float, decision: Decision) -> None:
        assert self.observation is not None
        self.decision, self._decided_at = decision, now
        self._count.asked(decision, observed=self.observation.workload.replicas, traffic=self._traffic)
        if decision.replicas != decision.current:
            decision.wake = min(decision.wake, now + _WRITE_AGAIN_AFTER)
        if self._busy and decision.replicas < decision.current:
            pods = self._busy.in_order()
            decision.remove_first = pods[: max(0, len(pods) - decision.replicas)]

    def next_scale_in(self) -> NextScaleIn | None:
        decision = self.decision
        if decision is None or self.observation is None or decision.cause not in (Cause.WINDOW, Cause.STEP):
            return None
        lowest = max(self._lowest, budget_floor(self.observation.workload, self._lowest))
        return self._scale_in.next(self._decided_at, decision.current, lowest)

    def saved_state(self) -> str:
        startup = self._readiness.observed_startup
        fields = {
            "asleep": self._count.asleep,
            "served": self._readiness.most_ready > 0,
            "startup": None if startup is None else _STARTUP_ROUNDING * round(startup / _STARTUP_ROUNDING),
            "stepping": self._scale_in.stepping(self._decided_at),
            "overloaded": self._overload.degraded,
            "signals": self.signals.memory(),
            **self._outage.memory(),
        }
        if fields != self._saved[0]:
            self._saved = fields, Memory.model_validate({"version": 1, "target": self._target, **fields}).dump()
        return self._saved[1]

    def _take_in(self, now: float, seen: Observation, *, acts: bool, parked: bool) -> Situation:
        """Bring every rule up to date."""
        if change := self._count.follow(seen.workload.replicas, acts=acts, parked=parked):
            self._note_change(now, change, self._count.before, self._count.value)
        count, readiness, outage = self._count.value, self._readiness, self._outage
        readiness.see(now, seen.workload)
        was_incident = outage.incident
        outage.see(now, seen, count)
        if was_incident and not outage.incident:
            # Load that was low because of the outage says nothing about what comes after it.
            self._scale_in.restart(now, min(count, outage.needed_before))
        self._busy = BusyPods(now, seen.pod_work, self._busy) if seen.pod_work else None
        situation = Situation(
            now=now,
            count=count,
            workload=seen.workload,
            startup=readiness.startup,
            incident=outage.incident,
            degraded=self._overload.apps_degraded,
            busy_pods=self._busy.count if self._busy else None,
        )
        self.signals.read(situation, seen.signals)
        self._overload.see(situation, self.signals)
        self._scale_in.record(now, self.signals, count, self._overload.hold or readiness.hold)
        return situation

    def _note_change(self, now: float, change: Change, before: int, count: int) -> None:
        self._restore_to = max(before, self._restore_to) if change is Change.LOWERED_BY_ANOTHER else 0
        if change in (Change.FIRST_SEEN, Change.TAKEN_OVER, Change.RAISED_BY_ANOTHER):
            self._scale_in.restart(now, count)
        if change is Change.LOWERED_BY_LOAD:
            self._scale_in.removed(now, before - count)
        if change in (Change.RAISED_BY_PRESSURE, Change.OTHER_OWN) and count > before:
            self._scale_out.added(now, before=before, count=count)
        self._outage.count_changed(now, change, before=before, count=count)

    def _demand(self, wall: float) -> tuple[Choice, Choice]:
        """The most that anything asks for, and the most that traffic does: request rates, forecasts and schedules."""
        traffic = self.signals.traffic
        if self._timetable and (scheduled := self._timetable.in_force(wall, self._readiness.observed_startup)):
            traffic = higher(traffic, scheduled)
        return higher(self.signals.highest, traffic), traffic

    def _spare_jobs(self, choice: Choice, count: int) -> Choice:
        """Only a queue's pods become idle. With requests or connections, the least busy just go first."""
        if self._busy and self._has_jobs and choice.replicas < count:
            return self._busy.spare_jobs(choice, count)
        return choice

    def _serving(self, count: int) -> int:
        """A worker with a job is serving, however short its queue is."""
        if self._busy and self._has_jobs:
            return max(self.signals.serving, count if self._busy.count is None else self._busy.count)
        return self.signals.serving

    def _restore(self, choice: Choice, demand: Choice, count: int) -> Choice:
        """Undo someone else's lowering of the count. Where a signal is in doubt, its last known need stands."""
        if not self._restore_to:
            return choice
        needed = higher(demand, self.signals.last_known())
        replicas = min(needed.replicas, self._restore_to)
        if replicas <= count:
            self._restore_to = 0
        if replicas <= count or replicas < choice.replicas:
            return choice
        return Choice(replicas, Cause.RESTORED, Phrase("someone else lowered the count to {}; {}", count, needed.why))

    def _stand_aside(self, choice: Choice, seen: Observation, count: int, *, acts: bool, parked: bool) -> Choice:
        if parked:
            return limits.PARKED
        if seen.rival and not self._observing:
            return limits.standing_down(choice, seen.rival)
        if seen.paused and acts:
            return limits.paused(choice, count, seen.paused)
        return choice

    def _wake(self, now: float, wall: float, pin_ends: float) -> float:
        """When the decision may next change through time alone. Pins and schedules follow the wall clock."""
        on_wall = min(pin_ends, self._timetable.next_change) if self._timetable else pin_ends
        return min(
            self.signals.wake,
            self._readiness.wake,
            self._scale_out.wake,
            self._scale_in.wake,
            self._busy.wake if self._busy else inf,
            self._outage.wake,
            self._overload.wake,
            now + (on_wall - wall),
        )
