"""The models as a JSON Schema for editors, and as the structural schemas that the API server demands."""

from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, models_json_schema
from pydantic_core import core_schema

from seawall.api.base import cel
from seawall.api.bulkhead import Bulkhead, ClusterBulkhead
from seawall.api.names import FLAGD_KEY
from seawall.api.policy import ScalingPolicy

Schema = dict[str, Any]

# A structural schema can name only one type for a field, and CEL cannot see a field that has none. But bounds apply
# only to values of their own type, so a value that fails bounds which nothing can meet has that type.
_FLAG_TYPES = [
    {"enum": [True, False]},
    {"not": {"minimum": 1, "maximum": 0}},
    {"not": {"minLength": 1, "maxLength": 0}},
]


class _Generator(GenerateJsonSchema):
    """Kubernetes treats null as absent, fills in a default only below an object that is there, and has no titles."""

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        if "default_factory" in schema:
            return self.generate_inner(schema["schema"]) | {"default": {}}
        if schema.get("default") in (None, "", [], {}):
            return self.generate_inner(schema["schema"])
        return self.generate_inner(schema["schema"]) | {"default": schema["default"]}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def sort(self, value: JsonSchemaValue, parent_key: str | None = None) -> JsonSchemaValue:
        return value


def editor_schema() -> Schema:
    """One schema for any file: it checks Seawall's resources, and lets other kinds be."""
    models = (ScalingPolicy, Bulkhead, ClusterBulkhead)
    _, definitions = models_json_schema(
        [(model, "validation") for model in models],
        ref_template="#/definitions/{model}",
        schema_generator=_Generator,
    )
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "Seawall resources",
        "allOf": [
            {
                "if": {"properties": {"kind": {"const": model.__name__}}, "required": ["kind"]},
                "then": {"$ref": f"#/definitions/{model.__name__}"},
            }
            for model in models
        ],
        "definitions": definitions["$defs"],
    }


def structural_schema(model: type[BaseModel]) -> Schema:
    schema = model.model_json_schema(schema_generator=_Generator)
    return _structural(schema, schema.pop("$defs", {}))


def _structural(given: Schema, definitions: Schema) -> Schema:
    schema = definitions[given["$ref"].rpartition("/")[2]] | given if "$ref" in given else dict(given)
    schema.pop("$ref", None)
    model = schema.pop("title", None)
    if "const" in schema:
        schema["enum"] = [schema.pop("const")]
    if "exclusiveMinimum" in schema:
        schema |= {"minimum": schema["exclusiveMinimum"], "exclusiveMinimum": True}
    if isinstance(schema.get("type"), list):
        del schema["type"]
        schema["x-kubernetes-preserve-unknown-fields"] = True
    if "patternProperties" in schema:
        _move_key_checks_to_rules(schema)
    if "items" in schema:
        schema["items"] = _structural(schema["items"], definitions)
    if "properties" in schema:
        schema["properties"] = {name: _structural(inner, definitions) for name, inner in schema["properties"].items()}
    if isinstance(values := schema.pop("additionalProperties", None), dict):
        schema["additionalProperties"] = _structural(values, definitions)
    if model in ("WhenOpen", "WhenOverloaded"):
        _add_flag_checks(schema["properties"]["flags"])
    return {key: schema[key] for key in ("description", "type") if key in schema} | schema


def _add_flag_checks(flags: Schema) -> None:
    flag = flags["additionalProperties"]
    flag["anyOf"] = [{"properties": dict.fromkeys(flag["properties"], kind)} for kind in _FLAG_TYPES]
    for value in flag["properties"].values():
        value["maxLength"] = 1024
    _add_rule(flags, f"!('{FLAGD_KEY}' in self)", f"{FLAGD_KEY} is the key that holds all flags")


def _move_key_checks_to_rules(schema: Schema) -> None:
    [(pattern, schema["additionalProperties"])] = schema.pop("patternProperties").items()
    longest = schema.pop("propertyNames")["maxLength"]
    rule = f"self.all(key, size(key) <= {longest} && key.matches(r'{pattern}'))"
    _add_rule(schema, rule, f"each key must match {pattern} and have at most {longest} characters")


def _add_rule(schema: Schema, rule: str, message: str) -> None:
    for keyword, rules in cel((rule, message)).items():
        schema[keyword] = [*schema.get(keyword, []), *rules]
