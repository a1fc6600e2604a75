"""Holds a run against what was expected of it."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pydantic import ValidationError

from seawall.api.durations import format_duration
from seawall.api.signals import SignalKind
from seawall.decision.inputs import Key
from seawall.errors import InputError
from seawall.files.causes import cause_of
from seawall.simulation import wording
from seawall.simulation.results import Run, total_of
from seawall.simulation.scenarios.format import Expectation, format_percent
from seawall.simulation.steps import added
from seawall.simulation.world import Service

_ROUNDING = 1e-9


class Verdict(NamedTuple):
    met: bool
    expected: str
    found: str
    place: str


@dataclass(frozen=True)
class Check:
    """An expectation, with the workload that it is about (None for all together) and where it was written."""

    limits: Expectation
    key: Key | None = None
    place: str = ""

    def problem(self, services: Sequence[Service]) -> tuple[str, str] | None:
        """A field that could never fail for these workloads, and why."""
        about = [service for service in services if self.key in (None, service.key)]
        queues = [demand.kind is SignalKind.QUEUE for service in about for demand in service.demands.values()]
        if self.limits.max_unserved is not None and all(queues):
            return "maxUnserved", "a queue drops nothing, so nothing is ever unserved; limit the wait instead"
        if self.limits.max_wait is not None and not any(queues):
            return "maxWait", "there is no queue, so nothing waits; limit the unserved share instead"
        flags = {name for service in about for name in service.spec.normal_flags}
        if unknown := [name for name in self.limits.flags if name not in flags]:
            return "flags", f"there is no flag {unknown[0]}; the flags are: {', '.join(sorted(flags)) or 'none'}"
        return None

    def verdicts(self, run: Run) -> list[Verdict]:
        subject = f"{run.world.name_of(self.key)}: " if self.key and len(run.outcomes) > 1 else ""
        when = "" if self.limits.at is None else f" at {format_duration(self.limits.at)}"
        verdicts = [Verdict(met, subject + what + when, found, self.place) for met, what, found in self._tests(run)]
        if run.world.contradictions:
            doubt = "but the replay does not fit what was recorded"
            return [each._replace(met=False, found=f"{each.found}, {doubt}") if each.met else each for each in verdicts]
        return verdicts

    def _tests(self, run: Run) -> Iterator[tuple[bool, str, str]]:
        limits, at = self.limits, self.limits.at
        outcomes = [outcome for outcome in run.outcomes if self.key in (None, outcome.service.key)]
        total = total_of(outcomes)
        if (limit := limits.max_unserved) is not None:
            share = total.unserved_share
            yield share <= limit + _ROUNDING, f"at most {format_percent(limit)} unserved", wording.percent(share)
        if (limit := limits.max_wait) is not None:
            expected = f"a mean wait of at most {format_duration(limit)}"
            yield total.mean_wait <= limit + _ROUNDING, expected, wording.wait(total.mean_wait)
        if (limit := limits.max_replica_hours) is not None:
            hours = total.replica_hours
            yield hours <= limit + _ROUNDING, f"at most {limit:g} replica-hours", wording.amount(hours)
        replicas = added([(1, outcome.history.replicas) for outcome in outcomes])
        counts = replicas.values if at is None else [replicas.at(at)]
        if (limit := limits.min_replicas) is not None:
            yield min(counts) >= limit, f"at least {limit} replicas", f"{min(counts):.0f}"
        if (limit := limits.max_replicas) is not None:
            yield max(counts) <= limit, f"at most {limit} replicas", f"{max(counts):.0f}"
        for outcome in outcomes:
            flags = outcome.history.flags.at(at or 0)
            for name, value in limits.flags.items():
                if name in flags:
                    met = flags[name] == value and isinstance(flags[name], bool) == isinstance(value, bool)
                    yield met, f"{name} is {json.dumps(value)}", json.dumps(flags[name])


def goal_checks(services: Sequence[Service], *, max_unserved: str | None, max_wait: str | None) -> list[Check]:
    """The checks that the options --max-unserved and --max-wait ask for."""
    checks = []
    for option, field, text in (("--max-unserved", "maxUnserved", max_unserved), ("--max-wait", "maxWait", max_wait)):
        if text is not None:
            try:
                check = Check(Expectation.model_validate({field: text}))
            except ValidationError as failure:
                raise InputError(cause_of(failure.errors()), field=option) from None
            if problem := check.problem(services):
                raise InputError(problem[1], field=option)
            checks.append(check)
    return checks
