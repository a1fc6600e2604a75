"""A scale-in with a busyPodsQuery: which pods are marked, and when the count is written."""

import pytest

from seawall.kube.pods import DELETION_COST
from seawall.reconcile.observe.pod_work import REMOVE_FIRST
from tests.unit.reconcile.desk import JOBS, NAMESPACE, QUICK

SPEC = {"minReplicas": 1, "signals": [JOBS], "scaleIn": QUICK | {"busyPodsQuery": "sum by (pod) (busy)"}}
OURS = str(REMOVE_FIRST)


@pytest.fixture
def workers(desk):
    """Four workers, of which b and c are idle, with a load for one."""
    desk.app("worker", 4, **SPEC)
    desk.load["worker"] = 1
    desk.work = {"worker-a": 1, "worker-b": 0, "worker-c": 0, "worker-d": 1}
    for name in desk.work:
        desk.pod(name)
    return desk


def costs(desk):
    pods = {key[2]: body["metadata"].get("annotations", {}) for key, body in desk.objects.items() if key[0] == "pods"}
    return {name: annotations[DELETION_COST] for name, annotations in pods.items() if DELETION_COST in annotations}


def test_idle_pods_are_marked_before_the_count_is_written_and_stay_marked_until_they_go(workers):
    workers.run(20)
    writes = [write for write in workers.objects.writes if write[0] in ("pods", "scale")]
    assert writes == [("pods", "worker-b"), ("pods", "worker-c"), ("scale", "worker")]
    assert (workers.replicas("worker"), costs(workers)) == (2, {"worker-b": OURS, "worker-c": OURS})


def test_among_equally_idle_pods_the_choice_does_not_move_as_they_are_marked(workers):
    workers.work = dict.fromkeys(workers.work, 0)
    workers.load["worker"] = 2
    workers.run(20)
    assert workers.replicas("worker") == 2
    assert [name for plural, name in workers.objects.writes if plural == "pods"] == ["worker-a", "worker-b"]


def test_a_marked_pod_that_stays_loses_its_mark(workers):
    workers.run(20)
    workers.work["worker-c"] = 1
    workers.delete("pods", "worker-a")
    workers.delete("pods", "worker-b")
    workers.run()
    assert costs(workers) == {}


def test_the_count_waits_until_the_marks_are_confirmed(workers, monkeypatch):
    monkeypatch.setattr("seawall.reconcile.apply.deletion_costs._set_cost", lambda *_: None)
    workers.run(20)
    assert workers.replicas("worker") == 4


@pytest.mark.parametrize(("cost", "replicas"), [("100", 3), ("-5", 2)])
def test_a_cost_that_someone_else_set_is_left_alone_and_never_costs_a_busy_pod(workers, cost, replicas):
    workers.pod("worker-b", annotations={DELETION_COST: cost})
    workers.run(20)
    assert (workers.replicas("worker"), costs(workers)) == (replicas, {"worker-b": cost, "worker-c": OURS})


@pytest.mark.parametrize("reason", ["AnnotatePodsOff", "AnnotationRefused"])
def test_without_the_right_to_mark_pods_a_condition_says_what_is_lost(workers, reason):
    workers.restart(annotate_pods=reason != "AnnotatePodsOff")
    workers.objects.forbidden.add(("patch", "pods"))
    workers.run(20)
    assert costs(workers) == {}
    assert workers.condition("worker", "BusyPodsUnprotected")["reason"] == reason


def test_a_statefulset_waits_for_its_highest_ordinal_and_gets_no_marks(desk):
    desk.deployment("worker", 12, NAMESPACE, "statefulsets")
    desk.policy("worker", scaleTargetRef={"kind": "StatefulSet", "name": "worker"}, **SPEC)
    desk.load["worker"] = 1
    desk.work = {f"worker-{number}": int(number in (9, 11)) for number in range(12)}
    for name in desk.work:
        desk.pod(name, managed_by="StatefulSet")
    desk.run(20)
    assert desk.replicas("worker", "statefulsets") == 12

    desk.work["worker-11"] = 0
    desk.run(20)
    assert (desk.replicas("worker", "statefulsets"), costs(desk)) == (10, {})
