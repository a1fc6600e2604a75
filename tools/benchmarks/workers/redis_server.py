"""Redis on loopback, with nothing kept on disk."""

from pathlib import Path

import redis

from tests.rig.process import LOOPBACK, Process, free_port
from tests.rig.programs import program


class RedisServer(Process):
    def __init__(self, folder: Path) -> None:
        port = free_port()
        self.url = f"redis://{LOOPBACK}:{port}"
        self.client = redis.Redis.from_url(self.url)
        options = ["--bind", LOOPBACK, "--port", port, "--save", "", "--dir", folder]
        super().__init__([program("redis-server"), *options], folder / "redis.log")

    def ready(self) -> bool:
        try:
            return bool(self.client.ping())
        except redis.ConnectionError:
            return False
