"""From the options that `simulate` and `tune` share to a world."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from seawall.api.durations import format_duration, parse_duration
from seawall.errors import InputError
from seawall.files.sources import STDIN, source_name
from seawall.files.spelling import did_you_mean
from seawall.prometheus.servers import Servers
from seawall.simulation.engine import Progress
from seawall.simulation.policies import Policies
from seawall.simulation.recorded_load import world_from_trace
from seawall.simulation.scenarios.building import Staged, read_scenario, stage
from seawall.simulation.scenarios.builtin import BUILT_IN, stage_built_in
from seawall.simulation.scenarios.format import MAX_LOAD, MIN_CAPACITY
from seawall.simulation.wording import listed
from seawall.simulation.world import DEFAULT_SCRAPE_INTERVAL, World, check_length

_LONGEST_SETTING = 3600
_PLAIN_SECONDS = 365 * 86400
"""A trace that starts before this counts seconds, and has no dates."""


@dataclass(frozen=True)
class Source:
    """Where the load comes from, and the settings of the model, as the user typed them."""

    trace: str | None = None
    trace_options: Mapping[str, str | None] = field(default_factory=dict)
    signal: str | None = None
    scenario: str | None = None
    prometheus: Servers | None = None
    since: str | None = None
    capacity: float | None = None
    startup: str | None = None
    scrape_interval: str | None = None

    def __post_init__(self) -> None:
        # The URL may come from the environment, so it is --since that asks for a replay.
        given = {"--trace": self.trace, "--scenario": self.scenario, "--since": self.since}
        chosen = [option for option, value in given.items() if value is not None]
        if len(chosen) > 1:
            raise InputError(f"{listed(chosen)} each give the load; choose one")
        if self.since is not None and not self.prometheus:
            raise InputError(
                "needs --prometheus-url or --prometheus-servers, to read the history from", field="--since"
            )
        if self.prometheus and not chosen:
            raise InputError("say how much history to replay, as in --since 7d", field="--prometheus-url")
        for name, value in {**self.trace_options, "signal": self.signal}.items():
            if value is not None and self.trace is None:
                raise InputError("only applies to --trace", field=f"--{name.replace('_', '-')}")
        if self.capacity is not None and not MIN_CAPACITY <= self.capacity <= MAX_LOAD:
            raise InputError(
                f"must be a number above 0, from {MIN_CAPACITY:g} to {MAX_LOAD:g}", field="--capacity-per-replica"
            )

    @property
    def name(self) -> str:
        if self.since is not None:
            return f"the last {self.since} in Prometheus"
        return Path(source_name(self.scenario or self.trace or "")).name

    def stage(self, policies: Policies, progress: Progress) -> Staged:
        startup = _whole_seconds(self.startup, "--startup", least=0)
        interval = _whole_seconds(self.scrape_interval, "--scrape-interval", least=1)
        if self.scenario is not None:
            staged = _stage_scenario(self.scenario, policies)
        elif self.trace is not None:
            world = self._read_trace(self.trace, policies)
            staged = Staged(world, dated=world.start > _PLAIN_SECONDS)
        else:
            staged = Staged(self._replay(policies, interval or DEFAULT_SCRAPE_INTERVAL, progress), dated=True)
        world = staged.world
        world = replace(
            world,
            services=[each.with_capacity(self.capacity) if self.capacity else each for each in world.services],
            startup=world.startup if startup is None else startup,
            scrape_interval=interval or world.scrape_interval,
        )
        check_length(world.duration, world.scrape_interval, len(world.services), source=self.name)
        return replace(staged, world=world)

    def _read_trace(self, path: str, policies: Policies) -> World:
        from seawall.simulation.traces.reading import read_trace

        trace = read_trace(Path(path), **self.trace_options)
        world = world_from_trace(trace, policies.specs, bulkheads=policies.bulkheads, signal=self.signal)
        if len(world.services) > 1:
            return replace(world, notes=[*world.notes, "Every policy meets the same trace. To run one, give --policy."])
        return world

    def _replay(self, policies: Policies, scrape_interval: int, progress: Progress) -> World:
        from seawall.simulation.replay import replay

        assert self.prometheus and self.since is not None
        return replay(
            self.prometheus,
            policies.specs,
            since=_duration(self.since, "--since"),
            bulkheads=policies.bulkheads,
            capacity=self.capacity,
            scrape_interval=scrape_interval,
            progress=progress,
        )


def _stage_scenario(name: str, policies: Policies) -> Staged:
    if name in BUILT_IN:
        return stage_built_in(name, policies.specs, policies.bulkheads)
    if name != STDIN and not Path(name).exists():
        hint = did_you_mean(name, BUILT_IN) or f"; those are {', '.join(BUILT_IN)}"
        raise InputError(f"{name} is neither a file nor a built-in scenario{hint}", field="--scenario")
    return stage(read_scenario(name), policies.specs, policies.bulkheads)


def _duration(text: str, option: str) -> float:
    try:
        return parse_duration(text)
    except ValueError as error:
        raise InputError(str(error), field=option) from None


def _whole_seconds(text: str | None, option: str, *, least: int) -> int | None:
    if text is None:
        return None
    seconds = _duration(text, option)
    if seconds != int(seconds) or not least <= seconds <= _LONGEST_SETTING:
        raise InputError(f"must be whole seconds, from {least}s to {format_duration(_LONGEST_SETTING)}", field=option)
    return int(seconds)
