"""Which documents in a tree are meant for Seawall. A typo must not make a policy pass as someone else's object."""

import re
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

from seawall.api.bulkhead import Bulkhead, ClusterBulkhead
from seawall.api.names import GROUP
from seawall.api.policy import ScalingPolicy
from seawall.files.spelling import closest

Resource = ScalingPolicy | Bulkhead | ClusterBulkhead
KINDS: dict[str, type[Resource]] = {model.__name__: model for model in (ScalingPolicy, Bulkhead, ClusterBulkhead)}

_DECLARES_OURS = re.compile(
    r"""apiVersion["']?\s*:\s*["']?seawall|kind["']?\s*:\s*["']?(ScalingPolicy|(Cluster)?Bulkhead)\b"""
)


def is_meant_for_seawall(data: Any) -> bool:
    if not isinstance(data, dict):
        return False
    group = str(data.get("apiVersion", ""))[:253].partition("/")[0].lower()
    if group.startswith("seawall") or SequenceMatcher(None, group, GROUP).ratio() >= 0.8:
        return True
    # Other projects have a kind ScalingPolicy too, in groups of their own.
    return "." not in group and closest(str(data.get("kind", "")), KINDS, by_start=False) is not None


def model_for(data: dict[str, Any]) -> type[Resource] | None:
    kind = data.get("kind")
    if isinstance(kind, str):
        return KINDS.get(kind) or KINDS.get(closest(kind, KINDS) or "")
    return None


def declares_ours(text: str) -> bool:
    return _DECLARES_OURS.search(text) is not None


def is_helm_template(path: str, text: str) -> bool:
    """Helm's templates are named .yaml, but are YAML only once they are rendered."""
    return "{{" in text and any(
        folder.name == "templates" and folder.with_name("Chart.yaml").exists()
        for folder in Path(path).resolve().parents
    )
