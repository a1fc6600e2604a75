"""Policies and worlds for the simulator's tests."""

import yaml

from seawall.api.policy import PolicySpec
from seawall.files.parsing import parse_documents
from seawall.simulation.recorded_load import world_from_trace
from seawall.simulation.scenarios.building import stage
from seawall.simulation.traces.trace import Trace

KEY = ("default", "checkout")
FLAGS = {"payments-enabled": {"normal": True, "degraded": False}}
BREAKER = {"name": "payments", "resilience4j": {"metricLabels": {"name": "payments"}}, "whenOpen": {"flags": FLAGS}}


def pod_rate(target=80, over="30s", **more):
    fields = {"query": f"sum(rate(requests_total[{over}]))", "targetPerReplica": target}
    return {"name": "http", "requestRate": fields | more}


def rate(target=80, over="30s", **more):
    """Counted at a gateway, so that it shows all of the load."""
    return pod_rate(target, over, countedAt="Gateway", **more)


def connections(target=200):
    return {"name": "sockets", "activeConnections": {"query": "sum(connections)", "targetPerReplica": target}}


def queue(**more):
    return {"name": "orders", "queueDepth": {"query": "sum(depth)", "throughputPerReplica": 10} | more}


def spec(*signals, **more):
    fields = {"scaleTargetRef": {"name": "checkout"}, "maxReplicas": 100, "signals": list(signals)}
    return PolicySpec.model_validate(fields | more)


def trace(values, step=60):
    return Trace("load", 1767571200, [row * step for row in range(len(values))], values, len(values) * step)


def traced(policy, values, step=60):
    return world_from_trace(trace(values, step), {KEY: policy})


def staged(scenario, *policies):
    """A world from a scenario's fields. The policies are named checkout and reports."""
    named = dict(zip((KEY, ("default", "reports")), policies, strict=False))
    return stage(parse_documents(yaml.safe_dump(scenario), "scenario.yaml")[0], named, {}).world


def changes(run, index=0):
    replicas = run.outcomes[index].history.replicas
    return list(zip(replicas.seconds, replicas.values, strict=True))
