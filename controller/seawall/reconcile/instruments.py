"""The metrics that are counted as things happen. Those that describe the present are in `metrics`."""

from prometheus_client import Counter, Histogram

PASS_DURATION = Histogram(
    "seawall_pass_duration_seconds",
    "How long a pass over the policies whose inputs changed takes.",
    buckets=(0.001, 0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 10),
)
SCALE_WRITES = Counter("seawall_scale_writes", "Writes of a replica count.", ["direction", "result"])
REPLICAS_OVERWRITTEN = Counter(
    "seawall_replicas_overwritten", "Times that someone else changed a count that Seawall has."
)

for _direction in ("out", "in"):
    for _result in ("ok", "conflict", "error"):
        SCALE_WRITES.labels(_direction, _result)  # increase() misses the first count of a series that starts at 1.
