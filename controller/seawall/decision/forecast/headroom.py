"""How full to run the replicas: as full as the load's own past allows within `maxUnserved`.

Each minute it works out what every candidate utilization would have lost. All of it is in units of load, so it stays
true when the capacity of a replica changes.
"""

from collections import deque
from math import ceil

from seawall.decision.forecast.history import History, Minutes

_LOWEST_PERCENT = 30
"""More than about three times the replicas that the load fills is chasing the objective, not headroom."""
_STEP_PERCENT = 2
"""The distance between candidates. Finer steps would be less than one replica for most workloads."""
_HALF_LIFE_MINUTES = 3 * 1440
"""A loss still counts after a weekend, and is mostly forgotten after two weeks."""
_KEPT_EACH_MINUTE = 0.5 ** (1 / _HALF_LIFE_MINUTES)
_AIM = 0.7
"""The share of the objective to aim for. A rate smooths over short peaks, and the worst day may be yet to come."""
_CAUTION = ((6 * 60, 0.8), (1440, 0.85))
"""Until this many minutes have been seen, the most utilization. Only a whole day shows the daily rises."""
_OUT_OF_REACH = 0.7
"""The most utilization while the objective is out of reach: the usual choice for load that is hard to follow."""
_LEAST_MINUTES = 60
"""Losses are a share of at least this many minutes of load, so that one early rise is not taken for the rule."""
_MINUTES_PER_STEP_UP = 10
"""Headroom is added at once, and is given up by one candidate in this time, so that the count does not flap."""


class Headroom:
    """Follows one signal. `remembered` is the utilization from before a restart or an edit."""

    def __init__(
        self, max_unserved: float, max_utilization: float, window: float, remembered: float | None = None
    ) -> None:
        self.out_of_reach = False
        """Even the most headroom would have lost more than `max_unserved`."""
        self.floor = 0.0
        """The load that `minReplicas` can serve, if the owner knows it. No load under this is lost."""
        self._objective, self._remembered = max_unserved, remembered
        lower = (percent / 100 for percent in range(100, _LOWEST_PERCENT - 1, -_STEP_PERCENT))
        self._candidates = (max_utilization, *(each for each in lower if each < max_utilization))
        """Highest first."""
        self._window_minutes = max(1, round(window / 60))
        self._minutes = Minutes()
        self._forecast_load = 0.0
        self._start_again()
        self._raised_at = 0
        self.utilization = min(max_utilization, self._most_allowed())
        """The share of a replica's capacity to size for."""

    def see(self, now: float, load: float | None, forecast_load: float, lead: float) -> None:
        """None is a load that must not teach. `lead` is the seconds from a rise in load to a ready replica."""
        minutes = self._minutes
        if now >= minutes.end:
            if ended := minutes.turn(now):
                self._learn(*ended, self._forecast_load, lead)
                self._choose(ended[0])
            self._forecast_load = 0.0
        if load is not None and load > minutes.highest:
            minutes.highest = load
        if forecast_load > self._forecast_load:
            self._forecast_load = forecast_load

    def adopt(self, history: History, lead: float) -> None:
        """Learn from a history that was rebuilt from Prometheus, unless more than that has been seen already."""
        past = history.week.items()
        if len(past) <= self._seen:
            return
        self._start_again()
        for minute, load in past:
            self._learn(minute, load, 0.0, lead)
        self._choose(history.latest)

    def _start_again(self) -> None:
        self._lost = [0.0] * len(self._candidates)
        self._offered = 0.0
        self._weight = 1.0
        """What a minute counts for. It grows, which is cheaper than making all earlier minutes fade."""
        self._seen = 0
        self._latest = 0
        self._loads: deque[float] = deque(maxlen=self._window_minutes + 1)
        self._sized_for: deque[float] = deque()
        """The load that the count was sized for at the end of each of the last minutes, newest first."""

    def _learn(self, minute: int, load: float, forecast_load: float, lead: float) -> None:
        sized_for, loads = self._sized_for, self._loads
        if minute - self._latest > self._window_minutes:
            # What happened to the count in a long gap is not known.
            sized_for.clear()
            loads.clear()
        self._latest, self._seen = minute, self._seen + 1
        self._weight /= _KEPT_EACH_MINUTE
        self._offered += load * self._weight
        late = max(1.0, lead / 60)
        behind = ceil(late)
        if len(sized_for) >= behind and load > self.floor:
            # Replicas become ready part of the way through the minute.
            early = late - (behind - 1)
            recent = list(sized_for)[:behind]
            self._count_loss(load, min(recent), early)
            if early < 1:
                self._count_loss(load, min(recent[:-1]), 1 - early)
        loads.append(load)
        sized_for.appendleft(max(forecast_load, *loads))
        while len(sized_for) > behind:
            sized_for.pop()
        if self._weight > 2:
            self._lost = [lost / self._weight for lost in self._lost]
            self._offered, self._weight = self._offered / self._weight, 1.0

    def _count_loss(self, load: float, sized_for: float, share_of_minute: float) -> None:
        for index, utilization in enumerate(self._candidates):
            lost = load - max(sized_for / utilization, self.floor)
            if lost <= 0:
                break
            self._lost[index] += lost * share_of_minute * self._weight

    def _choose(self, minute: int) -> None:
        offered = self._offered * max(1.0, _LEAST_MINUTES / self._seen)
        objective, unavoidable = self._objective * offered, self._lost[-1]
        self.out_of_reach = unavoidable > objective
        # The further out of reach the objective is, the less is spent on it: up to twice the unavoidable loss is taken.
        allowed = max(_AIM * objective, unavoidable, 2 * unavoidable - objective)
        best = next(each for each, lost in zip(self._candidates, self._lost, strict=True) if lost <= allowed)
        best = min(best, self._most_allowed(), _OUT_OF_REACH if self.out_of_reach else best)
        if best <= self.utilization:
            self.utilization, self._raised_at = best, minute
        elif minute >= self._raised_at + _MINUTES_PER_STEP_UP:
            self.utilization, self._raised_at = min(best, round(self.utilization + _STEP_PERCENT / 100, 4)), minute

    def _most_allowed(self) -> float:
        most = next((most for minutes, most in _CAUTION if self._seen < minutes), None)
        if most is None:
            return self._candidates[0]
        return self._remembered or most
