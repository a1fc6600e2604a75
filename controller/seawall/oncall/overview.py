"""The fleet as one screen, and as JSON."""

from collections import Counter
from collections.abc import Iterator
from os import terminal_size
from textwrap import wrap
from typing import Any

from seawall.api.bulkhead import kind_of
from seawall.errors import printable
from seawall.oncall.fleet import Entry, Fleet
from seawall.oncall.objects import OLD_AFTER_SECONDS, Quota
from seawall.oncall.troubles import State
from seawall.oncall.wording import distance, replicas

_HEADER = ("POLICY", "READY", "WANTED", "STATE", "WHY")
_FEWEST_ROWS = 10
_MOST_QUOTAS = 5
_FOOTER_LINES = 5
"""The table's header, the line about what is left out, the hint and the prompt."""
_SHORTEST_REASON = 40


def overview(fleet: Fleet, now: float, screen: terminal_size | None) -> str:
    """With a screen, what does not fit on it is cut. Without, as in a pipe, there is a whole line for everything."""
    if not fleet.entries:
        if fleet.namespace:
            return f"There are no policies in the namespace {printable(fleet.namespace)}. For all namespaces, use -A."
        return "There are no policies in this cluster."
    top = [*_heading(fleet), *(f"Warning: {warning}" for warning in fleet.warnings)]
    quotas = [_quota(quota, fleet) for quota in fleet.quotas]
    shown = fleet.entries
    if screen:
        top = [line for text in top for line in wrap(text, screen.columns)]
        if len(quotas) > _MOST_QUOTAS:
            quotas[_MOST_QUOTAS - 1 :] = [f"... and {len(quotas) - _MOST_QUOTAS + 1} more Bulkheads"]
        shown = shown[: max(_FEWEST_ROWS, screen.lines - len(top) - len(quotas) - _FOOTER_LINES - 2)]
    table = list(_table([_row(entry, fleet, now) for entry in shown], screen))
    if rest := fleet.entries[len(shown) :]:
        needy = sum(bool(entry.troubles) for entry in rest)
        table.append(f"... and {len(rest):,} more, of which {needy:,} need attention. For all, pipe this to less.")
    hint = []
    if (worst := fleet.entries[0]).troubles:
        namespace, name = worst.policy.key
        hint = [f"For one policy: seawall explain {name} -n {namespace}"]
    return "\n\n".join("\n".join(map(_one_line, block)) for block in (top, table, quotas, hint) if block)


def _heading(fleet: Fleet) -> Iterator[str]:
    statuses = [entry.policy.status for entry in fleet.entries]
    count = f"{len(statuses):,} {'policy' if len(statuses) == 1 else 'policies'}"
    total = replicas(sum(status.current_replicas or 0 for status in statuses))
    yield f"{count} in {fleet.namespace or 'all namespaces'}, with {total}."
    states = Counter(state for entry in fleet.entries for state in {trouble.state for trouble in entry.troubles})
    if needy := sum(bool(entry.troubles) for entry in fleet.entries):
        each = ", ".join(f"{states[state]:,} {state}" for state in State if state in states)
        yield f"{needy:,} {'needs' if needy == 1 else 'need'} attention: {each}."
    elif not fleet.warnings:
        yield "None needs attention."


def _row(entry: Entry, fleet: Fleet, now: float) -> tuple[str, ...]:
    policy, status = entry.policy, entry.policy.status
    states = [*dict.fromkeys(trouble.state.upper() for trouble in entry.troubles)]
    why = entry.troubles[0].message if entry.troubles else status.reason or ""
    if policy.read_at and now - policy.read_at > OLD_AFTER_SECONDS:
        why = f"(read {distance(policy.read_at - now)}) {why}"
    ready, current, desired = (
        "-" if count is None else str(count)
        for count in (status.ready_replicas, status.current_replicas, status.desired_replicas)
    )
    name = policy.key[1] if fleet.namespace else "/".join(policy.key)
    return name, f"{ready}/{current}", desired, ", ".join(states + ["observing"] * policy.observes) or "ok", why


def _table(rows: list[tuple[str, ...]], screen: terminal_size | None) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(_HEADER, *rows, strict=True)][:-1]
    for *cells, why in (_HEADER, *rows):
        lead = "".join(f"{cell:{width}}  " for cell, width in zip(cells, widths, strict=True))
        why = _one_line(why)
        if screen and len(why) > (room := max(screen.columns - len(lead), _SHORTEST_REASON)):
            why = f"{why[: room - 3]}..."
        yield (lead + why).rstrip()


def _quota(quota: Quota, fleet: Fleet) -> str:
    namespace, name = quota.key
    title = f"{kind_of(quota.key)} {f'{namespace}/' if namespace and not fleet.namespace else ''}{name}"
    return "; ".join([f"{title}: {quota.usage}", *quota.problems])


def _one_line(text: str) -> str:
    return text if text.isprintable() else printable(text).replace("\n", " ")


def as_json(fleet: Fleet) -> dict[str, Any]:
    return {
        "warnings": fleet.warnings,
        "policies": [_policy_json(entry) for entry in fleet.entries],
        "bulkheads": [
            {
                "kind": kind_of(quota.key),
                "namespace": quota.key[0] or None,
                "name": quota.key[1],
                "capacity": quota.capacity,
                "used": quota.status.used,
                "wanted": quota.status.wanted,
                "problems": quota.problems,
            }
            for quota in fleet.quotas
        ],
    }


def _policy_json(entry: Entry) -> dict[str, Any]:
    policy, status = entry.policy, entry.policy.status
    return {
        "namespace": policy.key[0],
        "name": policy.key[1],
        "mode": policy.spec["mode"],
        "currentReplicas": status.current_replicas,
        "readyReplicas": status.ready_replicas,
        "desiredReplicas": status.desired_replicas,
        "reason": status.reason,
        "readAt": status.read_at,
        "troubles": [trouble._asdict() for trouble in entry.troubles],
    }
