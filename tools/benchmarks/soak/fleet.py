"""The workloads that the controllers look after, and the checks on what happens to them."""

import math
import time
from functools import partial

import yaml

from tests.rig.api import Watch, path
from tests.rig.waiting import wait_for

TARGET = 100
WINDOW_SECONDS = 20
WAVE_SECONDS = 60
# A rise this recent may not have been scraped and read yet, so a scale-in that crosses it is no fault.
UNSEEN_SECONDS = 4
SCRAPED_PODS = 6
UPTIME_SECONDS = 3600  # Prometheus takes any fall of a counter for a reset, and adds its whole value to the rate.
SCALE_IN = {"sustainedFor": f"{WINDOW_SECONDS}s", "stepPercent": 50, "stepEvery": "5s"}
RECOVERY_PATIENCE_SECONDS = 120
GUARDED = """
breakers:
  - name: database
    custom:
      query: breaker_open
      callsQuery: sum(trial_calls)
      states: {"0": closed, "1": open}
    whenOpen: {flags: {enabled: {normal: true, degraded: false}}}
"""


class Fleet:
    """Half the workloads have steady load, read as a `rate()` that dips when Prometheus returns; half rise and fall.

    One more has a series for each pod, and one has a breaker that stays open.
    The probe's load is raised after each fault to time the recovery.
    """

    def __init__(self, stage, namespace, size):
        self.namespace, self._exporter, self._start = namespace, stage.exporter, time.monotonic()
        self.needs, self.workloads = {}, {}
        for number in range(size):
            if number % 2:
                self._add_wave(f"wave-{number}", number * 2 * WAVE_SECONDS / size)
            else:
                self._add_steady(f"steady-{number}", 4 + number % 5)
        self._probe = self._add("probe", lambda _: 2)
        self._probe_need = 2
        self._gauge("probe", lambda: self._probe_need)
        namespace.load_policy("probe", TARGET, maxReplicas=1000, forecast=False)
        self._add_guarded()
        self._add_scraped()

    def _add(self, name, need):
        self.needs[name] = need
        self.workloads[name] = self.namespace.deployment(name, need(time.monotonic()))
        return self.workloads[name]

    def _gauge(self, name, need):
        self._exporter.gauge("load", lambda: (need() - 0.5) * TARGET, namespace=self.namespace.name, app=name)

    def _add_steady(self, name, need):
        self._add(name, lambda _: need)
        self._exporter.counter("requests_total", (need - 0.5) * TARGET, app=name)
        rate = {"query": f'sum(rate(requests_total{{app="{name}"}}[30s]))', "targetPerReplica": TARGET}
        self.namespace.policy(name, signals=[{"name": "http", "requestRate": rate}], scaleIn=SCALE_IN)

    def _add_wave(self, name, offset):
        def need(now):
            return 3 if (now - self._start + offset) // WAVE_SECONDS % 2 else 8

        self._add(name, need)
        self._gauge(name, lambda: need(time.monotonic()))
        self.namespace.load_policy(name, TARGET, scaleIn=SCALE_IN)

    def _add_guarded(self):
        self._add("guarded", lambda _: 4)
        self._gauge("guarded", lambda: 4)
        self._exporter.gauge("breaker_open", 1)
        self._exporter.gauge("trial_calls", 1)
        self.namespace.load_policy("guarded", TARGET, scaleIn=SCALE_IN, **yaml.safe_load(GUARDED))
        self._flag_values = []
        watch = Watch(self.namespace.api, path("configmaps", self.namespace.name), self._note_flag)
        self.namespace.callback(watch.close)

    def _add_scraped(self) -> None:
        self._pods = self._add("scraped", lambda _: SCRAPED_PODS).pod_names()
        self._lost_requests = dict.fromkeys(self._pods, 0)
        self.scrape_pods(1)
        query = f'sum(rate(served_total{{namespace="{self.namespace.name}",app="scraped"}}[30s]))'
        signal = {"name": "http", "requestRate": {"query": query, "targetPerReplica": TARGET}}
        self.namespace.policy("scraped", signals=[signal], scaleIn=SCALE_IN)

    def scrape_pods(self, share: float) -> None:
        """Only this share of the pods can be scraped from now on. The others go on serving."""
        scraped = self._pods[: round(share * len(self._pods))]
        for pod in self._pods:
            labels = {"namespace": self.namespace.name, "app": "scraped", "pod": pod}
            if pod in scraped:
                self._exporter.gauge("served_total", partial(self._served_by, pod), **labels)
            else:
                self._exporter.remove("served_total", **labels)

    def step_counter_back(self) -> None:
        self._lost_requests[self._pods[0]] += 5 * TARGET

    def _served_by(self, pod: str) -> float:
        per_second = (SCRAPED_PODS - 0.5) * TARGET / SCRAPED_PODS
        return per_second * (time.monotonic() - self._start + UPTIME_SECONDS) - self._lost_requests[pod]

    def most_after_step_back(self) -> float:
        """The highest count of the workload whose counter steps back, as a multiple of its need."""
        return max(self.workloads["scraped"].history) / SCRAPED_PODS

    def _note_flag(self, _change, config_map):
        if (value := config_map["data"].get("enabled")) and self._flag_values[-1:] != [value]:
            self._flag_values.append(value)

    def wait_until_guarded(self):
        wait_for(lambda: self._flag_values[-1], "false")

    def flag_flips(self):
        return len(self._flag_values) - self._flag_values.index("false") - 1

    def recovery(self):
        """Seconds until a new rise in load is answered; inf if it is not."""
        self._probe_need = max(self._probe_need, self._probe.replicas()) + 1
        start = time.monotonic()
        try:
            wait_for(lambda: self._probe.replicas() >= self._probe_need, timeout=RECOVERY_PATIENCE_SECONDS)
        except AssertionError:
            return math.inf
        return self._probe.changed_at[-1] - start

    def changes(self):
        """Each write of a count, as (time, workload, before, after)."""
        for name, workload in self.workloads.items():
            for when, before, after in zip(
                workload.changed_at[1:], workload.history, workload.history[1:], strict=False
            ):
                yield when, name, before, after

    def losses(self):
        """The writes that took a workload below what its load needed."""
        return [
            (when, name, before, after)
            for when, name, before, after in self.changes()
            if after < min(before, self.needs[name](when), self.needs[name](when - UNSEEN_SECONDS))
        ]
