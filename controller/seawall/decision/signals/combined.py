"""A policy's signals taken together: the one that needs most replicas wins."""

from collections.abc import Mapping, Sequence
from math import inf

from seawall.api.policy import PolicySpec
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
        self._period: float | None = None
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
        """This runs for every decision, so it compares in place of calling `min` and `max`, which is much slower."""
        self.needs = needs = []
        self.highest = self.traffic = _NOTHING
        self.doubt, self.wake, self.fresh_until = None, inf, inf
        self.keep = self.serving = self.beside_connections = 0
        period = 0.0
        for demand, reading in zip(self.demands, readings, strict=True):
            need, load = demand.need(situation, reading), reading.load
            needs.append(need)
            self._add_choices(demand, need, demand.foresee(situation, need))
            if demand.doubt and not self.doubt:
                self.doubt = Phrase("{}: {}", need.name, demand.doubt)
            if demand.keep > self.keep:
                self.keep = demand.keep
            if demand.serving > self.serving:
                self.serving = demand.serving
            if demand.wake < self.wake:
                self.wake = demand.wake
            if load.fresh_until < self.fresh_until:
                self.fresh_until = load.fresh_until
            if load.period > period:
                period = load.period
        if period != self._period:
            self._period, self.patience = period, dropped_query_seconds(period)

    def _add_choices(self, demand: Demand, need: SignalNeed, ahead: Choice | None) -> None:
        choice = _NOTHING
        if need.replicas is not None:
            cause = Cause.DEMAND if need.blind and need.cause is Cause.NO_DATA else need.cause
            choice = Choice(need.replicas, cause, need.why)
        if ahead:
            choice = higher(choice, ahead)
        if choice.replicas > self.highest.replicas or self.highest is _NOTHING:
            self.highest = choice
        if demand.is_traffic:
            if demand.measured and demand.measured.replicas > self.traffic.replicas:
                self.traffic = demand.measured
            if ahead and ahead.replicas > self.traffic.replicas:
                self.traffic = ahead
        if not demand.is_connections and choice.replicas > self.beside_connections:
            self.beside_connections = choice.replicas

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
