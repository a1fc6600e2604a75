"""From the documents in some files to a policy, or the reason for none, for each autoscaler among them."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from seawall.api.names import API_VERSION
from seawall.api.policy import ScalingPolicy
from seawall.errors import InputError
from seawall.files.documents import Document, field_name
from seawall.migration.completing import add_breakers, add_load
from seawall.migration.discovery.survey import Survey, UnreachableError
from seawall.migration.draft import Draft, read_target, refusal, unused_name
from seawall.migration.fields import Field
from seawall.migration.hpa import read_hpa
from seawall.migration.keda import read_scaled_object
from seawall.migration.neighbours import Neighbours
from seawall.migration.signals import Json, signal
from seawall.prometheus.client import Client
from seawall.validation.offline import check_offline

MAX_SOURCES = 64
KINDS = ("HorizontalPodAutoscaler", "ScaledObject", "ScaledJob")


@dataclass(frozen=True)
class Imported:
    """What became of one autoscaler, or of one workload."""

    origin: str
    notes: list[str]
    policy: Json | None = None
    """A valid policy."""
    outline: Json | None = None
    """In place of a policy, one that lacks only a real signal."""
    error: InputError | None = None
    comments: dict[tuple[str | int, ...], str] = field(default_factory=dict)
    """Why a field has its value, by its path in the spec."""


def import_autoscalers(
    documents: Sequence[Document], *, namespace: str = "", prometheus_of: Callable[[str], Client] | None = None
) -> list[Imported]:
    """Other kinds of object are passed over. An autoscaler that cannot be read does not hold up the rest.

    `namespace` is for objects that name none. `prometheus_of` gives a namespace's server, in which to look for metrics.
    """
    importer = _Importer(Neighbours(documents, namespace), namespace, prometheus_of)
    results = []
    for document in documents:
        if isinstance(document.data, dict) and document.data.get("kind") in KINDS:
            try:
                results.append(importer.read(Field(document, document.data)))
            except UnreachableError:
                raise
            except InputError as error:
                results.append(Imported(f"{document.data['kind']} at line {document.first_line}", [], error=error))
    return results


def finish(draft: Draft, *, name: str, namespace: str, origin: str, notes: list[str]) -> Imported:
    """Raises InputError if the draft has a signal, and still makes no valid policy."""
    policy: Json = {
        "apiVersion": API_VERSION,
        "kind": "ScalingPolicy",
        "metadata": {"name": name, "namespace": namespace} if namespace else {"name": name},
        "spec": draft.spec(),
    }
    if not draft.signals:
        policy["spec"]["signals"] = [signal("requests", "requestRate", "YOUR QUERY", 0.0)]
        return Imported(origin, notes, outline=policy)
    if cause := refusal(ScalingPolicy, policy):
        raise InputError(f"{origin} does not make a valid policy: {cause}")
    findings = check_offline(ScalingPolicy.model_validate(policy))
    notes = [*notes, *(f"In the policy, {field_name(finding.path)}: {finding.cause}." for finding in findings)]
    return Imported(origin, notes, policy, comments=draft.comments)


@dataclass
class _Importer:
    neighbours: Neighbours
    default_namespace: str
    prometheus_of: Callable[[str], Client] | None
    names: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))

    def read(self, source: Field) -> Imported:
        if repeated := source.document.repeated_keys():
            raise repeated[0]
        kind, metadata, spec = source["kind"].read(str), source["metadata"], source["spec"]
        name, namespace = metadata["name"].read(str), metadata["namespace"].read(str, self.default_namespace)
        origin = f"{kind} {namespace}/{name}" if namespace else f"{kind} {name}"
        # KEDA 1 had no ScaledJob, and a ScaledObject did its work.
        if kind == "ScaledJob" or spec["jobTargetRef"]:
            return Imported(origin, ["Seawall sets a workload's replicas and starts no Jobs. Keep this one on KEDA."])
        for owner in metadata["ownerReferences"]:
            if owner["kind"].value == "ScaledObject":
                return Imported(origin, [f"KEDA made it. Import the ScaledObject {owner['name'].value} instead."])
        workload = read_target(spec["scaleTargetRef"], namespace)
        if self.neighbours.is_copied_by_flagger(workload):
            return Imported(origin, [f"It scales Flagger's canary. Its copy for {workload.name}-primary is imported."])

        draft = Draft(self.neighbours.serving(workload, spec["scaleTargetRef"]))
        if self.prometheus_of:
            # As for kubectl, an object that names no namespace is in the default one.
            draft.workload = replace(draft.workload, namespace=namespace or "default")
            draft.survey = Survey(self.prometheus_of(draft.workload.namespace), draft.workload)
        _read(source, draft)
        unique = unused_name(name, self.names[namespace])
        self.names[namespace].add(unique)
        if unique != name:
            metadata["name"].note(f"became {unique}, since an earlier policy here has the name.")
        try:
            return finish(draft, name=unique, namespace=namespace, origin=origin, notes=source.notes)
        except InputError as error:
            raise source.error(error.cause) from None


def _read(source: Field, draft: Draft) -> None:
    spec = source["spec"]
    for sources in (spec["metrics"], spec["triggers"]):
        if isinstance(sources.value, list) and len(sources.value) > MAX_SOURCES:
            raise sources.error(f"has more items than the limit of {MAX_SOURCES}")
    (read_scaled_object if source["kind"].value == "ScaledObject" else read_hpa)(source, draft)
    if draft.survey:
        _replace_resource_targets(draft, draft.survey, source["kind"].value)
        if draft.signals:
            add_breakers(draft, draft.survey)
    for unread in list(spec.unread()):
        unread.note("left out, since a policy has nothing like it. See whether it matters while you observe.")
    _note_metadata(source["metadata"])


def _replace_resource_targets(draft: Draft, survey: Survey, kind: str) -> None:
    """A CPU target becomes a request rate's utilization. So does memory, if the workload has nothing else."""
    on_cpu = [(origin, cpu) for origin, cpu in draft.resource_targets if cpu]
    for origin, cpu in (on_cpu or ([] if draft.signals else draft.resource_targets))[:1]:
        if problem := add_load(draft, survey, cpu):
            origin.note(f"not replaced. {problem}" + ("" if draft.signals else f" Until then, keep the {kind}."))
        else:
            origin.note("replaced by the workload's load, as the comments in the policy explain.")
    for origin, _ in on_cpu[1:]:
        origin.note("left out. Only the first CPU target is used.")


def _note_metadata(metadata: Field) -> None:
    """Copies of these would tell Helm or Argo CD that the policy is theirs to prune."""
    annotations = metadata["annotations"].read(dict[str, object], {})
    if any(key.startswith("autoscaling.keda.sh/paused") for key in annotations):
        metadata["annotations"].note("KEDA's pause is left out. To hold a count, use seawall pin.")
    keys = [*metadata["labels"].read(dict[str, object], {}), *annotations]
    if keys := [key for key in keys if not key.startswith("kubectl.kubernetes.io/")]:
        metadata.note(f"labels and annotations are not copied: {', '.join(keys)}.")
