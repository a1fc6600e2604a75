import itertools
import threading
import time

import pytest
from prometheus_client import REGISTRY

from seawall.decision.circuit import BreakerState
from seawall.resilience.backoff import backoff
from seawall.resilience.guard import CallError, CircuitOpenError, Guard
from seawall.resilience.pool import Pool
from seawall.resilience.rate import RateLimit
from tests.rig.waiting import wait_for


class Clock:
    def __init__(self):
        self.now, self.sleeps = 0.0, []

    def __call__(self):
        return self.now


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(time, "sleep", clock.sleeps.append)
    return clock


def script(*outcomes):
    """A call that raises or returns each outcome in turn, and then the last for ever."""
    remaining = itertools.chain(outcomes, itertools.repeat(outcomes[-1]))

    def call():
        call.count += 1
        if isinstance(outcome := next(remaining), Exception):
            raise outcome
        return outcome

    call.count = 0
    return call


def fail(guard, call, times):
    for _ in range(times):
        with pytest.raises(CallError):
            guard.call(call)


DOWN = CallError("down", transient=True)


def test_a_transient_failure_is_retried_after_growing_waits(clock):
    assert Guard("retried", clock=clock).call(script(DOWN, DOWN, "answer")) == "answer"
    assert 0.05 <= clock.sleeps[0] <= 0.1 <= clock.sleeps[1] <= 0.2
    assert REGISTRY.get_sample_value("seawall_call_retries_total", {"dependency": "retried"}) == 2


def test_a_refusal_is_not_retried_and_never_opens_the_circuit(clock):
    guard, call = Guard("test", clock=clock), script(CallError("403"))
    fail(guard, call, 20)
    assert (call.count, guard.state) == (20, BreakerState.CLOSED)


def test_retry_after_is_waited_for_unless_it_is_long(clock):
    guard = Guard("test", clock=clock)
    guard.call(script(CallError("429", transient=True, retry_after=2), "answer"))
    fail(guard, script(CallError("429", transient=True, retry_after=600), "answer"), 1)
    assert [int(seconds) for seconds in clock.sleeps] == [2]


def test_the_circuit_counts_calls_not_attempts_and_closes_after_a_trial(clock):
    guard, call = Guard("opened", clock=clock), script(DOWN)
    fail(guard, call, 5)
    with pytest.raises(CircuitOpenError, match="down"):
        guard.call(call)
    assert call.count == 15
    assert REGISTRY.get_sample_value("seawall_circuit_open", {"dependency": "opened"}) == 1

    clock.now = 2
    fail(guard, call, 3)
    assert (call.count, guard.state) == (16, BreakerState.OPEN)

    clock.now = 4
    assert guard.call(script("answer")) == "answer"
    assert REGISTRY.get_sample_value("seawall_circuit_open", {"dependency": "opened"}) == 0


def test_a_trial_that_crashes_does_not_leave_the_circuit_stuck(clock):
    guard = Guard("test", clock=clock)
    fail(guard, script(DOWN), 5)
    clock.now = 2
    with pytest.raises(KeyError):
        guard.call(script(KeyError()))
    clock.now = 3
    assert guard.call(script("answer")) == "answer"


def test_backoff_is_jittered_and_bounded():
    waits = {backoff(10_000, longest=30) for _ in range(20)}
    assert len(waits) > 1
    assert 15 <= min(waits) <= max(waits) <= 30


def test_a_rate_limit_allows_a_burst_and_then_spaces_calls(clock):
    limit = RateLimit("test", 10, burst=2, clock=clock)
    for _ in range(4):
        limit.take()
    assert clock.sleeps == pytest.approx([0.1, 0.2])
    clock.now = 1000
    for _ in range(3):
        limit.take()
    assert clock.sleeps == pytest.approx([0.1, 0.2, 0.1])


def test_a_pool_refuses_work_when_full_and_survives_a_failing_job():
    pool, release = Pool("test", 2), threading.Event()
    assert [pool.submit(lambda: release.wait(30) / 0) for _ in range(3)] == [True, True, False]
    release.set()
    wait_for(lambda: pool.free, 2)
    assert pool.submit(release.clear)
    wait_for(release.is_set, False)
    pool.close()
    assert not pool.submit(release.set)


def test_a_started_job_runs_on_a_free_worker_or_else_when_its_result_is_wanted():
    pool, release = Pool("test", 1), threading.Event()
    failing, left_over = pool.start(lambda: release.wait(30) / 0), pool.start(threading.current_thread)
    assert left_over() is threading.current_thread()
    release.set()
    with pytest.raises(ZeroDivisionError):
        failing()
    wait_for(lambda: pool.free, 1)
    assert pool.start(threading.current_thread)() is not threading.current_thread()
    pool.close()
