"""A policy's signals taken together: the one that needs most replicas wins."""

from collections.abc import Sequence
from math import inf

from seawall.api.policy import PolicySpec
from seawall.decision.forecast.history import History
from seawall.decision.inputs import SignalReading, Situation
from seawall.decision.outcome import Cause, Choice, SignalNeed
from seawall.decision.phrase import Phrase
from seawall.decision.signals.demand import Demand
from seawall.decision.signals.evidence import dropped_query_seconds

NEVER_SEEN = 2**40
"""The last known need of a signal that has been in doubt since a restart: it may be any."""
_NOTHING = Choice(0, Cause.DEMAND, Phrase("no signal asks for a replica"))


class Signals:
    """Each attribute is as of the last `read`."""

    def __init__(self, spec: PolicySpec, earlier: "Signals | None", *, restarted: bool) -> None:
        known = {demand.signal.name: demand for demand in earlier._demands} if earlier else {}
        self._window = spec.scale_in.sustained_for
        # Until a signal has been read, the need from before an edit stands.
        last_known = earlier.last_known().replicas if earlier else NEVER_SEEN if restarted else 0
        self._demands: list[Demand] = []
        for signal in spec.signals:
            before = known.get(signal.name)
            unchanged = before and earlier and (before.signal, earlier._window) == (signal, self._window)
            demand = before if before and unchanged else None
            demand = demand or Demand(signal, self._window, restarted=restarted, last_known=last_known)
            if spec.forecast:
                demand.start_forecast(before)
            else:
                demand.forecast = None
            self._demands.append(demand)
        self.longest_range = max(demand.range for demand in self._demands)
        self.needs: list[SignalNeed] = []
        self.highest = _NOTHING
        """The most that any signal or forecast asks for."""
        self.traffic = _NOTHING
        """The most that a request rate or its forecast asks for."""
        self.keep = 0
        """What the scale-in window is to remember: the highest need, with slack for noise and without forecasts."""
        self.doubt: Phrase | None = None
        """Why load cannot be taken as low."""
        self.patience = 0.0
        """The longest gap in the readings that is only a dropped query."""
        self.fresh_until = inf
        """When the first of the readings becomes too old."""
        self.wake = inf

    def read(self, situation: Situation, readings: Sequence[SignalReading]) -> None:
        self.needs = needs = []
        highest = traffic = _NOTHING
        doubt, wake, fresh_until, keep, period = None, inf, inf, 0, 0.0
        for demand, reading in zip(self._demands, readings, strict=True):
            need = demand.need(situation, reading)
            needs.append(need)
            choice = _NOTHING
            if need.replicas is not None:
                choice = Choice(need.replicas, Cause.DEMAND if need.cause is Cause.NO_DATA else need.cause, need.why)
                keep = max(keep, need.replicas)
            if demand.forecast:
                ahead, with_slack = demand.foresee(situation, need)
                keep = max(keep, with_slack)
                if ahead and ahead.replicas > choice.replicas:
                    choice = ahead
            if choice.replicas > highest.replicas or highest is _NOTHING:
                highest = choice
            if demand.is_traffic and choice.replicas > traffic.replicas:
                traffic = choice
            if demand.doubt and not doubt:
                doubt = Phrase("{}: {}", need.name, demand.doubt)
            wake, period = min(wake, demand.wake), max(period, reading.load.period)
            fresh_until = min(fresh_until, reading.load.fresh_until)
        self.highest, self.traffic, self.keep, self.doubt, self.wake = highest, traffic, keep, doubt, wake
        self.fresh_until, self.patience = fresh_until, dropped_query_seconds(period)

    def last_known(self, *, traffic_only: bool = False) -> Choice:
        """The most that any signal needed when that was last seen."""
        demands = (demand for demand in self._demands if demand.is_traffic or not traffic_only)
        demand = max(demands, key=lambda demand: demand.last_known, default=None)
        if demand is None:
            return _NOTHING
        if demand.last_known == NEVER_SEEN:
            return Choice(NEVER_SEEN, Cause.DEMAND, Phrase("{} has had no data since a restart", demand.signal.name))
        why = Phrase("{} needed {} when that was last seen", demand.signal.name, demand.last_known)
        return Choice(demand.last_known, Cause.DEMAND, why)

    def adopt_history(self, signal: str, history: History) -> None:
        for demand in self._demands:
            if demand.signal.name == signal and demand.forecast:
                demand.forecast.adopt(history)
