"""Where Seawall runs and whether it is alive, from its Leases."""

from collections.abc import Sequence
from dataclasses import dataclass

from seawall.api import names
from seawall.kube.client import Client, Json
from seawall.kube.kinds import LEASES
from seawall.kube.lease import LEASE_SECONDS, NAMESPACES_ANNOTATION
from seawall.oncall.access import list_if_allowed
from seawall.oncall.wording import epoch, when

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

    def silence(self, now: float) -> str:
        """The warning for one that is not alive."""
        return (
            f"No controller has led since {when(self.renewed, now)}, so nothing is scaled and what follows may be "
            f"out of date. See: kubectl get pods -n {self.home}"
        )


def in_charge_of(namespace: str, controllers: Sequence[Controller]) -> Controller | None:
    """Old Leases stay behind, so it is the one that was last alive."""
    watching = (controller for controller in controllers if controller.watches(namespace))
    return max(watching, key=lambda controller: (controller.held, controller.renewed), default=None)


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
