"""Where Seawall runs and whether it is alive, from its Leases."""

from dataclasses import dataclass

from seawall.api import names
from seawall.kube.client import Client, Json
from seawall.kube.kinds import LEASES
from seawall.kube.lease import LEASE_SECONDS, NAMESPACES_ANNOTATION
from seawall.oncall.access import list_if_allowed
from seawall.oncall.wording import epoch

# Generous, since the renewal is timed by the controller's clock and judged by the user's.
_SILENT_SECONDS = 4 * LEASE_SECONDS


@dataclass(frozen=True)
class Controller:
    home: str
    """The namespace of its Lease, where it also looks for a pause."""
    namespaces: list[str]
    """Those that it watches; none means all."""
    held: bool
    renewed: float

    def watches(self, namespace: str) -> bool:
        return not self.namespaces or namespace in self.namespaces

    def is_alive(self, now: float) -> bool:
        return self.held and now - self.renewed < _SILENT_SECONDS


def find_controllers(client: Client, namespace: str) -> list[Controller]:
    """Those that the user may see. One that runs without leader election is never found."""
    ours = {"labelSelector": f"{names.MANAGED_BY_LABEL}={names.FIELD_MANAGER}"}
    for scope in ("", namespace, names.INSTALL_NAMESPACE):
        if leases := list_if_allowed(client, LEASES.path(scope), ours):
            return [_controller(lease) for lease in leases]
    return []


def _controller(lease: Json) -> Controller:
    metadata, spec = lease["metadata"], lease["spec"]
    watched = metadata.get("annotations", {}).get(NAMESPACES_ANNOTATION, "")
    renewed = epoch(spec.get("renewTime") or metadata["creationTimestamp"])
    return Controller(metadata["namespace"], watched.split(",") if watched else [], "holderIdentity" in spec, renewed)
