"""An HPA's `behavior`, which a ScaledObject may hold too."""

from seawall.api.durations import format_duration
from seawall.migration.draft import Draft
from seawall.migration.fields import Field

# The API server fills this in wherever `behavior` is given, so it is nobody's choice.
_DEFAULT_SCALE_UP = {
    "stabilizationWindowSeconds": 0,
    "selectPolicy": "Max",
    "policies": [
        {"type": "Pods", "value": 4, "periodSeconds": 15},
        {"type": "Percent", "value": 100, "periodSeconds": 15},
    ],
}


def read_behavior(behavior: Field, draft: Draft) -> None:
    up, down = behavior["scaleUp"], behavior["scaleDown"]
    for name, default in _DEFAULT_SCALE_UP.items():
        if up[name].value == default:
            up[name].pass_over()
        else:
            up[name].drop(
                "left out. Seawall scales out at once, in one step. To protect what the workload calls, use "
                "maxReplicas, a breaker or a Bulkhead."
            )
    for direction in (up, down):
        direction["tolerance"].drop("left out. Seawall has no dead band; scaleIn.sustainedFor keeps the count steady.")
    if window := down["stabilizationWindowSeconds"]:
        draft.scale_in["sustainedFor"] = format_duration(max(0, window.read(int)))

    choice = down["selectPolicy"].read(str, "Max")
    if choice == "Disabled":
        down.drop("scale-in was disabled, and Seawall does scale in. Raise minReplicas or scaleIn.sustainedFor.")
        return
    policies = down["policies"]
    steps = [_step(policy, draft.max_replicas) for policy in policies]
    if not steps:
        return
    percent, period = (min if choice == "Min" else max)(steps, key=lambda step: step[0] / step[1])
    draft.scale_in |= {"stepPercent": percent, "stepEvery": format_duration(period)}
    if len(steps) > 1 or policies[0]["type"].value == "Pods":
        policies.note(
            f"became one step of {percent}% (at least one replica) every {format_duration(period)}. A number of "
            "pods is taken as a share of maxReplicas, so that it is never exceeded."
        )


def _step(policy: Field, max_replicas: int) -> tuple[int, int]:
    value = policy["value"].read(int)
    percent = 100 * value // max(1, max_replicas) if policy["type"].read(str) == "Pods" else value
    return min(100, max(1, percent)), max(1, policy["periodSeconds"].read(int))
