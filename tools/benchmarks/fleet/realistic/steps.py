"""A fourfold step in some workloads' load, and how it was followed."""

import contextlib
import math
import time
from collections.abc import Callable
from dataclasses import dataclass

from tests.rig.waiting import wait_for
from tools.benchmarks.fleet.realistic.apps import App
from tools.benchmarks.reporting import percentile

TIMES_USUAL = 4
HEADER = [
    "Step",
    "Workloads",
    "First write, p50",
    "90% written, p50",
    "p90",
    "Worst",
    "Writes, p50",
    "Most",
    "Overshoot",
]


@dataclass
class Step:
    apps: list[App]
    at: float

    def is_followed(self) -> bool:
        return all(self._until(app, 0.9 * app.need) < math.inf for app in self.apps)

    def cells(self) -> list[object]:
        first = [self._until(app, app.replicas + 1) for app in self.apps]
        most = [self._until(app, 0.9 * app.need) for app in self.apps]
        writes = [sum(at >= self.at for at, _ in app.writes) for app in self.apps]
        overshoot = max((count / app.need - 1 for app in self.apps for _, count in app.writes), default=0.0)
        times = [percentile(first, 0.5), percentile(most, 0.5), percentile(most, 0.9), max(most)]
        return [len(self.apps), *map(seconds, times), percentile(writes, 0.5), max(writes), f"{max(0, overshoot):.0%}"]

    def _until(self, app: App, replicas: float) -> float:
        return min((at - self.at for at, count in app.writes if at >= self.at and count >= replicas), default=math.inf)


def seconds(value: float) -> str:
    return f"{value:.0f} s" if value < math.inf else "not in time"


def wait_until(done: Callable[[], object], deadline: float) -> None:
    """A miss is a figure to report, and no reason to stop."""
    with contextlib.suppress(AssertionError):
        wait_for(done, timeout=deadline - time.monotonic())
