import argparse
import subprocess
import sys
import time
from statistics import median

from tests.rig import remote_write
from tests.rig.process import local_environment
from tests.rig.programs import SEAWALL
from tests.rig.stage import Stage, staged
from tools.benchmarks import commands
from tools.benchmarks.commands.company import Company
from tools.benchmarks.reporting import print_table, progress


def command_lines(stage: Stage, company: Company) -> dict[str, list[object]]:
    cluster, prometheus = f"--kubeconfig={stage.cluster.kubeconfig}", f"--prometheus-url={stage.prometheus.url}"
    namespace, name = company.workloads[-1]
    here, week = f"--namespace={namespace}", ["report", "--since=7d", prometheus]
    return {
        "validate": ["validate", company.policies],
        "validate --prometheus-url": ["validate", company.policies, prometheus],
        "import": ["import", company.hpas],
        "import --prometheus-url": ["import", company.hpas, prometheus],
        "init": ["init", f"deployment/{name}", here, cluster, prometheus],
        "status -A": ["status", "-A", cluster],
        "explain": ["explain", name, here, cluster],
        "explain --at": ["explain", name, here, "--at=3d ago", prometheus],
        "report --since 7d": week,
        "report --since 7d --report": [*week, f"--report={stage.folder / 'report.html'}"],
        "crds": ["crds"],
    }


def seconds_for(arguments: list[object]) -> float:
    began = time.monotonic()
    done = subprocess.run([SEAWALL, *map(str, arguments)], capture_output=True, text=True, env=local_environment())
    if done.returncode:
        sys.exit(f"{arguments[0]} exited with {done.returncode}:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return time.monotonic() - began


def measure(size: int, repeats: int) -> dict[str, float]:
    progress(f"Creating {size:,} workloads, and a week of their history")
    with staged(run_pods=False, arguments=remote_write.FLAGS) as stage:
        seconds = {}
        for title, arguments in command_lines(stage, Company(stage, size)).items():
            seconds[title] = median(seconds_for(arguments) for _ in range(repeats))
            progress(f"{title}: {seconds[title]:.2f} s")
        return seconds


def main() -> None:
    parser = argparse.ArgumentParser(prog="make bench-commands", description=commands.__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1, 1000], help="workloads")
    parser.add_argument("--repeats", type=int, default=3, help="the median of this many runs is shown")
    options = parser.parse_args()
    columns = [measure(size, options.repeats) for size in options.sizes]
    rows = [[f"`{title}`", *(f"{column[title]:.2f} s" for column in columns)] for title in columns[0]]
    print_table("Commands, by the number of workloads", ["Command", *(f"{size:,}" for size in options.sizes)], rows)


main()
