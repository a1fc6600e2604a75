"""A policy's breakers taken together: whether there is an incident, its quota, and every flag's value."""

from collections.abc import Mapping, Sequence
from math import inf

from seawall.api.breakers import FlagValue
from seawall.api.policy import PolicySpec
from seawall.decision.inputs import BreakerReading
from seawall.decision.outages.incident import Incident, IncidentState
from seawall.decision.outages.memory import IncidentMemory
from seawall.decision.outcome import BreakerReport, OpenQuota


class Breakers:
    """The breakers of one version of a policy."""

    def __init__(self, spec: PolicySpec, memory: Mapping[str, IncidentMemory], earlier: Sequence[Incident]) -> None:
        self.incidents = [
            next((each for each in earlier if each.breaker == breaker), None)
            or Incident(breaker, memory.get(breaker.name))
            for breaker in spec.breakers
        ]
        self.normal_flags: Mapping[str, FlagValue] = spec.normal_flags
        self.flags: Mapping[str, FlagValue] = self.normal_flags
        self.reports: Sequence[BreakerReport] = ()
        self.open: str | None = None
        """The first breaker whose incident is under way."""
        self.quota: OpenQuota | None = None
        """The lowest whenOpen.maxReplicas in force, and whose it is."""
        self.wake = inf

    @property
    def memory(self) -> dict[str, IncidentMemory]:
        return {each.breaker.name: memory for each in self.incidents if (memory := each.memory)}

    def see(self, now: float, readings: Sequence[BreakerReading], *, rollout: bool) -> None:
        for incident, reading in zip(self.incidents, readings, strict=True):
            incident.see(now, reading, rollout=rollout)
        self.reports = [incident.report for incident in self.incidents]
        self.wake = min(incident.wake for incident in self.incidents)
        active = [incident for incident in self.incidents if incident.active]
        if not active:
            self.open, self.quota, self.flags = None, None, self.normal_flags
            return
        self.open = active[0].breaker.name
        quotas = ((each.breaker.when_open.max_replicas, each.breaker.name) for each in active)
        self.quota = min((OpenQuota(count, name) for count, name in quotas if count is not None), default=None)
        flags = self._flag_values(active)
        if flags != self.flags:
            self.flags = self.normal_flags if flags == self.normal_flags else flags

    def _flag_values(self, active: Sequence[Incident]) -> Mapping[str, FlagValue]:
        # A trial lifts a shared flag too. Otherwise two open breakers would keep each other from ever seeing a call.
        trials = [incident for incident in active if incident.state is IncidentState.ON_TRIAL]
        on_trial = {name for incident in trials for name in incident.breaker.when_open.flags}
        flags = dict(self.normal_flags)
        for incident in reversed(active):
            if incident.state is IncidentState.DEGRADED:
                flags |= {
                    name: flag.degraded
                    for name, flag in incident.breaker.when_open.flags.items()
                    if name not in on_trial
                }
        return flags
