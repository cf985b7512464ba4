"""How old a run is, for a model of its schedule."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal, Protocol

from sondecast.errors import InputError

FreshnessState = Literal["current", "delayed", "stale"]


class Schedule(Protocol):
    """Any entry of the catalogue is one."""

    @property
    def run_interval_hours(self) -> float: ...
    @property
    def typical_publication_lag_hours(self) -> float: ...


@dataclass(frozen=True)
class Freshness:
    state: FreshnessState
    age_hours: float


def freshness(
    reference_time: datetime,
    schedule: Schedule,
    *,
    current_intervals: float,
    stale_intervals: float,
    now: datetime | None = None,
) -> Freshness:
    """A run is current, and then delayed, for that many run intervals after its usual lag."""
    if not 0 <= current_intervals <= stale_intervals:
        raise InputError("give 0 ≤ current_intervals ≤ stale_intervals, such as 1.5 and 3")
    age = in_utc(now or datetime.now(UTC)) - in_utc(reference_time)
    age_hours = max(0.0, age / timedelta(hours=1))
    interval, lag = schedule.run_interval_hours, schedule.typical_publication_lag_hours
    if age_hours <= current_intervals * interval + lag:
        return Freshness("current", age_hours)
    is_delayed = age_hours <= stale_intervals * interval + lag
    return Freshness("delayed" if is_delayed else "stale", age_hours)


def in_utc(instant: datetime) -> datetime:
    """A time with no zone is taken as UTC, as on the command line."""
    return instant.astimezone(UTC) if instant.tzinfo else instant.replace(tzinfo=UTC)
