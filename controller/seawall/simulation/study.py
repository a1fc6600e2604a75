"""One question put to the simulator: Seawall and its rivals through the same world, and what was expected."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from seawall.api.bulkhead import title_of
from seawall.errors import InputError
from seawall.files.sources import STDIN
from seawall.files.spelling import did_you_mean
from seawall.simulation import engine
from seawall.simulation.assumptions import assumptions, cautions
from seawall.simulation.contenders import BASELINES, Seawall, best, candidates, is_baseline
from seawall.simulation.policies import Policies, read_policies
from seawall.simulation.results import Run
from seawall.simulation.scenarios.building import Staged
from seawall.simulation.scenarios.expectations import Verdict
from seawall.simulation.wording import amount, listed
from seawall.simulation.world import World, policy_capacity


@dataclass(frozen=True)
class Study:
    source: str
    """The name of the trace or scenario."""
    description: str
    dated: bool
    """The load really happened, so times are shown as dates."""
    runs: Sequence[Run]
    """Seawall's first."""
    verdicts: Sequence[Verdict]
    notes: Sequence[str]
    """What may change how the results are read."""
    assumptions: Sequence[str]

    @property
    def world(self) -> World:
        return self.runs[0].world

    @property
    def contradictions(self) -> Sequence[str]:
        """Where a replay does not fit what was recorded. These are said first."""
        return self.world.contradictions

    @property
    def passed(self) -> bool:
        return all(verdict.met for verdict in self.verdicts)


def read_rivals(compare: Sequence[str]) -> dict[str, Policies | None]:
    """What `--compare` names, by the name that results give it: a baseline (None), or other policies."""
    rivals: dict[str, Policies | None] = {}
    for name in _names(compare):
        path = Path(name)
        if is_baseline(name):
            rivals[name] = None
        elif name == STDIN or (name and path.exists()):
            # A pipe, as from <(git show main:policy.yaml), has no name worth showing.
            named = (path.is_file() or path.is_dir() or "before" in rivals) and name != "seawall"
            rivals[name if named else "before"] = read_policies([name])
        else:
            hint = did_you_mean(name, BASELINES) or f"; those are {', '.join(BASELINES)}"
            raise InputError(f"{name} is neither a policy file nor a baseline{hint}", field="--compare")
    return rivals


def _names(compare: Sequence[str]) -> Iterator[str]:
    """`hpa,kpa` is two, unless a file has that name."""
    for given in compare:
        yield from [given] if Path(given).exists() else given.split(",")


def conduct(
    source: str, staged: Staged, rivals: dict[str, Policies | None], progress: engine.Progress | None = None
) -> Study:
    notes = list(staged.world.notes)
    others = {name: _matched(name, policies, staged.world, notes) for name, policies in rivals.items() if policies}
    world = _with_earlier_capacity(staged.world, *next(iter(others.items())), notes) if others else staged.world
    entries: list[tuple[World, Sequence[engine.Contender]]] = [(world, [Seawall()])]
    for name in rivals:
        if name in others:
            entries.append(
                (replace(world.under(others[name].specs), bulkheads=others[name].bulkheads), [Seawall(name)])
            )
        else:
            entries.append((world, candidates(name, world)))
    parts = iter(engine.in_parts(progress, sum(len(contenders) for _, contenders in entries)))
    runs = [best(engine.run(its, each, progress=next(parts)) for each in contenders) for its, contenders in entries]
    verdicts = [verdict for check in staged.checks for verdict in check.verdicts(runs[0])]
    return Study(source, staged.description, staged.dated, runs, verdicts, notes + cautions(runs[0]), assumptions(runs))


def _matched(name: str, other: Policies, world: World, notes: list[str]) -> Policies:
    """The other policies under the keys of the workloads that they stand for."""
    keys = [service.key for service in world.services]
    specs = {key: other.specs[key] for key in keys if key in other.specs}
    if not specs and len(other.specs) == 1 == len(keys):
        specs = {keys[0]: next(iter(other.specs.values()))}
    if not specs:
        wanted = listed(["/".join(key) for key in keys])
        raise InputError(f"has none of the policies that are simulated, which are {wanted}", source=name)
    if same := [world.name_of(key) for key in keys if key not in specs]:
        notes.append(f"{name} has no policy for {listed(same)}, so that is the same on both sides.")
    if lacking := [title_of(key) for key in world.bulkheads if key not in other.bulkheads]:
        notes.append(f"{name} has no {listed(lacking)}, and runs without.")
    return replace(other, specs=specs)


def _with_earlier_capacity(world: World, name: str, earlier: Policies, notes: list[str]) -> World:
    """Editing a target does not change what a replica can serve, so that is guessed from the policy as it was."""
    services = []
    for service in world.services:
        signals = earlier.specs[service.key].signals if service.key in earlier.specs else []
        alike = [signal for signal in signals if signal.kind is service.lead.kind]
        signal = next((each for each in alike if each.name == service.lead_signal.name), alike[0] if alike else None)
        if service.lead_signal.stated_capacity and signal and not signal.stated_capacity:
            signal = None
        capacity = policy_capacity(signal) if signal else None
        if capacity and not service.capacity_given and capacity != service.lead.capacity:
            service = service.with_capacity(capacity)
            notes.append(
                f"{world.name_of(service.key)}: the two policies size replicas differently, so the result depends on "
                f"what one can really serve. That is guessed from {name} as {amount(service.lead.capacity)} "
                f"{service.lead.kind}; give --capacity-per-replica if you know it."
            )
        services.append(service)
    return replace(world, services=services)
