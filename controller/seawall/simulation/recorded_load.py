"""Worlds made from recorded load."""

from collections.abc import Mapping

from seawall.api.bulkhead import BulkheadSpec
from seawall.api.policy import PolicySpec
from seawall.decision.inputs import Key
from seawall.simulation.load import Load
from seawall.simulation.traces.trace import Trace
from seawall.simulation.world import World, lead_signal, service


def world_from_trace(
    trace: Trace,
    policies: Mapping[Key, PolicySpec],
    *,
    bulkheads: Mapping[Key, BulkheadSpec] | None = None,
    capacity: float | None = None,
    signal: str | None = None,
) -> World:
    """Every policy meets the same load, as that of its lead signal or of the one named."""
    load = Load(trace)
    services = [
        service(key, spec, {lead_signal(spec, signal).name: load}, capacity=capacity) for key, spec in policies.items()
    ]
    return World(services, int(trace.start), trace.duration, bulkheads or {}, notes=trace.notes)
