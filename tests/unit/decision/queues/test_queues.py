import re

from hypothesis import given
from hypothesis import strategies as st

from seawall.decision.outcome import Cause
from tests.unit.decision.queues.brokers import ARRIVALS, queue
from tests.unit.decision.timeline import QUEUE, Timeline, spec

MEASURED = {"name": "jobs", "queueDepth": QUEUE["queueDepth"] | {"arrivalRateQuery": "arrivals"}}


class Broker:
    """Arrivals less what ready replicas complete. Replicas are ready `startup` seconds after they are asked for."""

    def __init__(self, signal, replicas, *, startup=30, in_flight=lambda second: 0):
        self.t = Timeline(spec(signal), replicas)
        self.depth, self.counts, self._in_flight = 0.0, [replicas] * startup, in_flight
        self._startup = startup

    def run(self, seconds, arrivals, *, throughput=10, most=1e9):
        """Gives the count at each second."""
        for _ in range(seconds):
            ready = self.t.app.facts["ready"] = min(self.counts[-self._startup :])
            self.depth = max(0.0, self.depth + arrivals - min(most, ready * throughput))
            self.counts.append(self.t.run(jobs=self.depth + self._in_flight(self.t.second), arrivals=arrivals))
        return self.counts[-seconds:]


def test_sizes_for_arrivals_plus_draining_the_backlog():
    t = Timeline(spec(MEASURED), 2, jobs=6000, arrivals=200)
    assert t.run() == 25
    assert t.decision.reason == "jobs: (200 arrivals/s + 6000 messages / 2m) / 10 per replica = 25"


def test_sizes_for_the_messages_that_pile_up_while_new_pods_start():
    broker = Broker(MEASURED, 2, startup=60)
    broker.run(20, 20)
    count = broker.run(20, 620)[-1]
    assert "more during start-up" in broker.t.decision.reason
    assert count >= (620 + broker.depth / 120) / 10 + 5


def test_a_target_for_depth_is_taken_literally():
    assert Timeline(spec({"name": "jobs", "queueDepth": {"query": "q", "targetPerReplica": 5}}), 2, jobs=51).run() == 11


def test_infers_arrivals_from_the_depth_and_drains_in_time():
    broker = Broker(QUEUE, 2)
    broker.run(30, 10)
    assert 20 <= broker.run(15, 200)[-1] <= 32
    broker.run(150, 200)
    assert broker.depth == 0


def test_steady_arrivals_settle():
    broker = Broker(QUEUE, 2)
    broker.run(3600, 200)
    assert set(broker.run(7200, 200)) <= {19, 20, 21}


def test_a_dumped_batch_is_not_taken_for_a_rate():
    broker = Broker(QUEUE, 2)
    broker.run(30, 0)
    broker.depth = 12_000
    assert max(broker.run(300, 0)) <= 15
    assert broker.depth == 0


def test_uncommitted_offsets_are_not_a_backlog():
    broker = Broker(QUEUE, 30, in_flight=lambda second: 200 * (second * 0.37 % 5))
    counts = broker.run(5400, 200)
    assert set(counts[-3600:]) <= set(range(16, 29))


def test_an_empty_queue_comes_down_to_the_floor():
    assert Broker(QUEUE, 40).run(1500, 0)[-1] == 2


def test_stalled_consumers_do_not_run_the_count_up_and_it_says_so():
    for signal in (QUEUE, MEASURED):
        broker = Broker(signal, 20)
        broker.run(60, 200)
        assert max(broker.run(7200, 200, throughput=0)) <= 70
        assert broker.t.decision.cause is Cause.STALLED and broker.t.decision.limited
        broker.run(3600, 200)
        assert broker.depth < 1000


def test_a_saturated_dependency_is_a_stall_too():
    assert max(Broker(QUEUE, 10).run(3600, 200, most=100)) <= 45


def test_arrivals_that_keep_rising_are_not_a_stall():
    broker = Broker(QUEUE, 5)
    for step in range(60):
        broker.run(10, 50 + 10 * step)
    broker.run(300, 640)
    assert broker.depth < 1000


signals, startups = st.sampled_from([QUEUE, MEASURED]), st.sampled_from([1, 8, 30, 60])


@given(st.integers(2, 13), st.integers(0, 9), signals, startups)
def test_whatever_the_start_up_time_a_stall_stops_short_of_the_maximum(replicas, lull, signal, startup):
    broker = Broker(signal, replicas, startup=startup)
    broker.run(20 + lull, 10 * replicas)
    assert max(broker.run(600, 10 * replicas, throughput=0)) <= 7 * replicas + 5 < 100


@given(st.integers(2, 30), st.sampled_from([0.2, 0.5, 1, 3, 50, 500]), st.integers(1, 10), signals, startups)
def test_whatever_the_ramp_working_consumers_catch_up(replicas, slope, minutes, signal, startup):
    broker, arrivals = Broker(signal, replicas, startup=startup), 10 * replicas
    for _ in range(60 * minutes):
        arrivals = min(700, arrivals + slope)
        broker.run(1, arrivals)
        assert broker.depth < (startup + 30) * arrivals
    broker.run(420, arrivals)
    assert broker.depth < 20 * arrivals


def test_a_count_that_someone_lowered_is_restored_although_the_queue_is_still_empty():
    broker = Broker(QUEUE, 20)
    broker.run(280, 200)
    broker.t.app.replicas = 1
    assert broker.run(1, 200) == [20]


def test_a_backlog_that_stands_still_is_not_taken_for_arrivals_but_a_larger_one_is_served():
    t = Timeline(spec(QUEUE), 2, jobs=12_000)
    t.app.facts["ready"] = 2
    t.run(20)
    t.app.facts.clear()
    assert t.run(600) == 12
    assert 52 <= t.run(600, jobs=60_000) <= 90


def test_an_arrival_rate_with_no_data_makes_the_signal_blind_while_its_depth_still_adds():
    t = Timeline(spec(MEASURED), 2, jobs=12_000)
    assert t.run() == 12
    assert t.decision.signals[0].blind


amounts = st.sampled_from([None, 0, 0, 1, 6, 500, 1e6, 1e-9, 1e308])
phases = st.lists(st.tuples(st.integers(1, 12), amounts, amounts, st.sampled_from([None, 0, 1, 50])), max_size=8)


@given(phases, st.sampled_from([None, 1e-5, 0.01, 10, 1e6]), st.booleans())
def test_any_readings_give_a_decision_and_a_waiting_message_gets_a_replica(phases, throughput, measured):
    t = Timeline(spec(queue(throughput, **(ARRIVALS if measured or not throughput else {})), minReplicas=0), 3)
    for samples, depth, arrivals, ready in phases:
        t.app.facts = {} if ready is None else {"ready": ready}
        for _ in range(samples):
            assert t.run(jobs=depth, arrivals=arrivals) >= ((depth or 0) >= 1)
            assert not re.search(r"\b(inf|nan)\b", t.decision.reason)
            t.second += 44
