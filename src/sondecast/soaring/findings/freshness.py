"""How old a run is, for a model of its schedule."""

from datetime import UTC, datetime, timedelta
from typing import Literal

from sondecast.soaring.findings.finding import Record

# In run intervals, on top of the usual publication lag.
_CURRENT_FOR, _DELAYED_FOR = 1.5, 3


class ModelFacts(Record, frozen=True, kw_only=True):
    """A model's entry in ``models.json``. The defaults stand in when there is none."""

    grid_km: float | None = None
    run_interval_hours: float = 6
    typical_publication_lag_hours: float = 6


class RunAge(Record, frozen=True, kw_only=True):
    model: str
    reference_time: datetime
    age_hours: float
    freshness: Literal["current", "delayed", "stale"]


def run_age(model: str, reference_time: datetime, now: datetime, facts: ModelFacts) -> RunAge:
    age_hours = max(0.0, (now - reference_time) / timedelta(hours=1))
    waited_hours, interval = (
        age_hours - facts.typical_publication_lag_hours,
        facts.run_interval_hours,
    )
    return RunAge(
        model=model,
        reference_time=reference_time.astimezone(UTC),
        age_hours=round(age_hours, 2),
        freshness="current"
        if waited_hours <= _CURRENT_FOR * interval
        else "delayed"
        if waited_hours <= _DELAYED_FOR * interval
        else "stale",
    )
