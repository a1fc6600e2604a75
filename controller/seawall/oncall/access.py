"""Reaching the cluster as the user, with failures in the user's terms."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from seawall.errors import InputError
from seawall.files.spelling import did_you_mean
from seawall.kube.client import ApiError, Client, Json, Query
from seawall.kube.kinds import POLICIES

_MOST_LISTED = 20
_ADVICE = {
    0: "check that the cluster is up, and that --kubeconfig and --context name the one you mean",
    401: "your credentials were not accepted; log in again",
}


@contextmanager
def connected(kubeconfig: Path | None, context: str | None) -> Iterator[Client]:
    try:
        yield Client(kubeconfig, context)
    except ApiError as error:
        raise InputError(f"{error}; {_ADVICE[error.status]}" if error.status in _ADVICE else str(error)) from None


def list_if_allowed(client: Client, path: str, query: Query | None = None) -> list[Json]:
    """Nothing if the user may not list it, for what a command can do without."""
    try:
        return list(client.get(path, query)["items"])
    except ApiError as error:
        if error.transient:
            raise
        return []


def get_policy(client: Client, namespace: str, name: str) -> Json:
    if not name:
        raise InputError("give the name of a policy")
    try:
        return client.get(POLICIES.path(namespace, name))
    except ApiError as error:
        if error.status != 404:
            raise
    raise InputError(f"there is no policy {name} in the namespace {namespace}{_suggestion(client, namespace, name)}")


def _suggestion(client: Client, namespace: str, name: str) -> str:
    try:
        here = client.get(POLICIES.path(namespace))["items"]
    except ApiError as error:
        return "; Seawall's CRDs are not installed in this cluster" if error.status == 404 else ""
    for policy in here:
        if policy["spec"]["scaleTargetRef"]["name"] == name:
            return f"; the workload of that name has the policy {policy['metadata']['name']}"
    if elsewhere := list_if_allowed(client, POLICIES.path(), {"fieldSelector": f"metadata.name={name}"}):
        return f"; try {' or '.join('-n ' + policy['metadata']['namespace'] for policy in elsewhere[:_MOST_LISTED])}"
    names = [policy["metadata"]["name"] for policy in here]
    if suggestion := did_you_mean(name, names):
        return suggestion
    more = f" and {len(names) - _MOST_LISTED} more" if len(names) > _MOST_LISTED else ""
    return f"; it has {', '.join(names[:_MOST_LISTED])}{more}" if names else "; give the namespace with -n"
