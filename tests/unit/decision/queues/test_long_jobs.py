from statistics import fmean

import pytest

from seawall.decision.outcome import Cause
from tests.unit.decision.queues.brokers import ARRIVALS, Stream, Workers, queue
from tests.unit.decision.timeline import Timeline, spec

either = pytest.mark.parametrize("more", [{}, ARRIVALS], ids=["depth", "arrivals"])


@either
@pytest.mark.parametrize("drain_within", ["2m", "30m"])
@pytest.mark.parametrize("replicas", [6, 10])
def test_six_running_jobs_get_six_workers(more, drain_within, replicas):
    t = Timeline(spec(queue(1 / 500, drainWithin=drain_within, **more)), replicas, jobs=6, arrivals=0)
    assert t.run(1200) == 6
    assert all(6 <= count <= replicas for count in t.app.counts)


@either
@pytest.mark.parametrize("batch", [1, 6, 40])
def test_a_batch_starts_one_worker_for_each_job_and_they_all_go_afterwards(more, batch):
    t = Timeline(spec(queue(1 / 500, **more), minReplicas=0), 1, jobs=0, arrivals=0)
    assert t.run(900) == 0
    t.run(60, jobs=batch, arrivals=batch / 60)
    t.run(440, arrivals=0)
    assert max(t.app.counts) == t.app.replicas == batch
    assert t.run(3000, jobs=0) == 0


@either
@pytest.mark.parametrize(("busy", "most"), [(5, 1.55), (30, 1.2)])
def test_steady_long_jobs_settle_near_their_need(more, busy, most):
    workers = Workers(queue(1 / 180, **more), busy, [busy] * 3)
    assert fmean(workers.run(10_800)) <= most * busy
    assert workers.jobs.waited / workers.jobs.offered < 30
    assert Cause.STALLED not in workers.causes


@either
def test_a_depth_without_the_running_jobs_is_not_taken_for_no_arrivals(more):
    counts = Workers(queue(1 / 180, **more), 5, [5] * 3, waiting_only=True).run(10_800)[1200:]
    assert min(counts) >= 2 and max(counts) <= 20
    assert 5 <= fmean(counts) <= 8.5


@either
def test_a_rise_in_long_jobs_is_met(more):
    workers = Workers(queue(1 / 180, **more), 5, [5, 25])
    workers.run(3600)
    assert 22 <= fmean(workers.run(1200)[400:]) <= 36


@either
@pytest.mark.parametrize("startup", [10, 30, 60])
def test_a_rebalance_is_not_taken_for_load(more, startup):
    stream = Stream(queue(**more), 4, pause=45, startup=startup, maxReplicas=24)
    stream.run(300, 35)
    counts = stream.run(7200, 72)
    assert fmean(counts[2400:]) <= 8.2
    # With a quick start, the first pause comes before the rise in load has been measured.
    assert max(counts) <= (18 if startup == 10 and not more else 11)
    assert fmean(stream.depths) / 72 < 20


@either
def test_a_group_that_pauses_still_grows_with_its_load(more):
    stream = Stream(queue(**more), 4, pause=45, maxReplicas=60)
    stream.run(1800, 72)
    assert 22 <= stream.run(2400, 200)[-1] <= 24
    assert stream.depth == 0
