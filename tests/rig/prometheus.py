"""A real Prometheus that scrapes one exporter, and whatever else it is given.

RIG_PROMETHEUS may hold the path of another version's binary, or of a single-node `victoria-metrics`.
"""

import os
import shutil
from pathlib import Path

import yaml

from tests.rig.process import LOOPBACK, Process, free_port, local_session
from tests.rig.programs import program

_OTHER_BINARY = os.environ.get("RIG_PROMETHEUS", "")
IS_VICTORIA_METRICS = Path(_OTHER_BINARY).name.startswith("victoria-metrics")


def prometheus_program():
    return _OTHER_BINARY or program("prometheus")


class Prometheus(Process):
    """Ready once it has scraped, which it first does about 5 s after it starts."""

    def __init__(self, folder, exporter, *, scrape_interval="1s", jobs=(), rules=(), arguments=()):
        """`jobs` are further scrape configurations, `rules` rule files, and `arguments` further command-line flags."""
        folder.mkdir(parents=True, exist_ok=True)
        address = f"{LOOPBACK}:{free_port()}"
        self.url = f"http://{address}"
        self.data = folder / "data"
        self._session = local_session()
        config = folder / "prometheus.yaml"
        settings = {
            "global": {"scrape_interval": scrape_interval, "evaluation_interval": scrape_interval},
            "scrape_configs": [scrape_job("rig", exporter.address), *jobs],
            "rule_files": [str(file) for file in rules],
        }
        config.write_text(yaml.safe_dump(settings))
        flags = [f"--config.file={config}", f"--storage.tsdb.path={self.data}", f"--web.listen-address={address}"]
        if IS_VICTORIA_METRICS:
            flags = [f"-promscrape.config={config}", f"-storageDataPath={self.data}", f"-httpListenAddr={address}"]
            flags.append("-promscrape.config.strictParse=false")
        super().__init__([prometheus_program(), *flags, *arguments], folder / "prometheus.log")

    def ready(self):
        targets = self.ask("targets")["activeTargets"]
        return any(target["health"] == "up" and target["scrapePool"] == "rig" for target in targets)

    def ask(self, endpoint):
        return self._session.get(f"{self.url}/api/v1/{endpoint}", timeout=5).json()["data"]

    def lose_data(self):
        """Kill the server, so that it starts again with no history."""
        self.kill()
        shutil.rmtree(self.data)

    def query(self, query):
        """The `result` of an instant query."""
        form = {"query": query, "latency_offset": "1ms"}  # VictoriaMetrics would hide the last 30 s.
        answer = self._session.post(f"{self.url}/api/v1/query", data=form, timeout=30).json()
        assert answer["status"] == "success", f"{query}: {answer['error']}"
        return answer["data"]["result"]

    def value(self, query):
        """The value of a query that gives one series, or None while it gives none."""
        result = self.query(query)
        assert len(result) <= 1, f"{query} gave {len(result)} series"
        return float(result[0]["value"][1]) if result else None


def scrape_job(name, address, **settings):
    return {"job_name": name, "honor_labels": True, "static_configs": [{"targets": [address]}], **settings}
