"""When a group is next asked for."""

import time

from seawall.prometheus.answers import Fault, PrometheusError
from seawall.prometheus.client import TIMEOUT
from seawall.prometheus.polling.feeds import Feed
from seawall.prometheus.polling.groups import Group, Lane
from seawall.promql.merging import template_of


class HungStores:
    """A query front end that is well, so that each timeout looks like the query's own fault."""

    def ping(self, timeout):
        return 0.001

    def query(self, query, **_):
        raise PrometheusError("no answer", Fault.TIMEOUT)


def test_a_query_that_has_long_timed_out_rests_but_is_still_asked_within_half_a_minute():
    query = 'sum(load{app="web"})'
    group = Group([Feed(query, False, *template_of(query))], Lane.QUICK, 0.0)

    for _ in range(20):
        asked = time.monotonic()
        group.poll(HungStores(), time.time, 0.0, lambda feeds: None)

    assert asked + TIMEOUT <= group.due <= time.monotonic() + 30
