"""How long `seawall status` takes for a large fleet, on the real API server."""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

from seawall.api.pin import timestamp
from tests.rig.cluster import Cluster
from tests.rig.namespace import Namespace
from tests.rig.process import local_environment
from tests.rig.programs import SEAWALL
from tools.benchmarks.reporting import print_table, progress

_RUNS = 5
_REASON = "http: 960 requests/s / 80 per replica = 12"
_CONDITIONS = {"Ready": "True", "MetricsAvailable": "True", "Saturated": "False", "BreakerOpen": "False"}


def busy_status(*, limited: bool) -> dict[str, Any]:
    """As large as that of a policy that has been scaling for a while."""
    now = timestamp(time.time())
    conditions = _CONDITIONS | {"Limited": str(limited)}
    return {
        "observedGeneration": 1,
        "readAt": now,
        **dict.fromkeys(("currentReplicas", "readyReplicas", "desiredReplicas"), 12),
        "reason": _REASON,
        "signals": [{"name": "http", "value": 960, "replicas": 12, "message": _REASON}],
        "recentChanges": [{"time": now, "fromReplicas": 11, "toReplicas": 12, "reason": _REASON}] * 5,
        "conditions": [
            {"type": kind, "status": status, "reason": kind, "message": _REASON, "lastTransitionTime": now}
            for kind, status in conditions.items()
        ],
    }


def seconds_for(arguments: list[str]) -> float:
    began = time.monotonic()
    subprocess.run([SEAWALL, *arguments], check=True, stdout=subprocess.DEVNULL, env=local_environment())
    return time.monotonic() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--policies", type=int, default=1000)
    count = parser.parse_args().policies
    with tempfile.TemporaryDirectory() as folder, Cluster(Path(folder)) as cluster:
        cluster.install_seawall()
        namespace = Namespace(cluster, "fleet")
        progress(f"creating {count} policies")
        for number in range(count):
            policy = namespace.load_policy(f"app-{number}", 80)
            cluster.api.patch(f"{policy.path}/status", {"status": busy_status(limited=number % 20 == 0)})
        rows = []
        for output in ("text", "json"):
            arguments = ["status", "-A", "-o", output]
            runs = [seconds_for([*arguments, f"--kubeconfig={cluster.kubeconfig}"]) for _ in range(_RUNS)]
            rows.append([f"`seawall {' '.join(arguments)}`", f"{median(runs):.2f} s", f"{max(runs):.2f} s"])
    print_table(f"{count:,} policies", ["Command", f"Median of {_RUNS}", "Slowest"], rows)


if __name__ == "__main__":
    main()
