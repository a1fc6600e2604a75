"""When a group is next asked for."""

import time
from types import SimpleNamespace

import pytest

from seawall.prometheus.answers import Fault, PrometheusError
from seawall.prometheus.client import TIMEOUT
from seawall.prometheus.connection import Connection
from seawall.prometheus.polling.feeds import Feed
from seawall.prometheus.polling.groups import Group, Lane, Turn
from seawall.promql.merging import template_of


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(time, "monotonic", lambda: clock.now)
    return clock


class HungStores:
    """A query front end that is well, so that each timeout looks like the query's own fault."""

    connection = Connection("http://127.0.0.1:1")

    def ping(self, timeout):
        return 0.001

    def query(self, query, **_):
        raise PrometheusError("no answer", Fault.TIMEOUT)


def test_a_query_that_has_long_timed_out_rests_but_is_still_asked_within_half_a_minute(clock):
    query = 'sum(load{app="web"})'
    group = Group([Feed(query, False, *template_of(query))], Lane.QUICK, 0.0)

    for _ in range(20):
        asked = clock.now = group.due
        group.poll(Turn(HungStores(), time.time, lambda feeds: None))

    assert asked + TIMEOUT <= group.due <= asked + 30
