"""Why pods that were asked for do not come: a ResourceQuota or the scheduler."""

from collections import defaultdict
from collections.abc import Mapping
from decimal import Decimal

from kubernetes.utils import parse_quantity

from seawall.kube.pods import Pod
from seawall.kube.records import Quota
from seawall.kube.scale import Scalable
from seawall.reconcile.problem import Problem


def obstacle(workload: Scalable, quotas: Mapping[str, Quota], pods: Mapping[str, Pod]) -> Problem | None:
    """For a workload that has been short of ready pods for a while."""
    if workload.existing < workload.replicas:
        short = f"only {workload.existing} of {workload.replicas} pods exist"
        # Leave out the name of the pod that was tried, which differs every time.
        _, over_quota, detail = workload.creation_failure.partition("exceeded quota: ")
        if over_quota:
            name, _, amounts = detail.partition(", ")
            return Problem("ResourceQuota", f"{short}: ResourceQuota {name} allows no more ({amounts})")
        if full := _full_quota(workload, quotas):
            return Problem("ResourceQuota", f"{short}: {full}")
        if workload.creation_failure:
            cause = workload.creation_failure.rpartition(" is forbidden: ")[2]
            return Problem("ResourceQuota" if "failed quota" in cause else "PodsRefused", f"{short}: {cause}")
    if reasons := [pod.unschedulable for pod in pods.values() if pod.unschedulable and not pod.deleted_at]:
        return Problem(
            "Unschedulable", f"the scheduler cannot place {len(reasons)} of {workload.replicas} pods: {reasons[0]}"
        )
    return None


def _full_quota(workload: Scalable, quotas: Mapping[str, Quota]) -> str | None:
    needs: dict[str, Decimal] = defaultdict(Decimal, {"pods": Decimal(1), "count/pods": Decimal(1)})
    for resource, quantity in workload.pod_resources:
        try:
            amount = parse_quantity(quantity)
        except ValueError:
            continue  # A custom resource's template is not checked by the API server.
        for name in {resource, resource.removeprefix("requests.")}:
            needs[name] += amount
    for name, quota in sorted(quotas.items()):
        for resource, room in quota.room.items():
            if resource in needs and room < needs[resource]:
                return f"ResourceQuota {name} has no room for another pod ({resource})"
    return None
