import jsonschema
import pytest
import yaml

from seawall.api.crds import custom_resource_definitions
from seawall.api.schema import editor_schema
from seawall.files.documents import walk
from tests.rig import REPOSITORY
from tools.generators import generated_files


def test_the_generated_files_have_not_drifted():
    stale = [
        str(path.relative_to(REPOSITORY))
        for path, text in generated_files().items()
        if not path.exists() or path.read_text() != text
    ]
    assert not stale, "Run `make generate`"


def test_kubectl_explain_can_describe_every_field():
    for definition in custom_resource_definitions():
        schema = definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]
        for path, value in walk({part: schema[part] for part in ("spec", "status")}):
            if path[-2:-1] == ("properties",) and "anyOf" not in path:
                assert value.get("description"), path


def test_the_editor_schema_finds_a_misspelt_field_and_lets_other_kinds_be():
    schema = editor_schema()
    text = (REPOSITORY / "policies/request-rate.yaml").read_text()
    jsonschema.validate(yaml.safe_load(text), schema)
    jsonschema.validate({"apiVersion": "apps/v1", "kind": "Deployment", "spec": {"replicas": 1}}, schema)
    with pytest.raises(jsonschema.ValidationError, match="sustainFor"):
        jsonschema.validate(yaml.safe_load(text.replace("sustainedFor", "sustainFor")), schema)
