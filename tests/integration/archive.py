"""A real Prometheus that is given its history by remote write."""

import struct

from tests.rig.process import LOOPBACK, Process, free_port, local_session
from tests.rig.programs import program


class Archive(Process):
    """It scrapes nothing, since it takes no sample much older than its newest."""

    def __init__(self, folder, *, config=""):
        address = f"{LOOPBACK}:{free_port()}"
        self.url = f"http://{address}"
        (folder / "archive.yaml").write_text(config)
        flags = [f"--config.file={folder}/archive.yaml", f"--storage.tsdb.path={folder}/data"]
        flags += [f"--web.listen-address={address}", "--web.enable-remote-write-receiver"]
        super().__init__([program("prometheus"), *flags], folder / "prometheus.log")

    def ready(self):
        return local_session().get(f"{self.url}/-/ready", timeout=5).ok

    def ask(self, endpoint):
        return local_session().get(f"{self.url}/api/v1/{endpoint}", timeout=5).json()["data"]

    def write(self, history, seconds):
        """`history` has each series' labels, and its value (or None) as a function of time. Call this once."""
        message = b"".join(_series(labels, value_at, seconds) for labels, value_at in history)
        # Protobuf, in a Snappy block of one literal.
        block = _varint(len(message)) + b"\xfc" + struct.pack("<I", len(message) - 1) + message
        local_session().post(f"{self.url}/api/v1/write", data=block, timeout=60).raise_for_status()


def _series(labels, value_at, seconds):
    parts = [_field(1, _field(1, name.encode()) + _field(2, value.encode())) for name, value in sorted(labels.items())]
    for second in seconds:
        if (value := value_at(second)) is not None:
            parts.append(_field(2, b"\x09" + struct.pack("<d", value) + b"\x10" + _varint(second * 1000)))
    return _field(1, b"".join(parts))


def _varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def _field(number, content):
    return _varint(number << 3 | 2) + _varint(len(content)) + content
