import re
from random import Random
from statistics import fmean

import pytest

from seawall.decision.outcome import Cause
from tests.unit.decision.queues.brokers import ARRIVALS, Stream, Workers, queue
from tests.unit.decision.timeline import breaker

DRAIN_WITHIN = 120
UNKNOWN = queue(None, **ARRIVALS)


def sized_for(broker):
    return float(re.search(r"/ ([\d.]+) per replica", str(broker.t.decision.signals[0].why))[1])


@pytest.mark.parametrize("startup", [10, 30, 60])
@pytest.mark.parametrize("period", [5, 15, 30])
def test_workers_that_become_half_as_fast_drain_within_three_times_the_limit(startup, period):
    stream = Stream(queue(**ARRIVALS), 20, startup=startup, period=period)
    stream.run(307, 195)
    stream.run(3 * DRAIN_WITHIN, 195, throughput=5)
    assert stream.depth == 0
    assert sized_for(stream) == pytest.approx(5, rel=0.1)


@pytest.mark.parametrize("stated", [2, 30, 1000])
def test_a_figure_that_is_wrong_either_way_is_corrected(stated):
    stream = Stream(queue(stated, **ARRIVALS), 2)
    assert 19 <= stream.run(7200, 195)[-1] <= 23
    assert stream.depth < 195 * 10


def test_replicas_come_down_again_after_a_slow_release_is_rolled_back():
    stream = Stream(queue(**ARRIVALS), 20)
    assert stream.run(900, 195, throughput=5)[-1] >= 39
    assert stream.run(5400, 195)[-1] <= 23


def test_a_right_figure_is_tested_seldom_and_gently():
    stream = Stream(queue(**ARRIVALS), 20)
    assert set(stream.run(14_400, 195)) == {19, 20}
    assert len(stream.t.app.writes) <= 4
    assert max(stream.depths) < 195 * 2


@pytest.mark.parametrize("early", [0, 25])
def test_steps_in_the_arrivals_do_not_change_the_figure(early):
    stream = Stream(queue(**ARRIVALS), 5, early=early)
    for seconds, arrivals in [(100, 45), (130, 400), (47, 20), (400, 700), (200, 100)]:
        for _ in range(seconds):
            stream.run(1, arrivals)
            assert sized_for(stream) == 10


@pytest.mark.parametrize(("arrivals", "noise"), [(72, 0.2), (72, 0.4), (720, 0.1), (720, 0.3)])
def test_arrivals_that_waver_within_their_range_do_not_lower_a_right_figure(arrivals, noise):
    stream, chance, figures = Stream(queue(**ARRIVALS), arrivals // 9, maxReplicas=400), Random(1), []
    for _ in range(600):
        stream.run(15, max(0, chance.gauss(arrivals, noise * arrivals)))
        figures.append(stream.t.decision.signals[0].capacity.per_replica)
    assert fmean(figures) == pytest.approx(10, rel=0.04)


def test_a_backlog_that_stands_still_is_never_scaled_in():
    stream = Stream(queue(**ARRIVALS), 40)
    counts = stream.run(3600, 195, in_flight=8000)
    assert min(counts) == 40 and max(counts) <= 100
    assert counts == sorted(counts) or stream.t.decision.cause is Cause.STALLED


def test_a_stall_teaches_nothing():
    stream = Stream(queue(**ARRIVALS), 20)
    stream.run(100, 195)
    assert max(stream.run(900, 195, most=120)) <= 60
    assert stream.t.decision.cause is Cause.STALLED and sized_for(stream) == 10


def test_an_incident_teaches_nothing_and_takes_back_what_its_run_up_taught():
    stream = Stream(queue(**ARRIVALS), 20, startup=60, breakers=[breaker()])
    stream.t.app.values["db"] = "closed"
    stream.run(300, 195)
    stream.run(70, 195, throughput=4)
    assert sized_for(stream) < 6
    stream.t.app.values["db"] = "open"
    stream.run(300, 195, throughput=4)
    assert sized_for(stream) == 10


@pytest.mark.parametrize("replicas", [1, 50])
def test_with_no_figure_the_count_finds_its_need_and_then_zero(replicas):
    stream = Stream(UNKNOWN, replicas, minReplicas=0)
    counts = stream.run(2400, 195)
    assert max(counts) <= 50 and 19 <= counts[-1] <= 21
    assert stream.run(1500, 0)[-1] == 0


def test_with_no_figure_a_small_backlog_is_measured_before_new_pods_can_clear_it():
    stream, random = Stream(UNKNOWN, 40, startup=20, period=30), Random(0)
    for _ in range(240):
        stream.run(15, random.gauss(395, 20))
    assert fmean(stream.counts) <= 44
    assert sized_for(stream) == pytest.approx(10, rel=0.1)


def test_with_no_figure_and_no_backlog_nothing_is_added_and_one_replica_stays_while_messages_come():
    counts = Stream(UNKNOWN, 8, minReplicas=0).run(2400, 1)
    assert (max(counts), counts[-1]) == (8, 1)


def test_with_no_figure_an_idle_queue_sleeps_and_wakes_for_a_batch():
    stream = Stream(UNKNOWN, 5, minReplicas=0)
    assert stream.run(900, 0)[-1] == 0
    stream.depth = 50_000
    assert max(stream.run(3 * DRAIN_WITHIN, 0)) <= 45
    assert stream.depth == 0


def test_with_no_figure_consumers_that_do_nothing_are_stalled():
    stream = Stream(UNKNOWN, 5)
    assert max(stream.run(3600, 100, throughput=0)) <= 25
    assert stream.t.decision.cause is Cause.STALLED


def test_the_length_of_long_jobs_is_learnt():
    workers = Workers(UNKNOWN, 2, [8, 8, 8])
    assert max(workers.run(10_800)) <= 20
    assert sized_for(workers) == pytest.approx(1 / 180, rel=0.3)
