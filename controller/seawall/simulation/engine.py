"""The closed loop: a scaler sees the simulated cluster, and what it decides changes what it sees next."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from math import ceil
from typing import Protocol

from seawall.api.durations import format_duration
from seawall.decision.inputs import Key, Observation
from seawall.decision.outcome import Decision
from seawall.errors import InputError
from seawall.simulation.cluster import Cluster
from seawall.simulation.results import Run
from seawall.simulation.world import World

Progress = Callable[[float], None]
"""Told now and then what share of a run is done."""

_PROGRESS_UPDATES = 200


class Autoscaler(Protocol):
    """What the engine needs of `Fleet`, and so of a baseline."""

    @property
    def wake(self) -> float: ...

    @property
    def faults(self) -> Mapping[Key, str]: ...

    def step(self, now: float, observations: Mapping[Key, Observation], /) -> Mapping[Key, Decision]: ...


class Contender(Protocol):
    """A way to scale, with the name that results give it."""

    @property
    def name(self) -> str: ...

    @property
    def settings(self) -> str: ...

    def scaler(self, world: World) -> Autoscaler: ...


def in_parts(progress: Progress | None, count: int) -> list[Progress]:
    """One for each of `count` equal parts of the work."""

    def tell(part: int, share: float) -> None:
        if progress:
            progress((part + share) / count)

    return [partial(tell, part) for part in range(count)]


def run(world: World, contender: Contender, *, progress: Progress | None = None, every_second: bool = False) -> Run:
    """Go from one event to the next. `every_second` shows the scaler everything each second, to the same result."""
    return next(stages(world, contender, [world.duration], progress=progress, every_second=every_second))


def stages(
    world: World,
    contender: Contender,
    ends: Sequence[float],
    *,
    progress: Progress | None = None,
    every_second: bool = False,
) -> Iterator[Run]:
    """One run as it stands at each of these rising seconds. It goes on when the next is asked for, in one history."""
    cluster, scaler = Cluster(world), contender.scaler(world)
    workloads = cluster.workloads
    start, interval = world.start, world.scrape_interval
    second = scrape = 0
    next_change, next_progress = cluster.next_change, 0.0
    for end in ends:
        while second < end:
            now = float(start + second)
            changed = cluster.advance(second) if second >= next_change else None
            if second == scrape * interval:
                seen = {key: workload.scrape(scrape, second, now) for key, workload in workloads.items()}
                scrape += 1
            else:
                seen = {key: workloads[key].observe() for key in (workloads if every_second else changed or ())}
            decisions = scaler.step(now, seen)
            if scaler.faults:
                # The controller would carry on without this policy. Figures from such a run would mislead.
                key, fault = min(scaler.faults.items())
                raise InputError(f"no decision could be made after {format_duration(second)}: {fault}", field=key[1])
            if decisions and (scaled := [key for key, made in decisions.items() if workloads[key].obey(second, made)]):
                cluster.apply(second, sorted(scaled))
            if progress and second >= next_progress:
                progress(second / end)
                next_progress = second + end / _PROGRESS_UPDATES
            next_change = cluster.next_change
            due = ceil(min(scrape * interval, next_change, scaler.wake - start))
            second = due if due > second and not every_second else second + 1
        outcomes = [workload.finish(end) for workload in workloads.values()]
        yield Run(contender.name, contender.settings, replace(world, duration=end), outcomes)
