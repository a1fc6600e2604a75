from statistics import fmean, pstdev

import pytest

from seawall.errors import InputError
from seawall.simulation.jobs import Job, JobModel, JobQueue, draw_jobs
from seawall.simulation.load import Load
from tests.unit.simulation.making import trace


def two_pods_and_one_job(**model):
    """The job takes 100 s, and the older pod has it."""
    queue = JobQueue([Job(arrives=0, size=1)], JobModel(**model))
    queue.change(0, ready=2, throughput=0.01)
    queue.serve(10)
    assert queue.busy_pods() == {"worker-1": 1, "worker-2": 0}
    return queue


def test_jobs_follow_the_load_and_the_seed():
    load, model = Load(trace([2, 0, 1], step=2000)), JobModel(spread=0.5)
    jobs = draw_jobs(load, 1.0, model)
    assert jobs == draw_jobs(load, 1.0, model) != draw_jobs(load, 1.0, JobModel(seed=1))
    assert [sum(job.arrives // 2000 == row for job in jobs) for row in range(3)] == pytest.approx([4000, 0, 2000], 0.05)
    sizes = [job.size for job in jobs]
    assert (fmean(sizes), pstdev(sizes)) == pytest.approx((1, 0.5), rel=0.05)


def test_too_many_jobs_are_refused():
    with pytest.raises(InputError, match="the limit is 1,000,000"):
        draw_jobs(Load(trace([1e6, 1e6])), 1.0, JobModel())


def test_removing_an_idle_pod_kills_nothing():
    queue = two_pods_and_one_job()
    queue.change(10, ready=1, throughput=0.01)
    queue.serve(101)
    assert (queue.completed, queue.killed, queue.draining_seconds) == (1, 0, 0)


def test_a_job_that_outlasts_the_grace_period_is_killed_and_starts_again():
    queue = two_pods_and_one_job(grace=30)
    queue.change(10, ready=1, throughput=0.01, remove_first=["worker-1"])
    queue.serve(139)
    assert (queue.killed, queue.draining_seconds, queue.busy_pods()) == (1, 30, {"worker-2": 1})
    queue.serve(141)
    assert (queue.completed, queue.depth) == (1, 0)


def test_a_job_that_ends_within_the_grace_period_is_completed():
    queue = two_pods_and_one_job(grace=120)
    queue.change(10, ready=0, throughput=0.01)
    queue.serve(500)
    assert (queue.completed, queue.killed, queue.draining_seconds) == (1, 0, pytest.approx(90))


def test_no_work_is_done_in_the_pause_after_a_change_of_size():
    queue = two_pods_and_one_job(pause=45)
    queue.change(10, ready=3, throughput=0.01)
    queue.serve(144)
    assert queue.depth == 1
    queue.serve(146)
    assert queue.depth == 0


def test_the_mean_wait_is_what_queueing_theory_says():
    """One server at 50%, with sizes that spread by 50%: a wait of 0.5 / (1 - 0.5) * (1 + 0.5 ** 2) / 2 jobs."""
    queue = JobQueue(draw_jobs(Load(trace([0.5, 0.5], step=20_000)), 1.0, JobModel()), JobModel())
    queue.change(0, ready=1, throughput=1)
    queue.serve(40_000)
    assert queue.waited / queue.offered == pytest.approx(0.625, rel=0.08)
    assert queue.arrival_rate(over=10_000) == pytest.approx(0.5, rel=0.05)
