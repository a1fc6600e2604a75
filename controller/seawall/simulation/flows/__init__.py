"""How ready replicas serve each kind of demand, and what its signal then reads.

Load is a step function, so each flow is integrated exactly, and only when something changes or is read.
"""

from seawall.api.signals import Signal, SignalKind
from seawall.simulation.flows.flow import NO_METRICS, Flow, Health, Serving, rate_range
from seawall.simulation.flows.queues import Jobs, Queue
from seawall.simulation.flows.requests import Connections, Requests
from seawall.simulation.world import Service

__all__ = ["NO_METRICS", "Health", "Jobs", "Queue", "Serving", "flow_for", "rate_range"]

_FLOWS = {SignalKind.REQUESTS: Requests, SignalKind.CONNECTIONS: Connections, SignalKind.QUEUE: Queue}


def flow_for(service: Service, signal: Signal, interval: int) -> Flow:
    kind = Jobs if service.demands[signal.name].jobs else _FLOWS[signal.kind]
    return kind(service, signal, interval)
