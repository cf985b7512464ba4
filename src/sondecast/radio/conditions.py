"""Says what each band will do at a place, hour by hour, and why."""

import math
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import groupby
from typing import Any, Literal

import msgspec
import numpy as np

from sondecast.contract.maps import (
    JsonObject,
    ListedHour,
    ListedModel,
    MapHour,
    RainSource,
    json_number,
)
from sondecast.contract.profile import Instant
from sondecast.errors import InputError
from sondecast.maps.store import MapStore, StoreError, area_of
from sondecast.physics.radio import BANDS, Ducts, tier
from sondecast.physics.radio.explaining import Reason, Scored
from sondecast.physics.radio.scoring import duct_gains
from sondecast.physics.radio.summary import at_points, side_by_side
from sondecast.radio import first_release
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


class Rating(JsonObject, frozen=True, kw_only=True):
    score: int | None
    tier: str | None
    terms: dict[str, float | None]
    """In dB over standard air."""
    reasons: list[str]
    imperial_reasons: list[str] | None
    """The reasons in feet and inches, or null if there is no duct or rain to give figures for."""
    unworded: list[Reason] | msgspec.UnsetType = msgspec.UNSET
    """Only in a static export: the reasons, for its page to word in another language."""


class HillRating(Rating, frozen=True, kw_only=True):
    """For two stations on hills, in the duct."""

    height_m: float
    """The height needed, above the model's ground: the duct's middle."""


class BandConditions(Rating, frozen=True, kw_only=True):
    """For two stations on the ground."""

    on_hill: HillRating | None
    """Null where no height scores more."""


class HourConditions(JsonObject, frozen=True, kw_only=True):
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
    is_first_release: bool = False
    """Whether the first release stored the hour. Its scores count a duct at any height."""
    step_hours: int | msgspec.UnsetType = msgspec.UNSET
    step_at: Instant | msgspec.UnsetType = msgspec.UNSET
    """The time of the model's own step, if that is held over to a later ``valid_at``."""


class Conditions(JsonObject, frozen=True, kw_only=True):
    """What ``sondecast conditions --json`` prints."""

    latitude: float
    longitude: float
    locator: str
    generated_at: Instant
    synthetic: bool
    models: list[ListedModel]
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
        west, south, east, north = area_of([it for hour in manifest.hours for it in hour.layers])
        raise InputError(
            f"{place.locator} ({place.latitude:.2f}, {place.longitude:.2f}) is outside the "
            f"forecast's area, which lies within latitudes {south:.1f} to {north:.1f} and "
            f"longitudes {west:.1f} to {east - 360 * (east > 180):.1f}"
        )
    return next(_conditions(store, samples, [place], now))


def conditions_at_each(
    store: MapStore,
    hours: Sequence[ListedHour],
    places: Sequence[Place],
    radar_of: RadarChoice = MapHour.radar_at,
    *,
    with_unworded: bool = False,
) -> Iterator[Conditions]:
    """Yield the conditions at each place that is in the area, reading each hour only once."""
    now = store.now()
    for first in range(0, len(places), _PLACES_AT_ONCE):
        batch = places[first : first + _PLACES_AT_ONCE]
        lats, lons = [it.latitude for it in batch], [it.longitude for it in batch]
        if samples := sample_hours(store, hours, lats, lons, now, radar_of):
            yield from _conditions(store, samples, batch, now, with_unworded)


def _conditions(
    store: MapStore,
    samples: list[Sampled],
    places: Sequence[Place],
    now: datetime,
    with_unworded: bool = False,
) -> Iterator[Conditions]:
    """Yield the conditions at each of the samples' places that some hour covers."""
    summary = side_by_side([sample.summary for sample in samples])
    is_old = np.concatenate([sample.is_first_release for sample in samples])
    by_layers = [
        first_release.as_scored(duct_gains(summary, it), summary, it, is_old) for it in BANDS
    ]
    every = Scored.on_every_band(summary, by_layers)
    for at, place in enumerate(places):
        hours, layers = [], []
        for number, layer in _steps_at(samples, at):
            sample, point = samples[number], number * len(places) + at
            bands = {it.band.name: _band(sample, at, it, point, with_unworded) for it in every}
            hours.append(_hour(sample, layer, at, bands, now))
            layers.append(layer)
        if hours:
            yield Conditions(
                latitude=round(place.latitude, 5),
                longitude=round(place.longitude, 5),
                locator=place.locator,
                generated_at=now,
                synthetic=any(hour.synthetic for hour in hours),
                models=store.kind.listed_models(layers),
                hours=hours,
            )


def _steps_at(samples: list[Sampled], at: int) -> Iterator[tuple[int, MapHour]]:
    """Yield each sample's number with its layer at a place. A step that is held comes once."""

    def basis(number: int) -> tuple[str, bool] | None:
        sample = samples[number]
        is_covered = sample.sources[at] >= 0
        return (sample.layer_at(at).folder, sample.has_radar_rain[at]) if is_covered else None

    for found, group in groupby(range(len(samples)), basis):
        numbers = [*group]
        first, last = samples[numbers[0]], samples[numbers[-1]]
        if found:
            yield numbers[0], first.layer_at(at).spanning(first.hour.valid_at, last.hour.ends_at)


def _hour(
    sample: Sampled, hour: MapHour, at: int, bands: dict[str, BandConditions], now: datetime
) -> HourConditions:
    summary = sample.summary
    radar = sample.radar if sample.has_radar_rain[at] else None
    rain_mm_h = json_number(summary.rain_mm_h[at], 2)
    return HourConditions(
        valid_at=hour.valid_at,
        reference_time=hour.reference_time,
        forecast_hour=hour.forecast_hour,
        is_now=hour.is_current(now),
        hours_from_now=hour.hours_from(now),
        is_first_release=bool(sample.is_first_release[at]),
        step_hours=hour.step_hours,
        step_at=hour.step_at,
        model=hour.model,
        levels=hour.levels,
        synthetic=(radar or hour).synthetic,
        ground_m=json_number(summary.ground_m[at], 0),
        rain_mm_h=rain_mm_h,
        rain_source="radar" if radar else "unknown" if rain_mm_h is None else hour.rain_source,
        radar_observed_at=radar.observed_at if radar else None,
        ducts=_ducts(at_points(summary.ducts, at)),
        bands=bands,
    )


def _band(
    sample: Sampled, at: int, scored: Scored, point: int, with_unworded: bool
) -> BandConditions:
    """Rate one band at a sample's place, which is ``point`` among all that were scored."""
    name, on_hill = scored.band.name, None
    has_hill = name in sample.hill_scores and not math.isnan(sample.hill_scores[name][at])
    if has_hill and (height_m := scored.hill_m(point)):
        rating = _rating(sample.hill_scores[name][at], scored, point, with_unworded, on_hill=True)
        on_hill = HillRating(**rating, height_m=height_m)
    rating = _rating(sample.scores[name][at], scored, point, with_unworded, on_hill=False)
    return BandConditions(**rating, on_hill=on_hill)


def _rating(
    score: float, scored: Scored, point: int, with_unworded: bool, *, on_hill: bool
) -> dict[str, Any]:
    gains_db = scored.gains_db(point, on_hill=on_hill)
    said = scored.explain(point, on_hill=on_hill)
    has_figures = gains_db["duct"] > 0 or gains_db["rain"] < 0 or scored.has_hill_duct(point)
    return {
        "score": None if math.isnan(score) else int(score),
        "tier": None if math.isnan(score) else tier(score),
        "terms": {name: json_number(gain_db, 2) for name, gain_db in gains_db.items()},
        "reasons": [it.text() for it in said],
        "imperial_reasons": [it.text(UNITS["imperial"]) for it in said] if has_figures else None,
        "unworded": [*map(_rounded, said)] if with_unworded else msgspec.UNSET,
    }


def _rounded(reason: Reason) -> Reason:
    return reason._replace(
        gain_db=reason.gain_db and round(reason.gain_db),
        rain_mm_h=reason.rain_mm_h and round(reason.rain_mm_h, 2),
    )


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
            {tuple(row) for row in table.T.tolist() if math.isfinite(row[1])}
        )
    ]
