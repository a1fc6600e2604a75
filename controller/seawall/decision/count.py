"""The count that decisions start from, and whose doing each change of it was."""

from enum import Enum, auto

from seawall.decision.outcome import Cause, Decision

_LOW_LOAD = frozenset({Cause.SUSTAINED_LOW, Cause.MIN_REPLICAS, Cause.DISRUPTION_BUDGET})
_NOT_LOAD = frozenset({Cause.PIN, Cause.MIN_REPLICAS, Cause.RESTORED})


class Change(Enum):
    FIRST_SEEN = auto()
    TAKEN_OVER = auto()
    """The count is one that Seawall had no part in: at a take-over, a change of mode or an unparking."""
    RAISED_BY_ANOTHER = auto()
    LOWERED_BY_ANOTHER = auto()
    RAISED_BY_PRESSURE = auto()
    """For connections or a queue."""
    LOWERED_BY_LOAD = auto()
    OTHER_OWN = auto()


class Count:
    """A policy that only observes follows its own decisions, so that it reports what it would have done by now."""

    __slots__ = ("_acting", "_asked", "_last", "asleep", "before", "value")

    def __init__(self, *, asleep: bool) -> None:
        self.value = self.before = 0
        self.asleep = asleep
        """If the workload is at 0, it wakes: the 0 is Seawall's own, or was there when Seawall took over."""
        self._acting = False
        self._last: Decision | None = None
        self._asked: dict[int, Change] = {}
        """The counts asked for since the last change. Any of those writes may yet land."""

    def follow(self, observed: int, *, acts: bool, parked: bool) -> Change | None:
        last, self.before = self._last, self.value
        if last is None or acts != self._acting or parked or last.cause is Cause.PARKED:
            self.value, self._acting = observed, acts
            change = Change.TAKEN_OVER if last else Change.FIRST_SEEN
        else:
            self.value = observed if acts else last.replicas
            if self.value == self.before:
                return None
            by_another = Change.RAISED_BY_ANOTHER if self.value > self.before else Change.LOWERED_BY_ANOTHER
            change = self._asked.get(self.value, by_another)
        self._asked.clear()
        return change

    def asked(self, decision: Decision, *, observed: int, traffic: int) -> None:
        """Note a decision. `traffic` is what it would have been with no connections and no queue."""
        self._last, replicas = decision, decision.replicas
        if replicas > decision.current:
            pressed = replicas > traffic and decision.cause not in _NOT_LOAD
            self._asked[replicas] = Change.RAISED_BY_PRESSURE if pressed else Change.OTHER_OWN
        elif replicas < decision.current:
            self._asked[replicas] = Change.LOWERED_BY_LOAD if decision.cause in _LOW_LOAD else Change.OTHER_OWN
        if observed and decision.acts:
            self.asleep = 0 in self._asked
