"""What the resources share: the base model, field types, and the way a check is stated for the API server too."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, PlainSerializer, WithJsonSchema

from seawall.api import durations
from seawall.promql import syntax

MAX_REPLICAS = 100_000
MAX_QUERY_LENGTH = 8192
SMALLEST_NUMBER = 0.000001
LARGEST_NUMBER = 10**15
"""Numbers between these two can be multiplied and divided by each other, and by any count, and stay finite."""


def to_camel(name: str) -> str:
    # pydantic's own would spell resilience4j with a capital J.
    first, *rest = name.split("_")
    return first + "".join(map(str.capitalize, rest))


class Model(BaseModel):
    """camelCase outside, snake_case inside. Unknown fields and values of another type are errors."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        serialize_by_alias=True,
        extra="forbid",
        frozen=True,
        strict=True,
        allow_inf_nan=False,
        validate_default=True,
        use_attribute_docstrings=True,
        defer_build=True,
    )


def cel(*rules: tuple[str, str]) -> dict[str, Any]:
    """Schema keys for (rule, message) pairs, which make the API server refuse what a validator here refuses."""
    return {"x-kubernetes-validations": [{"rule": rule, "message": message} for rule, message in rules]}


def exactly_one_rule(*fields: str) -> tuple[str, str]:
    tests = ", ".join(f"has(self.{to_camel(field)})" for field in fields)
    return f"[{tests}].exists_one(given, given)", _exactly_one_message(fields)


def require_exactly_one(model: BaseModel, *fields: str) -> None:
    if sum(getattr(model, field) is not None for field in fields) != 1:
        raise ValueError(_exactly_one_message(fields))


def _exactly_one_message(fields: Iterable[str]) -> str:
    return f"give exactly one of {', '.join(map(to_camel, fields))}"


def keyed_by(*fields: str) -> dict[str, Any]:
    """Schema keys for a list whose items differ in these fields; `require_unique` is the same check here."""
    return {"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": list(fields)}


def require_unique(names: Iterable[str]) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"{repeated[0]!r} is listed more than once")


def _check_query(query: str) -> str:
    if problem := syntax.check(query):
        raise ValueError(f"not valid PromQL: {problem}")
    return query


def _check_not_tiny(number: float) -> float:
    if number <= SMALLEST_NUMBER:
        raise ValueError(f"must be more than {SMALLEST_NUMBER:f}")
    return number


_DURATION_SCHEMA = {"type": "string", "pattern": durations.PATTERN, "maxLength": 80}

Duration = Annotated[
    float,
    BeforeValidator(durations.parse_duration),
    PlainSerializer(durations.format_duration, return_type=str),
    WithJsonSchema(_DURATION_SCHEMA),
]


def no_shorter_than(shortest: str) -> AfterValidator:
    def check(seconds: float) -> float:
        if seconds < durations.parse_duration(shortest):
            raise ValueError(f"must be at least {shortest}")
        return seconds

    return AfterValidator(check)


def no_shorter_than_schema(shortest: str) -> WithJsonSchema:
    """The same check for the API server. Its durations have no days, so it takes any number of those above 0."""
    rule = f"self.contains('d') ? self.matches('[1-9]') : duration(self) >= duration('{shortest}')"
    return WithJsonSchema(_DURATION_SCHEMA | cel((rule, f"must be at least {shortest}")))


PositiveDuration = Annotated[Duration, no_shorter_than("1ms"), no_shorter_than_schema("1ms")]
Query = Annotated[str, Field(min_length=1, max_length=MAX_QUERY_LENGTH), AfterValidator(_check_query)]
Replicas = Annotated[int, Field(ge=0, le=MAX_REPLICAS)]
# The API server drops a bound's fraction when it checks a whole number, so only an exclusive bound refuses 0.
Positive = Annotated[
    float,
    Field(gt=0, le=LARGEST_NUMBER, json_schema_extra={"exclusiveMinimum": SMALLEST_NUMBER}),
    AfterValidator(_check_not_tiny),
]
NotNegative = Annotated[float, Field(ge=0, le=LARGEST_NUMBER)]
Share = Annotated[float, Field(gt=0, le=1)]
Name = Annotated[str, Field(max_length=63, pattern=r"^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$")]
NamespaceName = Annotated[str, Field(max_length=63, pattern=r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$")]
ObjectName = Annotated[
    str, Field(max_length=253, pattern=r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$")
]


def _parse_percent(text: object) -> float:
    if not isinstance(text, str) or not re.match(_PERCENT_PATTERN, text):
        raise ValueError("must be a percentage above 0% and up to 100%, such as 0.1% or 90%")
    return float(text[:-1]) / 100


# From 0.000001% to 100%.
_PERCENT_PATTERN = r"^(100(\.0{1,6})?|[1-9][0-9]?(\.[0-9]{1,6})?|0\.[0-9]{0,5}[1-9]0{0,6})%$"
Percent = Annotated[
    float,
    BeforeValidator(_parse_percent),
    PlainSerializer(lambda share: f"{100 * share:.6f}".rstrip("0").rstrip(".") + "%", return_type=str),
    WithJsonSchema({"type": "string", "pattern": _PERCENT_PATTERN, "maxLength": 16}),
]
"""Written as "0.1%", and held as a share: 0.001."""
LabelName = Annotated[str, Field(max_length=128, pattern=r"^[a-zA-Z_][a-zA-Z0-9_]*(\.[-a-zA-Z0-9_./]+)?$")]
"""Prometheus 3 also has names such as k8s.pod.name."""


def default_as_written(text: str) -> Any:
    """A duration's or a percentage's default, written as users write it so that the schema shows it so."""
    return Field(default=text)


def default_of_new_field(text: str) -> Any:
    """A default that the API server must not fill in, since an older controller refuses a field that it does not know.

    It is for a field that joins a released object. The schema only describes it.
    """

    def describe(schema: dict[str, Any]) -> None:
        schema["description"] += f" Default: {schema.pop('default')}."

    return Field(default=text, json_schema_extra=describe)


class Metadata(Model):
    """Kubernetes' own object metadata. The server adds many more fields, which Seawall passes over."""

    model_config = ConfigDict(extra="ignore")

    name: ObjectName
    namespace: NamespaceName | None = None
    labels: dict[str, str] | None = None
    annotations: dict[str, str] | None = None

    @property
    def key(self) -> tuple[str, str]:
        return self.namespace or "default", self.name
