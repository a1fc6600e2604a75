"""A real Prometheus that is given its history by remote write."""

from tests.rig import remote_write
from tests.rig.process import LOOPBACK, Process, free_port, local_session
from tests.rig.programs import program


class Archive(Process):
    """It scrapes nothing."""

    def __init__(self, folder, *, config=""):
        address = f"{LOOPBACK}:{free_port()}"
        self.url = f"http://{address}"
        (folder / "archive.yaml").write_text(config)
        flags = [f"--config.file={folder}/archive.yaml", f"--storage.tsdb.path={folder}/data"]
        flags += [f"--web.listen-address={address}", *remote_write.FLAGS]
        super().__init__([program("prometheus"), *flags], folder / "prometheus.log")

    def ready(self):
        return local_session().get(f"{self.url}/-/ready", timeout=5).ok

    def ask(self, endpoint):
        return local_session().get(f"{self.url}/api/v1/{endpoint}", timeout=5).json()["data"]

    def write(self, history, seconds):
        """`history` has each series' labels, and its value (or None) as a function of time. Call this once."""
        remote_write.write(self.url, ((labels, _samples(value_at, seconds)) for labels, value_at in history))


def _samples(value_at, seconds):
    return remote_write.samples((second, value) for second in seconds if (value := value_at(second)) is not None)
