"""What the first release (fa9ef50) stored still opens whole. That release wrote the files here: never edit them."""

import json
from pathlib import Path

import pytest
import yaml

from seawall.api.bulkhead import BulkheadStatus
from seawall.api.policy import PolicySpec
from seawall.api.status import PolicyStatus
from seawall.decision.memory import Memory
from seawall.files.checking import parse_model
from seawall.files.documents import walk
from seawall.reconcile.apply import flag_data
from seawall.simulation.scenarios.building import read_scenario
from seawall.simulation.scenarios.format import Scenario
from seawall.validation import load_resources

HERE = Path(__file__).parent
RESOURCES = {item["metadata"]["name"]: item for item in yaml.safe_load((HERE / "resources.yaml").read_text())["items"]}
STATES = json.loads((HERE / "states.json").read_text())
STATES |= {name: RESOURCES[name]["status"]["state"] for name in ("web", "worker")}
FLAGS = yaml.safe_load((HERE / "flags.yaml").read_text())["data"]


def values(data):
    return {path: value for path, value in walk(data) if not isinstance(value, dict | list)}


def lost(stored, model):
    """The stored values that the model does not give back."""
    kept = values(model.model_dump(mode="json"))
    return {path: value for path, value in values(stored).items() if path not in kept or kept[path] != value}


@pytest.mark.parametrize("form", STATES)
def test_each_form_of_the_state_loads_whole(form):
    stored = json.loads(STATES[form])
    assert lost(stored, Memory.load(STATES[form], stored["target"])) == {}


def test_resources_as_the_api_server_held_them_load_whole():
    resources = load_resources([HERE / "resources.yaml"])
    assert (len(resources.policies), len(resources.bulkheads)) == (2, 1)
    for loaded, status in ((resources.policies, PolicyStatus), (resources.bulkheads, BulkheadStatus)):
        for resource in loaded:
            stored = RESOURCES[resource.metadata.name]
            assert lost(stored["spec"], resource.spec) == {}
            assert lost(stored["status"], status.model_validate(stored["status"])) == {}


def test_a_degraded_flag_is_written_as_before_and_can_be_restored_from_the_config_map_alone():
    spec = PolicySpec.model_validate(RESOURCES["web"]["spec"])
    assert flag_data.publish(spec, {"payments-enabled": False}, FLAGS) == FLAGS
    assert flag_data.reset(FLAGS)["payments-enabled"] == "true"


@pytest.mark.parametrize("file", sorted(HERE.glob("scenarios/*.yaml")), ids=lambda file: file.stem)
def test_a_scenario_file_loads_with_every_field(file):
    document = read_scenario(str(file))
    given = parse_model(Scenario, document).model_dump(exclude_unset=True, warnings=False)
    # Times and percentages are held as numbers, and a constant load as a list, so only the fields are compared.
    assert values(document.data).keys() <= dict(walk(given)).keys()
