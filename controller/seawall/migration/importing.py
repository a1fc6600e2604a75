"""From the documents in some files to a policy, or the reason for none, for each autoscaler among them."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from seawall.api.names import API_VERSION
from seawall.api.policy import ScalingPolicy
from seawall.errors import InputError
from seawall.files.documents import Document
from seawall.migration.draft import Draft, refusal, unused_name
from seawall.migration.fields import Field
from seawall.migration.hpa import read_hpa
from seawall.migration.keda import read_scaled_object
from seawall.migration.signals import Json, signal

MAX_SOURCES = 64
KINDS = ("HorizontalPodAutoscaler", "ScaledObject", "ScaledJob")


@dataclass(frozen=True)
class Imported:
    """What became of one autoscaler."""

    origin: str
    notes: list[str]
    policy: Json | None = None
    """A valid policy."""
    outline: Json | None = None
    """In place of a policy, one that lacks only a real signal."""
    error: InputError | None = None


def import_autoscalers(documents: Iterable[Document]) -> list[Imported]:
    """Other kinds of object are passed over. An autoscaler that cannot be read does not hold up the rest."""
    names: defaultdict[str, set[str]] = defaultdict(set)
    results = []
    for document in documents:
        if isinstance(document.data, dict) and document.data.get("kind") in KINDS:
            try:
                results.append(_import(Field(document, document.data), names))
            except InputError as error:
                results.append(Imported(f"{document.data['kind']} at line {document.first_line}", [], error=error))
    return results


def _import(source: Field, names: defaultdict[str, set[str]]) -> Imported:
    if repeated := source.document.repeated_keys():
        raise repeated[0]
    kind, metadata = source["kind"].read(str), source["metadata"]
    name, namespace = metadata["name"].read(str), metadata["namespace"].read(str, "")
    origin = f"{kind} {namespace}/{name}" if namespace else f"{kind} {name}"
    if kind == "ScaledJob":
        return Imported(origin, ["Seawall sets a workload's replicas and starts no Jobs. Keep this one on KEDA."])
    for owner in metadata["ownerReferences"]:
        if owner["kind"].value == "ScaledObject":
            return Imported(origin, [f"KEDA made it. Import the ScaledObject {owner['name'].value} instead."])

    draft = _read(source)
    unique = unused_name(name, names[namespace])
    names[namespace].add(unique)
    if unique != name:
        metadata["name"].note(f"became {unique}, since an earlier policy here has the name.")
    policy: Json = {
        "apiVersion": API_VERSION,
        "kind": "ScalingPolicy",
        "metadata": {"name": unique, "namespace": namespace} if namespace else {"name": unique},
        "spec": draft.spec(),
    }
    if not draft.signals:
        policy["spec"]["signals"] = [signal("requests", "requestRate", "YOUR QUERY", 0.0)]
        return Imported(origin, source.notes, outline=policy)
    if cause := refusal(ScalingPolicy, policy):
        raise source.error(f"{origin} does not make a valid policy: {cause}")
    return Imported(origin, source.notes, policy)


def _read(source: Field) -> Draft:
    spec = source["spec"]
    for sources in (spec["metrics"], spec["triggers"]):
        if isinstance(sources.value, list) and len(sources.value) > MAX_SOURCES:
            raise sources.error(f"has more items than the limit of {MAX_SOURCES}")
    draft = read_scaled_object(source) if source["kind"].value == "ScaledObject" else read_hpa(source)
    for field in list(spec.unread()):
        field.note("left out, since a policy has nothing like it. See whether it matters while you observe.")
    _note_metadata(source["metadata"])
    return draft


def _note_metadata(metadata: Field) -> None:
    """Copies of these would tell Helm or Argo CD that the policy is theirs to prune."""
    annotations = metadata["annotations"].read(dict[str, object], {})
    if any(key.startswith("autoscaling.keda.sh/paused") for key in annotations):
        metadata["annotations"].note("KEDA's pause is left out. To hold a count, use seawall pin.")
    keys = [*metadata["labels"].read(dict[str, object], {}), *annotations]
    if keys := [key for key in keys if not key.startswith("kubectl.kubernetes.io/")]:
        metadata.note(f"labels and annotations are not copied: {', '.join(keys)}.")
