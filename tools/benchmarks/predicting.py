"""What the simulator says of a run that a benchmark also makes for real."""

import dataclasses

from seawall.api.policy import PolicySpec
from seawall.simulation.recorded_load import world_from_trace
from seawall.simulation.traces.trace import Trace


def world_of(loads, spec, *, capacity, **settings):
    """One workload under the policy `spec`, with a load for each second. `settings` are those of a `World`."""
    trace = Trace("load", 0, range(len(loads)), loads, len(loads))
    policy = PolicySpec.model_validate({"scaleTargetRef": {"name": "app"}, **spec})
    return dataclasses.replace(world_from_trace(trace, {("bench", "app"): policy}, capacity=capacity), **settings)


def error(simulated, real):
    return f"{simulated / real - 1:+.1%}" if real else "-"
