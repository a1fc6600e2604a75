"""How long `seawall simulate` takes, and how much memory, as a whole command. Run it on a quiet machine.

    python -m tools.benchmarks.simulate [--scale 0.1] [--repeats 3]

Exits with 1 if a target is missed.
"""

import argparse
import math
import os
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path
from random import Random

import yaml

from tools.benchmarks.reporting import print_table, progress

DAY = 86400
RATE = {"requestRate": {"query": "sum(rate(requests_total[30s]))", "targetPerReplica": 80}}
LEARNT = {"requestRate": {"query": "sum(rate(requests_total[2m]))", "utilizationQuery": "sum(busy) / sum(threads)"}}
DEPTH = {"queueDepth": {"query": "sum(messages)", "throughputPerReplica": 100}}


def write_policies(path, count, signal):
    policies = [
        {
            "apiVersion": "seawall.dev/v1alpha1",
            "kind": "ScalingPolicy",
            "metadata": {"name": f"app-{number}"},
            "spec": {
                "scaleTargetRef": {"name": f"app-{number}"},
                "maxReplicas": 200,
                "signals": [{"name": "load"} | signal],
            },
        }
        for number in range(count)
    ]
    path.write_text(yaml.safe_dump_all(policies))
    return path


def write_trace(path, seconds, step):
    """A daily cycle with noise, with dates as Grafana writes them."""
    random = Random(1)
    with path.open("w") as file:
        file.write("Time,requests\n")
        for second in range(0, round(seconds), step):
            load = (2000 - 1200 * math.cos(2 * math.pi * second / DAY)) * random.gauss(1, 0.05)
            file.write(f"{datetime.fromtimestamp(1767571200 + second, UTC):%Y-%m-%d %H:%M:%S},{load:.2f}\n")
    return path


def measure(arguments):
    """Seconds on the clock and the most megabytes held."""
    began = time.monotonic()
    process = subprocess.Popen([sys.executable, "-m", "seawall", *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{arguments[0]} exited with {process.returncode}")
    return time.monotonic() - began, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--scale", type=float, default=1, help="multiply every length by this")
    parser.add_argument("--repeats", type=int, default=3, help="the median of this many runs is shown")
    options = parser.parse_args()
    rows = []

    def case(
        name,
        *,
        days,
        workloads=1,
        step=60,
        signal=RATE,
        command="simulate",
        more=(),
        seconds=math.inf,
        megabytes=math.inf,
    ):
        progress(name)
        policies = write_policies(folder / "policies.yaml", workloads, signal)
        trace = write_trace(folder / "trace.csv", days * DAY * options.scale, step)
        runs = sorted(measure([command, policies, "--trace", trace, *more]) for _ in range(options.repeats))
        took, held = runs[len(runs) // 2]
        limits = [f"{limit:.3g} {unit}" for limit, unit in ((seconds, "s"), (megabytes, "MB")) if limit < math.inf]
        verdict = "" if not limits else "met" if took < seconds and held < megabytes else "missed"
        rows.append([name, f"{took:.2f} s", f"{held:.0f} MB", ", ".join(limits), verdict])
        return took

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        week = case("A week of one workload, a row a minute", days=7, seconds=3, megabytes=200)
        case("The same, a row every 15 s", days=7, step=15, seconds=3, megabytes=200)
        case("The same, a queue", days=7, signal=DEPTH, seconds=3, megabytes=200)
        capacity = ["--capacity-per-replica", "100"]
        case("The same, a rate with no number", days=7, signal=LEARNT, more=capacity, seconds=3, megabytes=200)
        everything = ["--compare", "hpa", "--timeline", folder / "out.csv", "--report", folder / "out.html"]
        case("The same, with the HPA, a timeline and a report", days=7, more=everything)
        case("Ten weeks of one workload", days=70, seconds=11 * week)
        ten = case("A day of 10 workloads", days=1, workloads=10)
        case("A day of 100 workloads", days=1, workloads=100, seconds=min(30, 11 * ten))
        case("tune on 11 days", days=11, command="tune", more=capacity, seconds=20)
    print_table("seawall simulate", ["Input", "Time", "Memory", "Target", ""], rows)
    sys.exit(any(row[-1] == "missed" for row in rows))


if __name__ == "__main__":
    main()
