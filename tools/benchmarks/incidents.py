"""Each built-in incident: Seawall against the stock HPA, and against the HPA tuning that serves that incident best.

    python -m tools.benchmarks.incidents [--startup SECONDS]

Runs are deterministic, so the figures do not depend on the machine.
"""

import argparse
from dataclasses import replace

from seawall.api.bulkhead import BulkheadSpec
from seawall.api.policy import PolicySpec
from seawall.simulation import wording
from seawall.simulation.baselines.hpa import Hpa
from seawall.simulation.contenders import Seawall, best, candidates
from seawall.simulation.engine import run
from seawall.simulation.scenarios.builtin import stage_built_in
from seawall.simulation.world import DEFAULT_STARTUP
from tools.benchmarks.reporting import print_table

KEY = ("shop", "checkout")
RATE = {"requestRate": {"query": "sum(rate(requests_total[30s]))", "targetPerReplica": 80, "countedAt": "Gateway"}}
SLOW_RATE = {"requestRate": RATE["requestRate"] | {"query": "sum(rate(requests_total[2m]))"}}
POD_RATE = {"requestRate": {"query": "sum(rate(requests_total[1m]))", "targetPerReplica": 80}}
CONNECTIONS = {"activeConnections": {"query": "sum(active_requests)", "targetPerReplica": 200}}
DEPTH = {"queueDepth": {"query": "sum(messages)", "throughputPerReplica": 10}}
ARRIVALS = {"queueDepth": DEPTH["queueDepth"] | {"arrivalRateQuery": "sum(rate(published_total[30s]))"}}
GUARDED = {"breakers": [{"name": "database", "resilience4j": {"metricLabels": {"name": "database"}}}]}
BULKHEAD = {"capacity": 30, "members": [{"policy": "checkout", "guaranteed": 20}, {"policy": "batch"}]}

CASES = [
    ("flash-crowd", "request rate", RATE, {"maxReplicas": 100}),
    ("flash-crowd", "request rate at the pods", POD_RATE, {"maxReplicas": 100}),
    ("slow-deploy", "request rate at the pods", POD_RATE, {}),
    ("lost-scrapes", "request rate at the pods", POD_RATE, {}),
    ("crash-loop", "queue depth", DEPTH, {}),
    ("queue-burst", "queue depth", DEPTH, {}),
    ("queue-burst", "depth and arrivals", ARRIVALS, {}),
    ("slow-dependency", "connections, breaker", CONNECTIONS, GUARDED),
    ("outage-rebound", "request rate, breaker", RATE, GUARDED),
    ("prometheus-outage", "request rate over 2m", SLOW_RATE, {}),
    ("noisy-neighbour", "request rate, Bulkhead", RATE, {}),
]


def contenders(scenario, signal, more, startup):
    fields = {"scaleTargetRef": {"name": KEY[1]}, "maxReplicas": 60, "signals": [{"name": "load"} | signal]}
    bulkheads = {(KEY[0], "nodes"): BulkheadSpec.model_validate(BULKHEAD)} if scenario == "noisy-neighbour" else {}
    world = stage_built_in(scenario, {KEY: PolicySpec.model_validate(fields | more)}, bulkheads).world
    world = replace(world, startup=startup)
    return run(world, Seawall()), run(world, Hpa()), best(run(world, each) for each in candidates("hpa-tuned", world))


def harm(figures):
    return figures.unserved if figures.requests else figures.mean_wait


def cell(figures):
    shown = f"{figures.unserved:,.0f} failed" if figures.requests else f"{wording.wait(figures.mean_wait)} wait"
    return f"{shown}, {wording.amount(figures.replica_hours)} h"


def ratio(ours, theirs):
    return f"{harm(ours) / harm(theirs):.2f}" if harm(theirs) else "worse" if harm(ours) else "both none"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--startup", type=int, default=DEFAULT_STARTUP, help="seconds for a pod to become ready")
    startup = parser.parse_args().startup
    rows, tunings = [], []
    for scenario, policy, signal, more in CASES:
        runs = contenders(scenario, signal, more, startup)
        ours, stock, tuned = (each.outcomes[0].figures for each in runs)
        rows.append([scenario, policy, *map(cell, (ours, stock, tuned)), ratio(ours, stock), ratio(ours, tuned)])
        tunings.append([scenario, policy, runs[2].settings])
    print_table(
        f"Failed requests, or a queue's mean wait, and replica-hours. Pods start in {startup} s.",
        ["Scenario", "Policy", "Seawall", "Stock HPA", "Best tuning", "Against stock", "Against best"],
        rows,
    )
    print_table("The best tunings", ["Scenario", "Policy", "Tuning"], tunings)


if __name__ == "__main__":
    main()
