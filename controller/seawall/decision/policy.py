"""One policy's decision: demand, then each rule that can overrule it, from the weakest to the strongest."""

from seawall.api.policy import PolicySpec
from seawall.decision import limits
from seawall.decision.count import Change, Count
from seawall.decision.inputs import Observation
from seawall.decision.memory import Memory
from seawall.decision.outages.breakers import Breakers
from seawall.decision.outages.recovery import Outage
from seawall.decision.outcome import Cause, Choice, Decision, NextScaleIn
from seawall.decision.phrase import Phrase
from seawall.decision.scale_in.readiness import Pods
from seawall.decision.scale_in.rule import ScaleInRule
from seawall.decision.schedule import Timetable
from seawall.decision.signals.combined import NEVER_SEEN, Signals


class Scaler:
    """`propose` may be called at any time and any number of times. `settle` says what was made of the proposal."""

    def __init__(self, spec: PolicySpec, saved: str | None, *, observe_only: bool) -> None:
        self.observation: Observation | None = None
        self.decision: Decision | None = None
        self._observe_only = observe_only
        self._target = "/".join(spec.scale_target_ref.identity)
        memory = Memory.load(saved, self._target)
        self._restarted = memory is not None
        memory = memory or Memory(version=1, target=self._target)
        self.signals = Signals(spec, None, restarted=self._restarted)
        self._count = Count(asleep=memory.asleep)
        self._pods = Pods(served=memory.served, startup=memory.startup)
        self._breakers = Breakers(spec, memory.incidents, ())
        self._outage = Outage(baseline=memory.baseline, recovering=memory.recovering, run_up=memory.run_up)
        self._scale_in = ScaleInRule(spec.scale_in, stepping=memory.stepping)
        self._restore_to = 0
        """The count that someone else lowered, until the need has been restored."""
        self._traffic = self._lowest = 0
        self._decided_at = 0.0
        self._saved: tuple[object, str] = None, ""
        self.edit(spec)

    def edit(self, spec: PolicySpec) -> None:
        self.spec = spec
        self.observation = None
        self._observing = self._observe_only or spec.mode == "Observe"
        self.signals = Signals(spec, self.signals, restarted=self._restarted)
        self._breakers = Breakers(spec, self._breakers.memory, self._breakers.incidents)
        self._timetable = Timetable(spec.schedules) if spec.schedules else None
        self._scale_in.edit(spec.scale_in, self.signals.longest_range)

    def lose_target(self) -> None:
        """A target that comes back is another object, and its count is whatever its creator chose."""
        self.observation = self.decision = None
        self._count = Count(asleep=False)
        self._pods = Pods(served=False, startup=self._pods.observed_startup)

    @property
    def before_incident(self) -> int | None:
        return self._outage.baseline

    def propose(self, now: float, wall: float) -> Decision:
        """What every rule but the Bulkhead makes of the last observation."""
        seen, spec, signals, breakers = self.observation, self.spec, self.signals, self._breakers
        assert seen is not None
        parked = seen.workload.replicas == 0 and not self._count.asleep and seen.rival is None
        acts = not (self._observing or parked or seen.rival)
        count = self._take_in(now, seen, acts=acts, parked=parked)
        wake = min(signals.wake, breakers.wake, self._pods.wake)

        traffic = signals.traffic
        if self._timetable:
            scheduled, change = self._timetable.in_force(wall, self._pods.observed_startup)
            traffic, wake = scheduled if scheduled and scheduled[0] > traffic[0] else traffic, min(wake, now + change)
        choice = demand = traffic if traffic[0] > signals.highest[0] else signals.highest
        self._outage.run_up.follow(now, traffic[0])
        self._lowest = max(choice[0], spec.min_replicas, self._outage.baseline or 0)
        if choice[0] < count:
            choice, due = self._scale_in.brake(now, choice, count, spec.min_replicas, seen.workload)
            wake = min(wake, due)
        if breakers.open is not None or self._outage.recovering:
            choice, traffic = self._ride_out(now, choice, count, traffic)
            wake = min(wake, self._outage.wake)
        if self._restore_to:
            choice = self._restore(choice, demand, count)
        self._traffic = traffic[0]

        pin = seen.pin if seen.pin and seen.pin.until > wall else None
        if pin:
            wake = min(wake, now + pin.until - wall)
        choice = limits.within_limits(choice, spec, breakers.quota, pin)
        if parked:
            choice = limits.PARKED
        elif seen.rival and not self._observing:
            choice = limits.standing_down(choice, seen.rival)
        elif seen.paused and acts:
            choice = limits.paused(choice, count, seen.paused)
        flags = breakers.flags if acts else breakers.normal_flags
        degraded = breakers.flags is not breakers.normal_flags
        return Decision(count, *choice, acts, demand[0], signals.asks, breakers.reports, flags, degraded, wake)

    def settle(self, now: float, decision: Decision) -> None:
        assert self.observation is not None
        self.decision, self._decided_at = decision, now
        self._count.asked(decision, observed=self.observation.workload.replicas, traffic=self._traffic)
        if decision.replicas != decision.current:
            decision.wake = min(decision.wake, now + 1)

    def next_scale_in(self) -> NextScaleIn | None:
        decision = self.decision
        if decision is None or self.observation is None or decision.cause not in (Cause.WINDOW, Cause.STEP):
            return None
        lowest = max(self._lowest, self.observation.workload.disruption_floor)
        return self._scale_in.next(self._decided_at, decision.current, lowest)

    def saved_state(self) -> str:
        startup = self._pods.observed_startup
        fields = {
            "asleep": self._count.asleep,
            "served": self._pods.most_ready > 0,
            "startup": None if startup is None else 5 * round(startup / 5),
            "stepping": self._scale_in.stepping(self._decided_at),
            "incidents": self._breakers.memory,
            "baseline": self._outage.baseline,
            "run_up": self._outage.run_up.without_pressure,
            "recovering": self._outage.recovering,
        }
        if fields != self._saved[0]:
            self._saved = fields, Memory.model_validate({"version": 1, "target": self._target, **fields}).dump()
        return self._saved[1]

    def _take_in(self, now: float, seen: Observation, *, acts: bool, parked: bool) -> int:
        """Bring every rule up to date, and give the count to decide from."""
        if change := self._count.follow(seen.workload.replicas, acts=acts, parked=parked):
            self._note_change(now, change, self._count.before, self._count.value)
        count, breakers, outage = self._count.value, self._breakers, self._outage
        self._pods.see(now, seen.workload)
        if breakers.incidents:
            breakers.see(now, seen.breakers)
        incident = breakers.open is not None
        if incident and outage.baseline is None:
            outage.begin(now, count)
        elif not incident and outage.baseline is not None:
            outage.end(now)
            # Load that was low because of the outage says nothing about what comes after it.
            self._scale_in.restart(now, count)
        self.signals.read(now, seen, count, self._pods.startup, incident=incident)
        self._scale_in.record(now, self.signals, count, self._pods.hold)
        return count

    def _note_change(self, now: float, change: Change, before: int, count: int) -> None:
        self._restore_to = max(before, self._restore_to) if change is Change.LOWERED_BY_ANOTHER else 0
        if change in (Change.FIRST_SEEN, Change.TAKEN_OVER, Change.RAISED_BY_ANOTHER):
            self._scale_in.restart(now, count)
        if change in (Change.TAKEN_OVER, Change.RAISED_BY_ANOTHER):
            self._outage.overruled()
        if change is Change.TAKEN_OVER and self._outage.baseline is not None:
            self._outage.baseline = count
        if change is Change.RAISED_BY_PRESSURE:
            self._outage.pressure_added(now, before)
        if change is Change.LOWERED_BY_LOAD:
            self._scale_in.removed(now, before - count)

    def _ride_out(self, now: float, choice: Choice, count: int, traffic: Choice) -> tuple[Choice, Choice]:
        known, cause, why = self.signals.last_known(traffic_only=True)
        if min(count, known) > traffic[0]:
            traffic = min(count, known), cause, why
        if breaker := self._breakers.open:
            unsure = known == NEVER_SEEN
            return self._outage.during(
                now, choice, count=count, traffic=traffic, breaker=breaker, unsure=unsure
            ), traffic
        most, blind = self.spec.max_replicas, self.signals.doubt is not None
        return self._outage.after(now, choice, count=count, traffic=traffic, most=most, blind=blind), traffic

    def _restore(self, choice: Choice, demand: Choice, count: int) -> Choice:
        """Someone else has lowered the count. Where a signal cannot say what it needs, its last known need stands."""
        known = self.signals.last_known()
        needed, _, why = demand if demand[0] >= known[0] else known
        replicas = min(needed, self._restore_to)
        if replicas <= count:
            self._restore_to = 0
        if replicas <= count or replicas < choice[0]:
            return choice
        return replicas, Cause.RESTORED, Phrase("someone else lowered the count to {}; {}", count, why)
