"""Reads each hour's air over a fan, and puts the coverage's document together."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from typing import Any

import numpy as np

from sondecast.columns import Floats
from sondecast.contract.maps import ListedHour, ListedModel, credit_notes
from sondecast.language import tr
from sondecast.maps.store import MapStore
from sondecast.physics.radio import band_at
from sondecast.radio.coverage import document, losses, reach
from sondecast.radio.coverage.sightlines import Sightlines
from sondecast.radio.map_kind import caveats
from sondecast.radio.paths.forecast import frequency_notes, place_notes
from sondecast.radio.paths.stations import End, Stations
from sondecast.radio.reading import sample_hours
from sondecast.terrain.fan import FanGround

USUAL_RADIALS = 72
COVERAGE_MODE = "SSB"
"""Unless another is given. In CW, standard air fills the usual range, so no opening would show."""
_USUAL_KM_BELOW_MHZ = ((2000, 600.0), (20_000, 400.0), (40_000, 200.0), (100_000, 100.0))
_USUAL_HIGHEST_KM = 50.0
_BEST_HOURS = 3


def usual_range_km(frequency_mhz: float) -> float:
    """Return how far a good opening on a band is worth following."""
    return next((km for mhz, km in _USUAL_KM_BELOW_MHZ if frequency_mhz < mhz), _USUAL_HIGHEST_KM)


def air_key(hour: ListedHour, now: datetime) -> tuple[str, ...]:
    """Return what is the same for hours with the same air. Nothing in a folder ever changes."""
    return tuple((it.radar_at(now) or it).folder for it in hour.layers)


def steps_of(hours: Sequence[ListedHour], now: datetime) -> list[ListedHour]:
    """Join the hours under which one long step is listed."""
    groups = ([*group] for _, group in groupby(hours, lambda it: air_key(it, now)))
    return [held[0].spanning(held[0].valid_at, held[-1].ends_at) for held in groups]


@dataclass(frozen=True)
class Site:
    """Where the station stands, and what it sees from there."""

    end: End
    lines: Sightlines
    is_own: bool = False
    """Whether the place is ``[station]``'s."""


class Coverer:
    """One station on one band. Its margins in standard air are found once, for every hour."""

    def __init__(self, site: Site, stations: Stations) -> None:
        self._site, self._stations, self._fan = site, stations, site.lines.ground.fan
        self._squares = reach.Squares(self._fan)
        self._standard = losses.standard_losses(site.lines, stations)
        self._standard_db = self._margin_db(self._standard)

    def hour(
        self, store: MapStore, step: ListedHour, now: datetime
    ) -> document.CoverageHour | None:
        """Return a step's margins, or ``None`` if it cannot be read or is all gaps."""
        lats, lons = self._fan.at(losses.columns_km(self._fan))
        if not (samples := sample_hours(store, [step], lats.ravel(), lons.ravel(), now)):
            return None
        is_native = np.array([it.levels == "native" for it in step.layers])[samples[0].sources]
        found = losses.hour_losses(self._site.lines, self._stations, samples[0].summary, is_native)
        if np.isnan(margin_db := self._margin_db(found)).all():
            return None
        layers, gain_db = [it for it, _ in samples[0].shares()], margin_db - self._standard_db
        return document.CoverageHour(
            valid_at=step.valid_at,
            ends_at=step.ends_at,
            is_now=step.is_current(now),
            hours_from_now=step.hours_from(now),
            synthetic=any(it.synthetic for it in (*layers, samples[0].radar) if it),
            models=[it.model for it in layers],
            ducts_known=found.are_ducts_known,
            rain_known=found.is_rain_known,
            openings=reach.openings(self._fan, margin_db, gain_db, found.letters),
            new_squares=self._squares.gained(self._filled(margin_db), self._standard_db),
            **self._margins(found),
        )

    def coverage(
        self,
        now: datetime,
        hours: Sequence[document.CoverageHour] = (),
        models: Sequence[ListedModel] = (),
        notes: Sequence[str] = (),
    ) -> document.Coverage:
        """Return the document with some hours. ``models`` may hold more than they used."""
        site, stations, ground = self._site, self._stations, self._site.lines.ground
        used = [it for it in models if any(it.slug in hour.models for hour in hours)]
        here, there = (
            document.CoverageEnd(antenna_m=height_m, gain_dbi=it.gain_dbi, power_w=it.power_w)
            for height_m, it in zip(stations.heights_m, stations.budget.ends, strict=True)
        )
        band = band_at(stations.frequency_mhz)
        return document.Coverage(
            generated_at=now.replace(microsecond=0),
            synthetic=ground.synthetic or any(hour.synthetic for hour in hours),
            synthetic_ground=ground.synthetic,
            locator=site.end.place.locator,
            latitude=round(site.end.place.latitude, 5),
            longitude=round(site.end.place.longitude, 5),
            ground_m=round(float(ground.ground_m[0, 0]), 1),
            is_own=site.is_own or stations.own_side is not None,
            band=band.name if band else None,
            frequency_mhz=stations.frequency_mhz,
            polarisation=stations.polarisation,
            mode=stations.budget.mode,
            here=here,
            there=there,
            greatest_loss_db=round(stations.budget.greatest_loss_db, 1),
            bearings_deg=self._fan.bearings_deg.round(2).tolist(),
            ranges_km=self._fan.ranges_km.round(3).tolist(),
            mechanism_letters=document.MECHANISM_LETTERS,
            notes=[*notes, *_hour_notes(hours, used), *station_notes(site.end, ground, stations)],
            sources=list(ground.sources),
            credits=list(ground.credits),
            models=used,
            best_hours=_best(hours),
            standard=document.Margins(**self._margins(self._standard)),
            hours=list(hours),
        )

    def _margin_db(self, found: losses.Losses) -> Floats:
        return np.asarray((self._stations.budget.greatest_loss_db - found.loss_db).round(1) + 0.0)

    def _filled(self, margin_db: Floats) -> Floats:
        """Put standard air in the forecast's gaps, so that no square is lost for lack of data."""
        return np.where(np.isnan(margin_db), self._standard_db, margin_db)

    def _margins(self, found: losses.Losses) -> dict[str, Any]:
        margin_db = self._margin_db(found)
        is_gap = np.isnan(margin_db)
        reach_km = np.where(is_gap.all(axis=1), np.nan, reach.reach_km(self._fan, margin_db >= 0))
        return {
            "margin_db": [_listed(row) for row in margin_db],
            "mechanisms": ["".join(row) for row in found.letters.tolist()],
            "reach_km": _listed(reach_km.round(1)),
            "squares": self._squares.in_reach(self._filled(margin_db)),
            "known_share": math.floor(1000 * (1 - is_gap.mean())) / 1000,
        }


def station_notes(end: End, ground: FanGround, stations: Stations) -> list[str]:
    """Return the notes that hold in any air."""
    ghz = stations.frequency_mhz / 1000
    return [*map(str, ground.notes), *place_notes([end]), *frequency_notes(ghz)]


def forecast_notes(asked: int, hours: Sequence[document.CoverageHour]) -> list[str]:
    """Return what a reader must know when some of the steps that were asked for gave no hour."""
    if not (hours or asked):
        return [tr("There is no forecast, so the figures are for a standard atmosphere.")]
    if not hours:
        return [
            tr(
                "The forecast does not cover this place, so the figures are for a standard "
                "atmosphere."
            )
        ]
    notes = []
    if hours[-1].hours_from_now < 0:
        last = f"{hours[-1].valid_at:%Y-%m-%d %H}"
        notes.append(tr("These hours are past: the last was {time} UTC.", time=last))
    if lacking := asked - len(hours):
        notes.append(
            tr(
                "{some} of the forecast's steps could not be read, or miss this place.",
                some=lacking,
            )
        )
    return notes


def _hour_notes(
    hours: Sequence[document.CoverageHour], used: Sequence[ListedModel]
) -> Iterator[str]:
    if hours and (known := min(hour.known_share for hour in hours)) < 1:
        yield tr(
            "As few as {percent}% of the places have figures. The rest are left blank, "
            "and their squares are counted as in standard air.",
            percent=int(100 * known),
        )
    if unknown := [f"{hour.valid_at:%H}" for hour in hours if not hour.rain_known]:
        yield tr(
            "Rain is unknown in places, and left out there, at {hours} UTC.",
            hours=", ".join(unknown),
        )
    yield from caveats(used)
    if not all(hour.ducts_known for hour in hours):
        yield tr("So no duct is counted there, and an opening may be better than these figures.")
    yield from credit_notes(used)


def _best(hours: Sequence[document.CoverageHour]) -> list[datetime]:
    def worth(hour: document.CoverageHour) -> tuple[int, float]:
        spans = ((it.to_deg - it.from_deg) % 360 + 1 for it in hour.openings)
        sizes = (
            span * it.reach_km * it.gain_db for span, it in zip(spans, hour.openings, strict=True)
        )
        return len(hour.new_squares), sum(sizes)

    good = [it for it in hours if it.hours_from_now >= 0 and any(worth(it))]
    return [hour.valid_at for hour in sorted(good, key=worth, reverse=True)[:_BEST_HOURS]]


def _listed(values: Floats) -> list[float | None]:
    return [None if math.isnan(it) else it for it in values.tolist()]
