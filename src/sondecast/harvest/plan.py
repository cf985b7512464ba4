"""Work out what a feed would download for some places, without asking its host."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sondecast.columns import GROUND_CLEARANCE_M, Floats
from sondecast.config import USUAL_TOP_HPA
from sondecast.feeds.declaration import DeclaredField, Domain, Feed, MeshDomain
from sondecast.feeds.parameters import FieldKey, Parameter, PressureLevel, VerticalLevel
from sondecast.grib.grid import Grid, Lattice
from sondecast.grib.projections import ConformalCone, Earth, LatLon, Projection, RotatedPole
from sondecast.harvest.readings import Points, Readings
from sondecast.physics.air import standard_height_m
from sondecast.sphere import Bounds, signed_deg, unwrapped

# The strongest high on record, 1084 hPa in Siberia, lifted the low levels some 450 m.
_HIGHEST_ABOVE_STANDARD_M = 500
# In a deep winter low, the upper levels sink further than that.
_LOWEST_BELOW_STANDARD_M = 900
# Guessing too high here only fetches a level that is then left out.
_USUALLY_ABOVE_STANDARD_M = -200
# A good day's lift reaches this far above a mountain launch.
_ROOM_ABOVE_LAUNCH_M = 2500
_EARTH = Earth(6_371_229)
_SEA_LEVEL = np.zeros(1)
_PROBES_ACROSS = 33

_Levels = set[VerticalLevel | None]


def top_hpa_over(highest_m: float, tops_hpa: Sequence[int]) -> int:
    """Return the first of these column tops that is well above this height, or else the last."""
    needed_m = highest_m + _ROOM_ABOVE_LAUNCH_M
    return next((p for p in tops_hpa if standard_height_m(100 * p) >= needed_m), tops_hpa[-1])


def raised_over(feed: Feed, highest_m: float) -> Feed:
    """Return the feed with enough levels for a launch at this height."""
    usual_hpa = min(feed.levels_hpa, default=USUAL_TOP_HPA)
    top_hpa = top_hpa_over(highest_m, sorted({usual_hpa, *feed.higher_hpa}, reverse=True))
    return feed.with_levels(hpa for hpa in feed.higher_hpa if hpa >= top_hpa)


class FieldPlan:
    """Which fields of a step to fetch, leaving out pressure levels that are under the ground.

    A level near the ground has its height fetched first, and the rest only if that is clear of it.
    """

    def __init__(self, feed: Feed, ground_m: Floats) -> None:
        self._feed, self._ground_m = feed, ground_m
        self._possible = self._levels_clear_at(_HIGHEST_ABOVE_STANDARD_M)
        self._sure = self._levels_clear_at(_USUALLY_ABOVE_STANDARD_M)

    def first_fields(self, hour: int) -> list[DeclaredField]:
        """Return the fields that are surely needed, and the heights of the doubtful levels."""
        return [
            field
            for field in self._feed.fields_at(hour)
            if field.level in self._sure or (field.level in self._possible and _is_height(field))
        ]

    def possible_fields(self, hour: int) -> list[DeclaredField]:
        """Return the fields of every level that may be clear, to be fetched in one go."""
        return [field for field in self._feed.fields_at(hour) if field.level in self._possible]

    def further_fields(self, hour: int, first: Readings) -> list[DeclaredField]:
        """Return the other fields of the doubtful levels that ``first`` shows to be clear."""
        heights = {
            it: first.get(FieldKey(Parameter.HEIGHT, it)) for it in self._possible - self._sure
        }
        return self._rest_of(
            {it for it, read in heights.items() if read and self._clears(read.values)}, hour
        )

    def levels_expected(self, hour: int) -> NDArray[np.int64]:
        """Return for each point how many of the step's levels are sure to be above its ground."""
        lowest_m = [
            standard_height_m(100 * level.hpa) - _LOWEST_BELOW_STANDARD_M
            if isinstance(level, PressureLevel)
            else np.inf
            for level in self._sure & {field.level for field in self._feed.fields_at(hour)} - {None}
        ]
        return np.asarray((np.reshape(lowest_m, (-1, 1)) > self._ground_m).sum(axis=0))

    def usual_fields(self, hours: Sequence[int]) -> int:
        """Return how many fields these steps come to in the standard atmosphere."""
        clear = self._levels_clear_at(0) - self._sure
        alike = Counter(map(self._feed.first_hour_like, hours))
        return sum(
            count * (len(self.first_fields(hour)) + len(self._rest_of(clear, hour)))
            for hour, count in alike.items()
        )

    def _rest_of(self, levels: _Levels, hour: int) -> list[DeclaredField]:
        fields = self._feed.fields_at(hour) if levels else ()
        return [field for field in fields if field.level in levels and not _is_height(field)]

    def _levels_clear_at(self, lift_m: float) -> _Levels:
        """Return the surface, and the levels that clear the ground if lifted so far from usual."""
        return {None} | {
            level
            for level in self._feed.levels
            if not isinstance(level, PressureLevel)
            or self._clears(standard_height_m(100 * level.hpa) + lift_m)
        }

    def _clears(self, height_m: Floats | float) -> bool:
        return bool(np.any(height_m > self._ground_m + GROUND_CLEARANCE_M))


def _is_height(field: DeclaredField) -> bool:
    return field.row.parameter is Parameter.HEIGHT


class DownloadSize(NamedTuple):
    fields: int
    """Each is a request, but for neighbours in an indexed file."""
    mib: float


def covers(feed: Feed, points: Points) -> NDArray[np.bool_]:
    """Return whether each place is on the feed's declared grid."""
    if isinstance(feed.domain, MeshDomain):
        return _within_outline(feed.domain, points)
    return declared_lattice(feed.domain).place(points.latitudes, points.longitudes).indexes >= 0


def covered_probes(feed: Feed, bounds: Bounds) -> NDArray[np.bool_]:
    """Return whether the feed has each of some places spread evenly over an area.

    The middle one is the area's middle.
    """
    west, south, east, north = unwrapped(bounds)
    lons = signed_deg(np.linspace(west, east, _PROBES_ACROSS))
    lats, lons = np.meshgrid(np.linspace(south, north, _PROBES_ACROSS), lons)
    return covers(feed, Points(lats.ravel(), lons.ravel()))


def run_download(
    feed: Feed, ground_m: Floats = _SEA_LEVEL, hours: Sequence[int] | None = None
) -> DownloadSize:
    """Estimate a run's whole fields. They are fewer over high ground, which buries some levels."""
    own = [hour for hour in hours or feed.forecast_hours if hour not in feed.extra_hours]
    fields = FieldPlan(feed, ground_m).usual_fields(own) + len(feed.height_fields)
    return DownloadSize(fields, fields * feed.field_mib)


def _within_outline(domain: MeshDomain, points: Points) -> NDArray[np.bool_]:
    """Return whether the way east from each place crosses the outline an odd number of times."""
    inside = np.full(points.latitudes.shape, not domain.outline)
    west = min((lon for _, lon in domain.outline), default=0)
    lats, lons = points.latitudes, (points.longitudes - west) % 360 + west
    for (lat, lon), (next_lat, next_lon) in pairwise(domain.outline + domain.outline[:1]):
        if lat != next_lat:
            crossing_lon = lon + (lats - lat) * (next_lon - lon) / (next_lat - lat)
            inside ^= ((lat > lats) != (next_lat > lats)) & (lons < crossing_lon)
    return inside


def declared_grid(feed: Feed) -> Grid:
    """Return the grid of a feed that is not on a mesh."""
    assert isinstance(feed.domain, Domain)
    lattice = declared_lattice(feed.domain)
    return Grid(feed.domain.kind, lattice.columns * lattice.rows, lattice)


def declared_lattice(domain: Domain) -> Lattice:
    """Return a domain's gridpoints, from south to north whatever the order of its messages."""
    y, x = domain.south_west
    projection: Projection = RotatedPole(*domain.south_pole) if domain.south_pole else LatLon()
    if domain.lambert:
        parallel, meridian = domain.lambert
        projection = ConformalCone.lambert(_EARTH, meridian, parallel, parallel)
        x, y = (axis.item() for axis in projection.forward(np.array([y]), np.array([x])))
    return Lattice(projection, domain.columns, domain.rows, x, y, domain.step, domain.step)
