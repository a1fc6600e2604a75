"""Sizing for a request rate. It may be less than the demand: its range lags, and pods count only what they serve."""

from math import ceil, inf

from seawall.api.policy import PolicySpec
from seawall.api.signals import Signal
from seawall.decision.inputs import NOT_READ, Reading, SignalReading, Situation
from seawall.decision.outcome import CapacitySource, Cause, Choice, higher
from seawall.decision.phrase import Phrase
from seawall.decision.signals.capacity import Capacity
from seawall.decision.signals.evidence import Evidence, Quality
from seawall.decision.signals.retest import Retest
from seawall.decision.signals.rises import Rises, is_mean_over_range
from seawall.decision.signals.saturation import DOUBLE, SMALL_STEP, Saturation, State
from seawall.decision.signals.served import Served
from seawall.decision.signals.sizing import replicas_for, sized
from seawall.decision.signals.suspicion import Suspicion
from seawall.decision.signals.usual import Usual
from seawall.decision.signals.utilization import FULL, TOO_IDLE, Utilization

AT_CAPACITY, _BEYOND_CAPACITY = 0.97, 1.06
"""A rate per replica between these shares of the capacity is held there by the pods. Above, the figure is too low."""
_PINNED = 0.99
"""Pods that lose requests soon show this share of their limit, whatever the noise. Pods that are nearly full do not."""
_RISE_UNSEEN = 2.8
"""The steeper a rise, the more of it full pods hide: 3% more after a rise of 12%, 70% after one of 100%."""
_NEARLY_FULL = 0.9
_CROWD_RISE, _ABRUPT_RISE = 1.02, 1.04
"""A crowd raises the rate this much in one scrape: the first scrape that shows it, and a whole one."""
_OVER_AIM = 1.08
"""A utilization this far above what the replicas are sized for adds some before the capacity has been learnt anew."""
_RETEST_FALL = 0.96
"""A retest has found the pods full when it has taken the rate down to this share. Load wavers by less."""
_IDLE_AIM = 0.4
"""Pods that are too idle to learn from are removed until they are about this full."""
_ROOM_TO_RESTORE = 0.9
"""The share of the ready capacity that requests must fit in, so that the flags do not flap at the limit."""
_AFTER_ROLLOUT = Phrase("the rate fell in a rollout, so the new pods may be slower")
_PODS_FULL = Phrase("the pods may be full")


class Requests:
    def __init__(self, signal: Signal, spec: PolicySpec, capacity: Capacity, query_range: float) -> None:
        assert signal.request_rate is not None
        self.demand = 0.0
        """The best estimate of the requests a second that arrive."""
        self.overloaded = False
        """The requests need more than the ready replicas can serve."""
        self.has_room: bool | None = None
        """The ready replicas can serve them with room to spare. None is not known."""
        self.utilization: Evidence | None = None
        self._name, self._unit, self._capacity = signal.name, signal.kind.value, capacity
        self._at_pods, self._range = signal.request_rate.at_pods, query_range
        self._served = Served(query_range)
        self._rises = Rises() if is_mean_over_range(signal.source.query) else None
        self._usual = Usual()
        self._saturation = Saturation(signal.name)
        self._suspicion = Suspicion(spec.scale_in.sustained_for, spec.min_replicas)
        self._retest = Retest(capacity, spec.scale_in.sustained_for)
        self._fullness: Utilization | None = None
        if query := signal.utilization_query:
            self.utilization = Evidence(query, absent_means_zero=False, restarted=False)
            self._fullness = Utilization(self.utilization.range)
        self._read: tuple[Reading | None, Reading | None] = None, None
        self._earlier_rate = 0.0
        self._in_incident = False

    @property
    def state(self) -> State:
        return self._saturation.state

    def likely_demand(self, rate: float) -> float:
        """A guess at what arrives while the pods may be full."""
        if self.state is not State.GROWING or self._served.at_least < _PINNED * self._saturation.most_served:
            return rate
        risen = 1 - self._usual.level / rate if rate > self._usual.level else 0.0
        return rate * min(DOUBLE, 1 + _RISE_UNSEEN * risen**2)

    def lose_sight(self) -> None:
        """The rate has no data, or is known to be wrong. It must not be compared with those before and after."""
        self.overloaded, self.has_room, self._read = False, None, (None, None)
        self._suspicion.forget()
        if self._rises:
            self._rises.forget()
        if self._saturation.state is State.TESTING:
            self._saturation.end()

    def need(
        self, situation: Situation, reading: SignalReading, load: Evidence, *, whole: bool
    ) -> tuple[Choice, Choice]:
        """What it asks for in all, and what the rate alone asks for. Marks `load` if it is only a lower bound.

        `whole` says that every pod has been scraped throughout the rate's range.
        """
        rate, ready, trusted = load.value or 0.0, situation.workload.ready, whole and load.doubt is None
        if ready is not None:
            self._served.see_ready(situation.now, ready)
        if self.utilization:
            self.utilization.see(situation.now, reading.utilization or NOT_READ)
        if situation.incident != self._in_incident:
            self._note_incident(situation)
        if not trusted:
            self.lose_sight()
            self.demand = rate
            self._follow_utilization_alone(situation, reading)
        elif reading.load is not self._read[0] or reading.utilization is not self._read[1]:
            self._take_in(situation, reading, rate)
            self._read = reading.load, reading.utilization

        by_rate = self._size(situation, rate)
        self._compare_with_room(situation, trusted=trusted)
        full = self._saturation.choice or self._by_utilization(situation)
        if self._suspicion.waits:
            load.mark(Quality.LOWER_BOUND, _AFTER_ROLLOUT)
        if full is None:
            return by_rate, by_rate
        if full.cause is Cause.SATURATED:
            load.mark(Quality.LOWER_BOUND, _PODS_FULL)
        return higher(by_rate, full) if full.cause is Cause.DEMAND else higher(full, by_rate), by_rate

    def _follow_utilization_alone(self, situation: Situation, reading: SignalReading) -> None:
        """A utilization is a ratio, so it still shows full pods while the rate leaves some of them out."""
        value = self.utilization.value if self.utilization else None
        if self._fullness and value is not None and not situation.incident:
            self._served.period = reading.load.period
            self._fullness.see(situation, value, self._served, may_learn=False)

    def _compare_with_room(self, situation: Situation, *, trusted: bool) -> None:
        """Against what a replica serves of the full work, even while the flags are degraded."""
        served, state, workload = self._served, self._saturation.state, situation.workload
        room = self._capacity.limit * (workload.replicas if workload.ready is None else workload.ready)
        # A rate that is counted at the pods never quite reaches what they can serve.
        over = self._per_replica() >= AT_CAPACITY * self._capacity.limit if self._at_pods else self.demand > room
        self.overloaded = over or state in (State.GROWING, State.NOT_HELPING)
        # Just after pods have come, such a rate is still held down by the fewer pods that were there before.
        spread = served.per_replica * served.ready if self._at_pods and served.ready else self.demand
        spare = max(_ROOM_TO_RESTORE, self._capacity.target / self._capacity.limit if room < inf else 0.0)
        self.has_room = (state is State.FREE and max(self.demand, spread) <= spare * room) if trusted else None

    def _note_incident(self, situation: Situation) -> None:
        """Pods that wait for a failing dependency look full and slow. More of them would only add to its load."""
        self._in_incident = situation.incident
        if situation.incident:
            self._capacity.take_back(situation.now)
        self._saturation.end()
        self._suspicion.forget()
        if self._fullness:
            self._fullness.forget()

    def _take_in(self, situation: Situation, reading: SignalReading, rate: float) -> None:
        now, served, answer = situation.now, self._served, reading.load
        if answer is not self._read[0]:
            if rate != served.rate or now >= served.changed_at + served.period:
                # A rate from before a gap would make any rise look like a sudden crowd.
                self._earlier_rate = served.rate if self._read[0] else rate
            served.see_rate(now, rate, answer)
            if self._at_pods:
                self._usual.see(now, rate)
            if self._rises:
                span = answer.span or self._range - answer.period
                # Pods that come or go disturb a sum over pods.
                may_begin = not self._at_pods or served.barely_changed
                for time, each in (*answer.earlier, (now, rate)):
                    self._rises.see(time, each, period=answer.period, span=span, may_begin=may_begin)
        self.demand = max(rate, self._rises.heading_for) if self._rises else rate
        if situation.incident or not situation.workload.ready:
            return
        fullness, value = self._fullness, self.utilization.value if self.utilization else None
        if fullness and value is not None:
            self._learn(situation, fullness, value)
            if value < FULL and not fullness.full and self._shows_last_step(situation):
                self._saturation.end(value * served.ready / self._aim())
                return
            if fullness.full and not self._rate_is_demand(situation):
                self._follow_utilization(situation, fullness)
                return
            if self.state is State.NOT_HELPING or not (self._at_pods and self._capacity.figure):
                self._saturation.end()
                return
        if self._at_pods:
            self._follow_rate(situation)

    def _shows_last_step(self, situation: Situation) -> bool:
        """Whether the utilization covers only the time since the last step's pods came. The rate may lag far more."""
        served, span = self._served, self.utilization.range if self.utilization else 0.0
        covered = situation.now >= served.changed_at + served.period + span
        return covered and self._saturation.has_arrived(situation, served)

    def _learn(self, situation: Situation, fullness: Utilization, value: float) -> None:
        now, served = situation.now, self._served
        may_learn = situation.workload.rollout is None and not situation.degraded
        if figure := fullness.see(situation, value, served, may_learn=may_learn):
            self._capacity.measure(now, figure, CapacitySource.UTILIZATION)

    def _rate_is_demand(self, situation: Situation) -> bool:
        """A rate that is above what the pods can serve is not limited by them, and needs no guessing."""
        share = self._served.at_least / self._capacity.limit
        return share >= _BEYOND_CAPACITY and not situation.degraded if self._at_pods else share >= _NEARLY_FULL

    def _follow_utilization(self, situation: Situation, fullness: Utilization) -> None:
        now, served, saturation = situation.now, self._served, self._saturation
        fresh, began = fullness.is_fresh(now, served), self.state is not State.FREE
        # A crowd raises the rate as it fills the pods. Pods that became slower do not.
        crowd = self._at_pods and served.settled and served.rate > _CROWD_RISE * self._earlier_rate > 0
        per_replica = self._capacity.figure or served.per_replica
        if crowd and self.state is not State.NOT_HELPING:
            saturation.meet_crowd(now, served, per_replica)
        elif not began and (fresh or served.ready >= situation.count):
            saturation.grow(now, served, DOUBLE, per_replica)
        if began:
            saturation.follow_utilization(situation, served, fresh=fresh)

    def _follow_rate(self, situation: Situation) -> None:
        now, served, saturation, capacity = situation.now, self._served, self._saturation, self._capacity
        if self.state is not State.FREE:
            self._follow_step(situation)
        elif not situation.degraded and self._reaches_capacity(situation):
            abrupt = self.demand > served.rate or served.rate > _ABRUPT_RISE * self._earlier_rate
            if abrupt and self._usual.is_far_under(self.demand) and not capacity.retesting:
                saturation.meet_crowd(now, served, capacity.limit)
            elif capacity.retesting or self._per_replica() >= _PINNED * capacity.limit:
                saturation.grow(now, served, SMALL_STEP, capacity.limit)
            self._retest.borne_out(now)
        elif not self._fullness:
            sign = self._suspicion.see(situation, served, capacity.target)
            if sign and not (self._rises and self._rises.explains(now, served.rate)):
                # A step that is within the load's own noise could be followed by chance.
                least = ceil(served.ready * min(SMALL_STEP, 1 + self._usual.noise))
                saturation.test(now, served, sign._replace(replicas=max(sign.replicas, least)))

    def _follow_step(self, situation: Situation) -> None:
        now, saturation, capacity = situation.now, self._saturation, self._capacity
        was_test = self.state is State.TESTING
        followed = saturation.follow_rate(situation, self._served, capacity.target)
        learnt = followed or (capacity.source is CapacitySource.SATURATION and saturation.most_served > capacity.limit)
        if learnt and not situation.degraded and not self._fullness:
            self._retest.borne_out(now)
            capacity.measure(now, saturation.most_served, CapacitySource.SATURATION)
        if self.state is State.FREE:
            self._suspicion.forget()
            if was_test and not followed:
                self._suspicion.clear(now, saturation.per_replica)

    def _reaches_capacity(self, situation: Situation) -> bool:
        """Whether the rate has come up to a known capacity. A figure that it has passed is dropped."""
        served, capacity, retest = self._served, self._capacity, self._retest
        if capacity.figure is None:
            return False
        if capacity.costs_replicas:
            retest.see(situation, served.rate)
        if served.at_least > _BEYOND_CAPACITY * capacity.figure and capacity.source is CapacitySource.SATURATION:
            capacity.forget()
            return False
        full = AT_CAPACITY * capacity.figure
        if capacity.retesting:
            # Pods that are faster than the figure pass through it too as the count falls, but the rate stays up.
            if served.settled and served.per_replica < full:
                retest.rate_before = served.rate
            if served.rate > _RETEST_FALL * retest.rate_before:
                return False
        if not capacity.retesting and capacity.target >= full:
            return False  # The policy asks for full pods.
        return full <= self._per_replica() <= _BEYOND_CAPACITY * capacity.figure

    def _per_replica(self) -> float:
        """What each replica serves now, as far as the rate shows."""
        served = self._served
        heading_for = self._rises.heading_for if self._rises and served.settled else 0.0
        return heading_for / served.ready if heading_for and served.ready else served.at_least

    def _size(self, situation: Situation, rate: float) -> Choice:
        target = self._capacity.target
        if target == inf:
            return self._without_capacity(situation, rate)
        choice = sized(self._name, rate, self._unit, target)
        if self.demand > rate and (replicas := replicas_for(self.demand, target)) > choice.replicas:
            template = "{}: {} requests/s, and rising to {} as its range fills / {} per replica = {}"
            return Choice(replicas, Cause.DEMAND, Phrase(template, self._name, rate, self.demand, target, replicas))
        return choice

    def _by_utilization(self, situation: Situation) -> Choice | None:
        """Replicas for pods that are filling up faster than the rate explains, as in a slower deploy."""
        ready = self._served.ready
        if not self._fullness or not self.utilization or self.utilization.value is None or situation.incident:
            return None
        aim, heading_for = self._aim(), self._fullness.heading_for
        if heading_for > _OVER_AIM * aim and self._fullness.is_fresh(situation.now, self._served):
            replicas = ceil(ready * min(DOUBLE, heading_for / aim))
            template = "{}: utilization is heading for {}; {} ready replicas become {} to bring it to {}"
            return Choice(replicas, Cause.DEMAND, Phrase(template, self._name, heading_for, ready, replicas, aim))
        # A scale-in must not go by a figure that is no longer true.
        replicas = min(situation.count, ceil(self._fullness.busy / (_OVER_AIM * aim)))
        template = "{}: utilizationQuery shows work for {} full replicas, so {} stay"
        return Choice(replicas, Cause.DEMAND, Phrase(template, self._name, self._fullness.busy, replicas))

    def _aim(self) -> float:
        """The utilization that the replicas are sized for."""
        return self._capacity.target / self._capacity.limit if self._capacity.figure else FULL

    def _without_capacity(self, situation: Situation, rate: float) -> Choice:
        value, ready = self.utilization.value if self.utilization else None, situation.workload.ready
        if not rate or (value is not None and value < TOO_IDLE and ready):
            replicas = min(situation.count, ceil((value or 0.0) * (ready or 0) / _IDLE_AIM)) if rate else 0
            template = "{}: {} requests/s are too few to learn from; {} replicas are enough"
            replicas = max(replicas, 1 if rate else 0)
            return Choice(replicas, Cause.DEMAND, Phrase(template, self._name, rate, replicas))
        count = max(1, situation.count)
        template = "{}: holding at {} until utilizationQuery has shown what a replica can serve"
        return Choice(count, Cause.LEARNING, Phrase(template, self._name, count))
