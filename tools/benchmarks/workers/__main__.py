import argparse
import contextlib
import statistics
import time
from collections import deque
from typing import Any

from seawall.simulation.jobs import Job, JobModel, draw_jobs
from seawall.simulation.load import Load
from seawall.simulation.traces.trace import Trace
from tests.rig.hpa import create_hpa, running_hpa
from tests.rig.namespace import Namespace
from tests.rig.stage import staged
from tests.rig.waiting import wait_for
from tools.benchmarks import workers
from tools.benchmarks.reporting import percentile, print_table, progress
from tools.benchmarks.workers.pool import Pool
from tools.benchmarks.workers.redis_server import RedisServer

# Every time is a sixth of the usual one, for both autoscalers: 3-minute jobs, a 5-minute window, and so on.
JOB_SECONDS, STARTUP, GRACE, WINDOW, STEP_EVERY = 30, 10, 5, 50, 10
PERIOD = "2500ms"
"""Between scrapes, and between the HPA's looks."""
BUSY_WORKERS = (6, 14, 6)
"""What the arrivals need in each third of the run."""
LIMITS = {"minReplicas": 1, "maxReplicas": 40}
QUEUES = {"seawall": "Seawall", "hpa": "Stock HPA"}
HPA_FLAGS = {
    "horizontal-pod-autoscaler-sync-period": PERIOD,
    "horizontal-pod-autoscaler-downscale-stabilization": f"{WINDOW}s",
}
FOLLOW_EVERY, REPORT_EVERY = 0.25, 30


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="make bench-workers", description=workers.__doc__)
    parser.add_argument("--seconds", type=int, default=540, help="how long jobs are sent")
    parser.add_argument("--seed", type=int, default=0, help="another number gives other arrivals and lengths")
    parser.add_argument("--drain-within", type=int, default=10, help="seconds; more saves pods, and jobs wait longer")
    return parser.parse_args()


def depth_query(queue: str) -> str:
    return f'sum({{__name__=~"jobs_waiting|jobs_running", queue="{queue}"}})'


def policy(queue: str, drain_within: int) -> dict[str, Any]:
    """As policies/job-workers.yaml, with the times compressed."""
    depth = {"query": depth_query(queue), "throughputPerReplica": 1 / JOB_SECONDS, "drainWithin": f"{drain_within}s"}
    scale_in = {
        "busyPodsQuery": f'sum by (pod) (jobs_running{{queue="{queue}"}})',
        "sustainedFor": f"{WINDOW}s",
        "stepPercent": 100,
        "stepEvery": f"{STEP_EVERY}s",
    }
    return LIMITS | {"signals": [{"name": "jobs", "queueDepth": depth}], "scaleIn": scale_in}


def jobs_for(seconds: int, seed: int) -> list[Job]:
    starts = [part * seconds / len(BUSY_WORKERS) for part in range(len(BUSY_WORKERS))]
    return draw_jobs(Load(Trace("jobs", 0, starts, BUSY_WORKERS, seconds)), 1 / JOB_SECONDS, JobModel(seed=seed))


def play(pools: dict[str, Pool], jobs: list[Job], seconds: int) -> None:
    """Send the same jobs to every pool at the same moments."""
    unsent, start, reported = deque(jobs), time.monotonic(), -REPORT_EVERY
    while (second := time.monotonic() - start) < seconds:
        while unsent and unsent[0].arrives <= second:
            length = unsent.popleft().size * JOB_SECONDS
            for pool in pools.values():
                pool.send(length)
        for pool in pools.values():
            pool.follow_pods()
        if second >= reported + REPORT_EVERY:
            reported += REPORT_EVERY
            progress("; ".join(f"{q}: {p.workload.replicas()} replicas, {p.killed} killed" for q, p in pools.items()))
        time.sleep(FOLLOW_EVERY)


def run(jobs: list[Job], seconds: int, drain_within: int) -> list[list[object]]:
    """A row of results for each autoscaler."""
    with contextlib.ExitStack() as stack:
        stage = stack.enter_context(staged(scrape_interval=PERIOD))
        server = stack.enter_context(RedisServer(stage.folder))
        namespace = stack.enter_context(Namespace(stage.cluster, "bench"))
        pools = {}
        for queue in QUEUES:
            workload = namespace.deployment(queue, BUSY_WORKERS[0], startup_seconds=STARTUP)
            pools[queue] = Pool(stage, server, workload, GRACE)
            stack.callback(pools[queue].close)
            pools[queue].follow_pods()
        stack.callback(stage.exporter.remove)
        stack.enter_context(stage.controller())
        stack.enter_context(running_hpa(stage.cluster, lambda _, q: stage.prometheus.value(depth_query(q)), HPA_FLAGS))
        wait_for(lambda: [stage.prometheus.value(depth_query(queue)) for queue in QUEUES], [0, 0])
        namespace.policy("seawall", **policy("seawall", drain_within))
        create_hpa(namespace, "hpa", 1, **LIMITS)

        play(pools, jobs, seconds)
        rows, end = [], time.time()
        for queue, pool in pools.items():
            waits, counts = pool.waits(end), pool.workload.history
            progress(f"{queue}: {counts}")
            timing = [f"{statistics.fmean(waits):.1f} s", f"{percentile(waits, 0.95):.1f} s"]
            rows.append([QUEUES[queue], pool.killed, *timing, f"{pool.pod_seconds / 60:.1f}", max(counts)])
        return rows


def main() -> None:
    options = parse_options()
    jobs = jobs_for(options.seconds, options.seed)
    header = ["Controller", "Jobs killed", "Mean wait", "p95", "Pod-minutes", "Peak replicas"]
    print_table("RQ workers on a real Redis", header, run(jobs, options.seconds, options.drain_within))
    print(
        f"\n{len(jobs)} jobs of about {JOB_SECONDS} s in {options.seconds} s, for "
        f"{', then '.join(map(str, BUSY_WORKERS))} workers. A pod starts in {STARTUP} s and has {GRACE} s of grace. "
        f"Both see the waiting and running jobs, and have a scale-in window of {WINDOW} s; the HPA's target is 1. "
        f"drainWithin is {options.drain_within} s. A killed job is sent again, and waits until that run starts."
    )


main()
