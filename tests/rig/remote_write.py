"""Gives a real Prometheus a past. The protocol is three small protobuf messages, which is less than its libraries."""

import struct
from collections.abc import Iterable, Mapping

from tests.rig.process import local_session

FLAGS = [
    "--web.enable-remote-write-receiver",
    # With blocks this long, Prometheus takes samples of a week ago, and compacts nothing while it is being measured.
    "--storage.tsdb.min-block-duration=400h",
    "--storage.tsdb.max-block-duration=400h",
]
_STALE = struct.pack("<Q", 0x7FF0000000000002)
_BYTES_A_REQUEST = 4 << 20


def samples(points: Iterable[tuple[int, float]]) -> bytes:
    """Epoch seconds and values, encoded. Many series can share them."""
    return b"".join(_sample(second, struct.pack("<d", value)) for second, value in points)


def end_of_series(second: int) -> bytes:
    return _sample(second, _STALE)


def write(url: str, series: Iterable[tuple[Mapping[str, str], bytes]]) -> None:
    """Each series is its labels and its `samples`."""
    with local_session() as session:

        def send(message: bytearray) -> None:
            # A Snappy block that is one literal, with no compression.
            block = _varint(len(message)) + b"\xfc" + struct.pack("<I", len(message) - 1) + message
            session.post(f"{url}/api/v1/write", data=block, timeout=120).raise_for_status()
            message.clear()

        message = bytearray()
        for labels, encoded in series:
            if len(message) > _BYTES_A_REQUEST:
                send(message)
            pairs = (_field(1, name.encode()) + _field(2, value.encode()) for name, value in sorted(labels.items()))
            message += _field(1, b"".join(_field(1, pair) for pair in pairs) + encoded)
        send(message)


def _sample(second: int, value: bytes) -> bytes:
    return _field(2, b"\x09" + value + b"\x10" + _varint(1000 * second))


def _field(number: int, content: bytes) -> bytes:
    return bytes([number << 3 | 2]) + _varint(len(content)) + content


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + _varint(number >> 7)
