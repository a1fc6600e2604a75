"""The whole rig in a temporary folder, for the programs that run outside pytest."""

import contextlib
import itertools
import signal
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from tests.rig.cluster import Cluster
from tests.rig.controller import Controller
from tests.rig.exporter import Exporter
from tests.rig.prometheus import Prometheus


@dataclass
class Stage:
    folder: Path
    cluster: Cluster
    exporter: Exporter
    prometheus: Prometheus
    _numbers: itertools.count = field(default_factory=itertools.count)

    def controller(self, *arguments, prometheus_url=None, **options):
        folder = self.folder / f"controller-{next(self._numbers)}"
        return Controller(folder, self.cluster, prometheus_url or self.prometheus.url, *arguments, **options)


@contextlib.contextmanager
def staged(*, run_pods=True, **prometheus_options):
    """Seawall is installed but not started. Everything is removed on exit, also after Ctrl-C or SIGTERM."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, _leave)
    with (
        tempfile.TemporaryDirectory(prefix="seawall-") as temporary,
        Cluster(Path(temporary, "cluster"), run_pods=run_pods) as cluster,
        Exporter() as exporter,
        Prometheus(Path(temporary, "prometheus"), exporter, **prometheus_options) as prometheus,
    ):
        cluster.install_seawall()
        yield Stage(Path(temporary), cluster, exporter, prometheus)


def _leave(number, _frame):
    # A second Ctrl-C must not cut the clean-up short.
    signal.signal(number, signal.SIG_IGN)
    sys.exit(128 + number)
