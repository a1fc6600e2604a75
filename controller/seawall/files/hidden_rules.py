"""The rules across fields that pydantic never reaches, because it stops at a model with an error in any one field.

Each such model is rebuilt as a draft without its bad fields, and its own validators are run on that. One that needs a
bad field cannot say anything yet.
"""

from collections.abc import Callable
from functools import cache
from typing import Annotated, Any

from pydantic import BaseModel, TypeAdapter, ValidationError
from pydantic.fields import FieldInfo

from seawall.files.documents import FieldPath
from seawall.files.models import models_in

_Broken = list[tuple[FieldPath, str]]


def hidden_rules(model: type[BaseModel], data: Any) -> _Broken:
    """The place and cause of each broken rule, whether or not pydantic reached it."""
    broken: _Broken = []
    if isinstance(data, dict):
        _draft(model, data, (), broken)
    return broken


def _draft(model: type[BaseModel], data: dict[str, Any], path: FieldPath, broken: _Broken) -> BaseModel:
    draft = model.model_construct()
    validators = model.__pydantic_decorators__
    for name, field in model.model_fields.items():
        key = field.alias or name
        vars(draft).pop(name, None)
        given = data[key] if key in data else field.get_default(call_default_factory=True, validated_data=vars(draft))
        try:
            vars(draft)[name] = _adapter(field).validate_python(given)
        except ValidationError:
            if (inner := _inner_draft(field, given, (*path, key), broken)) is None:
                continue
            vars(draft)[name] = inner
        for check in validators.field_validators.values():
            if name in check.info.fields and check.info.mode == "after":
                _run(check.func, vars(draft)[name], (*path, key), broken)
    for rule in validators.model_validators.values():
        if rule.info.mode == "after":
            _run(rule.func, draft, path, broken)
    return draft


def _inner_draft(field: FieldInfo, given: Any, path: FieldPath, broken: _Broken) -> Any:
    match list(models_in(field.annotation)), given:
        case [model], list() if all(isinstance(item, dict) for item in given):
            return [_draft(model, item, (*path, index), broken) for index, item in enumerate(given)]
        case [model], dict() if field.annotation in (model, model | None):
            return _draft(model, given, path, broken)
    return None


def _run(check: Callable[[Any], Any], value: Any, path: FieldPath, broken: _Broken) -> None:
    try:
        check(value)
    except ValueError as error:
        broken.append((path, str(error)))
    except (AssertionError, AttributeError, LookupError, TypeError):
        return


@cache
def _adapter(field: FieldInfo) -> TypeAdapter[Any]:
    annotation: Any = Annotated[field.annotation, *field.metadata] if field.metadata else field.annotation
    return TypeAdapter(annotation)
