"""Drives the decision core second by second, against a cluster that does as it is told."""

import math
from dataclasses import dataclass, field

from seawall.api.bulkhead import BulkheadSpec
from seawall.api.policy import PolicySpec
from seawall.decision.circuit import BreakerState
from seawall.decision.fleet import Fleet
from seawall.decision.inputs import BreakerReading, Observation, Reading, SignalReading, Workload

START = 1_800_000_000.0  # 2027-01-15T08:00:00Z
RATE = {"name": "http", "requestRate": {"query": "requests", "targetPerReplica": 10}}
CONNECTIONS = {"name": "sockets", "activeConnections": {"query": "sockets", "targetPerReplica": 10}}
QUEUE = {"name": "jobs", "queueDepth": {"query": "jobs", "throughputPerReplica": 10}}
FLAGS = {"pay": {"normal": True, "degraded": False}}


def rate_over(seconds):
    return {"name": "http", "requestRate": {"query": f"rate(requests[{seconds}s])", "targetPerReplica": 10}}


def breaker(name="db", **when_open):
    return {"name": name, "resilience4j": {"metricLabels": {"name": name}}, "whenOpen": when_open}


def spec(*signals, **fields):
    defaults = {"scaleTargetRef": {"name": "app"}, "maxReplicas": 100, "forecast": False}
    return PolicySpec.model_validate(defaults | {"signals": list(signals or [RATE])} | fields)


def pods(**counts):
    """A breaker's reading, such as pods(open=3, closed=1). Pods are named by their place in the list."""
    states = [BreakerState(state) for state, count in counts.items() for _ in range(count)]
    return {f"pod-{index}": state for index, state in enumerate(states)}


@dataclass
class App:
    """A workload, and whatever else the test wants its policy to see."""

    spec: PolicySpec
    replicas: int
    values: dict = field(default_factory=dict)
    """By signal or breaker name; "arrivals" and "calls" are the second queries."""
    facts: dict = field(default_factory=dict)
    outside: dict = field(default_factory=dict)
    obeys: bool = True
    writes: list = field(default_factory=list)
    decision: object = None

    @property
    def counts(self):
        return [count for _, count in self.writes]

    def observe(self, now):
        signals = [
            SignalReading(self._reading(signal.name, now), self._reading("arrivals", now))
            for signal in self.spec.signals
        ]
        breakers = [self._breaker(each.name) for each in self.spec.breakers]
        workload = Workload(**{"replicas": self.replicas, "ready": self.replicas} | self.facts)
        return Observation(workload, signals, breakers, **self.outside)

    def _reading(self, name, now):
        value = self.values.get(name)
        return value if isinstance(value, Reading) else Reading(value, now, period=1)

    def _breaker(self, name):
        value = self.values.get(name)
        if isinstance(value, BreakerReading):
            return BreakerReading(value.pods, value.calls, value.failures)
        return BreakerReading(pods(**{value: 2}) if isinstance(value, str) else value, self.values.get("calls"))


class Timeline:
    def __init__(self, policy=None, replicas=2, **values):
        self.second = 0
        self.fleet = Fleet()
        self.apps = {}
        self.bulkheads = {}
        if policy:
            self.app = self.add("app", policy, replicas, **values)

    def add(self, name, policy, replicas, **values):
        app = self.apps["ns", name] = App(policy, replicas, values)
        self.fleet.set_policy(("ns", name), policy)
        return app

    def bulkhead(self, capacity, *members, name="pool"):
        self.bulkheads["ns", name] = BulkheadSpec.model_validate({"capacity": capacity, "members": list(members)})
        self.fleet.set_bulkhead(("ns", name), self.bulkheads["ns", name])

    def edit(self, policy):
        self.app.spec = policy
        self.fleet.set_policy(("ns", "app"), policy)

    def restart(self):
        old, self.fleet = self.fleet, Fleet()
        for key, app in self.apps.items():
            self.fleet.set_policy(key, app.spec, old.saved_state(key))
        for key, bulkhead in self.bulkheads.items():
            self.fleet.set_bulkhead(key, bulkhead)

    def run(self, seconds=1, **values):
        """Let time pass with these values, and give the count at the end."""
        if values:
            self.app.values |= values
        for _ in range(seconds):
            now = START + self.second
            decisions = self.fleet.step(now, {key: app.observe(now) for key, app in self.apps.items()})
            assert not self.fleet.faults
            for key, decision in decisions.items():
                app = self.apps[key]
                app.decision = decision
                if decision.acts and app.obeys and decision.replicas != app.replicas:
                    app.replicas = decision.replicas
                    app.writes.append((self.second, app.replicas))
            self.second += 1
        return next(iter(self.apps.values())).replicas

    @property
    def decision(self):
        return self.app.decision

    @property
    def flags(self):
        return dict(self.decision.flags)


def first_scale_in(counts, before):
    return next((second for second, count in enumerate(counts) if count < before), math.inf)
