"""Groups and their polls on a made-up clock, against servers that are slow in different ways."""

import random
import re
import time
from types import SimpleNamespace

import pytest

from seawall.prometheus.answers import Answer, Fault, PrometheusError, RangeAnswer, RangeSeries, Series
from seawall.prometheus.client import TIMEOUT
from seawall.prometheus.connection import Connection
from seawall.prometheus.polling.feeds import Feed
from seawall.prometheus.polling.grouping import Grouping
from seawall.prometheus.polling.groups import Turn
from seawall.promql.merging import template_of

PERIOD = 15


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=1000.0)
    monkeypatch.setattr(time, "monotonic", lambda: clock.now)
    return clock


class Server:
    """Each app has 3 pods, scraped at different moments. `seconds` gives a query's time from the apps in it."""

    def __init__(self, clock, seconds=lambda apps: 0.01, **settings):
        self.connection = Connection("http://127.0.0.1:1", **settings)
        self.clock, self.seconds, self.load = clock, seconds, lambda app: 100
        self.polls = []

    def ping(self, timeout):
        return 0.001

    def samples(self, selector, timeout):
        return []

    def query_range(self, query, start, end, step, timeout):
        self.clock.now += self.seconds(set(re.findall(r"app-\d+", query)))
        return RangeAnswer([RangeSeries({}, [(start, 101), (end, 140)])], ())

    def query(self, query, timeout, **_):
        apps, sent = set(re.findall(r"app-\d+", query)), self.clock.now
        took = self.seconds(apps)
        self.clock.now += min(took, timeout)
        if took > timeout:
            raise PrometheusError("no answer", Fault.TIMEOUT)
        if "resets" in query:
            series = []
        elif "count_over_time" in query:
            series = [Series({"app": app, "seawall_probe": "0"}, PERIOD) for app in apps]
        elif "timestamp" in query:
            stamps = {f"pod-{phase}": sent - (sent - phase) % PERIOD for phase in (1, 6, 11)}
            series = [Series({"app": a, "pod": p, "seawall_probe": "0"}, at) for a in apps for p, at in stamps.items()]
        else:
            self.polls.append((sent, apps))
            series = [Series({"app": app}, self.load(app)) for app in apps]
        return Answer(series, (), sent, sent, took)


class Fleet:
    def __init__(self, server, size):
        self.server, self.clock, self.grouping = server, server.clock, Grouping(lambda group: None)
        self.feeds, self.poll_seconds = [], []
        self.add(size)

    def start(self, job):
        """As another thread would: the job's time passes only for one who waits for it."""
        began, result = self.clock.now, job()
        ended, self.clock.now = self.clock.now, began

        def wait():
            self.clock.now = max(self.clock.now, ended)
            return result

        return wait

    def add(self, count):
        for _ in range(count):
            query = f'sum(rate(load{{app="app-{len(self.feeds)}"}}[1m]))'
            self.feeds.append(Feed(query, False, *template_of(query)))
            self.grouping.add(self.feeds[-1], self.clock.now)

    def run(self, seconds):
        """Poll with one worker, and return the sizes of the groups after each poll."""
        end, sizes = self.clock.now + seconds, []
        while (group := min(self.grouping.groups, key=lambda group: group.due)).due < end:
            began = self.clock.now = max(self.clock.now, group.due)
            self.grouping.close(group)
            turn = Turn(self.server, time.monotonic, lambda _: None, feeds_on_server=len(self.feeds), start=self.start)
            group.poll(turn)
            self.poll_seconds.append(self.clock.now - began)
            if group.troubled:
                self.grouping.cut_up(group, self.clock.now)
            self.grouping.tidy(self.clock.now, set())
            sizes.append(sorted(len(group.feeds) for group in self.grouping.groups))
        self.clock.now = max(end, self.clock.now)
        return sizes


def test_a_query_that_has_long_timed_out_rests_but_is_still_asked_within_half_a_minute(clock):
    fleet = Fleet(Server(clock, lambda apps: 99), 1)
    fleet.run(600)
    (group,) = fleet.grouping.groups
    clock.now = group.due
    group.poll(Turn(fleet.server, time.monotonic, lambda feeds: None))
    assert clock.now + TIMEOUT <= group.due <= clock.now + 30


@pytest.mark.parametrize(
    "seconds",
    [
        pytest.param(lambda apps, rng: rng.uniform(1, 3), id="a busy server"),
        pytest.param(lambda apps, rng: (0.05 + len(apps) / 100) * rng.uniform(0.5, 1.8), id="a starved machine"),
        pytest.param(lambda apps, rng: 99, id="stores that hang"),
    ],
)
def test_slowness_that_is_no_members_fault_cuts_nothing(clock, seconds):
    rng, fleet = random.Random(1), Fleet(Server(clock), 300)
    fleet.run(60)
    fleet.server.seconds = lambda apps: seconds(apps, rng)
    assert all(sizes == [300] for sizes in fleet.run(900))


def test_newcomers_join_on_a_busy_server(clock):
    rng = random.Random(1)
    fleet = Fleet(Server(clock, lambda apps: rng.uniform(1, 3)), 50)
    for _ in range(5):
        fleet.run(20)
        fleet.add(1)
    assert fleet.run(120)[-1] == [55]


@pytest.mark.parametrize("seconds", [1.5, 99])
def test_a_slow_member_ends_alone_and_the_others_together(clock, seconds):
    fleet = Fleet(Server(clock, lambda apps: seconds if "app-7" in apps else 0.01), 100)
    assert fleet.run(600)[-1] == [1, 99]


def test_a_group_that_is_too_heavy_is_cut_once_and_stays_so(clock):
    fleet = Fleet(Server(clock, lambda apps: len(apps) / 10), 80)
    fleet.run(200)
    assert all(2 <= len(sizes) <= 8 for sizes in fleet.run(1200))


def test_a_large_fleet_is_read_once_a_period_and_a_moving_value_six_times(clock):
    fleet = Fleet(server := Server(clock), 600)
    fleet.run(60)
    server.polls.clear()
    server.load = lambda app: 100 + 10 * (clock.now - 1060) * (app == "app-3")
    fleet.run(4 * PERIOD)
    assert sum(len(apps) == 600 for _, apps in server.polls) == 4
    assert sum(apps == {"app-3"} for _, apps in server.polls) >= 3 * 5


def test_a_rise_between_two_polls_comes_with_the_values_that_were_skipped(clock):
    fleet = Fleet(server := Server(clock), 600)
    fleet.run(61)
    server.load = lambda app: 150 if app == "app-3" else 100
    while (reading := fleet.feeds[3].reading).value == 100:
        fleet.run(1)
    oldest, newest = [(reading.at - at, value) for at, value in reading.earlier]
    assert PERIOD - 1 < oldest[0] <= PERIOD
    assert (oldest[1], newest) == (101, (1.25, 140))
    fleet.run(3)
    assert fleet.feeds[3].reading.at > reading.at
    assert not any(feed.reading.earlier for feed in fleet.feeds)


@pytest.mark.parametrize("delay", [0.9, 3])
def test_on_a_slow_server_a_poll_takes_its_own_delay_and_one_more_for_all_checks(clock, delay):
    fleet = Fleet(server := Server(clock), 600)
    fleet.run(60)
    server.seconds = lambda apps: delay
    fleet.run(30)
    began, changes = clock.now, {"app-3": 1.2, "app-4": 0.95}
    server.load = lambda app: 100 * changes.get(app, 1) ** (clock.now - began)
    fleet.poll_seconds.clear()
    fleet.run(300)
    assert max(fleet.poll_seconds) == pytest.approx(2 * delay)


def test_no_query_is_polled_more_often_than_the_least_interval_allows(clock):
    fleet = Fleet(server := Server(clock, min_interval=60), 5)
    server.load = lambda app: clock.now**3
    fleet.run(600)
    assert len(server.polls) == 10
    assert fleet.feeds[0].reading.fresh_until > clock.now
