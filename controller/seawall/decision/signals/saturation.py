"""Adds replicas in growing steps while full pods hide the demand, and stops when that does not help.

FREE -> TESTING          a sign that the pods limit the rate
FREE -> GROWING          the utilization is full, or the rate has reached the known capacity
FREE -> either of those  a step from before a restart is taken up again
TESTING -> GROWING       the rate followed the test
TESTING -> FREE          it did not
GROWING -> GROWING       the pods of the last step are full too
GROWING -> FREE          the pods have room
GROWING -> NOT_HELPING   the pods are still full, but serve no more than before
NOT_HELPING -> GROWING   it is time to try again, or they serve more
NOT_HELPING -> FREE      the pods have room
"""

from enum import Enum, auto
from math import ceil, inf

from seawall.decision.inputs import Situation
from seawall.decision.outcome import Cause, Choice
from seawall.decision.phrase import Phrase
from seawall.decision.signals.memory import StepMemory
from seawall.decision.signals.served import Served
from seawall.decision.signals.suspicion import Sign

DOUBLE = 2.0
SMALL_STEP = 1.25
_FIRST_CROWD = 4.0
"""Full pods do not show how large a crowd is, and each further step costs a start-up. So the first guess is high."""
_CROWD_WEIGHT = 0.5
"""Later guesses move this far towards what the last crowd turned out to need."""
_FOLLOWED = 0.8
"""The new pods count as full when the rate has risen by this share of what they can serve."""
_CAME_BACK = 0.2
"""A rate that rises by this share of what the pods of a test can serve has answered them."""
_BEYOND_NOISE = 0.08
"""Load that is served in full wavers by this share, and after a scale-in it is this near the target."""
_STILL_FULL = 0.95
"""Once the range has filled, the pods count as full at this share of what they served before."""
_NO_ROOM = 0.98
"""From this share on, they may be far behind the demand."""
_NOT_AT_LIMIT = 0.15
"""A rate that moves by this share while the ready count stands still is not held by the pods."""
_HELPED = 1.05
"""Added pods helped if they raised the rate by this factor."""
_LONGEST_TEST = 600.0
"""Seconds to wait for the pods of a test. They may never come, as at maxReplicas."""
_FIRST_RETRY, _LONGEST_RETRY = 300.0, 3600.0


class State(Enum):
    FREE = auto()
    TESTING = auto()
    GROWING = auto()
    NOT_HELPING = auto()


class Saturation:
    def __init__(self, name: str) -> None:
        self.state = State.FREE
        self.per_replica = 0.0
        """What a full replica served at the last step."""
        self.most_served = 0.0
        """The most that one has served since."""
        self.choice: Choice | None = None
        """None while FREE."""
        self.crowd = _FIRST_CROWD
        """The step to take when a rise in load fills the pods."""
        self._name = name
        self._began_with = 0
        """The ready count at which a crowd filled the pods; 0 if it was something else."""
        self._saw_rollout = self._judge_early = False
        self._from_ready, self._from_rate, self._stepped_at = 0, 0.0, 0.0
        self._disproved_at = inf
        """While a scale-in is undone, the rate per replica that shows that the pods which stayed had room."""
        self._ceiling: int | None = None
        """The count beyond which replicas did not help."""
        self._retry_after = _FIRST_RETRY

    @property
    def saturated(self) -> bool:
        """The pods are known to be full."""
        return self.choice is not None and self.state is not State.TESTING

    def memory(self) -> StepMemory | None:
        if not self.choice or not self.per_replica:
            return None
        return StepMemory(
            is_test=self.state is State.TESTING,
            replicas=self.choice.replicas,
            from_ready=self._from_ready,
            from_rate=self._from_rate,
            per_replica=self.per_replica,
        )

    def resume(self, now: float, served: Served, step: StepMemory) -> None:
        template = "{}: the pods may be full at {} requests/s each; {} replicas will show it"
        why = Phrase(template, self._name, step.per_replica, step.replicas)
        self.state, self.per_replica = State.TESTING if step.is_test else State.GROWING, step.per_replica
        self._step(now, served, Choice(step.replicas, Cause.SATURATED, why))
        self._from_ready, self._from_rate, self._judge_early = step.from_ready, step.from_rate, False

    def end(self, needed: float | None = None) -> None:
        """`needed` is the replicas that the load has turned out to need, if that is known."""
        if needed and self._began_with:
            enough = max(SMALL_STEP, min(needed / self._began_with, _FIRST_CROWD))
            self.crowd += _CROWD_WEIGHT * (enough - self.crowd)
        self._began_with = 0
        self.state, self.choice, self._ceiling, self._retry_after = State.FREE, None, None, _FIRST_RETRY

    def test(self, now: float, served: Served, sign: Sign) -> None:
        why = Phrase("{}: {}, so the pods may be full; {} replicas will show it", self._name, sign.why, sign.replicas)
        self.state, self.per_replica = State.TESTING, sign.per_replica
        self._step(now, served, Choice(sign.replicas, Cause.SATURATED, why))
        if served.mean_ready > served.ready:
            self._disproved_at = sign.per_replica * (1 + sign.replicas / served.ready) / 2

    def grow(self, now: float, served: Served, factor: float, per_replica: float) -> None:
        replicas = ceil(factor * served.ready)
        template = "{}: the pods are full, so the demand may be far above {} requests/s; {} ready x {} = {}"
        why = Phrase(template, self._name, served.rate, served.ready, factor, replicas)
        self.state, self.per_replica = State.GROWING, per_replica
        self._step(now, served, Choice(replicas, Cause.SATURATED, why))

    def meet_crowd(self, now: float, served: Served, per_replica: float) -> None:
        """A rise in load has filled the pods. It may be found out after a first, smaller step."""
        if self.choice is None or (not self._began_with and ceil(self.crowd * served.ready) > self.choice.replicas):
            self._began_with = served.ready
            self.grow(now, served, self.crowd, per_replica)

    def follow_rate(self, situation: Situation, served: Served, target: float) -> bool | None:
        """Judge the last step from the rate alone: whether it followed. None while it is too soon to tell."""
        now, limit = situation.now, self.per_replica
        if served.at_least > self._disproved_at:
            self.end()
            return False
        if served.ready <= self._from_ready:
            self._from_ready = served.ready
            moved = served.settled and abs(served.per_replica - limit) > _NOT_AT_LIMIT * limit
            may_end = self.state is State.GROWING or now > self._stepped_at + _LONGEST_TEST
            # Pods that were asked for and do not come leave the question open. Pods that may not be asked for end it.
            refused = self.state is State.TESTING and situation.count <= served.ready
            if may_end and (moved or refused):
                self.end()
            return None
        # Overloaded pods may waste work, and then each serves more as the others arrive.
        self.most_served = max(self.most_served, served.at_least)
        added, seen = served.ready - self._from_ready, served.mean_ready - self._from_ready
        unused = served.mean_ready - served.rate / limit
        """In replicas."""
        # While the rate alone keeps adding a few pods, the count never settles, and the step must be judged anyway.
        overdue = now >= self._stepped_at + situation.startup + served.span + 2 * served.period
        if served.settled or (overdue and self.has_arrived(situation, served) and unused <= 0):
            followed = unused <= min((1 - _STILL_FULL) * served.ready, added / 3)
        elif self._judge_early and self.has_arrived(situation, served) and seen >= added / 2:
            # A rate that runs ahead of the pods comes from overload that is ending. Its limit is not known yet.
            if not -seen / 2 <= unused <= (1 - _FOLLOWED) * seen:
                return None
            followed = True
        else:
            return None
        if followed:
            # Pods that have a little room left are close to the demand.
            barely = served.settled and served.per_replica < _NO_ROOM * limit
            self.grow(now, served, SMALL_STEP if barely else DOUBLE, self.most_served)
        else:
            self.end(served.rate / target)
        # A rate that had fallen, and came back with the test, was held by the pods, although they now have room.
        # Not after a scale-in, though: that makes the rate dip and come back by itself.
        rose = served.rate - self._from_rate >= max(_CAME_BACK * added * limit, _BEYOND_NOISE * self._from_rate)
        came_back = rose and limit < (1 - _BEYOND_NOISE) * target and self._disproved_at == inf
        return followed or came_back

    def follow_utilization(self, situation: Situation, served: Served, *, fresh: bool) -> None:
        """The pods are still full. `fresh` says that the utilization was read after the ready count last changed."""
        now = situation.now
        # Pods that become slower meanwhile hide what the new ones add.
        self._saw_rollout |= situation.workload.rollout is not None
        helped = served.rate >= _HELPED * self._from_rate
        if self.state is State.NOT_HELPING:
            if helped:
                self._ceiling = None
            if helped or now >= self._stepped_at + self._retry_after:
                self._retry_after = min(2 * self._retry_after, _LONGEST_RETRY)
                self.grow(now, served, SMALL_STEP, served.per_replica)
        elif served.ready <= self._from_ready:
            self._from_ready, self._from_rate = served.ready, served.rate
        elif (helped or self._saw_rollout) and fresh and self.has_arrived(situation, served):
            self._ceiling = None
            self.grow(now, served, DOUBLE, served.per_replica)
        elif not helped and served.settled and not self._saw_rollout:
            self._stop(now, served)

    def _stop(self, now: float, served: Served) -> None:
        ceiling = self._ceiling = self._ceiling or served.ready
        template = "{}: the pods are full, but more of them did not raise the {} requests/s; holding at {}"
        self.state = State.NOT_HELPING
        self._step(now, served, Choice(ceiling, Cause.NOT_HELPING, Phrase(template, self._name, served.rate, ceiling)))

    def _step(self, now: float, served: Served, choice: Choice) -> None:
        self.choice, self._from_ready, self._from_rate, self._stepped_at = choice, served.ready, served.rate, now
        self.most_served, self._disproved_at = self.per_replica, inf
        self._saw_rollout = False
        # After a scale-in the range still holds the rate from before it. A small step is lost in the scrapes' timing.
        self._judge_early = served.mean_ready <= served.ready and choice.replicas > SMALL_STEP * served.ready + 1

    def has_arrived(self, situation: Situation, served: Served) -> bool:
        """Whether all the pods of the last step that are allowed to come are ready."""
        return self.choice is not None and served.ready >= min(self.choice.replicas, situation.count)
