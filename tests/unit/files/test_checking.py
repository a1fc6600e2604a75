from typing import Literal

import pytest
from pydantic import BaseModel, Field, model_validator

from seawall.files.checking import InputErrors, parse_model
from seawall.files.parsing import parse_documents


class Step(BaseModel, extra="forbid", strict=True):
    level: float = Field(gt=0)
    shape: Literal["ramp", "square"] = "ramp"
    marker: bool | str = ""


class Plan(BaseModel, extra="forbid", strict=True):
    lowest: int = 0
    highest: int
    steps: list[Step] = []
    named: dict[str, Step] = {}

    @model_validator(mode="after")
    def _check(self):
        if self.lowest > self.highest:
            raise ValueError("lowest is above highest")
        return self


def errors(text):
    with pytest.raises(InputErrors) as failure:
        parse_model(Plan, parse_documents(text, "f")[0])
    return list(map(str, failure.value.errors))


def test_a_valid_document_becomes_the_model():
    assert parse_model(Plan, parse_documents("highest: 3", "f")[0]) == Plan(highest=3)


def test_every_error_has_its_line_field_and_cause():
    assert errors("highest: '3'\nsteps:\n- level: 0\n- shape: sqare\n  marker: [1]\n") == [
        'f:1: highest: must be a whole number, not "3"; take the quotes off',
        "f:3: steps[0].level: must be more than 0, not 0",
        "f:4: steps[1].level: is required",
        """f:4: steps[1].shape: must be 'ramp' or 'square', not "sqare"; did you mean square?""",
        "f:5: steps[1].marker: must be true or false or text, not a list",
    ]


def test_a_misspelt_field_is_one_error_and_hides_no_rule_across_fields():
    assert errors("lowest: 5\nhihgest: 3\n") == [
        "f:1: lowest: lowest is above highest",
        "f:2: hihgest: unknown field; did you mean highest?",
    ]


def test_errors_within_a_misspelt_field_are_found_on_their_own_lines():
    assert errors("highest: 3\nnmed:\n  a:\n    levle: -1\n") == [
        "f:2: nmed: unknown field; did you mean named?",
        "f:4: nmed.a.levle: unknown field; did you mean level?",
        "f:4: nmed.a.levle: must be more than 0, not -1",
    ]


def test_a_field_at_the_wrong_depth_is_told_where_it_belongs():
    assert errors("highest: 3\nsteps:\n- level: 1\n  lowest: 1\n  colour: red") == [
        "f:4: steps[0].lowest: unknown field here; it belongs at the top",
        "f:5: steps[0].colour: unknown field; the fields here are level, shape, marker",
    ]


def test_a_document_that_is_no_mapping_is_refused():
    assert errors("just words") == ['f:1: must be a mapping, not "just words"']


def test_control_characters_in_a_key_are_spelt_out():
    [error] = errors('highest: 3\n"\\e[2J": 1')
    assert "\\x1b[2J" in error


def test_a_rule_that_needs_a_bad_field_says_nothing():
    assert errors("lowest: 5\nhighest: many\n") == ['f:2: highest: must be a whole number, not "many"']
