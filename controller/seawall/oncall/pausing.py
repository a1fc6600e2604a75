"""Stopping all scaling at once. The controller is paused for as long as one ConfigMap exists beside its Lease."""

import time

from seawall.api import names
from seawall.errors import InputError
from seawall.kube.client import ApiError, Client
from seawall.kube.kinds import CONFIG_MAPS
from seawall.oncall.controllers import find_controllers
from seawall.oncall.wording import epoch, when


def pause(client: Client, namespace: str | None, reason: str) -> tuple[list[str], bool]:
    """What to tell the user, and whether a controller is known to be there to obey."""
    home, alive = _home(client, namespace)
    body = {"metadata": {"name": names.PAUSE_CONFIG_MAP}, "data": {"reason": reason} if reason else {}}
    try:
        client.create(CONFIG_MAPS.path(home), body)
        lines = ["Paused. Every workload keeps its count, even if load rises. Flags go on following breakers."]
    except ApiError as error:
        if error.status == 404:
            raise InputError(f"there is no namespace {home}; give the one that Seawall runs in with -n") from None
        if error.status != 409:
            raise
        existing = client.get(CONFIG_MAPS.path(home, names.PAUSE_CONFIG_MAP))
        since = when(epoch(existing["metadata"]["creationTimestamp"]), time.time())
        lines = [f"Already paused since {since}: {existing.get('data', {}).get('reason', 'no reason was given')}."]
    lines.append(f"A pause does not expire. End it with: seawall resume -n {home}")
    if not alive:
        lines.append(f"Warning: no running controller was seen in {home}. If Seawall runs elsewhere, it is not paused.")
    return lines, alive


def resume(client: Client, namespace: str | None) -> str:
    home, _ = _home(client, namespace)
    try:
        client.delete(CONFIG_MAPS.path(home, names.PAUSE_CONFIG_MAP))
    except ApiError as error:
        if error.status != 404:
            raise
        return f"Nothing to resume: Seawall in {home} is not paused."
    return "Resumed. Counts follow load again."


def _home(client: Client, namespace: str | None) -> tuple[str, bool]:
    """The namespace in which a pause takes effect. In any other it would look like one and stop nothing."""
    controllers = find_controllers(client, namespace or client.namespace)
    alive = sorted({controller.home for controller in controllers if controller.is_alive(time.time())})
    known = sorted({controller.home for controller in controllers})
    homes = alive or known
    choices = " or ".join(f"-n {home}" for home in homes)
    if namespace is None and len(homes) > 1:
        raise InputError(f"Seawall is installed more than once; choose with {choices}")
    if namespace and alive and namespace not in known:
        raise InputError(
            f"Seawall does not run in {namespace}. A pause stops a whole controller: use {choices}. "
            "To hold one workload, use seawall pin"
        )
    home = namespace or (homes[0] if homes else names.INSTALL_NAMESPACE)
    return home, home in alive
