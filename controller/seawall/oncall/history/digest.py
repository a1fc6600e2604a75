"""What `report` says of a period, with what is measured kept apart from what is estimated."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from seawall.api.durations import format_duration
from seawall.decision.inputs import Key
from seawall.oncall.history.source import LABEL_ADVICE, LONGEST_FAILOVER_SECONDS
from seawall.oncall.history.times import Period
from seawall.oncall.history.totals import Totals, added_up
from seawall.simulation.output.digest import against
from seawall.simulation.output.sparklines import Sketch
from seawall.simulation.output.summary import Result, Section, Summary, Table, utc
from seawall.simulation.wording import amount, listed

_HOUR = 3600
_WELL_COVERED = 0.99
_COARSE_SECONDS = 300
_LONGEST_FAILOVER_SHARE = 0.02


@dataclass(frozen=True, kw_only=True)
class Report:
    period: Period
    totals: Mapping[Key, Totals]
    startup: int
    warnings: Sequence[str]

    @cached_property
    def overall(self) -> Totals:
        return added_up(self.totals.values())

    @cached_property
    def worst_first(self) -> list[Key]:
        def rank(key: Key) -> tuple[float, float, float, Key]:
            each = self.totals[key]
            return -each.short, -(each.limited + each.blind + each.degraded), -each.replicas, key

        return sorted(self.totals, key=rank)

    @cached_property
    def observed(self) -> list[Key]:
        """Those with the largest difference first."""
        keys = [key for key, each in self.totals.items() if each.observed]
        return sorted(
            keys, key=lambda key: (-abs(self.totals[key].our_replicas - self.totals[key].their_replicas), key)
        )


def summarize(report: Report, most_rows: int, sketches: Sequence[Sketch] = ()) -> Summary:
    count, period = len(report.totals), report.period
    subject = "/".join(report.worst_first[0]) if count == 1 else f"{count:,} policies"
    return Summary(
        title=f"{subject} over {format_duration(period.length)}",
        subtitle=f"From {utc(period.start)} to {utc(period.end)}, from the controller's own metrics.",
        doubts=list(_doubts(report)),
        results=[_what_ran(report, most_rows), *([_comparison(report, most_rows)] if report.observed else [])],
        sketches=sketches,
        notes=list(_notes(report)),
        basis=[Section("Measured", list(_measured(report))), Section("Estimated", list(_estimated(report)))],
    )


def _what_ran(report: Report, most: int) -> Result:
    def cells(totals: Totals, policies: int = 1) -> list[str]:
        return [
            _share(totals.covered / (policies * report.period.length)),
            amount(totals.replicas / _HOUR),
            _time(totals.short) if totals.judged or totals.short else "unknown",
            *map(_time, (totals.blind, totals.limited, totals.degraded)),
        ]

    count = len(report.totals)
    rows = [["/".join(key), *cells(report.totals[key])] for key in report.worst_first[:most]]
    if count > 1:
        rows.append([f"all {count:,}", *cells(report.overall, count)])
    first = f"The {most} worst" if count > most else "Policy"
    header = [first, "Recorded", "Replica-hours", "Short (est.)", "Blind", "Limited", "Degraded"]
    return Result(Table(header, rows, 1), [], "What ran")


def _comparison(report: Report, most: int) -> Result:
    def rows(name: str, time: str, rival: str, totals: Totals) -> Iterator[list[str]]:
        def figures(replicas: float, short: float) -> list[str]:
            return [amount(replicas / _HOUR), _time(short) if totals.judged else "unknown"]

        yield [name, rival, time, *figures(totals.their_replicas, totals.their_short)]
        yield ["", "Seawall (est.)", "", *figures(totals.our_replicas, totals.our_short)]

    count, overall = len(report.observed), report.overall
    table: list[list[str]] = []
    for key in report.observed[:most]:
        totals = report.totals[key]
        kinds = sorted({rival.partition(" ")[0].replace("HorizontalPodAutoscaler", "HPA") for rival in totals.rivals})
        table += rows("/".join(key), _time(totals.observed), listed(kinds or ["no autoscaler"]), totals)
    if count > 1:
        table += rows(f"all {count:,}", _time(overall.observed), "what ran", overall)
    first = f"The {most} most different" if count > most else "Policy"
    header = [first, "Scaled by", "Observed", "Replica-hours", "Short (est.)"]
    return Result(Table(header, table, 2), list(_headlines(overall)), "Where Seawall only observed")


def _headlines(overall: Totals) -> Iterator[str]:
    cost = against(overall.our_replicas / _HOUR, overall.their_replicas / _HOUR, "replica-hours", "fewer", amount)
    sentence = f"An estimate: Seawall would have run {cost}"
    if overall.judged:
        ours, theirs = _duration(overall.our_short), _duration(overall.their_short)
        sentence += f", and been short of capacity for {ours} {'too' if ours == theirs else f'instead of {theirs}'}"
    yield f"{sentence}."


def _doubts(report: Report) -> Iterator[str]:
    for warning in report.warnings:
        yield f"The figures may be partial. Prometheus warns: {warning}"
    if twice := [
        "/".join(key)
        for key, each in report.totals.items()
        if each.conflicting > max(LONGEST_FAILOVER_SECONDS, _LONGEST_FAILOVER_SHARE * each.covered)
    ]:
        yield (
            f"More than one controller reports {listed(twice)}, with different counts, and the highest is used. "
            f"{LABEL_ADVICE}."
        )


def _notes(report: Report) -> Iterator[str]:
    length = report.period.length
    if gaps := ["/".join(key) for key in report.worst_first if report.totals[key].covered < _WELL_COVERED * length]:
        yield (
            f"Part of the period was not recorded for {listed(gaps)}: the policy did not exist, no controller led, or "
            "Prometheus has no samples. That time is left out of every figure."
        )
    if report.period.step > _COARSE_SECONDS:
        yield (
            f"For so many policies or days, there is a sample only every {format_duration(report.period.step)}, so a "
            "short event may be missed or overstated. For finer figures, use -n, --policy or a shorter --since."
        )
    if unjudged := ["/".join(key) for key, each in report.totals.items() if each.judged < each.covered / 2]:
        yield (
            f"For most of the time, the load or the ready count of {listed(unjudged)} is not known. "
            "A shortage cannot be seen then."
        )


def _measured(report: Report) -> Iterator[str]:
    yield f"Replica-hours add up the workload's real count, sampled every {format_duration(report.period.step)}."
    yield "Blind: a signal had no data. Limited: a limit kept the count under the need. Degraded: a flag was degraded."
    yield "Limited and Degraded count only while Seawall was in charge. Totals add up the policies' times."


def _estimated(report: Report) -> Iterator[str]:
    yield (
        "Short: the pods were full, or the load was above what the ready replicas can serve. For a queue, too few were "
        "ready to drain it in time. It is a time, and not a count of lost requests."
    )
    yield "What a replica can serve is learnt, or stated in the policy, or else taken as its target / 0.8."
    if report.observed:
        yield (
            "Seawall's count is what it decided at the time, on the real readings. It never ran, so any effect that it "
            "would have had on a backlog, on connections or on the rate is missing."
        )
        yield (
            f"Seawall's new pods are taken to be ready after {format_duration(report.startup)} (--startup). "
            "Time in which the real pods were full counts as short for both, since the demand was hidden."
        )


def as_json(report: Report) -> dict[str, Any]:
    return {
        "start": report.period.start,
        "end": report.period.end,
        "stepSeconds": report.period.step,
        "total": _totals_json(report.overall),
        "policies": [
            {"namespace": key[0], "name": key[1], "rivals": sorted(report.totals[key].rivals)}
            | _totals_json(report.totals[key])
            for key in report.worst_first
        ],
        "notes": [*_doubts(report), *_notes(report)],
    }


def _totals_json(totals: Totals) -> dict[str, Any]:
    return {
        "measured": {
            "recordedSeconds": totals.covered,
            "replicaHours": round(totals.replicas / _HOUR, 4),
            "blindSeconds": totals.blind,
            "limitedSeconds": totals.limited,
            "degradedSeconds": totals.degraded,
            "observedSeconds": totals.observed,
            "observedReplicaHours": round(totals.their_replicas / _HOUR, 4),
        },
        "estimated": {
            "shortSeconds": totals.short if totals.judged or totals.short else None,
            "observedShortSeconds": totals.their_short if totals.judged else None,
            "seawallShortSeconds": totals.our_short if totals.judged else None,
            "seawallReplicaHours": round(totals.our_replicas / _HOUR, 4),
        },
    }


def _share(share: float) -> str:
    """Never rounded up to the whole."""
    return f"{int(share * 1000) / 10:g}%"


def _duration(seconds: float) -> str:
    unit = 3600 if seconds > 10 * 86400 else 60 if seconds > 600 else 1
    return format_duration(round(seconds / unit) * unit)


def _time(seconds: float) -> str:
    return _duration(seconds) if seconds else "-"
