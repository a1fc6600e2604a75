"""The models as a JSON Schema for editors, and as the structural schemas that the API server demands."""

from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, models_json_schema
from pydantic_core import core_schema

from seawall.api.base import cel
from seawall.api.bulkhead import Bulkhead
from seawall.api.policy import ScalingPolicy

Schema = dict[str, Any]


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
    models = (ScalingPolicy, Bulkhead)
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
    schema.pop("title", None)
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
    return {key: schema[key] for key in ("description", "type") if key in schema} | schema


def _move_key_checks_to_rules(schema: Schema) -> None:
    [(pattern, schema["additionalProperties"])] = schema.pop("patternProperties").items()
    longest = schema.pop("propertyNames")["maxLength"]
    rule = f"self.all(key, size(key) <= {longest} && key.matches(r'{pattern}'))"
    for keyword, rules in cel((rule, f"each key must match {pattern} and have at most {longest} characters")).items():
        schema[keyword] = [*schema.get(keyword, []), *rules]
