"""One policy's decision: demand, then each rule that can overrule it, from the weakest to the strongest."""

from seawall.api.pin import timestamp
from seawall.api.policy import PolicySpec
from seawall.decision.breakers import Breakers
from seawall.decision.inputs import Observation
from seawall.decision.memory import Memory
from seawall.decision.outage import Outage
from seawall.decision.outcome import Cause, Choice, Decision, NextScaleIn
from seawall.decision.phrase import Phrase
from seawall.decision.pods import Pods
from seawall.decision.scale_in import ScaleInRule
from seawall.decision.schedule import Timetable
from seawall.decision.signals import Signals

_PARKED = Phrase("parked: someone set the workload to 0 replicas, and it stays there until they raise it")


class Scaler:
    """`propose` may be called at any time and any number of times. `settle` says what was made of the proposal."""

    def __init__(self, spec: PolicySpec, saved: str | None, *, observe_only: bool) -> None:
        self.observation: Observation | None = None
        self.decision: Decision | None = None
        self._target = "/".join(spec.scale_target_ref.identity)
        memory = Memory.load(saved, self._target)
        self._restarted = memory is not None
        memory = memory or Memory(version=1, target=self._target)
        self._observe_only = observe_only
        self._asleep = memory.asleep
        self._pods = Pods(served=memory.served, startup=memory.startup)
        self._outage = Outage(baseline=memory.baseline, recovering=memory.recovering)
        self._scale_in = ScaleInRule(spec.scale_in)
        self.signals = Signals(spec, None, restarted=self._restarted)
        self._breakers = Breakers(spec, memory.incidents, ())
        self._count: int | None = None
        self._acting = False
        self._asked: dict[int, tuple[Cause, bool]] = {}
        """Counts asked for since the count last changed, with the cause and whether traffic alone needed as many."""
        self._traffic = self._lowest = self._restore_to = 0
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
        self.observation = self.decision = self._count = None
        self._asleep = False
        self._pods = Pods(served=False, startup=self._pods.observed_startup)

    @property
    def before_incident(self) -> int | None:
        return self._outage.baseline

    def propose(self, now: float, wall: float) -> Decision:
        """What every rule but the Bulkhead makes of the last observation."""
        seen, spec, outage, breakers = self.observation, self.spec, self._outage, self._breakers
        assert seen is not None
        workload = seen.workload
        self._decided_at = now
        parked = workload.replicas == 0 and not self._asleep and seen.rival is None
        acts = not (self._observing or parked or seen.rival)
        count = self._follow_count(now, workload.replicas, acts=acts, parked=parked)
        self._pods.see(now, workload)
        if breakers.incidents:
            breakers.see(now, seen.breakers)
        if (breakers.open is None) != (outage.baseline is None):
            self._turn_incident(now, count)

        signals = self.signals
        signals.read(now, seen, count, self._pods.startup, incident=breakers.open is not None)
        choice, traffic, wake = signals.highest, signals.traffic, signals.wake
        self._scale_in.record(now, signals, count, self._pods.hold)
        if self._timetable:
            schedule, change = self._timetable.in_force(wall, self._pods.observed_startup)
            wake = min(wake, now + change)
            if schedule and schedule.min_replicas > traffic[0]:
                why = Phrase("schedule {} keeps at least {}", schedule.name, schedule.min_replicas)
                traffic = schedule.min_replicas, Cause.SCHEDULE, why
        if traffic[0] > choice[0]:
            choice = traffic
        need = choice[0]
        if self._restore_to:
            choice = self._restore(choice, count)
        self._lowest = max(choice[0], spec.min_replicas, outage.baseline or 0)
        if choice[0] < count:
            choice, due = self._scale_in.brake(now, choice, count, spec.min_replicas, workload)
            wake = min(wake, due)
        if breakers.open is not None or outage.recovering:
            choice, traffic = self._ride_out(now, choice, count, traffic)
            wake = min(wake, outage.wake)
        self._traffic = traffic[0]

        replicas, cause, why = self._limit(choice, count, seen, wall, parked=parked)
        if seen.pin and seen.pin.until > wall:
            wake = min(wake, now + seen.pin.until - wall)
        flags = breakers.flags if acts else breakers.normal_flags
        degraded = breakers.flags is not breakers.normal_flags
        wake = min(wake, breakers.wake, self._pods.wake)
        return Decision(count, replicas, cause, why, acts, need, signals.asks, breakers.reports, flags, degraded, wake)

    def settle(self, now: float, decision: Decision) -> None:
        self.decision = decision
        if decision.replicas != decision.current:
            self._asked[decision.replicas] = decision.cause, self._traffic >= decision.replicas
            decision.wake = min(decision.wake, now + 1)
        if self.observation and self.observation.workload.replicas:
            # A write of 0 may still be under way after load has come back, and must not look like parking.
            self._asleep = decision.acts and 0 in self._asked

    def next_scale_in(self) -> NextScaleIn | None:
        decision = self.decision
        if decision is None or self.observation is None or decision.cause not in (Cause.WINDOW, Cause.STEP):
            return None
        lowest = max(self._lowest, self.observation.workload.disruption_floor)
        return self._scale_in.next(self._decided_at, decision.current, lowest)

    def saved_state(self) -> str:
        startup = self._pods.observed_startup
        fields = {
            "asleep": self._asleep,
            "served": self._pods.most_ready > 0,
            "startup": None if startup is None else 5 * round(startup / 5),
            "incidents": self._breakers.memory,
            "baseline": self._outage.baseline,
            "recovering": self._outage.recovering,
        }
        if fields != self._saved[0]:
            self._saved = fields, Memory.model_validate({"version": 1, "target": self._target, **fields}).dump()
        return self._saved[1]

    def _follow_count(self, now: float, observed: int, *, acts: bool, parked: bool) -> int:
        """The count to decide from, and who changed it. One that only observes follows its own decisions."""
        before, last = self._count, self.decision
        if before is None or last is None or acts != self._acting or parked or last.cause is Cause.PARKED:
            self._count, self._acting, self._restore_to = observed, acts, 0
            self._asked.clear()
            self._outage.overruled()
            self._scale_in.restart(now, observed)
            return observed
        count = observed if acts else last.replicas
        if count == before:
            return count
        if count in self._asked:
            cause, for_traffic = self._asked[count]
            if count > before and not for_traffic and cause not in (Cause.PIN, Cause.MIN_REPLICAS, Cause.RESTORED):
                self._outage.pressure_added(now, before)
            elif count < before and cause in ScaleInRule.CAUSES:
                self._scale_in.removed(now, before - count)
        elif count > before:
            self._outage.overruled()
            self._scale_in.restart(now, count)
        else:
            self._restore_to = max(before, self._restore_to)
        self._count = count
        self._asked.clear()
        return count

    def _turn_incident(self, now: float, count: int) -> None:
        if self._breakers.open is not None:
            self._outage.begin(now, count)
        else:
            self._outage.end(now)
            # Load that was low because of the outage says nothing about what comes after it.
            self._scale_in.restart(now, count)

    def _restore(self, choice: Choice, count: int) -> Choice:
        """Someone else has lowered the count. While a signal is in doubt, its last known need stands in for it."""
        known, _, last_needed = self.signals.last_known()
        replicas = max(choice[0], min(known, self._restore_to))
        if replicas <= count or replicas > self._restore_to:
            self._restore_to = 0
            return choice
        why = choice[2] if replicas == choice[0] else last_needed
        return replicas, Cause.RESTORED, Phrase("someone else lowered the count to {}; {}", count, why)

    def _ride_out(self, now: float, choice: Choice, count: int, traffic: Choice) -> tuple[Choice, Choice]:
        known, cause, why = self.signals.last_known(traffic_only=True)
        if min(count, known) > traffic[0]:
            traffic = min(count, known), cause, why
        if breaker := self._breakers.open:
            return self._outage.during(now, choice, count=count, traffic=traffic, breaker=breaker), traffic
        return self._outage.after(now, choice, count=count, traffic=traffic, most=self.spec.max_replicas), traffic

    def _limit(self, choice: Choice, count: int, seen: Observation, wall: float, *, parked: bool) -> Choice:
        spec, quota, pin = self.spec, self._breakers.quota, seen.pin
        replicas, cause, why = choice
        if replicas > spec.max_replicas:
            replicas, cause = spec.max_replicas, Cause.MAX_REPLICAS
            why = Phrase("{}, but maxReplicas is {}", why, replicas)
        if quota and replicas >= quota[0]:
            replicas, cause = quota[0], Cause.OPEN_QUOTA
            why = Phrase("breaker {} is open, and its whenOpen.maxReplicas is {} ({})", quota[1], replicas, choice[2])
        if pin and pin.until > wall:
            why = Phrase("pinned at {} until {} (otherwise {}: {})", pin.replicas, timestamp(pin.until), replicas, why)
            replicas, cause = pin.replicas, Cause.PIN
        if replicas < spec.min_replicas:
            replicas, cause = spec.min_replicas, Cause.MIN_REPLICAS
            why = Phrase("minReplicas is {} ({})", replicas, why)
        if parked:
            return 0, Cause.PARKED, _PARKED
        if seen.rival and not self._observing:
            template = "standing down: {} also scales this workload (Seawall would have {}: {})"
            return replicas, Cause.RIVAL, Phrase(template, seen.rival, replicas, why)
        if seen.paused and self._acting:
            return count, Cause.PAUSED, Phrase("paused: {} (otherwise {}: {})", seen.paused, replicas, why)
        return replicas, cause, why
