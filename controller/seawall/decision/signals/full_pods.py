"""Finds out when the pods are full, from the utilization or from the rate alone, and drives the steps that follow."""

from math import ceil

from seawall.api.policy import PolicySpec
from seawall.decision.inputs import Situation
from seawall.decision.outcome import CapacitySource
from seawall.decision.signals.capacity import Capacity
from seawall.decision.signals.memory import SignalMemory, StepMemory
from seawall.decision.signals.retest import Retest
from seawall.decision.signals.saturation import DOUBLE, SMALL_STEP, Saturation, State
from seawall.decision.signals.served import Served
from seawall.decision.signals.suspicion import Suspicion
from seawall.decision.signals.usual import Usual
from seawall.decision.signals.utilization import FULL, Utilization

AT_CAPACITY, _BEYOND_CAPACITY = 0.97, 1.06
"""A rate per replica between these shares of the capacity is held there by the pods. Above, the figure is too low."""
_PINNED = 0.99
"""Pods that lose requests soon show this share of their limit, whatever the noise. Pods that are nearly full do not."""
_RISE_UNSEEN = 2.8
"""The steeper a rise, the more of it full pods hide: 3% more after a rise of 12%, 70% after one of 100%."""
_NEARLY_FULL = 0.9
_CROWD_RISE, _ABRUPT_RISE = 1.02, 1.04
"""A crowd raises the rate this much in one scrape: the first scrape that shows it, and a whole one."""
_RETEST_FALL = 0.96
"""A retest has found the pods full when it has taken the rate down to this share. Load wavers by less."""


class FullPods:
    def __init__(self, name: str, spec: PolicySpec, capacity: Capacity, served: Served, memory: SignalMemory) -> None:
        self.saturation = Saturation(name)
        self.suspicion = Suspicion(spec.scale_in.sustained_for, spec.min_replicas, memory.rate_before_change)
        self.usual = Usual()
        self._capacity, self._served, self._at_pods = capacity, served, served.at_pods
        self._retest = Retest(capacity, spec.scale_in.sustained_for)
        self._interrupted = memory.step
        """A step from before a restart, until there is a rate to judge it by."""
        if memory.step:
            # When its pods came is not known, so they are taken to come with the first reading.
            served.see_ready(0.0, memory.step.from_ready)

    def step_memory(self) -> StepMemory | None:
        return self._interrupted or self.saturation.memory()

    def likely_demand(self, rate: float) -> float:
        """A guess at what arrives while the pods may be full."""
        saturation = self.saturation
        if saturation.state is not State.GROWING or self._served.at_least < _PINNED * saturation.most_served:
            return rate
        risen = 1 - self.usual.level / rate if rate > self.usual.level else 0.0
        return rate * min(DOUBLE, 1 + _RISE_UNSEEN * risen**2)

    def lose_sight(self) -> None:
        self.suspicion.forget()
        if self.saturation.state is State.TESTING:
            self.stand_down()

    def stand_down(self) -> None:
        self._interrupted = None
        self.saturation.end()
        self.suspicion.close()

    def see_utilization(self, situation: Situation, fullness: Utilization, value: float) -> None:
        """The rate helps where the utilization cannot tell, as when new pods dilute one that has a range."""
        served, saturation, capacity = self._served, self.saturation, self._capacity
        if fullness.full and not self._rate_is_demand(situation):
            self._follow_utilization(situation, fullness)
        elif saturation.choice and value < FULL and not fullness.full and self._shows_last_step(situation, fullness):
            saturation.end(value * served.ready / (capacity.aim or FULL))
        elif self._at_pods and capacity.figure and saturation.state is not State.NOT_HELPING:
            self.see_rate(situation, has_utilization=True)
        elif saturation.choice:
            saturation.end()

    def see_rate(self, situation: Situation, *, has_utilization: bool) -> None:
        """With a utilization, the rate gives no tests and teaches no capacity."""
        now, served, saturation, capacity = situation.now, self._served, self.saturation, self._capacity
        if self._interrupted:
            saturation.resume(now, served, self._interrupted)
            self._interrupted = None
        if saturation.choice:
            self._follow_step(situation, may_learn=not (has_utilization or situation.degraded))
        elif capacity.figure and not situation.degraded and self._reaches(situation, capacity.figure):
            abrupt = served.demand > served.rate or served.rate > _ABRUPT_RISE * served.earlier_rate
            if abrupt and self.usual.is_far_under(served.demand) and not capacity.retesting:
                saturation.meet_crowd(now, served, capacity.limit)
            elif capacity.retesting or served.serves_now >= _PINNED * capacity.limit:
                saturation.grow(now, served, SMALL_STEP, capacity.limit)
            self._retest.borne_out(now)
        elif not has_utilization:
            sign = self.suspicion.see(situation, served, capacity.target)
            if sign and not served.is_filling(now):
                # A step that is within the load's own noise could be followed by chance.
                least = ceil(served.ready * min(SMALL_STEP, 1 + self.usual.noise))
                saturation.test(now, served, sign._replace(replicas=max(sign.replicas, least)))

    def _shows_last_step(self, situation: Situation, fullness: Utilization) -> bool:
        """Whether the utilization covers only the time since the last step's pods came. The rate may lag far more."""
        served = self._served
        covered = situation.now >= served.changed_at + served.period + fullness.range
        return covered and self.saturation.has_arrived(situation, served)

    def _rate_is_demand(self, situation: Situation) -> bool:
        """A rate that is above what the pods can serve is not limited by them, and needs no guessing."""
        share = self._served.at_least / self._capacity.limit
        return share >= _BEYOND_CAPACITY and not situation.degraded if self._at_pods else share >= _NEARLY_FULL

    def _follow_utilization(self, situation: Situation, fullness: Utilization) -> None:
        now, served, saturation = situation.now, self._served, self.saturation
        fresh, began = fullness.is_fresh(now, served), saturation.state is not State.FREE
        # A crowd raises the rate as it fills the pods. Pods that became slower do not.
        crowd = self._at_pods and served.settled and served.rate > _CROWD_RISE * served.earlier_rate > 0
        per_replica = self._capacity.figure or served.per_replica
        if crowd and saturation.state is not State.NOT_HELPING:
            saturation.meet_crowd(now, served, per_replica)
        elif not began and (fresh or served.ready >= situation.count):
            saturation.grow(now, served, DOUBLE, per_replica)
        if began:
            saturation.follow_utilization(situation, served, fresh=fresh)

    def _follow_step(self, situation: Situation, *, may_learn: bool) -> None:
        now, saturation, capacity = situation.now, self.saturation, self._capacity
        was_test = saturation.state is State.TESTING
        followed = saturation.follow_rate(situation, self._served, capacity.target)
        served_more = capacity.source is CapacitySource.SATURATION and saturation.most_served > capacity.limit
        if may_learn and (followed or served_more):
            self._retest.borne_out(now)
            capacity.measure(now, saturation.most_served, CapacitySource.SATURATION)
        if saturation.state is State.FREE:
            self.suspicion.close()
            if was_test and not followed:
                self.suspicion.clear(now, saturation.per_replica)

    def _reaches(self, situation: Situation, figure: float) -> bool:
        """Whether the rate has come up to the known capacity. A figure that it has passed is dropped."""
        served, capacity, retest = self._served, self._capacity, self._retest
        if capacity.costs_replicas:
            retest.see(situation, served.rate)
        if served.at_least > _BEYOND_CAPACITY * figure and capacity.source is CapacitySource.SATURATION:
            capacity.forget()
            return False
        full = AT_CAPACITY * figure
        if capacity.retesting:
            # Pods that are faster than the figure pass through it too as the count falls, but the rate stays up.
            if served.settled and served.per_replica < full:
                retest.rate_before = served.rate
            if served.rate > _RETEST_FALL * retest.rate_before:
                return False
        elif capacity.target >= full:
            return False  # The policy asks for full pods.
        return full <= served.serves_now <= _BEYOND_CAPACITY * figure
