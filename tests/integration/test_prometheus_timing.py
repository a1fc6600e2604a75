"""Scrape intervals, and samples that outlast their source."""

import time

from tests.integration.followed import Followed
from tests.rig.exporter import Exporter
from tests.rig.prometheus import Prometheus
from tests.rig.proxy import FaultProxy
from tests.rig.waiting import wait_for


class StampingExporter(Exporter):
    """Gives its sample a timestamp, so that Prometheus lets it linger once the timestamp stops."""

    frozen_at = None

    def answer(self, exchange):
        exchange.reply(200, b"stamped 3 %d\n" % ((self.frozen_at or time.time()) * 1000), "text/plain; version=0.0.4")


def test_slow_scrapes_are_asked_less_often_and_lingering_samples_are_no_data(exporter, tmp_path):
    with Exporter() as slow, StampingExporter() as stamping:
        slow.gauge("slow_load", 1)
        jobs = [
            {"job_name": "slow", "scrape_interval": "5s", "static_configs": [{"targets": [slow.address]}]},
            {"job_name": "stamped", "honor_timestamps": True, "static_configs": [{"targets": [stamping.address]}]},
        ]
        with (
            Prometheus(tmp_path, exporter, jobs=jobs) as server,
            FaultProxy(server.url) as proxy,
            Followed(proxy.url, ["sum(slow_load)", "sum(stamped)"]) as followed,
        ):
            wait_for(lambda: [followed.reading(query).period for query in followed.queries], [5, 1])

            stamping.frozen_at, started, before = time.time(), time.monotonic(), proxy.count("slow_load")
            wait_for(lambda: followed.reading("sum(stamped)").problem.startswith("stale"))
            assert (followed.values(), server.value("sum(stamped)")) == ([1, None], 3)
            assert proxy.count("slow_load") - before <= 2 + (time.monotonic() - started) / 2.5

            stamping.frozen_at = None
            wait_for(followed.values, [1, 3])
