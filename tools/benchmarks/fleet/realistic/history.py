"""The past of each workload, put into Prometheus by remote write."""

import random
import time
from collections.abc import Iterator

from tests.rig import remote_write
from tools.benchmarks.fleet.realistic.apps import NOISE, SCRAPE_SECONDS, SHARE_BY_CODE, App, PodMetrics

_WEEK_SECONDS = 7 * 86_400
# The longest interval at which a [1m] range always has two samples.
_SAMPLE_SECONDS = 30


def write_week(url: str, apps: list[App], series_each: int, end: float) -> None:
    """The load was the usual one, on pods that are gone by `end`, in epoch seconds."""
    counter = _counter(apps[0].usual_load / series_each, round(end))
    samples = remote_write.samples(counter) + remote_write.end_of_series(round(end) + 1)
    series = ((_labels(app, f"{app.name}-old-{number}"), samples) for app in apps for number in range(series_each))
    remote_write.write(url, series)


def write_recent(url: str, apps: list[App], seconds: int) -> None:
    """The last seconds of the pods that run now, so that a long range is full and steady from the start."""
    series, end = [], int(time.time()) - 1
    times = range(end - seconds, end + 1, SCRAPE_SECONDS)
    for app in apps:
        app.serve_until(time.monotonic())
        for number, pod in enumerate(app.pods):
            labels = _labels(app, pod.name) | {"instance": PodMetrics.instance_of(app, number), "job": "pods"}
            served = [(at, pod.served - (time.time() - at) * app.usual_load / len(app.pods)) for at in times]
            for code, share in SHARE_BY_CODE.items():
                samples = remote_write.samples((at, round(total * share)) for at, total in served)
                series.append((labels | {"code": str(code)}, samples))
    remote_write.write(url, series)


def _labels(app: App, pod: str) -> dict[str, str]:
    return {"__name__": "http_requests_total", "app": app.name, "namespace": app.namespace, "pod": pod}


def _counter(per_second: float, end: int) -> Iterator[tuple[int, float]]:
    noise, total = random.Random(1), 0
    for second in range(end - _WEEK_SECONDS, end + 1, _SAMPLE_SECONDS):
        total += round(per_second * _SAMPLE_SECONDS * (1 + noise.uniform(-NOISE, NOISE)))
        yield second, total
