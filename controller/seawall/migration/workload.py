"""The workload that a policy is written for, and how its pods are told from those of a namesake."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from seawall.files.documents import walk
from seawall.migration.signals import equals
from seawall.promql.syntax import quote

_RANDOM = "[a-z0-9]{5}"
# Kubernetes spells a template's hash with 4-9, b, c, d and f. So the pods of cart-admin, or of a CronJob named cart,
# are not taken for those of cart.
_TEMPLATE_HASH = "[4-9bcdf][0-9a-f]{5,9}"
_LONGEST_HASH = 10
_LONGEST_PREFIX = 58
"""Kubernetes cuts what comes before a pod's five random characters to this length."""
_SUFFIXES = {
    "Deployment": f"{_TEMPLATE_HASH}-{_RANDOM}",
    "Rollout": f"{_TEMPLATE_HASH}-{_RANDOM}",
    "StatefulSet": "[0-9]+",
    "DeploymentConfig": f"[0-9]+-{_RANDOM}",
}
# Another kind makes its pods itself, or through a Deployment or a StatefulSet of the same name.
_ANY_SUFFIX = f"([0-9]+|({_TEMPLATE_HASH}-)?{_RANDOM})"


@dataclass(frozen=True)
class PodLabels:
    """The labels that a scrape configuration gives a pod's series."""

    namespace: str = "namespace"
    pod: str = "pod"


USUAL_LABELS = PodLabels()


@dataclass(frozen=True)
class Workload:
    api_version: str
    kind: str
    name: str
    namespace: str = ""
    services: tuple[str, ...] = ()
    """The Services that select its pods, where those are known."""
    probe_paths: tuple[str, ...] = ()

    @property
    def reference(self) -> dict[str, str]:
        return {"apiVersion": self.api_version, "kind": self.kind, "name": self.name}

    def pods(self, labels: PodLabels = USUAL_LABELS) -> list[str]:
        """Matchers for the series of its own pods."""
        return [*equals(**{labels.namespace: self.namespace}), f"{labels.pod}=~{quote(self._pod_pattern())}"]

    def _pod_pattern(self) -> str:
        prefix, suffix = f"{self.name}-", _SUFFIXES.get(self.kind, _ANY_SUFFIX)
        if suffix.startswith(_TEMPLATE_HASH) and len(prefix) + _LONGEST_HASH >= _LONGEST_PREFIX:
            prefix, suffix = prefix[:_LONGEST_PREFIX], f"([4-9bcdf][0-9a-f]*-?)?{_RANDOM}"
        return prefix.replace(".", "[.]") + suffix

    def described_by(self, manifest: Any, services: Iterable[Any]) -> "Workload":
        """With what its own manifest, and the Services of its namespace, tell."""
        match manifest:
            case {"spec": {"template": {"metadata": {"labels": dict(labels)}, "spec": dict(pod)}}}:
                paths = (value for path, value in walk(pod) if tuple(path[-2:]) == ("httpGet", "path"))
                return replace(
                    self,
                    services=tuple(filter(None, (_name_if_it_selects(service, labels) for service in services))),
                    # A probe of / cannot be told from real requests.
                    probe_paths=tuple(dict.fromkeys(str(path) for path in paths if path != "/")),
                )
        return self


def _name_if_it_selects(service: Any, labels: dict[str, Any]) -> str | None:
    match service:
        case {"metadata": {"name": str(name)}, "spec": {"selector": dict(selector)}} if selector:
            return name if all(labels.get(label) == value for label, value in selector.items()) else None
    return None
