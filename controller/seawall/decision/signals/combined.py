"""A policy's signals taken together: the one that needs most replicas wins."""

from math import inf

from seawall.api.policy import PolicySpec
from seawall.decision.forecast.history import History
from seawall.decision.inputs import Observation
from seawall.decision.outcome import Ask, Cause, Choice
from seawall.decision.phrase import Phrase
from seawall.decision.signals.demand import Demand
from seawall.decision.signals.evidence import dropped_query_seconds

NEVER_SEEN = 2**40
"""The last known need of a signal that has been in doubt since a restart: it may be any."""
_NOTHING: Choice = (0, Cause.DEMAND, Phrase("no signal asks for a replica"))


class Signals:
    """Each attribute is as of the last `read`."""

    __slots__ = (
        "_demands",
        "_window",
        "asks",
        "doubt",
        "fresh_until",
        "highest",
        "keep",
        "longest_range",
        "patience",
        "traffic",
        "wake",
    )

    def __init__(self, spec: PolicySpec, earlier: "Signals | None", *, restarted: bool) -> None:
        known = {demand.signal.name: demand for demand in earlier._demands} if earlier else {}
        self._window = spec.scale_in.sustained_for
        # Until a signal has been read, the need from before an edit stands.
        last_known = earlier.last_known()[0] if earlier else NEVER_SEEN if restarted else 0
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
        self.asks: list[Ask] = []
        self.highest = _NOTHING
        """The most that any signal or forecast asks for."""
        self.traffic = _NOTHING
        """The most that a request rate or its forecast asks for."""
        self.keep = 0
        """What the scale-in window is to remember: the highest ask, with slack for noise and without forecasts."""
        self.doubt: Phrase | None = None
        """Why load cannot be taken as low."""
        self.patience = 0.0
        """The longest gap in the readings that is only a dropped query."""
        self.fresh_until = inf
        """When the first of the readings becomes too old."""
        self.wake = inf

    def read(self, now: float, seen: Observation, count: int, startup: float, *, incident: bool) -> None:
        self.asks = asks = []
        highest = traffic = _NOTHING
        self.fresh_until = inf
        doubt, wake, keep, period = None, inf, 0, 0.0
        for demand, reading in zip(self._demands, seen.signals, strict=True):
            ask = demand.ask(now, reading, seen.workload, startup)
            asks.append(ask)
            self.fresh_until = min(self.fresh_until, reading.load.fresh_until)
            choice = _NOTHING
            if ask.replicas is not None:
                choice = ask.replicas, Cause.DEMAND if ask.cause is Cause.NO_DATA else ask.cause, ask.working
                keep = max(keep, ask.replicas)
            if demand.forecast:
                ahead, with_slack = demand.foresee(now, ask, count, startup, incident=incident)
                keep = max(keep, with_slack)
                if ahead and ahead[0] > choice[0]:
                    choice = ahead
            if choice[0] > highest[0] or highest is _NOTHING:
                highest = choice
            if demand.is_traffic and choice[0] > traffic[0]:
                traffic = choice
            if demand.doubt and not doubt:
                doubt = Phrase("{}: {}", ask.name, demand.doubt)
            wake, period = min(wake, demand.wake), max(period, reading.load.period)
        self.highest, self.traffic, self.keep, self.doubt, self.wake = highest, traffic, keep, doubt, wake
        self.patience = dropped_query_seconds(period)

    def last_known(self, *, traffic_only: bool = False) -> Choice:
        """The most that any signal needed when that was last seen."""
        demands = (demand for demand in self._demands if demand.is_traffic or not traffic_only)
        demand = max(demands, key=lambda demand: demand.last_known, default=None)
        if demand is None:
            return _NOTHING
        if demand.last_known == NEVER_SEEN:
            return NEVER_SEEN, Cause.DEMAND, Phrase("{} has had no data since a restart", demand.signal.name)
        why = Phrase("{} needed {} when that was last seen", demand.signal.name, demand.last_known)
        return demand.last_known, Cause.DEMAND, why

    def adopt_history(self, signal: str, history: History) -> None:
        for demand in self._demands:
            if demand.signal.name == signal and demand.forecast:
                demand.forecast.adopt(history)
