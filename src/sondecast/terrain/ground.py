"""A radio path's ground, and the hilltop in a locator's square. It loads no GDAL."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sondecast.columns import Floats
from sondecast.language import Phrase, clauses, tr
from sondecast.physics.path.link import TerrainProfile
from sondecast.sites.locators import Place, Square, locator_of

SHORTEST_KM, LONGEST_KM = 0.05, 3000.0
STEP_KM = 0.06
"""Finer than the tiles' 90 m, so that no ridge falls between two points."""

LONGEST_LOCATOR = 6
"""A longer one is a square under 1 km across, and was chosen for its spot."""
HILLY_FROM_M = 30.0
"""A smaller rise may be no more than trees or roofs, which Copernicus's heights include."""

# In seconds of arc. The first is for large squares, and the second is the tiles' own spacing.
_STEPS_S = (15, 3, 1)
_MOST_POINTS, _PEAKS_FOLLOWED = 120_000, 40


@dataclass(frozen=True)
class GroundProfile:
    """The ground along a path, with where it came from."""

    profile: TerrainProfile
    sources: tuple[str, ...]
    """Names of data sets and files, without their folders."""
    credits: tuple[str, ...] = ()
    """What a licence asks to be shown with the profile."""
    notes: tuple[Phrase, ...] = ()
    """Sentences on what had to be assumed."""
    synthetic: bool = False

    @property
    def footnotes(self) -> list[str]:
        """The sources, credits and notes for a drawing, which may be shared by itself."""
        return [sources_note(self.sources, self.credits), *map(str, self.notes)]


def sources_note(sources: Sequence[str], credits: Sequence[str]) -> str:
    """Return the sentence that names the ground's sources, and credits their makers."""
    named = tr("Ground: {sources}", sources=", ".join(map(tr, sources)))
    return clauses([named, *credits]) + "."


class Hilltop(NamedTuple):
    """The highest ground in a locator's square, where microwave stations tend to stand."""

    place: Place
    ground_m: float
    above_centre_m: float

    @property
    def is_hilly(self) -> bool:
        return self.above_centre_m >= HILLY_FROM_M


def highest_in(square: Square, heights_m: Callable[[Floats, Floats], Floats]) -> Hilltop | None:
    """Return a square's highest point, or ``None`` if its centre has no height.

    A lattice is laid over the square, and then finer ones around its highest points. ``heights_m``
    gives NaN where it knows no height.
    """
    south, west, north, east = (round(3600 * edge) for edge in square)
    area_s2 = (north - south) * (east - west)
    steps_s = _STEPS_S[area_s2 < _MOST_POINTS * _STEPS_S[1] ** 2 :]
    centre = np.array([[south + north], [west + east]]) // 2
    points = _lattice(range(south, north, steps_s[0]), range(west, east, steps_s[0]))
    for step_s, finer_s in zip(steps_s, (*steps_s[1:], 0), strict=True):
        # A point on an edge may belong to the next square, or to the next tile.
        is_inside = ((points > [[south], [west]]) & (points < [[north], [east]])).all(axis=0)
        points = np.hstack([centre, points[:, is_inside]])
        found_m = heights_m(points[0] / 3600, points[1] / 3600)
        if np.isnan(found_m[0]):
            return None
        ranked = np.argsort(-found_m, kind="stable")[:_PEAKS_FOLLOWED]
        if finer_s:
            around = range(-step_s, step_s + 1, finer_s)
            offsets = _lattice(around, around)[:, np.newaxis]
            points = (points[:, ranked, np.newaxis] + offsets).reshape(2, -1)
    latitude, longitude = (points[:, ranked[0]] / 3600).round(5).tolist()
    top_m = float(found_m[ranked[0]])
    place = Place(latitude, longitude, locator_of(latitude, longitude))
    return Hilltop(place, top_m, top_m - float(found_m[0]))


def _lattice(rows: range, columns: range) -> Floats:
    return np.reshape(np.meshgrid(rows, columns), (2, -1)).astype(float)
