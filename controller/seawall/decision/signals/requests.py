"""Sizing for a request rate. It may be less than the demand: its range lags, and pods count only what they serve."""

from enum import Enum, auto
from math import ceil, inf

from seawall.api.policy import PolicySpec
from seawall.api.signals import Signal
from seawall.decision.inputs import NOT_READ, Reading, SignalReading, Situation
from seawall.decision.outcome import CapacitySource, Cause, Choice, higher
from seawall.decision.phrase import Phrase
from seawall.decision.signals.capacity import Capacity
from seawall.decision.signals.evidence import Evidence, Quality
from seawall.decision.signals.full_pods import AT_CAPACITY, FullPods
from seawall.decision.signals.memory import SignalMemory, StepMemory
from seawall.decision.signals.saturation import DOUBLE, State
from seawall.decision.signals.served import Served
from seawall.decision.signals.sizing import replicas_for, sized
from seawall.decision.signals.utilization import FULL, TOO_IDLE, Utilization

_OVER_AIM = 1.08
"""A utilization this far above what the replicas are sized for adds some before the capacity has been learnt anew."""
_SAME_FIGURE = 0.01
"""An estimate that is within this share of the capacity leaves it as it is."""
_IDLE_AIM = 0.4
"""Pods that are too idle to learn from are removed until they are about this full."""
_ROOM_TO_RESTORE = 0.9
"""The share of the ready capacity that requests must fit in, so that the flags do not flap at the limit."""
_PODS_FULL = Phrase("the pods may be full")


class Room(Enum):
    """How the requests fit in what the ready replicas can serve of the full work."""

    NONE = auto()
    LITTLE = auto()
    ENOUGH = auto()
    UNKNOWN = auto()


class Requests:
    def __init__(
        self, signal: Signal, spec: PolicySpec, capacity: Capacity, query_range: float, memory: SignalMemory
    ) -> None:
        assert signal.request_rate is not None
        self._name, self._unit, self._capacity = signal.name, signal.kind.value, capacity
        self._at_pods = signal.request_rate.at_pods
        self._served = Served(signal.source.query, query_range, at_pods=self._at_pods)
        self.full_pods = FullPods(signal.name, spec, capacity, self._served, memory)
        self.saturation = self.full_pods.saturation
        self.utilization: Evidence | None = None
        self._fullness: Utilization | None = None
        if query := signal.utilization_query:
            self.utilization = Evidence(query, absent_means_zero=False, restarted=False)
            self._fullness = Utilization(self.utilization.range)
        self._by_rate_alone = self._at_pods and not self._fullness
        """Only the rate can show that the pods are full."""
        self._last_rate: Reading | None = None
        """None while the rate is not trusted."""
        self._last_utilization: Reading | None = None
        self._in_incident = False

    def step_memory(self) -> StepMemory | None:
        """A utilization shows full pods again by itself."""
        return self.full_pods.step_memory() if self._by_rate_alone else None

    def lose_sight(self, rate: float = 0.0) -> None:
        """The rate has no data, or is known to be wrong. It must not be compared with those before and after."""
        self._last_rate = None
        self._served.lose_sight(rate)
        self.full_pods.lose_sight()

    def need(
        self, situation: Situation, reading: SignalReading, load: Evidence, *, whole: bool
    ) -> tuple[Choice, Choice]:
        """What it asks for in all, and what the rate alone asks for. Marks `load` if it is only a lower bound.

        `whole` says that every pod has been scraped throughout the rate's range.
        """
        rate, ready, served, fullness = load.value or 0.0, situation.workload.ready, self._served, self._fullness
        if ready is not None:
            served.see_ready(situation.now, ready)
        busy = self.utilization.see(situation.now, reading.utilization or NOT_READ) if self.utilization else None
        if situation.incident != self._in_incident:
            self._note_incident(situation)
        if situation.incident:
            busy = None
        if load.doubt or not whole:
            self.lose_sight(rate)
            if fullness and busy is not None:
                # A utilization is a ratio, so it still shows full pods while the rate leaves some of them out.
                served.period = reading.load.period
                fullness.see(situation, busy, served, may_learn=False)
            elif self._by_rate_alone and not (situation.incident or self.saturation.choice):
                self.full_pods.suspicion.watch_for_rollout(situation, rate)
        elif reading.load is not self._last_rate or reading.utilization is not self._last_utilization:
            self._take_in(situation, reading, rate, busy)

        by_rate = self._size(situation, rate, busy)
        if (suspicion := self.full_pods.suspicion).waits:
            why = Phrase("the rate fell in {}, so the pods may be slower than they were", suspicion.change)
            load.mark(Quality.LOWER_BOUND, why)
        if step := self.saturation.choice:
            if step.cause is Cause.SATURATED:
                load.mark(Quality.LOWER_BOUND, _PODS_FULL)
            return higher(step, by_rate), by_rate
        if fullness and busy is not None:
            return self._with_utilization(situation, fullness, by_rate), by_rate
        return by_rate, by_rate

    def room(self, situation: Situation) -> Room:
        """As of the last `need`. It does not grow while the flags are degraded, since no capacity is learnt then."""
        served, capacity, workload = self._served, self._capacity, situation.workload
        room = capacity.limit * (workload.replicas if workload.ready is None else workload.ready)
        if self._last_rate is None:
            return Room.NONE if served.demand > room else Room.UNKNOWN
        # A rate that is counted at the pods never quite reaches what they can serve.
        over = served.serves_now >= AT_CAPACITY * capacity.limit if self._at_pods else served.demand > room
        if over or self.saturation.saturated:
            return Room.NONE
        # Just after pods have come, such a rate is still held down by the fewer pods that were there before.
        spread = served.per_replica * served.ready if self._at_pods else 0.0
        spare = max(_ROOM_TO_RESTORE, capacity.target / capacity.limit if capacity.limit < inf else 0.0)
        fits = self.saturation.state is State.FREE and max(served.demand, spread) <= spare * room
        return Room.ENOUGH if fits else Room.LITTLE

    def _note_incident(self, situation: Situation) -> None:
        """Pods that wait for a failing dependency look full and slow. More of them would only add to its load."""
        self._in_incident = situation.incident
        if situation.incident:
            self._capacity.take_back(situation.now)
        self.full_pods.stand_down()
        if self._fullness:
            self._fullness.forget()

    def _take_in(self, situation: Situation, reading: SignalReading, rate: float, busy: float | None) -> None:
        now, served, fullness, capacity = situation.now, self._served, self._fullness, self._capacity
        if reading.load is not self._last_rate:
            served.see_rate(now, rate, reading.load)
            if self._at_pods:
                self.full_pods.usual.see(now, rate)
        self._last_rate, self._last_utilization = reading.load, reading.utilization
        if situation.incident or not situation.workload.ready:
            return
        if fullness and busy is not None:
            may_learn = situation.workload.rollout is None and not situation.degraded
            figure = fullness.see(situation, busy, served, may_learn=may_learn)
            if figure and not (capacity.is_measured and abs(figure / capacity.limit - 1) < _SAME_FIGURE):
                capacity.measure(now, figure, CapacitySource.UTILIZATION)
            self.full_pods.see_utilization(situation, fullness, busy)
        elif self._at_pods:
            self.full_pods.see_rate(situation, has_utilization=fullness is not None)

    def _size(self, situation: Situation, rate: float, busy: float | None) -> Choice:
        target, demand = self._capacity.target, self._served.demand
        if target == inf:
            return self._without_capacity(situation, rate, busy)
        choice = sized(self._name, rate, self._unit, target)
        if demand > rate and (replicas := replicas_for(demand, target)) > choice.replicas:
            template = "{}: {} requests/s, and rising to {} as its range fills / {} per replica = {}"
            return Choice(replicas, Cause.DEMAND, Phrase(template, self._name, rate, demand, target, replicas))
        return choice

    def _with_utilization(self, situation: Situation, fullness: Utilization, by_rate: Choice) -> Choice:
        """More replicas for pods that are fuller than the rate explains, as in a slower deploy."""
        aim, heading_for, ready = self._capacity.aim or FULL, fullness.heading_for, self._served.ready
        if heading_for > _OVER_AIM * aim and fullness.is_fresh(situation.now, self._served):
            replicas = ceil(ready * min(DOUBLE, heading_for / aim))
            template = "{}: utilization is heading for {}; {} ready replicas become {} to bring it to {}"
            why = Phrase(template, self._name, heading_for, ready, replicas, aim)
            return higher(by_rate, Choice(replicas, Cause.DEMAND, why))
        # A scale-in must not go by a figure that is no longer true.
        working = ceil(fullness.busy / (_OVER_AIM * aim))
        if working <= by_rate.replicas or situation.count <= by_rate.replicas:
            return by_rate
        replicas = min(situation.count, working)
        template = "{}: utilizationQuery shows work for {} full replicas, so {} stay"
        return Choice(replicas, Cause.DEMAND, Phrase(template, self._name, fullness.busy, replicas))

    def _without_capacity(self, situation: Situation, rate: float, busy: float | None) -> Choice:
        if not rate:
            return Choice(0, Cause.DEMAND, Phrase("{}: 0 requests/s need 0 replicas", self._name))
        if busy is not None and busy < TOO_IDLE and (ready := situation.workload.ready):
            replicas = max(1, min(situation.count, ceil(busy * ready / _IDLE_AIM)))
            template = "{}: {} requests/s are too few to learn from; {} replicas are enough"
            return Choice(replicas, Cause.DEMAND, Phrase(template, self._name, rate, replicas))
        count = max(1, situation.count)
        template = "{}: holding at {} until utilizationQuery has shown what a replica can serve"
        return Choice(count, Cause.LEARNING, Phrase(template, self._name, count))
