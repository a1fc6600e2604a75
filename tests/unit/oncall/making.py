"""Objects as the API server gives them."""

from seawall.oncall.objects import Policy, Quota
from seawall.oncall.wording import epoch

NOW = epoch("2027-01-02T03:10:00Z")


def condition(kind, status, message, reason="Reason"):
    times = {"lastTransitionTime": "2027-01-02T03:08:00Z"}
    return {"type": kind, "status": status, "reason": reason, "message": message} | times


def policy(name="web", *, spec=(), **status):
    usual = {"scaleTargetRef": {"kind": "Deployment", "name": name}, "mode": "Active", "minReplicas": 2}
    metadata = {"name": name, "namespace": "shop", "generation": 2}
    spec = usual | {"maxReplicas": 9} | dict(spec)
    return Policy({"metadata": metadata, "spec": spec, "status": {"observedGeneration": 2} | status})


def quota(**holds):
    """A full ClusterBulkhead, with a member `web` in each of these namespaces."""
    members = [
        {"namespace": namespace, "policy": "web", "holds": held, "wants": 2 * held, "borrowed": 0}
        for namespace, held in holds.items()
    ]
    used = sum(holds.values())
    status = {"used": used, "wanted": 2 * used, "members": members}
    return Quota({"metadata": {"name": "db"}, "spec": {"capacity": used, "members": members}, "status": status})
