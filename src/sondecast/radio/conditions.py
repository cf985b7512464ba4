"""Says what each band will do at a place, hour by hour, and why."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Literal

import numpy as np

from sondecast.contract.maps import JsonObject, MapHour, RainSource
from sondecast.contract.profile import Instant
from sondecast.errors import InputError
from sondecast.maps.store import MapStore, StoreError
from sondecast.physics.radio import BANDS, Band, Ducts, Summary, reasons, terms, tier
from sondecast.physics.radio.summary import at_points, side_by_side
from sondecast.radio.reading import RadarChoice, Sampled, sample_hours
from sondecast.sites.locators import Place
from sondecast.units import UNITS

# Every hour of these is in memory together.
_PLACES_AT_ONCE = 150


class ListedDuct(JsonObject, frozen=True, kw_only=True):
    """A duct over the place. Heights are above the model's ground."""

    kind: Literal["ground-based", "elevated"]
    base_m: float
    top_m: float
    strength_m_units: float
    lowest_trapped_mhz: float


class BandConditions(JsonObject, frozen=True, kw_only=True):
    """One band's score in one hour, with its terms and reasons."""

    score: int | None
    tier: str | None
    terms: dict[str, float | None]
    """In dB over standard air."""
    reasons: list[str]
    imperial_reasons: list[str] | None
    """The reasons in feet and inches, or null if there is no duct or rain to give figures for."""


class HourConditions(JsonObject, frozen=True, kw_only=True):
    """The air at the place in one hour, and every band's score."""

    valid_at: Instant
    reference_time: Instant
    forecast_hour: int
    is_now: bool
    hours_from_now: int
    """0 only for the hour that holds the clock."""
    model: str
    levels: str
    synthetic: bool
    ground_m: float | None
    rain_mm_h: float | None
    rain_source: RainSource | Literal["radar"]
    radar_observed_at: Instant | None
    ducts: list[ListedDuct]
    bands: dict[str, BandConditions]


class Conditions(JsonObject, frozen=True, kw_only=True):
    """What ``sondecast conditions --json`` prints."""

    latitude: float
    longitude: float
    locator: str
    generated_at: Instant
    synthetic: bool
    hours: list[HourConditions]
    """Every hour that can be read and whose area holds the place, past ones too."""


def conditions_at(
    store: MapStore,
    place: Place,
    now: datetime | None = None,
    radar_of: RadarChoice = MapHour.radar_at,
) -> Conditions:
    """Return the conditions at a place in every hour of the map.

    Raises ``InputError`` when there is no forecast, or none for the place.
    """
    now, manifest = now or store.now(), store.manifest()
    if not (manifest and manifest.hours):
        raise InputError(
            f"there is no forecast in {store.storage.location}; run `sondecast propagation` first, "
            "or name its folder with --output"
        )
    samples = sample_hours(store, manifest.hours, place.latitude, place.longitude, now, radar_of)
    is_whole = len(samples) == len(manifest.hours)
    samples = [sample for sample in samples if sample.is_covered[0]]
    if not (samples or is_whole):
        raise StoreError(
            f"no hour in {store.storage.location} can be read for {place.locator}; run "
            "`sondecast propagation` again, after deleting any folder that a warning names"
        )
    if not samples:
        west, south, east, north = manifest.hours[-1].image_bounds
        raise InputError(
            f"{place.locator} ({place.latitude:.2f}, {place.longitude:.2f}) is outside the "
            f"forecast's area, which lies within latitudes {south:.1f} to {north:.1f} and "
            f"longitudes {west:.1f} to {east:.1f}"
        )
    summary = side_by_side([sample.summary for sample in samples])
    by_band = {band.name: _band_hours(band, samples, summary) for band in BANDS}
    hours = [
        _hour(sample, {name: its_hours[at] for name, its_hours in by_band.items()}, now)
        for at, sample in enumerate(samples)
    ]
    return _conditions(place, hours, now)


def conditions_at_each(
    store: MapStore, hours: Sequence[MapHour], places: Sequence[Place]
) -> Iterator[Conditions]:
    """Yield the conditions at each place that is in the area, reading each hour only once."""
    now = store.now()
    for first in range(0, len(places), _PLACES_AT_ONCE):
        batch = places[first : first + _PLACES_AT_ONCE]
        lats, lons = [it.latitude for it in batch], [it.longitude for it in batch]
        found: list[list[HourConditions]] = [[] for _ in batch]
        for sampled in sample_hours(store, hours, lats, lons, now):
            singles = [_only(sampled, at) for at in range(len(batch))]
            by_band = {band.name: _band_hours(band, singles, sampled.summary) for band in BANDS}
            for at in np.flatnonzero(sampled.is_covered):
                bands = {name: its_places[at] for name, its_places in by_band.items()}
                found[at].append(_hour(singles[at], bands, now))
        for place, its_hours in zip(batch, found, strict=True):
            if its_hours:
                yield _conditions(place, its_hours, now)


def _conditions(place: Place, hours: list[HourConditions], now: datetime) -> Conditions:
    return Conditions(
        latitude=round(place.latitude, 5),
        longitude=round(place.longitude, 5),
        locator=place.locator,
        generated_at=now,
        synthetic=any(hour.synthetic for hour in hours),
        hours=hours,
    )


def _only(sampled: Sampled, at: int) -> Sampled:
    one = slice(at, at + 1)
    return replace(
        sampled,
        is_covered=sampled.is_covered[one],
        summary=at_points(sampled.summary, one),
        scores={name: scores[one] for name, scores in sampled.scores.items()},
        has_radar_rain=sampled.has_radar_rain[one],
    )


def _hour(sample: Sampled, bands: dict[str, BandConditions], now: datetime) -> HourConditions:
    hour, summary = sample.hour, sample.summary
    radar = sample.radar if sample.has_radar_rain[0] else None
    rain_mm_h = _rounded(summary.rain_mm_h[0], 2)
    return HourConditions(
        valid_at=hour.valid_at,
        reference_time=hour.reference_time,
        forecast_hour=hour.forecast_hour,
        is_now=hour.is_current(now),
        hours_from_now=hour.hours_from(now),
        model=hour.model,
        levels=hour.levels,
        synthetic=(radar or hour).synthetic,
        ground_m=_rounded(summary.ground_m[0], 0),
        rain_mm_h=rain_mm_h,
        rain_source="radar" if radar else "unknown" if rain_mm_h is None else hour.rain_source,
        radar_observed_at=radar.observed_at if radar else None,
        ducts=_ducts(summary.ducts),
        bands=bands,
    )


def _band_hours(band: Band, samples: list[Sampled], summary: Summary) -> list[BandConditions]:
    gains = terms(summary, band)
    scores = [_rounded(sample.scores[band.name][0], 0) for sample in samples]
    return [
        BandConditions(
            score=None if points is None else int(points),
            tier=None if points is None else tier(points),
            terms={name: _rounded(gain_db[at], 2) for name, gain_db in gains._asdict().items()},
            reasons=reasons(summary, band, at, gains),
            imperial_reasons=reasons(summary, band, at, gains, UNITS["imperial"])
            if gains.duct[at] > 0 or gains.rain[at] < 0
            else None,
        )
        for at, points in enumerate(scores)
    ]


def _ducts(ducts: Ducts) -> list[ListedDuct]:
    """List the ducts, lowest first. One that is best for both VHF and microwaves comes once."""
    table = np.array([ducts.base_m, ducts.top_m, ducts.strength_m_units, ducts.lowest_trapped_ghz])
    return [
        ListedDuct(
            kind="elevated" if base_m else "ground-based",
            base_m=base_m,
            top_m=top_m,
            strength_m_units=round(strength, 2),
            lowest_trapped_mhz=round(1000 * ghz, 1),
        )
        for base_m, top_m, strength, ghz in sorted(
            {tuple(row) for row in table[..., 0].T.tolist() if math.isfinite(row[1])}
        )
    ]


def _rounded(value: float, places: int) -> float | None:
    return None if math.isnan(value) else round(float(value), places) + 0.0
