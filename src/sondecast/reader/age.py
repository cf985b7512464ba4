"""Judge whether a run is current, delayed or stale, by its model's schedule."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import chain, islice
from typing import Literal, Protocol

from sondecast.clock import in_utc, runs_after
from sondecast.errors import InputError

FreshnessState = Literal["current", "delayed", "stale"]


class RunSchedule(Protocol):
    """How often a model runs, and how late. Any entry of the catalogue is one.

    One that also has ``run_hours`` is judged by those, which need not be evenly spaced.
    """

    @property
    def run_interval_hours(self) -> float: ...
    @property
    def typical_publication_lag_hours(self) -> float: ...


@dataclass(frozen=True)
class Freshness:
    """Whether a run is current, delayed or stale, and its age."""

    state: FreshnessState
    age_hours: float


def freshness(
    reference_time: datetime,
    schedule: RunSchedule,
    *,
    current_intervals: float,
    stale_intervals: float,
    now: datetime | None = None,
) -> Freshness:
    """Judge a run's age by its model's schedule.

    After its usual lag, a run is current for up to ``current_intervals`` run intervals, delayed for
    up to ``stale_intervals``, and then stale.
    """
    if not 0 <= current_intervals <= stale_intervals:
        raise InputError("give 0 ≤ current_intervals ≤ stale_intervals, such as 1.5 and 3")
    age = in_utc(now or datetime.now(UTC)) - in_utc(reference_time)
    age_hours = max(0.0, age / timedelta(hours=1))
    if age_hours <= age_limit_hours(reference_time, schedule, current_intervals):
        return Freshness("current", age_hours)
    is_delayed = age_hours <= age_limit_hours(reference_time, schedule, stale_intervals)
    return Freshness("delayed" if is_delayed else "stale", age_hours)


def age_limit_hours(reference_time: datetime, schedule: RunSchedule, intervals: float) -> float:
    """Return a run's age once its usual lag, and so many of the intervals after it, have passed."""
    lag, run_hours = schedule.typical_publication_lag_hours, getattr(schedule, "run_hours", None)
    if not run_hours or math.isinf(intervals):
        return lag + intervals * schedule.run_interval_hours
    run, whole = in_utc(reference_time), int(intervals)
    start, end = islice(chain([run], runs_after(run, run_hours)), whole, whole + 2)
    return lag + (start - run + (intervals - whole) * (end - start)) / timedelta(hours=1)
