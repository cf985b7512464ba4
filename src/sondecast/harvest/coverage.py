"""Which places a feed covers, and what it would download for them, without asking its host."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sondecast.columns import Floats
from sondecast.feeds.declaration import Domain, Feed
from sondecast.grib.grid import Lattice
from sondecast.grib.projections import ConformalCone, Earth, LatLon, Projection, RotatedPole
from sondecast.harvest.plan import Plan
from sondecast.harvest.readings import Points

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
