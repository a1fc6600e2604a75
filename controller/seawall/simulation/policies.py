"""The policies and Bulkheads to simulate, from their files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from seawall.api.bulkhead import BulkheadSpec
from seawall.api.policy import PolicySpec
from seawall.decision.inputs import Key
from seawall.errors import InputError
from seawall.files.documents import Document
from seawall.files.sources import source_name
from seawall.simulation.wording import listed
from seawall.validation import load_resources


@dataclass(frozen=True)
class Policies:
    """What some files hold."""

    specs: Mapping[Key, PolicySpec]
    bulkheads: Mapping[Key, BulkheadSpec]
    documents: Mapping[Key, Document]


def is_named(key: Key, name: str) -> bool:
    """A policy goes by its name, or by namespace/name."""
    return name in (key[1], "/".join(key))


def read_policies(paths: Sequence[str], only: Sequence[str] = ()) -> Policies:
    resources = load_resources(paths)
    if not resources.policies:
        raise InputError("holds no ScalingPolicy", source=", ".join(map(source_name, paths)))
    found = {policy.metadata.key: policy for policy in resources.policies}
    for name in only:
        if not any(is_named(key, name) for key in found):
            raise InputError(f"there is no {name}; there is {listed([key[1] for key in found], 12)}", field="--policy")
    kept = {key: policy for key, policy in found.items() if not only or any(is_named(key, name) for name in only)}
    return Policies(
        {key: policy.spec for key, policy in kept.items()},
        {bulkhead.metadata.key: bulkhead.spec for bulkhead in resources.bulkheads},
        {key: resources.document_of(policy) for key, policy in kept.items()},
    )
