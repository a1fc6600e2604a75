"""What one replica can serve of a signal's load. Sizing, the forecast and the queue rules all read it here."""

from math import inf

from seawall.api.signals import Signal
from seawall.decision.outcome import CapacitySource


class Capacity:
    __slots__ = ("figure", "source", "target")

    def __init__(self, signal: Signal) -> None:
        self.figure = signal.stated_capacity
        """The most that one replica can serve. None while that is not known."""
        self.source = CapacitySource.POLICY
        self.target = signal.source.target_per_replica or self.figure or inf
        """The load to size each replica for. For a queue it is the throughput. inf while it is not known."""

    def measure(self, now: float, per_replica: float, source: CapacitySource) -> None:
        """Take in what one fully busy replica was seen to complete each second."""
        self.figure, self.source, self.target = per_replica, source, per_replica
