"""Degrades whenOverloaded's flags while requests need more than the ready replicas can serve.

Degraded requests are cheaper, so the pods then look as if they had room. Room is therefore judged against what a
replica serves of the full work, which is not learnt meanwhile.

    NORMAL -> DEGRADED     a request rate is above the ready capacity
    DEGRADED -> RESTORED   there has been room for the full work for a while
    RESTORED -> DEGRADED   it was too soon; the next wait is twice as long
    RESTORED -> NORMAL     apps have had time to see the normal values
"""

from collections.abc import Mapping
from enum import Enum, auto
from math import inf

from seawall.api.breakers import FlagValue
from seawall.api.policy import PolicySpec
from seawall.decision.inputs import Situation
from seawall.decision.outcome import Cause, Hold
from seawall.decision.phrase import Phrase
from seawall.decision.signals.combined import Signals
from seawall.decision.signals.requests import Room

_FIRST_WAIT, _LONGEST_WAIT = 30.0, 900.0
"""Seconds for which there must have been room."""
_APPS_FOLLOW = 120.0
"""A mounted ConfigMap can take this long to change."""
_RELAPSE = 600.0
"""Another overload within this time is the same one."""
_LONGEST_BLIND = 600.0
"""With no data for this long, the flags are restored, as they are for a breaker."""
_HOLD = Hold(Cause.OVERLOADED, Phrase("the flags are degraded, so the load looks lighter than it is"))


class State(Enum):
    NORMAL = auto()
    DEGRADED = auto()
    RESTORED = auto()


class Overload:
    def __init__(self, spec: PolicySpec, *, degraded: bool) -> None:
        self._enter(State.DEGRADED if degraded else State.NORMAL)
        self.wake = inf
        self._wait = _FIRST_WAIT
        self._restored_at = -inf
        self._room_since: float | None = None
        self._blind_since: float | None = None
        self.edit(spec)

    def edit(self, spec: PolicySpec) -> None:
        self._flags = spec.when_overloaded.flags if spec.when_overloaded else {}
        self._merged: tuple[object, Mapping[str, FlagValue]] = None, {}
        if not self._flags:
            self._enter(State.NORMAL)
            self.wake = inf

    def _enter(self, state: State) -> None:
        self._state = state
        self.degraded = state is State.DEGRADED
        self.hold = _HOLD if self.degraded else None
        self.apps_degraded = state is not State.NORMAL
        """The flags are degraded, or were so lately that apps may not have seen them restored."""

    def see(self, situation: Situation, signals: Signals) -> None:
        if not self._flags:
            return
        now, self.wake = situation.now, inf
        rooms = {demand.requests.room(situation) for demand in signals.demands if demand.requests}
        if Room.NONE in rooms:
            self._degrade(now)
        elif self.degraded:
            self._await_room(now, rooms)
        if self._state is State.RESTORED:
            self.wake = self._restored_at + _APPS_FOLLOW
            if now >= self.wake:
                self._enter(State.NORMAL)
                self.wake = inf

    def flags(self, breakers: Mapping[str, FlagValue], normal: Mapping[str, FlagValue]) -> Mapping[str, FlagValue]:
        """Every flag's value, given the breakers' values, which win. The same object while nothing in it changes."""
        if not self.degraded:
            return breakers
        if self._merged[0] is not breakers:
            ours = {name: flag.degraded for name, flag in self._flags.items() if breakers[name] == normal[name]}
            self._merged = breakers, {**breakers, **ours}
        return self._merged[1]

    def _degrade(self, now: float) -> None:
        if not self.degraded:
            relapse = now < self._restored_at + _RELAPSE
            self._wait = min(2 * self._wait, _LONGEST_WAIT) if relapse else _FIRST_WAIT
        self._enter(State.DEGRADED)
        self._room_since = self._blind_since = None

    def _await_room(self, now: float, rooms: set[Room]) -> None:
        self._room_since = (self._room_since or now) if rooms == {Room.ENOUGH} else None
        self._blind_since = (self._blind_since or now) if Room.UNKNOWN in rooms else None
        self.wake = min((self._room_since or inf) + self._wait, (self._blind_since or inf) + _LONGEST_BLIND)
        if now >= self.wake:
            self._enter(State.RESTORED)
            self._restored_at = now
