"""The past of each workload, put into Prometheus by remote write."""

import random
import time
from collections.abc import Iterator

from tests.rig import remote_write
from tools.benchmarks.fleet.realistic.apps import NOISE, SCRAPE_SECONDS, SHARE_BY_CODE, App, PodMetrics

_WEEK_SECONDS = 7 * 86_400
# For good, Prometheus keeps 8 bytes for each sample that a series got in its largest write.
_SAMPLES_AT_ONCE = 1000


def write_week(url: str, apps: list[App], end: float) -> None:
    """The load was the usual one, on pods that are gone by `end`, in epoch seconds."""
    pods, last = range(apps[0].replicas), round(end)
    for code, share in SHARE_BY_CODE.items():
        counter = list(_counter(apps[0].usual_load * share / len(pods), last))
        labels = [_labels(app, f"{app.name}-old-{number}", code) for app in apps for number in pods]
        starts = range(0, len(counter), _SAMPLES_AT_ONCE)
        parts = [remote_write.samples(counter[start : start + _SAMPLES_AT_ONCE]) for start in starts]
        for part in (*parts, remote_write.end_of_series(last + 1)):
            remote_write.write(url, ((each, part) for each in labels))


def write_recent(url: str, apps: list[App], seconds: int) -> None:
    """The last seconds of the pods that run now, so that a long range is full and steady from the start."""
    series, end = [], int(time.time()) - 1
    times = range(end - seconds, end + 1, SCRAPE_SECONDS)
    for app in apps:
        app.serve_until(time.monotonic())
        for number, pod in enumerate(app.pods):
            target = {"instance": PodMetrics.instance_of(app, number), "job": "pods"}
            served = [(at, pod.served - (time.time() - at) * app.usual_load / len(app.pods)) for at in times]
            for code, share in SHARE_BY_CODE.items():
                samples = remote_write.samples((at, round(total * share)) for at, total in served)
                series.append((_labels(app, pod.name, code) | target, samples))
    remote_write.write(url, series)


def _labels(app: App, pod: str, code: int) -> dict[str, str]:
    whose = {"app": app.name, "namespace": app.namespace, "pod": pod}
    return {"__name__": "http_requests_total", "code": str(code), **whose}


def _counter(per_second: float, end: int) -> Iterator[tuple[int, float]]:
    noise, total = random.Random(1), 0
    for second in range(end - _WEEK_SECONDS, end + 1, SCRAPE_SECONDS):
        total += round(per_second * SCRAPE_SECONDS * (1 + noise.uniform(-NOISE, NOISE)))
        yield second, total
