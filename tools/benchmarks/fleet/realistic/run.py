"""One run over one size of fleet. Each part prints its figures as soon as it has them."""

import contextlib
import math
import random
import time
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from tests.rig import hpa, remote_write
from tests.rig.api import Watch, path
from tests.rig.controller import Controller
from tests.rig.proxy import FaultProxy
from tests.rig.stage import Stage, staged
from tools.benchmarks.fleet.measuring import at_rest
from tools.benchmarks.fleet.realistic import history, steps
from tools.benchmarks.fleet.realistic.apps import SCRAPE_SECONDS, App, PodMetrics
from tools.benchmarks.fleet.realistic.objects import Objects
from tools.benchmarks.fleet.realistic.steps import Step, seconds, wait_until
from tools.benchmarks.reporting import percentile, print_table, progress

SIZES = [900, 5000]
MOST_WITH_ALL_PODS = 2000
"""A larger fleet has half the pods, and by default no history, which would take too long to write."""
PARTS = ["forecasts", "cost", "step", "ranges", "breakers", "slow"]
LONG_RANGES = {"2m": 120, "5m": 300}
APPS_FOR_EACH_RANGE = 5
SLOWER_BY_SECONDS = 2
MOST_BREAKERS_OPENED = 300
# A [1m] range, and the first samples of the pods that the step starts.
STEP_SECONDS = 90
LONGEST_BACKFILL_SECONDS = 420


@dataclass(frozen=True)
class Settings:
    size: int
    pods: int
    parts: Collection[str]
    rest_seconds: float


def measure(settings: Settings) -> None:
    apps = _apps(settings)
    flags = remote_write.FLAGS
    with contextlib.ExitStack() as stack:
        metrics = stack.enter_context(PodMetrics(apps))
        long_ranged = apps[settings.size :]
        metrics.withheld = set(long_ranged)
        stage = stack.enter_context(staged(run_pods=False, scrape_interval="5s", jobs=[metrics.job()], arguments=flags))
        scraped_since = time.monotonic()
        progress(f"Creating {len(apps):,} workloads with {settings.pods} pods each")
        if long_ranged:
            history.write_recent(stage.prometheus.url, long_ranged, 2 * max(LONG_RANGES.values()))
            metrics.withheld = set()
        if "forecasts" in settings.parts:
            history.write_week(stage.prometheus.url, apps[: settings.size], time.time())
            progress("Prometheus has a week of history")
        stack.enter_context(Objects(stage.cluster, apps).following())
        _sleep_until(scraped_since + 60 + SCRAPE_SECONDS)
        proxy = stack.enter_context(FaultProxy(stage.prometheus.url))
        Run(settings, stage, apps, metrics, proxy).all_parts()


def _apps(settings: Settings) -> list[App]:
    namespaces = settings.size // 10
    apps = [
        App(
            number,
            f"team-{number // 10 % namespaces}",
            settings.pods,
            has_breaker=number % 3 == 0,
            by_pod_name=number % 5 == 0,
        )
        for number in range(settings.size)
    ]
    for length in LONG_RANGES if "ranges" in settings.parts else ():
        for under_hpa in [False, True] * APPS_FOR_EACH_RANGE:
            apps.append(App(len(apps), "ranges", settings.pods, range=length, under_hpa=under_hpa))
    return apps


def _sleep_until(moment: float) -> None:
    time.sleep(max(0.0, moment - time.monotonic()))


@dataclass
class Run:
    settings: Settings
    stage: Stage
    apps: list[App]
    metrics: PodMetrics
    proxy: FaultProxy

    def all_parts(self) -> None:
        parts = self.settings.parts
        # A workload with a breaker is left for the part in which they open.
        plain = [app for app in self.apps[: self.settings.size] if not app.has_breaker]
        random.Random(1).shuffle(plain)
        tenth = self.settings.size // 10
        baseline = self._baseline() if "cost" in parts else None
        progress("Starting Seawall")
        started = time.monotonic()
        with self.stage.controller(prometheus_url=self.proxy.url) as controller, contextlib.ExitStack() as stack:
            self._await_forecasts(controller, started)
            # Each group of queries measures the scrape interval twice at first.
            _sleep_until(started + 6 * SCRAPE_SECONDS)
            if baseline:
                self._cost(controller, *baseline)
            long_steps = self._start_long_ranges(stack) if "ranges" in parts else {}
            if "step" in parts:
                self._print("A fourfold step", steps.HEADER, [["[1m]", *self._step(plain[:tenth]).cells()]])
            if "breakers" in parts:
                self._open_breakers(stepping=plain[2 * tenth : 3 * tenth])
            if "slow" in parts:
                # Seawall must have followed the long ranges before Prometheus is slowed, since the HPA's is not.
                ours = [step for step in long_steps.values() if not step.apps[0].under_hpa]
                self._await_steps(ours)
                self._slow(controller, plain[tenth : 2 * tenth])
            if long_steps:
                self._await_steps(list(long_steps.values()))
                self._print("Long ranges", steps.HEADER, [[name, *step.cells()] for name, step in long_steps.items()])
            needless = sum(len(app.writes) for app in self.apps if app.times_usual == 1)
            rows = [[needless, f"{controller.memory_mib():.0f} MiB", len(controller.records(level="error"))]]
            self._print("At the end", ["Writes to workloads with only noise", "Memory", "Errors logged"], rows)

    def _print(self, title: str, header: list[str], rows: list[list[Any]]) -> None:
        print_table(f"{title}: {self.settings.size:,} policies", header, rows)

    def _baseline(self) -> tuple[float, float]:
        """Prometheus's cores with no queries, and with each signal's query sent singly every 15 s."""
        progress("Measuring Prometheus alone, and then the baseline")
        prometheus, api = self.stage.prometheus, self.stage.cluster.api
        queries = [app.query for app in self.apps if not app.under_hpa]
        rounds = math.ceil(self.settings.rest_seconds / SCRAPE_SECONDS)

        alone = at_rest(api, prometheus, [], 2 * SCRAPE_SECONDS).controller_cores
        start, used = time.monotonic(), prometheus.cpu_seconds()
        for sent, query in enumerate(queries * rounds):
            _sleep_until(start + sent * SCRAPE_SECONDS / len(queries))
            prometheus.query(query)
        # A machine that cannot keep up takes longer over the rounds, and scrapes more meanwhile.
        for_queries = prometheus.cpu_seconds() - used - alone * (time.monotonic() - start)
        return alone, alone + for_queries / (rounds * SCRAPE_SECONDS)

    def _await_forecasts(self, controller: Controller, started: float) -> None:
        used, deadline = self.stage.prometheus.cpu_seconds(), started + LONGEST_BACKFILL_SECONDS
        wait_until(lambda: self.proxy.count("query_range"), deadline)
        while (pending := controller.metric("seawall_forecast_history_pending")) and time.monotonic() < deadline:
            time.sleep(10)  # Reading all metrics is itself a load on the controller.
        if "forecasts" in self.settings.parts:
            took = time.monotonic() - started
            cores = (self.stage.prometheus.cpu_seconds() - used) / took
            result = f"{pending:.0f} still to read after {took:.0f} s" if pending else seconds(took)
            row = [result, self.proxy.count("query_range"), f"{cores:.2f}"]
            self._print("Forecasts after a start", ["All back", "Range queries", "Prometheus's cores meanwhile"], [row])

    def _cost(self, controller: Controller, alone: float, baseline: float) -> None:
        progress("Measuring Seawall at rest")
        sent, length = self.proxy.count(), self.settings.rest_seconds
        api, prometheus = self.stage.cluster.api, self.stage.prometheus
        rest = at_rest(api, controller, [prometheus], length, lambda: controller.get("/metrics"))
        ours, asked = rest.server_cores[0], (self.proxy.count() - sent) / length
        own = [
            f"{rest.controller_cores:.3f}",
            f"{controller.memory_mib():.0f} MiB",
            f"{rest.api_requests_per_second:.1f}",
        ]
        header = ["Who asks", "Queries a second", "Prometheus's cores", "Share of the baseline", "Share, less scraping"]
        rows = [
            [
                name,
                f"{rate:.1f}",
                f"{cores:.3f}",
                f"{cores / baseline:.2f}",
                f"{(cores - alone) / (baseline - alone):.2f}",
            ]
            for name, rate, cores in (
                ("Nobody", 0, alone),
                ("Baseline", sum(not app.under_hpa for app in self.apps) / SCRAPE_SECONDS, baseline),
                ("Seawall", asked, ours),
            )
        ]
        self._print("Prometheus at rest", header, rows)
        self._print("The controller at rest", ["Cores", "Memory", "API requests a second"], [own])

    def _step(self, apps: list[App]) -> Step:
        progress(f"Raising the load of {len(apps)} workloads")
        step = Step(apps, self.metrics.set_load(apps, steps.TIMES_USUAL))
        _sleep_until(step.at + STEP_SECONDS)
        return step

    def _start_long_ranges(self, stack: contextlib.ExitStack) -> dict[str, Step]:
        """These take minutes, so the other parts go on meanwhile."""
        apps = {app.name: app for app in self.apps[self.settings.size :]}
        read = self.stage.prometheus.value
        stack.enter_context(hpa.running_hpa(self.stage.cluster, lambda _, name: read(apps[name].query)))
        at = self.metrics.set_load(list(apps.values()), steps.TIMES_USUAL)
        return {
            f"[{length}], {who}": Step(
                [app for app in apps.values() if (app.range, app.under_hpa) == (length, is_hpa)], at
            )
            for length in LONG_RANGES
            for who, is_hpa in (("Seawall", False), ("stock HPA", True))
        }

    def _await_steps(self, started: list[Step]) -> None:
        for step in started:
            wait_until(step.is_followed, step.at + LONG_RANGES[step.apps[0].range] + 3 * SCRAPE_SECONDS)

    def _slow(self, controller: Controller, apps: list[App]) -> None:
        before = controller.metric("seawall_prometheus_queries")
        self.proxy.slow(SLOWER_BY_SECONDS, only="{")  # As on Thanos, a query that reads no series is still quick.
        time.sleep(SCRAPE_SECONDS)
        row = [f"{SLOWER_BY_SECONDS} s slower", *self._step(apps).cells()]
        row += [f"{before:.0f}", f"{controller.metric('seawall_prometheus_queries'):.0f}"]
        self.proxy.heal()
        self._print("A slow Prometheus", [*steps.HEADER, "Merged queries before", "After"], [row])

    def _open_breakers(self, stepping: list[App]) -> None:
        """Other workloads' load steps up at the same moment, since their writes must not wait for the flags."""
        apps = [app for app in self.apps if app.has_breaker][:MOST_BREAKERS_OPENED]
        progress(f"Opening {len(apps)} breakers")
        versions: dict[str, str] = {}
        changed: dict[str, dict[str, float]] = {"configmaps": {}, "pods": {}}

        def note(_change: str, item: dict[str, Any]) -> None:
            uid, version = item["metadata"]["uid"], item["metadata"]["resourceVersion"]
            if versions.setdefault(uid, version) != version:
                changed["configmaps" if "data" in item else "pods"].setdefault(uid, time.monotonic())

        expected = {"configmaps": len(apps), "pods": len(apps) * self.settings.pods}
        with contextlib.ExitStack() as stack:
            for plural in changed:
                stack.callback(Watch(self.stage.cluster.api, path(plural), note).close)
            opened = self.metrics.set_load(stepping, steps.TIMES_USUAL)
            for app in apps:
                app.breaker_state = "open"
            wait_until(lambda: len(changed["pods"]) >= expected["pods"], opened + 120)
        row: list[object] = [len(apps)]
        for plural, times in changed.items():
            delays = [at - opened for at in times.values()] + [math.inf] * (expected[plural] - len(times))
            row += [seconds(percentile(delays, 0.5)), seconds(max(delays))]
        self._print("Breakers open", ["Breakers", "Flags written, p50", "All", "Pods told, p50", "All"], [row])
        _sleep_until(opened + STEP_SECONDS)
        self._print("A step as the breakers open", steps.HEADER, [["[1m]", *Step(stepping, opened).cells()]])
