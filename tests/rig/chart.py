"""Rendering the Helm chart, which is the one source of the plain manifests."""

import json
import subprocess

import yaml

from tests.rig import REPOSITORY
from tests.rig.process import local_environment
from tests.rig.programs import program

MANIFESTS = REPOSITORY / "manifests"
CHART = MANIFESTS / "chart"
PLAIN = MANIFESTS / "plain"
ALERTS = CHART / "monitoring/alerts.yaml"
DASHBOARD = CHART / "monitoring/dashboard.json"
EXAMPLE_VALUES = {"prometheus": {"url": "http://prometheus-operated.monitoring.svc:9090"}}
_JSON_TYPES = {dict: "object", list: "array", str: "string", bool: "boolean", int: "integer"}
_PASSED_TO_KUBERNETES = ("resources", "podSecurityContext")


def render(values=None, *, namespace="seawall-system", templates=(), check_values=True):
    """What `helm template` prints, without the CRDs. Raises ValueError with Helm's message if it refuses."""
    only = [f"--show-only=templates/{name}" for name in templates]
    flags = [f"--namespace={namespace}", f"--skip-schema-validation={not check_values}", *only]
    done = subprocess.run(
        [program("helm"), "template", "seawall", CHART, "--values=-", *flags],
        input=yaml.safe_dump(EXAMPLE_VALUES | (values or {})),
        capture_output=True,
        text=True,
        env=local_environment(),
    )
    if done.returncode:
        raise ValueError(done.stderr)
    return done.stdout


def plain_manifests():
    """The text of each file that is derived from the chart, by path."""
    header = "# Rendered from ../chart by `make generate`. Do not edit.\n"
    # `global` and `enabled` are what a parent chart passes down.
    values = yaml.safe_load((CHART / "values.yaml").read_text()) | {"global": {}, "enabled": True}
    return {
        CHART / "values.schema.json": json.dumps(_schema(values), indent=2) + "\n",
        # The schema on disk may be the stale one that is about to be replaced.
        PLAIN / "seawall.yaml": header + render(check_values=False),
    }


def _schema(default, name=""):
    """Makes Helm refuse a misspelt value. A misspelt `watchNamespaces` would otherwise grant cluster-wide rights."""
    schema = {"type": _JSON_TYPES[type(default)]}
    if name == "headers":
        # Helm would print a tenant written as a number as 1.234567e+06.
        schema["additionalProperties"] = {"type": "string"}
    elif name == "servers":
        schema["items"] = _server_schema()
    elif isinstance(default, dict) and default and name not in _PASSED_TO_KUBERNETES:
        properties = {key: _schema(value, key) for key, value in default.items()}
        schema |= {"additionalProperties": False, "properties": properties}
    return schema


def _server_schema():
    """A misspelt `namespaces` would otherwise open one team's Prometheus to every namespace."""
    shared = yaml.safe_load((CHART / "values.yaml").read_text())["prometheus"]
    del shared["servers"]
    schema = _schema(shared | {"name": "", "namespaces": []}) | {"required": ["name", "url"]}
    reference = _schema({"name": "", "key": ""}) | {"required": ["name", "key"]}
    schema["properties"]["secretHeaders"] = {"type": "object", "additionalProperties": reference}
    schema["properties"]["maxQps"] = {"type": "number"}
    return schema
