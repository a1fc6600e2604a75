"""A real HTTP app under Seawall and under the real HPA, with losses counted at the client. It needs HAProxy.

All cases run side by side, in about 15 minutes. Those named learnt-* have no number in the policy.
"""

import argparse
import csv
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from seawall.simulation.troubles import spell_at
from tests.rig.hpa import create_hpa, running_hpa
from tests.rig.namespace import Namespace, Workload, workload_spec
from tests.rig.stage import Stage, staged
from tests.rig.waiting import wait_for
from tools.benchmarks.app import cases
from tools.benchmarks.app.balancer import Balancer, haproxy
from tools.benchmarks.app.cases import CASES, Scaler, Trial
from tools.benchmarks.app.client import Client
from tools.benchmarks.app.node import Node, image
from tools.benchmarks.predicting import error
from tools.benchmarks.reporting import print_table, progress

_PRELUDE_SECONDS = cases.RANGE_SECONDS + cases.SCRAPE_SECONDS
"""Load runs this long before the scalers are given their workloads, so that the rates' ranges are full."""
_TEND_SECONDS = 0.25
_ROLLOUT = {"strategy": {"rollingUpdate": {"maxSurge": "25%", "maxUnavailable": 0}}}


class Sample(NamedTuple):
    replicas: int
    pods: int
    ready: int
    degraded: bool


@dataclass
class Record:
    """A trial as it really went, second by second."""

    trial: Trial
    workload: Workload
    samples: list[Sample] = field(default_factory=list)
    sent: Sequence[int] = ()
    lost: Sequence[int] = ()

    @property
    def pod_minutes(self) -> float:
        return sum(sample.pods for sample in self.samples) / 60


def deploy(namespace: Namespace, trial: Trial) -> Workload:
    spec = workload_spec(trial.name, trial.prediction.outcomes[0].history.moments[0].replicas) | _ROLLOUT
    spec["template"]["spec"]["containers"][0]["image"] = image(1)
    namespace.create("deployments", trial.name, spec=spec)
    return Workload(namespace, "deployments", trial.name)


def hand_over(namespace: Namespace, trial: Trial) -> None:
    if trial.scaler is not Scaler.HPA:
        namespace.policy(trial.name, **trial.policy)
    elif trial.case.on_utilization:
        target = {"type": "Value", "value": str(cases.HPA_UTILIZATION)}
        metric = {"type": "External", "external": {"metric": {"name": trial.name}, "target": target}}
        create_hpa(namespace, trial.name, None, maxReplicas=cases.MAX_REPLICAS, metrics=[metric])
    else:
        create_hpa(namespace, trial.name, cases.TARGET, maxReplicas=cases.MAX_REPLICAS)


def play(node: Node, record: Record, second: int) -> None:
    """Do what the scenario says for this second, and note the pods."""
    name, troubles = record.trial.name, record.trial.service.troubles
    for change in troubles.capacity_changes:
        if change.at == second:
            record.workload.roll_out(image(change.factor))
    if troubles.lost_scrapes:
        node.lost_scrapes[name] = spell_at(troubles.lost_scrapes, second)
    replicas = record.workload.replicas()
    record.samples.append(Sample(replicas, node.pods_of(name), node.ready_of(name), node.is_degraded(name)))


def tend_until(node: Node, when: float) -> None:
    while (left := when - time.time()) > 0:
        node.tend()
        time.sleep(min(left, _TEND_SECONDS))


def run(stage: Stage, folder: Path, targets_file: Path, trials: Sequence[Trial], seconds: int) -> list[Record]:
    queries = {each.name: each.utilization_query if each.case.on_utilization else each.rate_query for each in trials}
    with (
        Namespace(stage.cluster, cases.NAMESPACE) as namespace,
        Balancer(folder, list(queries), slots=2 * cases.MAX_REPLICAS) as balancer,
        Node(folder, namespace, balancer, targets_file) as node,
        stage.controller(),
        running_hpa(stage.cluster, lambda _namespace, name: stage.prometheus.value(queries[name])),
    ):
        records = [Record(trial, deploy(namespace, trial)) for trial in trials]

        def all_serve() -> bool:
            node.tend()
            return all(node.ready_of(each.trial.name) == each.workload.replicas() for each in records)

        wait_for(all_serve, timeout=120)
        for record in records:
            record.workload.behaviour.startup_seconds = cases.STARTUP_SECONDS
        progress(f"Running {len(trials)} workloads for {_PRELUDE_SECONDS + seconds} s")
        start, span = time.time() + _PRELUDE_SECONDS, range(-_PRELUDE_SECONDS, seconds)
        loads = {
            balancer.ports[each.name]: [each.service.lead.load.trace.at(max(0, second)) for second in span]
            for each in trials
        }
        with Client(folder, start - _PRELUDE_SECONDS, loads) as client:
            tend_until(node, start)
            for trial in trials:
                hand_over(namespace, trial)
            for second in range(seconds):
                for record in records:
                    play(node, record, second)
                tend_until(node, start + second + 1)
            tallies = client.tallies()
        for record in records:
            sent, served = (each[_PRELUDE_SECONDS:] for each in tallies[balancer.ports[record.trial.name]])
            record.sent, record.lost = sent, [asked - answered for asked, answered in zip(sent, served, strict=True)]
    return records


def figures(record: Record) -> list[str]:
    predicted, lost = record.trial.prediction.total, sum(record.lost)
    return [
        record.trial.case_name,
        record.trial.scaler,
        f"{lost:,} ({lost / sum(record.sent):.1%})",
        f"{predicted.unserved:,.0f}",
        error(predicted.unserved, lost),
        f"{record.pod_minutes:.0f}",
        f"{predicted.replica_hours * 60:.0f}",
        error(predicted.replica_hours * 60, record.pod_minutes),
    ]


def ratios(records: Sequence[Record]) -> Iterator[list[str]]:
    """Seawall against the HPA, and with flags against without."""
    by_trial = {(each.trial.case_name, each.trial.scaler): each for each in records}
    for (case, scaler), ours in by_trial.items():
        if scaler is not Scaler.HPA:
            other = Scaler.SEAWALL if scaler is Scaler.WITH_FLAGS else Scaler.HPA
            theirs = by_trial[case, other]
            loss = f"{sum(ours.lost) / sum(theirs.lost):.2f}" if sum(theirs.lost) else "-"
            yield [case, f"{scaler} over {other}", loss, f"{ours.pod_minutes / theirs.pod_minutes:.2f}"]


def counts(record: Record) -> list[str]:
    real, simulated = record.workload.history, record.trial.prediction.outcomes[0].history.replicas.values
    return [record.trial.case_name, record.trial.scaler, *(", ".join(map(str, each)) for each in (real, simulated))]


def write_timeline(records: Sequence[Record], file: Path) -> None:
    with file.open("w", newline="") as output:
        writer = csv.writer(output)
        writer.writerow(["workload", "second", "sent", "lost", *Sample._fields])
        for record in records:
            for second, sample in enumerate(record.samples):
                writer.writerow([record.trial.name, second, record.sent[second], record.lost[second], *sample])


def main() -> None:
    parser = argparse.ArgumentParser(prog="make bench-app", description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--seconds", type=int, default=600, help="how long to run after the event (default: 600)")
    parser.add_argument("--timeline", type=Path, help="write each second of the real run to this CSV file")
    options = parser.parse_args()
    if options.seconds < 1:
        parser.error("--seconds must be at least 1")
    haproxy()
    seconds = cases.EVENT_SECOND + options.seconds
    trials = [Trial(name, scaler, seconds) for name in dict.fromkeys(options.cases) for scaler in CASES[name].scalers]
    with tempfile.TemporaryDirectory(prefix="seawall-app-") as scratch:
        targets_file = Path(scratch, "targets", "pods.json")
        targets_file.parent.mkdir()
        job = {
            "job_name": "pods",
            "scrape_interval": f"{cases.SCRAPE_SECONDS}s",
            "file_sd_configs": [{"files": [str(targets_file)]}],
        }
        with staged(jobs=[job]) as stage:
            records = run(stage, Path(scratch), targets_file, trials, seconds)
    header = ["Case", "Scaler", "Requests lost", "Simulated", "Error", "Pod-minutes", "Simulated", "Error"]
    print_table("A real app, and what the simulator predicted", header, map(figures, records))
    print_table("Ratios", ["Case", "", "Requests lost", "Pod-minutes"], ratios(records))
    print_table("Replicas", ["Case", "Scaler", "Real", "Simulated"], map(counts, records))
    if options.timeline:
        write_timeline(records, options.timeline)


if __name__ == "__main__":
    main()
