"""Seawall installed outside the checkout: by the Dockerfile's own steps, which build a wheel, and from a git URL."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.rig import REPOSITORY, chart
from tests.rig.waiting import wait_for

DOCKERFILE = (REPOSITORY / "Dockerfile").read_text()
IMAGE_PREFIX = "/opt/seawall"


def instructions(keyword):
    return re.findall(rf"^{keyword} (?!--from)(.*)", DOCKERFILE, re.MULTILINE)


def run(*command, cwd):
    # Most of the bytecode that pip would compile is never used.
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("SEAWALL_", "GIT_"))}
    environment = inherited | {"PIP_COMPILE": "false", "PYTHONPATH": "", "KUBECONFIG": os.devnull}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, f"{command}:\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}"
    return done.stdout


@pytest.fixture(scope="module")
def context(tmp_path_factory):
    """Only the files that the Dockerfile copies."""
    folder = tmp_path_factory.mktemp("context")
    for name in (name for line in instructions("COPY") for name in line.split()[:-1]):
        assert f"!{name}" in (REPOSITORY / ".dockerignore").read_text().split()
        (shutil.copytree if (REPOSITORY / name).is_dir() else shutil.copy)(REPOSITORY / name, folder / name)
    return folder


@pytest.fixture(scope="module")
def prefix(tmp_path_factory, context):
    """The clean virtual environment that the Dockerfile's steps make. It has no development dependency."""
    folder = tmp_path_factory.mktemp("image") / "seawall"
    for step in instructions("RUN"):
        command = step.replace(IMAGE_PREFIX, shlex.quote(str(folder))).replace("python", shlex.quote(sys.executable), 1)
        run("sh", "-c", command, cwd=context)
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(scope="module", params=["wheel", "git"])
def seawall(request, context, prefix):
    if request.param == "git":
        shutil.copy(REPOSITORY / ".gitignore", context)
        git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
        for step in (["init"], ["add", "."], ["commit", "--no-verify", "--message=test"]):
            run(*git, *step, cwd=context)
        # The dependencies are the same, and would take most of a minute to install again.
        install = ["install", "--force-reinstall", "--no-deps", f"git+{context.as_uri()}"]
        run(sys.executable, "-m", "pip", "--python", prefix / "bin/python", *install, cwd=prefix)
    (entry_point,) = json.loads(*instructions("ENTRYPOINT"))
    return prefix / Path(entry_point).relative_to(IMAGE_PREFIX)


def test_the_offline_commands_work(seawall, tmp_path):
    policy = shutil.copy(REPOSITORY / "policies/request-rate.yaml", tmp_path)

    assert "simulate" in run(seawall, *json.loads(*instructions("CMD")), cwd=tmp_path)
    assert "name: scalingpolicies.seawall.dev" in run(seawall, "crds", cwd=tmp_path)
    run(seawall, "validate", policy, cwd=tmp_path)
    summary = run(seawall, "simulate", policy, "--scenario=flash-crowd", "--report=report.html", cwd=tmp_path)
    assert "checkout" in summary
    assert "checkout" in (tmp_path / "report.html").read_text()


def test_the_controller_scales(seawall, namespace, exporter, start_controller):
    web = namespace.deployment("web")
    exporter.gauge("load", 400, namespace=namespace.name, app="web")
    namespace.load_policy("web", 100)

    start_controller(executable=[seawall])

    wait_for(web.replicas, 4)


def test_the_image_runs_as_the_charts_user():
    security = yaml.safe_load((chart.CHART / "values.yaml").read_text())["podSecurityContext"]

    assert instructions("USER") == [f"{security['runAsUser']}:{security['runAsGroup']}"]
