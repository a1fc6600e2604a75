"""The real ReplicaSet controller removes the pods that Seawall chose, under the shipped rights."""

from seawall.kube.pods import DELETION_COST
from tests.integration.load import Load, quick
from tests.rig.waiting import stays, wait_for


def test_a_scale_in_removes_the_idle_workers_and_no_others(namespace, exporter, start_controller):
    workers, depth = namespace.deployment("worker", replicas=8), Load(exporter, namespace, "jobs", 0)
    names = sorted(workers.pod_names())
    busy, idle = names[::2], names[1::2]

    def set_work(pods, jobs):
        for pod in pods:
            exporter.gauge("jobs_running", jobs, namespace=namespace.name, pod=pod)

    set_work(busy, 1)
    set_work(idle, 0)
    namespace.resource("pods", busy[0]).patch({"metadata": {"annotations": {DELETION_COST: "-7"}}})
    signal = {"name": "jobs", "queueDepth": {"query": depth.query, "targetPerReplica": 1}}
    query = f'sum by (pod) (jobs_running{{namespace="{namespace.name}"}})'
    namespace.policy("worker", signals=[signal], minReplicas=1, scaleIn=quick("2s") | {"busyPodsQuery": query})
    start_controller()

    wait_for(lambda: sorted(workers.pod_names()), busy)
    set_work(busy[2:], 0)
    wait_for(lambda: sorted(workers.pod_names()), busy[:2])
    costs = [pod["metadata"].get("annotations", {}).get(DELETION_COST) for pod in workers.pods()]
    assert costs == ["-7", None]


def test_a_statefulset_waits_for_its_highest_ordinal(namespace, exporter, start_controller):
    workers, depth = namespace.statefulset("worker", replicas=4), Load(exporter, namespace, "jobs", 0)

    def set_work(*jobs):
        for ordinal, running in enumerate(jobs):
            exporter.gauge("jobs_running", running, namespace=namespace.name, pod=f"worker-{ordinal}")

    set_work(0, 0, 1, 0)
    query = f'sum by (pod) (jobs_running{{namespace="{namespace.name}"}})'
    policy = namespace.policy(
        "worker",
        scaleTargetRef={"kind": "StatefulSet", "name": "worker"},
        signals=[{"name": "jobs", "queueDepth": {"query": depth.query, "targetPerReplica": 1}}],
        minReplicas=1,
        scaleIn=quick("2s") | {"busyPodsQuery": query},
    )
    start_controller()

    wait_for(lambda: (workers.replicas(), policy.status()["limit"]), (3, "PodsBusy"))
    stays(workers.replicas, 3, seconds=3)
    set_work(0, 0, 0)
    wait_for(workers.replicas, 1)
