from hypothesis import given
from hypothesis import strategies as st

from seawall.api.pin import Pin
from seawall.decision.inputs import PodWork
from seawall.decision.outcome import Cause
from tests.unit.decision.timeline import CONNECTIONS, START, Timeline, spec

JOBS = {"name": "jobs", "queueDepth": {"query": "jobs", "targetPerReplica": 1}}
SCALE_IN = {"sustainedFor": "5s", "stepPercent": 100, "busyPodsQuery": "sum by (pod) (running)"}


def deciding(work, signal=JOBS, pin=None, **answer):
    """The decision for pods with this work, once load has been 0 for the window."""
    t = Timeline(spec(signal, minReplicas=1, scaleIn=SCALE_IN), len(work), jobs=0, sockets=0)
    t.app.obeys = False
    t.app.outside = {
        "pod_work": PodWork({f"pod-{index}": each for index, each in enumerate(work)}, **answer),
        "pin": pin,
    }
    t.run(10)
    return t.decision


@given(st.lists(st.sampled_from([0, 0, 1, 3, None, float("nan")]), min_size=2, max_size=12))
def test_a_queue_loses_all_of_its_idle_pods_and_no_other(work):
    made = deciding(work)
    assert made.replicas == max(1, sum(each != 0 for each in work))
    assert len(made.remove_first) == len(work) - made.replicas
    assert all(work[int(pod.removeprefix("pod-"))] == 0 for pod in made.remove_first)


def test_it_says_when_busy_pods_hold_the_count():
    made = deciding([1, None, 1])
    assert made.cause is Cause.BUSY
    assert "every pod is busy, including 1 that busyPodsQuery has no series for" in made.reason


def test_a_worker_with_a_job_is_serving_although_its_queue_is_empty():
    assert deciding([1, 0, 1, 1]).serving == 3


def test_of_the_idle_pods_the_one_that_has_just_finished_goes_first():
    t = Timeline(spec(JOBS, minReplicas=1, scaleIn=SCALE_IN), 3, jobs=2)
    t.app.obeys = False
    for work in ({"a": 0, "b": 1, "c": 1}, {"a": 0, "b": 0, "c": 1}):
        t.app.outside = {"pod_work": PodWork(work)}
        t.run(10)
    assert t.decision.remove_first == ["b"]


def test_with_no_data_every_pod_is_busy():
    assert deciding([0, 0, 0], problem="timed out").replicas == 3
    assert deciding([0, 0, 0], fresh_until=START).replicas == 3


def test_a_stateful_set_waits_for_its_highest_ordinal():
    assert deciding([0, 0, 1, 0], by_ordinal=True).replicas == 3
    assert "the next pod to go, pod-2, is busy" in deciding([0, 0, 1], by_ordinal=True).reason


def test_connections_lose_the_pods_with_the_fewest():
    assert deciding([9, 2, None, 5], CONNECTIONS).remove_first == ["pod-1", "pod-3", "pod-0"]


def test_a_pin_still_binds_and_takes_the_least_busy():
    made = deciding([3, 1, 2, 4], pin=Pin(2, START + 100))
    assert (made.replicas, made.remove_first) == (2, ["pod-1", "pod-2"])
