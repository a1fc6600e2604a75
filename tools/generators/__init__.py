"""The files that are generated and committed. `python -m tools.generators` rewrites them; a test checks for drift."""

import json
from pathlib import Path

from seawall.api.crds import crds_yaml
from seawall.api.schema import editor_schema
from tests.rig import REPOSITORY, chart
from tools.generators.commands import commands_page
from tools.generators.resources import resources_page


def generated_files() -> dict[Path, str]:
    """What each file should hold, by path."""
    crds = "# Generated from controller/seawall/api by `make generate`. Do not edit.\n" + crds_yaml()
    return {
        chart.CHART / "crds/seawall.yaml": crds,
        chart.PLAIN / "crds.yaml": crds,
        chart.MANIFESTS / "seawall.schema.json": json.dumps(editor_schema(), indent=2) + "\n",
        REPOSITORY / "docs/reference/resources.md": resources_page(),
        REPOSITORY / "docs/reference/commands.md": commands_page(),
        **chart.plain_manifests(),
    }
