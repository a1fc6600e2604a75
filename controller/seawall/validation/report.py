"""What `seawall validate` prints."""

from collections import Counter
from collections.abc import Iterator

from seawall.validation.resources import Resources


def report_lines(resources: Resources) -> Iterator[str]:
    """Each finding in the order of the files, then a summary."""
    order = {file: index for index, file in enumerate(resources.files)}
    findings = [("error", each) for each in resources.errors] + [("warning", each) for each in resources.warnings]
    for severity, finding in sorted(findings, key=lambda pair: (order.get(pair[1].source, 0), pair[1].line or 0)):
        yield f"{severity}: {finding}"
    yield _summary(resources)


def _summary(resources: Resources) -> str:
    files = _count(len(resources.files), "file", "files")
    warnings = f", {_count(len(resources.warnings), 'warning', 'warnings')}" if resources.warnings else ""
    if resources.errors:
        return f"Invalid: {_count(len(resources.errors), 'error', 'errors')}{warnings} in {files}."
    if not resources.ours and not resources.patches:
        return f"Nothing to check: no ScalingPolicy or Bulkhead found in {files}{warnings}."
    kinds = Counter[str](bulkhead.kind for bulkhead in resources.bulkheads)
    counts = [
        (len(resources.policies), "policy", "policies"),
        *((kinds[kind], kind, f"{kind}s") for kind in ("Bulkhead", "ClusterBulkhead")),
        (len(resources.patches), "patch", "patches"),
    ]
    *most, last = (_count(*count) for count in counts if count[0])
    return f"Valid: {' and '.join(filter(None, [', '.join(most), last]))} in {files}{warnings}."


def _count(number: int, one: str, many: str) -> str:
    return f"{number:,} {one if number == 1 else many}"
