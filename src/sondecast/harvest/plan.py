"""Which fields an hour needs: none of a level that lies under the ground at every point."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sondecast.columns import GROUND_CLEARANCE_M, Floats
from sondecast.feeds.declaration import Domain, Feed
from sondecast.feeds.parameters import Parameter
from sondecast.grib.grid import Lattice
from sondecast.grib.projections import ConformalCone, Earth, LatLon, Projection, RotatedPole
from sondecast.harvest.readings import Key, Points, Readings, Want
from sondecast.physics.air import standard_height_m

# The strongest high on record, 1084 hPa in Siberia, lifted the low levels some 450 m.
_HIGHEST_ABOVE_STANDARD_M = 500
# In a deep winter low, the upper levels sink further than that.
_LOWEST_BELOW_STANDARD_M = 900
# Guessing too high here only fetches a level that is then left out.
_USUALLY_ABOVE_STANDARD_M = -200
# A good day's lift reaches this far above a mountain launch.
_ROOM_ABOVE_LAUNCH_M = 2500


def top_hpa_over(highest_m: float, tops_hpa: Sequence[int]) -> int:
    """The first of these column tops that is well above the highest launch, or else the last."""
    needed_m = highest_m + _ROOM_ABOVE_LAUNCH_M
    return next((p for p in tops_hpa if standard_height_m(100 * p) >= needed_m), tops_hpa[-1])


def raised_over(feed: Feed, highest_m: float) -> Feed:
    top_hpa = top_hpa_over(highest_m, sorted({feed.levels_hpa[-1], *feed.higher_hpa}, reverse=True))
    return feed.with_levels(hpa for hpa in feed.higher_hpa if hpa >= top_hpa)


class Plan:
    """A level near the ground has its height fetched first, and the rest only if it is clear."""

    def __init__(self, feed: Feed, ground_m: Floats) -> None:
        self._feed, self._ground_m = feed, ground_m
        self._possible = self._levels_clear_at(_HIGHEST_ABOVE_STANDARD_M)
        self._sure = self._levels_clear_at(_USUALLY_ABOVE_STANDARD_M)
        self._doubtful = [hpa for hpa in self._possible if hpa not in self._sure]

    def first_wants(self, hour: int) -> list[Want]:
        return self._wants(None, hour) + [
            want
            for hpa in self._possible
            for want in self._wants(hpa, hour)
            if hpa in self._sure or _is_height(want)
        ]

    def further_wants(self, hour: int, first: Readings) -> list[Want]:
        wants = []
        for hpa in self._doubtful:
            height = first.get(Key(Parameter.HEIGHT, hpa))
            if height and self._clears(height.values):
                wants += [w for w in self._wants(hpa, hour) if not _is_height(w)]
        return wants

    def levels_expected(self, hour: int) -> NDArray[np.int64]:
        """For each point, how many of the hour's levels are sure to be above its ground."""
        offered = [hpa for hpa in self._sure if self._wants(hpa, hour)]
        lowest_m = [standard_height_m(100 * hpa) - _LOWEST_BELOW_STANDARD_M for hpa in offered]
        return np.asarray((np.reshape(lowest_m, (-1, 1)) > self._ground_m).sum(axis=0))

    def usual_fields(self, hours: tuple[int, ...]) -> int:
        """About how many fields these hours come to."""
        clear = [hpa for hpa in self._levels_clear_at(0) if hpa not in self._sure]
        rest = (self._wants(hpa, hour)[1:] for hpa in clear for hour in hours)
        return sum(map(len, rest)) + sum(len(self.first_wants(hour)) for hour in hours)

    def _levels_clear_at(self, lift_m: float) -> list[int]:
        levels = self._feed.levels_hpa
        return [hpa for hpa in levels if self._clears(standard_height_m(100 * hpa) + lift_m)]

    def _clears(self, height_m: Floats | float) -> bool:
        return bool(np.any(height_m > self._ground_m + GROUND_CLEARANCE_M))

    def _wants(self, hpa: int | None, hour: int) -> list[Want]:
        return [Want(row, hpa) for row in self._feed.rows_at(hpa, hour)]


def _is_height(want: Want) -> bool:
    return want.row.parameter is Parameter.HEIGHT


_EARTH = Earth(6_371_229)
_SEA_LEVEL = np.zeros(1)


@dataclass(frozen=True)
class Download:
    fields: int
    """Each is a request, but for neighbours in an indexed file."""
    mib: float


def covers(feed: Feed, points: Points) -> NDArray[np.bool_]:
    return _lattice(feed.domain).place(points.latitudes, points.longitudes).indexes >= 0


def run_download(feed: Feed, ground_m: Floats = _SEA_LEVEL, steps: int | None = None) -> Download:
    """About what one run costs. Over high ground it is less, as buried levels are not fetched."""
    fields = Plan(feed, ground_m).usual_fields(feed.forecast_hours[:steps])
    return Download(fields, fields * feed.field_mib)


def _lattice(domain: Domain) -> Lattice:
    y, x = domain.south_west
    projection: Projection = RotatedPole(*domain.south_pole) if domain.south_pole else LatLon()
    if domain.lambert:
        parallel, meridian = domain.lambert
        projection = ConformalCone.lambert(_EARTH, meridian, parallel, parallel)
        x, y = (axis.item() for axis in projection.forward(np.array([y]), np.array([x])))
    return Lattice(projection, domain.columns, domain.rows, x, y, domain.step, domain.step)
