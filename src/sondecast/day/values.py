"""The typed values that a verdict is made of: spans, peaks, hazards and a run's age.

Numbers are SI whatever the reader's units, and ``None`` is absent.
"""

import math
from datetime import UTC, datetime, timedelta
from typing import Literal

import msgspec
import numpy as np

from sondecast.columns import Floats
from sondecast.contract.catalogue import Model, ObservationModel, SmokeModel
from sondecast.reader.age import FreshnessState, age_limit_hours, freshness

LimitKind = Literal["wind", "gust", "aloft", "direction"]
HazardKind = Literal[LimitKind, "crest", "lee", "cloud", "storms", "overdevelopment", "rain"]

LIMIT_KINDS: tuple[LimitKind, ...] = ("wind", "gust", "aloft", "direction")
"""The wind that the pilot flies in, against its limits."""
WIND_KINDS: tuple[HazardKind, ...] = (*LIMIT_KINDS, "crest", "lee")


# In run intervals, on top of the usual publication lag.
_CURRENT_FOR, _DELAYED_FOR = 1.5, 3


class JsonStruct(msgspec.Struct, rename="camel", frozen=True, kw_only=True):
    """The base of values that become JSON objects. Instants carry the site's UTC offset."""


class Span(JsonStruct, frozen=True, kw_only=True):
    """The time from one forecast step to another. A lone step starts and ends at one instant."""

    start: datetime
    end: datetime


class Peak(JsonStruct, frozen=True, kw_only=True):
    value: float
    at: datetime


class Hazard(JsonStruct, frozen=True, kw_only=True):
    """One kind of thing that spoils an hour, whatever the thermals, and when in the day it does."""

    kind: HazardKind
    spans: list[Span]
    throughout: bool
    peak_mps: Peak | None
    """Of the wind in question."""
    height_m: float | None
    """Where that wind blows, unless it is at launch."""


class Distance(JsonStruct, frozen=True, kw_only=True):
    """An estimate of how far a day could be flown."""

    return_km: float
    """Out and back, both ways together. This is the day's one number."""
    downwind_km: float
    hours: float
    """How long there are climbs to fly on, with no hazard."""


class ModelFacts(JsonStruct, frozen=True, kw_only=True):
    """A model's grid and schedule, from ``models.json``. The defaults serve if it has none."""

    grid_km: float | None = None
    run_interval_hours: float = 6
    typical_publication_lag_hours: float = 6
    run_hours: tuple[int, ...] | None = None
    """The runs that the publisher builds, in UTC, when they are not all of the model's."""

    @classmethod
    def of(cls, model: Model | SmokeModel | ObservationModel) -> "ModelFacts":
        return msgspec.convert(model, cls, from_attributes=True)


class RunAge(JsonStruct, frozen=True, kw_only=True):
    model: str
    reference_time: datetime
    age_hours: float
    freshness: FreshnessState


def known(value: float) -> float | None:
    """Return a plain float rounded to two decimals, or ``None`` for NaN."""
    return round(float(value), 2) if math.isfinite(value) else None


def all_known(*series: Floats) -> list[list[float | None]]:
    """Return ``known`` of each value as ``[step, series]``, which for many is quicker."""
    steps: list[list[float]] = np.array(series).round(2).T.tolist()
    return [[it if math.isfinite(it) else None for it in values] for values in steps]


def overdue_times(reference_time: datetime, facts: ModelFacts) -> tuple[datetime, datetime]:
    """Return the time after which a run is delayed, and the time after which it is stale."""
    delayed_at, stale_at = (
        reference_time + timedelta(hours=age_limit_hours(reference_time, facts, intervals))
        for intervals in (_CURRENT_FOR, _DELAYED_FOR)
    )
    return delayed_at, stale_at


def run_age(model: str, reference_time: datetime, now: datetime, facts: ModelFacts) -> RunAge:
    """Judge a run's age by the schedule on which its model is built."""
    age = freshness(
        reference_time, facts, current_intervals=_CURRENT_FOR, stale_intervals=_DELAYED_FOR, now=now
    )
    return RunAge(
        model=model,
        reference_time=reference_time.astimezone(UTC),
        age_hours=round(age.age_hours, 2),
        freshness=age.state,
    )
