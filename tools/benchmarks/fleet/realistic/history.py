"""A week of each workload's past, put into Prometheus by remote write."""

import random
import struct
import time
from collections.abc import Iterator

import requests

from tests.rig.process import local_session
from tools.benchmarks.fleet.realistic.apps import NOISE, SCRAPE_SECONDS, SHARE_BY_CODE, App, PodMetrics

# With blocks this long, Prometheus takes samples of a week ago, and compacts nothing while it is being measured.
PROMETHEUS_FLAGS = [
    "--web.enable-remote-write-receiver",
    "--storage.tsdb.min-block-duration=400h",
    "--storage.tsdb.max-block-duration=400h",
]
_WEEK_SECONDS = 7 * 86_400
# The longest interval at which a [1m] range always has two samples.
_SAMPLE_SECONDS = 30
_SERIES_A_REQUEST = 10
_STALE = struct.pack("<Q", 0x7FF0000000000002)


def write_week(url: str, apps: list[App], series_each: int, end: float) -> None:
    """The load was the usual one, on pods that are gone by `end`, in epoch seconds."""
    samples = b"".join(_samples(apps[0].usual_load / series_each, round(end)))
    labels = [
        {"__name__": "http_requests_total", "app": app.name, "namespace": app.namespace, "pod": f"{app.name}-old-{n}"}
        for app in apps
        for n in range(series_each)
    ]
    with local_session() as session:
        for first in range(0, len(labels), _SERIES_A_REQUEST):
            body = b"".join(_field(1, _labels(item) + samples) for item in labels[first : first + _SERIES_A_REQUEST])
            _write(session, url, body)


def write_recent(url: str, apps: list[App], seconds: int) -> None:
    """The last seconds of the pods that run now, so that a long range is full and steady from the start."""
    body, end = b"", int(time.time()) - 1
    for app in apps:
        app.serve_until(time.monotonic())
        for number, pod in enumerate(app.pods):
            labels = {"__name__": "http_requests_total", "app": app.name, "namespace": app.namespace, "pod": pod.name}
            labels |= {"instance": PodMetrics.instance_of(app, number), "job": "pods"}
            for code, share in SHARE_BY_CODE.items():
                samples = b""
                for second in range(end - seconds, end + 1, SCRAPE_SECONDS):
                    served = pod.served - (time.time() - second) * app.usual_load / len(app.pods)
                    samples += _sample(struct.pack("<d", round(served * share)), second)
                body += _field(1, _labels(dict(sorted((labels | {"code": str(code)}).items()))) + samples)
    with local_session() as session:
        _write(session, url, body)


def _write(session: requests.Session, url: str, body: bytes) -> None:
    session.post(f"{url}/api/v1/write", data=_as_snappy(body), timeout=120).raise_for_status()


def _samples(per_second: float, end: int) -> Iterator[bytes]:
    noise, total = random.Random(1), 0
    for second in range(end - _WEEK_SECONDS, end + 1, _SAMPLE_SECONDS):
        total += round(per_second * _SAMPLE_SECONDS * (1 + noise.uniform(-NOISE, NOISE)))
        yield _sample(struct.pack("<d", total), second)
    yield _sample(_STALE, end + 1)


# The protocol is three small protobuf messages, which is less than the libraries for it would be.
def _sample(value: bytes, second: int) -> bytes:
    return _field(2, b"\x09" + value + b"\x10" + _varint(1000 * second))


def _labels(labels: dict[str, str]) -> bytes:
    return b"".join(_field(1, _field(1, name.encode()) + _field(2, value.encode())) for name, value in labels.items())


def _field(number: int, content: bytes) -> bytes:
    return bytes([number << 3 | 2]) + _varint(len(content)) + content


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + _varint(number >> 7)


def _as_snappy(content: bytes) -> bytes:
    """A block that is one literal, with no compression."""
    return _varint(len(content)) + b"\xfc" + struct.pack("<I", len(content) - 1) + content
