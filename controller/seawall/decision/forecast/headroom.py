"""How full to run the replicas: as full as the load's own past allows within `maxUnserved`.

All of it is in units of load, so it stays true when the capacity of a replica changes.
"""

from seawall.decision.forecast.history import History, Minutes
from seawall.decision.forecast.losses import Losses, Replicas
from seawall.decision.forecast.week import DAY

_LOWEST_PERCENT = 30
"""More than about 3 times the replicas that the load fills is chasing the objective, not headroom."""
_STEP_PERCENT = 2
"""The distance between candidates. A finer step would be less than one replica for most workloads."""
_AIM = 0.85
"""The share of the objective to aim for, since the worst day may be yet to come."""
_WORST_RISE_SHARE = 0.5
"""The worst rise counts for at most this share of the aim. One crowd must not double the replicas for days."""
_EARLY_MINUTES = 6 * 60
"""Losses are a share of at least this many minutes of load, so that the first rises are not taken for the rule."""
_CAUTION = ((_EARLY_MINUTES, 0.8), (DAY, 0.85))
"""Until so many minutes are on record, the most utilization. Only a whole day shows the daily rises."""
_OUT_OF_REACH = 0.7
"""The most utilization while the objective is out of reach: the usual choice for load that is hard to follow."""
_MINUTES_PER_STEP_UP = 10
"""Headroom is added at once, and is given up by one candidate in this time, so that the count does not flap."""


class Headroom:
    """Follows one signal. `remembered` is the utilization from before a restart or an edit."""

    def __init__(
        self, max_unserved: float, max_utilization: float, window: float, remembered: float | None = None
    ) -> None:
        self.out_of_reach = False
        """Even the most headroom would have lost more than `max_unserved`."""
        self.replicas = Replicas()
        """The owner keeps this up to date. Rounding up and `minReplicas` are headroom too."""
        self._objective, self._window, self._remembered = max_unserved, window, remembered
        lower = (percent / 100 for percent in range(100, _LOWEST_PERCENT - 1, -_STEP_PERCENT))
        self._candidates = (max_utilization, *(each for each in lower if each < max_utilization))
        self._losses = Losses(self._candidates, window)
        self._minutes = Minutes()
        self._minutes_seen = 0
        self._forecast_load = 0.0
        self.utilization = self._most_allowed()
        """The share of a replica's capacity to size for."""

    def see(self, now: float, load: float | None, forecast_load: float, lead: float) -> None:
        """None is a load that must not teach. `lead` is the seconds from a rise in load to a ready replica."""
        minutes = self._minutes
        if now >= minutes.end:
            if ended := minutes.turn(now):
                lossy = self._losses.learn(*ended, forecast=self._forecast_load, replicas=self.replicas, lead=lead)
                self._minutes_seen += 1
                if self._minutes_seen % _MINUTES_PER_STEP_UP == 0:
                    self._choose(at_most=round(self.utilization + _STEP_PERCENT / 100, 6))
                elif lossy:
                    self._choose(at_most=self.utilization)
            self._forecast_load = 0.0
        if load is not None and load > minutes.highest:
            minutes.highest = load
        if forecast_load > self._forecast_load:
            self._forecast_load = forecast_load

    def adopt(self, history: History, lead: float) -> None:
        """Learn from a history that was rebuilt from Prometheus, unless more than that is on record already."""
        past = history.week.items()
        if len(past) <= self._losses.minutes:
            return
        self._losses = losses = Losses(self._candidates, self._window)
        for minute, load in past:
            losses.learn(minute, load, forecast=0.0, replicas=self.replicas, lead=lead)
        if self._remembered:
            self._believe(self._remembered)
        self._choose(at_most=self.utilization)

    def _believe(self, remembered: float) -> None:
        """A replay lacks the forecast, and so loses too much. The choice from before the restart says by how much."""
        counted, objective = self._counted()
        index = next((index for index, each in enumerate(self._candidates) if each <= remembered), -1)
        if counted[-1] <= objective and counted[index] > _AIM * objective:
            self._losses.scale(_AIM * objective / self._losses.lost[index] * (1 - 1e-9))

    def _counted(self) -> tuple[list[float], float]:
        """The loss that counts against each candidate, and the loss that the objective allows."""
        losses = self._losses
        objective = self._objective * losses.offered * max(1.0, _EARLY_MINUTES / losses.minutes)
        most = _WORST_RISE_SHARE * _AIM * objective
        counted = [lost - worst + min(worst, most) for lost, worst in zip(losses.lost, losses.worst, strict=True)]
        return counted, objective

    def _choose(self, *, at_most: float) -> None:
        counted, objective = self._counted()
        unavoidable = counted[-1]
        self.out_of_reach = unavoidable > objective
        # The further out of reach the objective is, the less is spent on it. There is no edge for the count to flap at.
        allowed = max(_AIM * objective, unavoidable * (unavoidable / objective if self.out_of_reach else 1.0))
        best = next(each for each, lost in zip(self._candidates, counted, strict=True) if lost <= allowed)
        self.utilization = min(best, at_most, self._most_allowed(), _OUT_OF_REACH if self.out_of_reach else best)

    def _most_allowed(self) -> float:
        """After a restart it stays as it was, until enough is known again to do better."""
        on_record, highest = self._losses.minutes, self._candidates[0]
        if self._remembered and (on_record < DAY or self._minutes_seen < _EARLY_MINUTES):
            return min(highest, self._remembered)
        return min(highest, next((most for minutes, most in _CAUTION if on_record < minutes), highest))
