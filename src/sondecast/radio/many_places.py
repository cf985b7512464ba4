"""The conditions at hundreds of places, with each hour read and worked out only once."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sondecast.contract.propagation import Hour
from sondecast.physics.radio import BANDS
from sondecast.radio.conditions import Conditions, HourConditions, _band_hours, _hour
from sondecast.radio.reading import Sampled, sample_hours
from sondecast.radio.store import ScoreStore
from sondecast.sites.locators import Place

# Every hour of these is in memory together.
_PLACES_AT_ONCE = 150


def conditions_at_each(
    store: ScoreStore, hours: Sequence[Hour], places: Sequence[Place]
) -> Iterator[Conditions]:
    """What ``conditions_at`` gives for each. Places outside the area are left out."""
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
                yield Conditions(
                    latitude=round(place.latitude, 5),
                    longitude=round(place.longitude, 5),
                    locator=place.locator,
                    generated_at=now,
                    synthetic=any(hour.synthetic for hour in its_hours),
                    hours=its_hours,
                )


def _only(sampled: Sampled, at: int) -> Sampled:
    def cut(whole: Any) -> Any:
        if isinstance(whole, np.ndarray):
            return whole[..., at : at + 1]
        return type(whole)(**{name: cut(part) for name, part in vars(whole).items()})

    return replace(
        sampled,
        is_covered=cut(sampled.is_covered),
        summary=cut(sampled.summary),
        scores={name: cut(scores) for name, scores in sampled.scores.items()},
        has_radar_rain=cut(sampled.has_radar_rain),
    )
