"""What each cause means, for where the decision's own arithmetic is not at hand."""

from seawall.decision.outcome import Cause

_MEANINGS: dict[str, str] = {
    Cause.DEMAND: "the load needs this count",
    Cause.FORECAST: "the forecast expects more load soon",
    Cause.SCHEDULE: "a schedule asks for this count",
    Cause.BLIND_FALLBACK: "a signal has no data, so whenBlind sets the count",
    Cause.RESTORED: "someone else lowered the count below the need, so it was restored",
    Cause.SATURATED: "the pods are full, so replicas are added until the rate stops rising",
    Cause.SUSTAINED_LOW: "the load stayed low for long enough to scale in",
    Cause.WINDOW: "the load is lower, but not yet for long enough to scale in",
    Cause.STEP: "the count falls in limited steps",
    Cause.NO_DATA: "a signal has no data, or only part of it, which blocks scale-in",
    Cause.ROLLOUT: "a rollout is under way, which blocks scale-in",
    Cause.UNREADY: "some pods are not ready, which blocks scale-in",
    Cause.BUSY: "the pods are busy with jobs, so scale-in waits",
    Cause.LEARNING: "the count is held until Seawall knows what a replica can serve",
    Cause.OVERLOADED: "flags are degraded, so the load looks lighter than it is, which blocks scale-in",
    Cause.IMPLAUSIBLE: "a reading is implausible, so it is followed only in part",
    Cause.NOT_STARTING: "new pods do not become ready, so no more are added",
    Cause.WARMING_UP: "connections pile up while new pods warm up, so no more are added yet",
    Cause.NOT_HELPING: "more replicas did not get more work done, so no more are added",
    Cause.SCALE_OUT_STEP: "scaleOut limits how fast the count rises",
    Cause.STALLED: "more consumers did not drain the queue faster, so no more are added",
    Cause.DISRUPTION_BUDGET: "a PodDisruptionBudget needs this count",
    Cause.OUTAGE: "a dependency is failing, so the count is held",
    Cause.RECOVERY: "a dependency has just recovered, so the count rises in steps",
    Cause.OPEN_QUOTA: "a breaker is open, so whenOpen.maxReplicas limits the count",
    Cause.MAX_REPLICAS: "maxReplicas limits the count",
    Cause.PIN: "the count is pinned",
    Cause.BULKHEAD: "a Bulkhead has no more room",
    Cause.MIN_REPLICAS: "minReplicas sets the count",
    Cause.PAUSED: "all scaling is paused",
    Cause.PARKED: "someone set the workload to 0, and Seawall leaves it there",
    Cause.RIVAL: "another autoscaler has the workload",
}


def meaning(cause: str) -> str:
    """A cause that this release does not know is given by its name."""
    return _MEANINGS.get(cause, cause)
