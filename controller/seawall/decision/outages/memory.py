"""What a restart must not forget of an incident. It is part of `status.state`."""

from typing import Literal

from pydantic import BaseModel


class IncidentMemory(BaseModel):
    """A breaker whose incident is under way, or was given up on."""

    active: bool = False
    trials: int = 0
    passed_trial: bool = False
    given_up: Literal["unknown", "halfOpen"] | None = None


class OutageMemory(BaseModel):
    incidents: dict[str, IncidentMemory] = {}
    baseline: int | None = None
    """The count from before the incident."""
    run_up: int | None = None
    """The count without what connections or a queue have added in the last two minutes."""
    recovering: bool = False
    prolonged: bool = False
    """The incident has lasted so long that the baseline is no longer held."""
    relapses: int = 0
    quota_breaker: str | None = None
    """The breaker whose whenOpen.maxReplicas stays on after the incident, since that was a quick relapse."""
