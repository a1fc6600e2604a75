"""Mistakes in one valid policy that can be seen without a server.

The controller does not refuse these: a policy that is in a cluster already goes on scaling its workload.
"""

from collections.abc import Iterator

from seawall.api.names import flags_config_map
from seawall.api.policy import ScalingPolicy
from seawall.promql.meaning import Measure, misleading_measure
from seawall.validation.findings import Finding, signals_of
from seawall.validation.schedules import never_lifts

_LONGEST_CONFIG_MAP_NAME = 253
_MISLEADING = {
    Measure.AVERAGE: (
        "this looks like an average over pods, which falls as replicas are added. "
        "Seawall needs the total over all replicas: use sum()"
    ),
    Measure.LATENCY: (
        "this looks like a latency, which does not say how many replicas are needed. "
        "Scale on the requests, connections or messages behind it"
    ),
}


def check_offline(policy: ScalingPolicy) -> Iterator[Finding]:
    spec = policy.spec
    if spec.all_flags and len(flags_config_map(policy.metadata.name)) > _LONGEST_CONFIG_MAP_NAME:
        longest = _LONGEST_CONFIG_MAP_NAME - len(flags_config_map(""))
        cause = f"may be at most {longest} characters long, since the ConfigMap of its flags is named <name>-flags"
        yield Finding(("metadata", "name"), cause)
    for index, schedule in enumerate(spec.schedules):
        if cause := never_lifts(schedule):
            yield Finding(("spec", "schedules", index, "end" if schedule.end else "duration"), cause)
    for path, signal in signals_of(spec):
        for field, query in (("query", signal.source.query), ("arrivalRateQuery", signal.arrival_rate_query)):
            if query and (measure := misleading_measure(query)):
                yield Finding((*path, field), _MISLEADING[measure], error=False)
