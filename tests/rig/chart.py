"""Rendering the Helm chart, which is the one source of the plain manifests."""

import subprocess

import yaml

from tests.rig import REPOSITORY
from tests.rig.process import local_environment
from tests.rig.programs import program

MANIFESTS = REPOSITORY / "manifests"
CHART = MANIFESTS / "chart"
PLAIN = MANIFESTS / "plain"
EXAMPLE_VALUES = {"prometheus": {"url": "http://prometheus-operated.monitoring.svc:9090"}}


def render(values=None, *, namespace="seawall-system", templates=()):
    """What `helm template` prints, without the CRDs. Raises ValueError with Helm's message if it refuses."""
    only = [f"--show-only=templates/{name}" for name in templates]
    done = subprocess.run(
        [program("helm"), "template", "seawall", CHART, "--namespace", namespace, "--values", "-", *only],
        input=yaml.safe_dump(EXAMPLE_VALUES | (values or {})),
        capture_output=True,
        text=True,
        env=local_environment(),
    )
    if done.returncode:
        raise ValueError(done.stderr)
    return done.stdout


def plain_manifests():
    """The text of each file that is rendered from the chart, by path."""
    header = "# Rendered from ../chart by `make generate`. Do not edit.\n"
    return {PLAIN / "seawall.yaml": header + render()}
