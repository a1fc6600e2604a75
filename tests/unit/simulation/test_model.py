"""The workload model, against figures worked out by hand."""

from dataclasses import replace

import pytest

from seawall.simulation.baselines.hpa import Hpa
from seawall.simulation.contenders import Seawall
from seawall.simulation.engine import run
from seawall.simulation.load import Load
from tests.unit.simulation.making import BREAKER, changes, connections, queue, rate, spec, staged, trace, traced


def fixed(count, *signals, **more):
    return spec(*signals, minReplicas=count, maxReplicas=count, **more)


def test_a_rate_is_the_mean_of_its_range():
    assert Load(trace([100, 400])).samples(rate_range=30, interval=15) == [100] * 5 + [250, 400, 400]


def test_a_rate_has_no_data_in_a_gap_and_reads_low_until_its_range_refills():
    samples = Load(trace([120] * 6)).samples(rate_range=60, interval=30, gaps=[(60, 180)])
    assert samples == [120, 120, None, None, None, None, None, 60, 120, 120, 120, 120]


def test_the_range_comes_from_the_query():
    load = [160] * 2 + [3200] * 5
    reached = [changes(run(traced(spec(rate(over=over)), load), Hpa("tuned", 300)))[-1] for over in ("30s", "2m")]
    assert reached == [(150, 40), (240, 40)]


@pytest.mark.parametrize("startup", [0, 20, 60])
def test_load_above_ready_capacity_is_lost_until_pods_have_started(startup):
    world = replace(
        traced(spec(rate(over="1s"), forecast=False), [160] * 2 + [800] * 3), startup=startup, scrape_interval=1
    )
    total = run(world, Seawall()).total
    assert total.unserved == pytest.approx((800 - 200) * (1 + startup))
    assert total.replica_hours == pytest.approx((2 * 121 + 10 * 179) / 3600)
    assert (total.pod_starts, total.peak_replicas) == (8, 10)


def test_a_gap_in_a_trace_is_neither_zero_load_nor_counted():
    result = run(traced(spec(rate()), [800] * 5 + [None] * 30 + [800] * 10), Seawall())
    assert changes(result) == [(0, 10)]
    assert result.total.requests == 800 * 15 * 60


def test_a_queue_keeps_what_is_not_served():
    total = run(traced(fixed(2, queue()), [30, 10, 10]), Seawall()).total
    assert total.peak_backlog == 600
    assert total.mean_wait == pytest.approx((600 * 120 / 2) / 3000)
    assert total.unserved == 0


def test_a_queue_is_woken_from_zero():
    result = run(traced(spec(queue(), minReplicas=0), [0] * 30 + [50] * 10), Seawall())
    replicas = result.outcomes[0].history.replicas
    assert replicas.at(0) == replicas.at(1799) == 0
    assert replicas.at(1900) >= 5


def test_connections_rise_with_a_dependencys_latency():
    outage = {"name": "db", "callers": [{}], "outages": [{"at": "1m", "for": "1m", "slowdown": 3}]}
    world = staged({"duration": "2m", "workloads": [{"load": 2000}], "dependencies": [outage]}, spec(connections()))
    result = run(world, Hpa("tuned", 300))
    assert changes(result) == [(0, 10), (60, 30)]
    assert result.total.failed == 2000 * 60


def test_a_dependency_refuses_replicas_beyond_its_limit():
    database = {"name": "db", "limit": 60, "callers": [{"costPerReplica": 10}]}
    world = staged({"duration": "5m", "workloads": [{"load": 100}], "dependencies": [database]}, fixed(8, rate()))
    assert run(world, Seawall()).total.unserved_share == pytest.approx(0.25)


def test_a_breaker_opens_after_its_delay_and_degraded_flags_save_their_share():
    outage = {"name": "db", "callers": [{"breaker": "payments"}], "outages": [{"at": "1m", "for": "1m"}]}
    scenario = {"duration": "5m", "workloads": [{"load": 100, "shedWhenDegraded": "40%"}], "dependencies": [outage]}
    result = run(staged(scenario, fixed(2, rate(), breakers=[BREAKER])), Seawall())
    assert result.outcomes[0].history.degraded.seconds[1] == 90
    assert result.total.failed == pytest.approx(100 * 30 + 60 * 30)


def test_a_quota_goes_to_whoever_asks_first():
    workloads = [
        {"policy": "checkout", "load": [{"at": "0s", "value": 160}, {"at": "5m", "value": 1600}]},
        {"policy": "reports", "load": 2000},
    ]
    quota = {"limit": 30, "members": [{"policy": "checkout"}, {"policy": "reports"}]}
    world = staged({"duration": "10m", "workloads": workloads, "quotas": [quota]}, spec(rate()), spec(rate()))
    history = run(world, Hpa("tuned", 300)).outcomes[0].history
    assert (history.replicas.at(599), history.ready.at(599)) == (20, 5)
