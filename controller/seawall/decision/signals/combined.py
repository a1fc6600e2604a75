"""A policy's signals taken together: the one that needs most replicas wins."""

from collections.abc import Mapping, Sequence
from math import inf

from seawall.api.policy import PolicySpec
from seawall.api.signals import SignalKind
from seawall.decision.forecast.history import History
from seawall.decision.inputs import SignalReading, Situation
from seawall.decision.outcome import Cause, Choice, SignalNeed, higher
from seawall.decision.phrase import Phrase
from seawall.decision.signals.demand import Demand
from seawall.decision.signals.evidence import dropped_query_seconds
from seawall.decision.signals.memory import SignalMemory

NEVER_SEEN = 2**40
"""The last known need of a signal that has been in doubt since a restart: it may be any."""
_NOTHING = Choice(0, Cause.DEMAND, Phrase("no signal asks for a replica"))


class Signals:
    """Each attribute is as of the last `read`. `memory` is None unless this policy ran before a restart."""

    def __init__(self, spec: PolicySpec, memory: Mapping[str, SignalMemory] | None) -> None:
        self.demands: list[Demand] = []
        self.needs: list[SignalNeed] = []
        self.highest = _NOTHING
        """The most that any signal or forecast asks for."""
        self.traffic = _NOTHING
        """The most that a measured request rate or its forecast asks for."""
        self.beside_connections = 0
        """The most that anything but connections asks for."""
        self.keep = 0
        """What the scale-in window is to remember: the highest need, with slack for noise and without forecasts."""
        self.serving = 0
        """The replicas for load that is known to be there."""
        self.doubt: Phrase | None = None
        """Why load cannot be taken as low."""
        self.patience = 0.0
        """The longest gap in the readings that is only a dropped query."""
        self.fresh_until = inf
        """When the first of the readings becomes too old."""
        self.wake = inf
        self._restarted = memory is not None
        self._spec = spec
        self._build(spec, memory or {}, last_known=NEVER_SEEN if self._restarted else 0)

    def edit(self, spec: PolicySpec) -> None:
        # Until a signal has been read, the need from before an edit stands.
        self._build(spec, self.memory(), last_known=self.last_known().replicas)

    def _build(self, spec: PolicySpec, memory: Mapping[str, SignalMemory], *, last_known: int) -> None:
        known = {demand.signal.name: demand for demand in self.demands}
        was, self._spec, self.demands = self._spec, spec, []
        same_settings = (was.scale_in.sustained_for, was.min_replicas) == (
            spec.scale_in.sustained_for,
            spec.min_replicas,
        )
        for signal in spec.signals:
            demand = before = known.get(signal.name)
            if not demand or demand.signal != signal or not same_settings:
                demand = Demand(signal, spec, memory.get(signal.name), restarted=self._restarted, last_known=last_known)
            if spec.forecast:
                demand.start_forecast(before)
            else:
                demand.forecast = None
            self.demands.append(demand)
        self.longest_range = max(demand.range for demand in self.demands)

    def read(self, situation: Situation, readings: Sequence[SignalReading]) -> None:
        self.needs = needs = []
        highest = traffic = _NOTHING
        doubt, wake, fresh_until, period = None, inf, inf, 0.0
        keep = serving = beside_connections = 0
        for demand, reading in zip(self.demands, readings, strict=True):
            need = demand.need(situation, reading)
            needs.append(need)
            choice = _NOTHING
            if need.replicas is not None:
                choice = Choice(need.replicas, Cause.DEMAND if need.cause is Cause.NO_DATA else need.cause, need.why)
            if ahead := demand.foresee(situation, need):
                choice = higher(choice, ahead)
            if choice.replicas > highest.replicas or highest is _NOTHING:
                highest = choice
            if demand.is_traffic:
                traffic = higher(higher(traffic, demand.measured or _NOTHING), ahead or _NOTHING)
            if demand.signal.kind is not SignalKind.CONNECTIONS:
                beside_connections = max(beside_connections, choice.replicas)
            if demand.doubt and not doubt:
                doubt = Phrase("{}: {}", need.name, demand.doubt)
            keep, serving = max(keep, demand.keep), max(serving, demand.serving)
            wake, period = min(wake, demand.wake), max(period, reading.load.period)
            fresh_until = min(fresh_until, reading.load.fresh_until)
        self.highest, self.traffic, self.beside_connections = highest, traffic, beside_connections
        self.keep, self.serving, self.doubt, self.wake = keep, serving, doubt, wake
        self.fresh_until, self.patience = fresh_until, dropped_query_seconds(period)

    def last_known(self, *, traffic_only: bool = False) -> Choice:
        """The most that any signal needed when that was last seen."""
        demands = (demand for demand in self.demands if demand.is_traffic or not traffic_only)
        demand = max(demands, key=lambda demand: demand.last_known, default=None)
        if demand is None:
            return _NOTHING
        if demand.last_known == NEVER_SEEN:
            return Choice(NEVER_SEEN, Cause.DEMAND, Phrase("{} has had no data since a restart", demand.signal.name))
        why = Phrase("{} needed {} when that was last seen", demand.signal.name, demand.last_known)
        return Choice(demand.last_known, Cause.DEMAND, why)

    def memory(self) -> dict[str, SignalMemory]:
        return {demand.signal.name: memory for demand in self.demands if (memory := demand.memory())}

    def adopt_history(self, signal: str, history: History) -> None:
        for demand in self.demands:
            if demand.signal.name == signal:
                demand.adopt_history(history)
