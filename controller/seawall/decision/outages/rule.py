"""The outage rule as one step of a policy's decision: its breakers, and what an incident does to the count."""

from collections.abc import Mapping, Sequence
from math import inf

from seawall.api.breakers import FlagValue
from seawall.api.policy import PolicySpec
from seawall.decision.count import Change
from seawall.decision.inputs import Observation
from seawall.decision.outages.breakers import Breakers
from seawall.decision.outages.memory import OutageMemory
from seawall.decision.outages.recovery import Outage, OutageState
from seawall.decision.outages.run_up import RUN_UP
from seawall.decision.outcome import BreakerReport, Choice, OpenQuota
from seawall.decision.scale_in.window import Window
from seawall.decision.signals.combined import NEVER_SEEN, Signals


class OutageRule:
    """For each decision, `see` is called and then `apply`. The attributes are as of the last of them."""

    def __init__(self, spec: PolicySpec, memory: OutageMemory) -> None:
        self._breakers = Breakers(spec, memory.incidents, ())
        self._outage = Outage(memory)
        self._quota_breaker = memory.quota_breaker
        self.incident = memory.baseline is not None
        self.baseline = memory.baseline
        """The count from before the incident. None outside one."""
        self.floor = 0
        """The count that an incident keeps, however low the load."""
        self.needed_before = 0
        """The most that load needed in the last scale-in window without an incident. A rebound may need it again."""
        self.wake = inf
        self.traffic = 0
        """The replicas that request rates, forecasts and schedules are taken to need."""
        self.edit(spec)

    def edit(self, spec: PolicySpec) -> None:
        self._max_replicas = spec.max_replicas
        self._quotas = {breaker.name: breaker.when_open.max_replicas for breaker in spec.breakers}
        self._calm_need = Window(max(spec.scale_in.sustained_for, RUN_UP))
        self._edited = True
        self._breakers = Breakers(spec, self._breakers.memory, self._breakers.incidents)
        self.normal_flags: Mapping[str, FlagValue] = self._breakers.normal_flags
        self._publish()

    def memory(self) -> dict[str, object]:
        """The fields of an `OutageMemory`."""
        state, relapses = self._outage.state, self._outage.relapses.count
        return {
            "incidents": self._breakers.memory,
            "baseline": self._outage.baseline,
            "run_up": self._outage.run_up.without_pressure,
            "recovering": state in (OutageState.PROBATION, OutageState.RECOVERING),
            "prolonged": state is OutageState.PROLONGED,
            "relapses": relapses,
            "quota_breaker": self._quota_breaker if relapses else None,
        }

    def count_changed(self, now: float, change: Change, *, before: int, count: int) -> None:
        if change in (Change.TAKEN_OVER, Change.RAISED_BY_ANOTHER):
            self._outage.overruled()
            self._calm_need.restart(now, count)
        if change is Change.TAKEN_OVER and self._outage.baseline is not None:
            self._outage.baseline = count
        if change is Change.RAISED_BY_PRESSURE:
            self._outage.pressure_added(now, before)

    def see(self, now: float, seen: Observation, count: int) -> None:
        breakers, outage = self._breakers, self._outage
        if breakers.incidents:
            breakers.see(now, seen.breakers, rollout=seen.workload.rollout is not None)
            self._publish()
        if self._edited:
            # What load needed before a restart or an edit is not known, so it is taken to be the count.
            self._edited, self.needed_before = False, count
            self._calm_need.restart(now, count)
        self.incident, self.wake = breakers.open is not None, breakers.wake
        if self.incident and outage.baseline is None:
            outage.begin(now, count, self.quota)
            self._quota_breaker = self.quota.breaker if self.quota and outage.relapses.is_quick(now) else None
        elif not self.incident and outage.baseline is not None:
            outage.end(now)
        self.baseline = outage.baseline

    def apply(self, now: float, choice: Choice, *, count: int, traffic: Choice, signals: Signals) -> Choice:
        """`choice` is the count with no incident. `traffic` leaves out connections and queues."""
        outage, breaker = self._outage, self._breakers.open
        outage.run_up.follow(now, traffic.replicas)
        self.traffic = traffic.replicas
        if self._breakers.incidents:
            self._follow_need(now, count, signals)
        if outage.state is OutageState.NONE:
            if outage.relapses.count:
                outage.relapses.forget_old(now)
            return choice
        known = signals.last_known(traffic_only=True)
        if min(count, known.replicas) > traffic.replicas:
            traffic = Choice(min(count, known.replicas), known.cause, known.why)
        if breaker:
            unsure = known.replicas == NEVER_SEEN
            choice = outage.during(now, choice, count=count, traffic=traffic, breaker=breaker, unsure=unsure)
        if outage.state is OutageState.PROBATION:
            quota = self._quotas.get(self._quota_breaker) if self._quota_breaker else None
            choice = outage.on_probation(now, choice, count=count, traffic=traffic, quota=quota)
        if outage.state is OutageState.RECOVERING:
            blind = signals.doubt is not None
            choice = outage.after(now, choice, count=count, traffic=traffic, most=self._max_replicas, blind=blind)
        self.traffic, self.floor, self.wake = traffic.replicas, outage.floor, min(self.wake, outage.wake)
        return choice

    def _follow_need(self, now: float, count: int, signals: Signals) -> None:
        """The window's clock stops in an incident, so only the time between incidents shows that load is low."""
        need = 0 if self.incident else count if signals.doubt else signals.keep
        self.needed_before = self._calm_need.record(now, need, seen=not self.incident, count=count, patience=inf)

    def _publish(self) -> None:
        self.flags: Mapping[str, FlagValue] = self._breakers.flags
        """Every flag's value, as the breakers want it. It is `normal_flags` itself while none is degraded."""
        self.reports: Sequence[BreakerReport] = self._breakers.reports
        self.quota: OpenQuota | None = self._breakers.quota
        self.wake = self._breakers.wake
