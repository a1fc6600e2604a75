"""Jobs that outlast the time that their pod is given to stop."""

from collections.abc import Iterator, Sequence

from seawall.api.durations import format_duration
from seawall.api.policy import ScalingPolicy
from seawall.errors import InputError
from seawall.files.documents import Document

_POD = ("spec", "template", "spec")
_FIELD = "terminationGracePeriodSeconds"
_KUBERNETES_DEFAULT = 30
# No figure above this is a job's real length, and it must not overflow.
_LONGEST_JOB = 365 * 86_400


def grace_warnings(policy: ScalingPolicy, manifests: Sequence[Document]) -> Iterator[InputError]:
    """`manifests` define or patch the policy's target. Their order is not known, so the longest period counts."""
    periods: list[tuple[int, Document]] = []
    unset: list[Document] = []
    for manifest in manifests:
        match manifest.data:
            case {"spec": {"template": {"spec": {"terminationGracePeriodSeconds": int(seconds)}}}}:
                periods.append((max(0, seconds), manifest))
            case {"spec": {"selector": _, "template": {"spec": {}}}}:
                unset.append(manifest)
    if not periods and not unset:
        return
    grace, manifest = max(periods, key=lambda period: period[0]) if periods else (_KUBERNETES_DEFAULT, unset[0])
    for signal in policy.spec.signals:
        if not signal.queue_depth or not (throughput := signal.queue_depth.throughput_per_replica):
            continue
        # A replica that runs several jobs at once takes longer still over each.
        job = round(min(1 / throughput, _LONGEST_JOB))
        if job > grace:
            yield manifest.error(
                (*_POD, _FIELD),
                f"a pod has {format_duration(grace)}{'' if periods else ' (the default)'} to stop, but a job of the "
                f"policy {policy.metadata.name} takes {format_duration(job)} or more (signal {signal.name}: "
                f"throughputPerReplica is {throughput:.3g}). A scale-in can kill a running job. Set this to "
                f"{2 * job} or to your longest job, and let the worker finish its job on SIGTERM",
            )
