"""The workloads' load, and the metrics of their pods."""

import math
import random
import threading
import time
from dataclasses import dataclass, field
from typing import Any

from tests.rig.web import Exchange, LoopbackServer

SCRAPE_SECONDS = 15
TARGET_PER_REPLICA = 100
NOISE = 0.04
STARTUP_SECONDS = 20
# Pods share this many scrape targets, which Prometheus spreads over the interval. One each would starve the machine.
TARGETS = 30
SHARE_BY_CODE = {200: 0.9, 302: 0.05, 404: 0.03, 500: 0.02}
BREAKER_STATES = ("closed", "open", "half_open", "forced_open", "disabled", "metrics_only")
SHARE_BY_CALL_KIND = {"successful": 0.2, "failed": 0.001, "ignored": 0.0}


@dataclass
class Pod:
    name: str
    ready_at: float
    served: float = 0.0


@dataclass(eq=False)
class App:
    """Its pods serve all of its load, in equal shares."""

    number: int
    namespace: str
    replicas: int
    """The count that its usual load needs."""
    range: str = "1m"
    has_breaker: bool = False
    by_pod_name: bool = False
    under_hpa: bool = False
    times_usual: float = 1.0
    breaker_state: str = "closed"
    pods: list[Pod] = field(default_factory=list)
    writes: list[tuple[float, int]] = field(default_factory=list)
    """When each new count was seen, by `time.monotonic`."""
    _noise: float = 1.0
    _noise_until: float = 0.0
    _served_until: float = field(default_factory=time.monotonic)

    def __post_init__(self) -> None:
        self._random = random.Random(self.number)
        self.resize(self.replicas, -math.inf)
        for pod in self.pods:
            pod.served = 1e6

    @property
    def name(self) -> str:
        return f"app-{self.number}"

    @property
    def usual_load(self) -> float:
        """With the noise, this always needs the same count."""
        return TARGET_PER_REPLICA * self.replicas * (1 - 2 * NOISE)

    @property
    def need(self) -> int:
        return math.ceil(self.times_usual * self.usual_load / TARGET_PER_REPLICA)

    @property
    def query(self) -> str:
        own = f'pod=~"{self.name}-.*"' if self.by_pod_name else f'app="{self.name}"'
        return f'sum(rate(http_requests_total{{namespace="{self.namespace}",{own}}}[{self.range}]))'

    def resize(self, count: int, ready_at: float) -> None:
        self.pods = self.pods[:count] + [Pod(f"{self.name}-{n}", ready_at) for n in range(len(self.pods), count)]

    def ready_pods(self, now: float) -> list[Pod]:
        return [pod for pod in self.pods if pod.ready_at <= now]

    def serve_until(self, now: float) -> None:
        pods = self.ready_pods(self._served_until)
        requests = self.usual_load * self.times_usual * self._noise * (now - self._served_until)
        for pod in pods:
            pod.served += requests / len(pods)
        self._served_until = now
        if now >= self._noise_until:
            self._noise, self._noise_until = 1 + self._random.uniform(-NOISE, NOISE), now + SCRAPE_SECONDS

    def metrics(self, pod: Pod) -> list[str]:
        labels = f'namespace="{self.namespace}",app="{self.name}",pod="{pod.name}"'
        lines = [
            f'http_requests_total{{{labels},code="{code}"}} {pod.served * share:.0f}\n'
            for code, share in SHARE_BY_CODE.items()
        ]
        if self.has_breaker:
            labels += ',name="payments"'
            lines += [
                f'resilience4j_circuitbreaker_state{{{labels},state="{state}"}} {state == self.breaker_state:d}\n'
                for state in BREAKER_STATES
            ]
            lines += [
                f'resilience4j_circuitbreaker_calls_seconds_count{{{labels},kind="{kind}"}} {pod.served * share:.0f}\n'
                for kind, share in SHARE_BY_CALL_KIND.items()
            ]
        return lines


def _first_pod_on(target: int, app: App) -> int:
    # 7 and TARGETS have no common factor, so the pods go round all targets.
    return 7 * (target - app.number) % TARGETS


class PodMetrics(LoopbackServer):
    """Serves `/N` for each scrape target. The pods of one workload are on different targets."""

    def __init__(self, apps: list[App]) -> None:
        super().__init__()
        self._apps, self._lock = apps, threading.Lock()
        self.withheld: set[App] = set()
        """These are not exported yet, since Prometheus takes no past for a series that it has scraped."""

    def job(self) -> dict[str, Any]:
        targets = [
            {"targets": [self.address], "labels": {"__metrics_path__": f"/{number}", "instance": f"node-{number}"}}
            for number in range(TARGETS)
        ]
        return {"job_name": "pods", "scrape_interval": f"{SCRAPE_SECONDS}s", "static_configs": targets}

    @staticmethod
    def instance_of(app: App, pod_number: int) -> str:
        target = next(n for n in range(TARGETS) if _first_pod_on(n, app) == pod_number % TARGETS)
        return f"node-{target}"

    def set_load(self, apps: list[App], times_usual: float) -> float:
        """Change their load at once, and return when."""
        with self._lock:
            now = time.monotonic()
            for app in apps:
                app.serve_until(now)
                app.times_usual = times_usual
        return now

    def answer(self, exchange: Exchange) -> None:
        target, lines = int(exchange.path[1:]), []
        with self._lock:
            now = time.monotonic()
            for app in self._apps:
                for pod in app.pods[_first_pod_on(target, app) :: TARGETS]:
                    if pod.ready_at <= now and app not in self.withheld:
                        app.serve_until(now)
                        lines += app.metrics(pod)
        exchange.reply(200, "".join(lines).encode(), "text/plain; version=0.0.4")
