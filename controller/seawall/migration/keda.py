"""KEDA's ScaledObjects."""

import re

from seawall.api.durations import format_duration, parse_duration
from seawall.api.policy import ScaleIn
from seawall.migration.behavior import read_behavior
from seawall.migration.discovery.utilization import CpuTarget
from seawall.migration.draft import Draft
from seawall.migration.fields import Field
from seawall.migration.signals import NOT_A_TOTAL, RATE_RANGE, Json, signal
from seawall.migration.triggers import READERS
from seawall.promql.meaning import selectors, with_rates_over
from seawall.promql.syntax import check

_CONNECTION = re.compile(
    r"(host|port|address|server|username|password|sentinel|bootstrap|tls|enableTLS|unsafeSsl|sasl|auth|aws|identity"
    r"|timeout|version|protocol|customHeaders|cortexOrgID|credentials|pageSize"
    r"|connection|broker|cloud|endpoint|natsServer|useHttps|namespace$)"
)


def read_scaled_object(scaled_object: Field, draft: Draft) -> None:
    spec = scaled_object["spec"]
    floor = spec["minReplicaCount"]
    draft.min_replicas, draft.max_replicas = floor.read(int, 0), spec["maxReplicaCount"].read(int, 100)
    spec["scaleType"].pass_over()
    triggers = list(spec["triggers"])
    if not triggers:
        raise spec["triggers"].error("is required")
    for trigger in triggers:
        _read_trigger(trigger, draft)
    if len(draft.schedules) == len(triggers):
        idle = signal("no-load", "requestRate", "vector(0)", 1.0)
        idle["requestRate"]["wakesFromZero"] = True
        draft.add_signal(idle, spec["triggers"])
        spec["triggers"].note("a policy needs a signal, so no-load stands in, and only the schedules add replicas.")
    draft.keep_one_unless_woken(floor)

    _read_advanced(spec["advanced"], draft)
    _read_fallback(spec["fallback"], draft, spec["pollingInterval"].read(int, 30))
    _read_cooldown(spec["cooldownPeriod"], draft)
    spec["pollingInterval"].drop("not needed. Seawall reads each signal as often as Prometheus scrapes it.")
    spec["initialCooldownPeriod"].drop("not needed. A new policy waits for scaleIn.sustainedFor before it scales in.")
    spec["idleReplicaCount"].drop("left out, so minReplicas always holds. Set minReplicas: 0 to go idle.")
    container = spec["scaleTargetRef"].either("envSourceContainerName", "containerName")
    container.drop("not needed. Seawall reads no container's environment.")


def _read_trigger(trigger: Field, draft: Draft) -> None:
    kind, settings, name = trigger["type"].read(str), trigger["metadata"], trigger["name"].read(str, "")
    if kind == "cron":
        schedule = {
            "name": name or "cron",
            "start": settings["start"].read(str),
            "end": settings["end"].read(str),
            "timeZone": settings["timezone"].read(str, "UTC"),
            "minReplicas": settings["desiredReplicas"].read(int),
        }
        draft.add_schedule(schedule, trigger)
    elif kind in ("cpu", "memory"):
        draft.add_resource_target(trigger, kind, _cpu_target(trigger) if kind == "cpu" else None)
    elif trigger["metricType"].read(str, "AverageValue") != "AverageValue":
        trigger.drop(f"the {kind} trigger is {NOT_A_TOTAL}")
    elif kind in READERS and (imported := READERS[kind](settings)):
        _fit_ranges(imported, settings["query"], draft)
        draft.add_signal(imported | {"name": name or imported["name"]}, trigger)
        _explain_the_rest(trigger)
    else:
        what = f"{kind} trigger" + (f" in mode {settings['mode'].value}" if kind in READERS else "")
        trigger.drop(f"the {what} is left out. Export its metric to Prometheus, and add a signal that queries it.")


def _cpu_target(trigger: Field) -> CpuTarget:
    settings = trigger["metadata"]
    container = settings["containerName"].read(str, "")
    if (trigger["metricType"] or settings["type"]).read(str, "Utilization") == "Utilization":
        return CpuTarget(percent=settings["value"].read(int), container=container)
    return CpuTarget(cores=settings["value"].quantity(), container=container)


def _fit_ranges(imported: Json, written: Field, draft: Draft) -> None:
    """KEDA reads a rate with no samples as 0, so a range that is too short often went unnoticed."""
    source = next(value for value in imported.values() if isinstance(value, dict))
    query = source["query"]
    if check(query) or not (found := selectors(query)):
        return
    shortest = draft.survey.range_for(found[0].text) if draft.survey else RATE_RANGE
    source["query"] = with_rates_over(query, shortest)
    if written and source["query"] != query:
        scrapes = "of this server's scrapes" if draft.survey else "scrapes, 30s apart"
        written.note(f"the range became [{shortest}], which holds 4 {scrapes}.")


def _explain_the_rest(trigger: Field) -> None:
    """Values are never repeated here: an address may hold a password."""
    connection = []
    for field in [*trigger["metadata"].unread(), *trigger["authenticationRef"].unread()]:
        name = str(field.path[-1])
        if name.startswith("activation"):
            field.drop("left out. Any load at all wakes the workload; to ignore a little, use clamp_min(query - N, 0).")
        elif _CONNECTION.match(name):
            field.pass_over()
            connection.append(name)
    if connection:
        trigger.note(
            f"{', '.join(connection)}: not needed here. Seawall connects only to Prometheus, with the controller's "
            "--prometheus-* options."
        )


def _read_advanced(advanced: Field, draft: Draft) -> None:
    hpa = advanced["horizontalPodAutoscalerConfig"]
    read_behavior(hpa["behavior"], draft)
    hpa["name"].drop("not needed. Seawall makes no HPA.")
    advanced["scalingModifiers"].drop(
        "left out, so the signal that needs most replicas wins, at its own target. Write the formula as one query."
    )
    restore = advanced["restoreToOriginalReplicaCount"]
    if restore.read(bool, False):
        restore.note("set this to false before you delete the ScaledObject, or KEDA resets the count as it leaves.")


def _read_fallback(fallback: Field, draft: Draft, polling_interval: int) -> None:
    if not fallback:
        return
    if not draft.signals:
        fallback.drop("left out, with the triggers that it is for.")
        return
    behavior = fallback["behavior"].read(str, "static").lower()
    if behavior in ("currentreplicas", "currentreplicasiflower"):
        fallback.drop("left out. While a signal has no data, Seawall holds the count and never lowers it.")
        return
    replicas = fallback["replicas"].read(int)
    after = format_duration(max(0, fallback["failureThreshold"].read(int) * polling_interval))
    for imported in draft.signals:
        imported["whenBlind"] = {"replicas": replicas, "after": after}
    if behavior == "static":
        fallback.note(f"became whenBlind, which raises the count to {replicas} but never lowers it to that.")


def _read_cooldown(cooldown: Field, draft: Draft) -> None:
    """KEDA waits this long before the last step, to zero. Seawall has one wait for every step."""
    seconds = cooldown.read(int, 300)
    window = draft.scale_in.get("sustainedFor", ScaleIn.model_fields["sustained_for"].default)
    if draft.min_replicas == 0 and seconds > parse_duration(window):
        draft.scale_in["sustainedFor"] = format_duration(seconds)
        cooldown.note(f"{seconds} s became scaleIn.sustainedFor, which delays every scale-in, not only that to zero.")
    else:
        cooldown.drop(f"left out. Every scale-in waits for scaleIn.sustainedFor, which is {window}.")
