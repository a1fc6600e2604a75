from itertools import groupby, pairwise

import pytest

from seawall.decision.outcome import Cause
from tests.unit.decision.queues.brokers import ARRIVALS, Stream, Workers, queue

either = pytest.mark.parametrize("signal", [queue(), queue(**ARRIVALS)], ids=["depth", "arrivals"])


@either
@pytest.mark.parametrize(("startup", "early"), [(30, 15), (30, 28), (60, 15), (60, 30)])
@pytest.mark.parametrize("slope", [0.5, 2, 5])
def test_consumers_that_work_before_they_are_ready_are_not_stalled_in_a_ramp(signal, startup, early, slope):
    stream = Stream(signal, 3, startup=startup, early=early, maxReplicas=500)
    stream.run(60, 25)
    for second in range(900):
        stream.run(1, min(25 + slope * second, 1500))
    assert Cause.STALLED not in stream.causes


@either
def test_after_a_stall_the_count_grows_by_half_at_a_time(signal):
    stream = Stream(signal, 10)
    stream.run(100, 95)
    stream.run(1800, 95, throughput=0)
    counts = [count for count, _ in groupby(stream.run(1200, 95))]
    assert all(after <= 1.5 * before + 1 for before, after in pairwise(counts))
    assert max(counts) == 100 and stream.depth == 0


def test_a_stall_that_was_found_by_mistake_is_ended_by_its_first_trial():
    stream = Stream(queue(), 10)
    stream.run(600, 200, most=150)
    assert Cause.STALLED in stream.causes
    stream.run(1200, 200)
    assert stream.depth == 0


def test_workers_whose_long_jobs_never_end_are_stalled():
    workers = Workers(queue(1 / 180), 6, [5, 5, 5])
    workers.run(1800)
    workers.length = 1e9
    assert max(workers.run(7200)) <= 60
    assert workers.t.decision.cause is Cause.STALLED


@pytest.mark.parametrize("in_flight", [0, 300, 3000])
def test_losing_the_arrivals_query_adds_no_replica(in_flight):
    stream = Stream(queue(**ARRIVALS), 7)
    before = stream.run(25, 40, in_flight=in_flight)[-1]
    stream.blind = True
    assert set(stream.run(600, 40, in_flight=in_flight)) == {before}


def test_without_the_arrivals_query_a_growing_backlog_still_adds_replicas():
    stream = Stream(queue(**ARRIVALS), 7)
    stream.run(100, 65)
    stream.blind = True
    assert stream.run(600, 200)[-1] >= 20
    assert stream.depth == 0
