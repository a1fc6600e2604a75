"""Floors that hold at known times."""

from datetime import UTC, datetime
from typing import Annotated, Self
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError
from pydantic import AfterValidator, ConfigDict, Field, model_validator

from seawall.api.base import Model, Name, PositiveDuration, Replicas, cel, exactly_one_rule, require_exactly_one


def _check_cron(expression: str) -> str:
    try:
        next(CronSim(expression, datetime(2000, 1, 1, tzinfo=UTC)))
    except CronSimError as error:
        raise ValueError(f"not a cron expression ({error}): write minute, hour, day, month and weekday") from None
    except StopIteration:
        raise ValueError("this cron expression never fires") from None
    return expression


def _check_time_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(f"{name!r} is not a time zone: use a name such as Europe/Berlin or UTC") from None
    return name


Cron = Annotated[str, Field(max_length=128, pattern=r"^\s*\S+(\s+\S+){4}\s*$"), AfterValidator(_check_cron)]


class Schedule(Model):
    """A floor for a known event. Seawall starts early, so that the replicas are ready when it begins."""

    model_config = ConfigDict(json_schema_extra=cel(exactly_one_rule("end", "duration")))

    name: Name
    """What reasons call this schedule."""
    start: Cron
    """When it begins, as five cron fields, such as `0 8 * * MON-FRI`."""
    end: Cron | None = None
    """When it ends, as five cron fields."""
    duration: PositiveDuration | None = None
    """How long it lasts, in place of end."""
    time_zone: Annotated[str, Field(max_length=64), AfterValidator(_check_time_zone)] = "UTC"
    """The IANA time zone in which start and end are read."""
    min_replicas: Replicas
    """The count to keep meanwhile, within maxReplicas and every quota."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        require_exactly_one(self, "end", "duration")
        return self
