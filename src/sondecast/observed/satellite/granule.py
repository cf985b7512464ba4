"""A granule's measurements at some points, and many granules at once."""

from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np

from sondecast.clock import utc_text
from sondecast.columns import Floats
from sondecast.feeds.goes import SatelliteFeed
from sondecast.harvest.readings import SYNTHETIC_MARK, Points
from sondecast.observed.satellite.chunks import read_pixels
from sondecast.observed.satellite.hdf5 import GranuleError, Variable, describe
from sondecast.observed.satellite.listing import Granule
from sondecast.observed.satellite.navigation import Axis, Pixels, View, locate
from sondecast.wire import FetchError, Session
from sondecast.wire.errors import StoppedError
from sondecast.wire.remote_file import RemoteFile

PROJECTION = "goes_imager_projection"
_VIEW = (
    "longitude_of_projection_origin",
    "perspective_point_height",
    "semi_major_axis",
    "semi_minor_axis",
)
_SCALING = ("scale_factor", "add_offset")
_STORAGE = ("_FillValue", "valid_range", "_Unsigned")
# The index is in pieces of a kilobyte or two, gathered at both ends of the file.
_BLOCK_BYTES = 32 * 1024
# Threads beyond the gate, which decode while the gate stays full.
_SPARE_THREADS = 2


@dataclass(frozen=True)
class Measurements:
    """By point. Both are NaN where nothing was measured."""

    values: Floats
    quality: Floats
    """The provider's flag: 0 is the best."""
    synthetic: bool


class GranuleFile:
    """A granule whose index has been read. Raises ``GranuleError`` or ``FetchError``."""

    def __init__(self, feed: SatelliteFeed, granule: Granule, session: Session) -> None:
        self._feed, self._session = feed, session
        self._file = RemoteFile(session, granule.url, granule.size_bytes, block_bytes=_BLOCK_BYTES)
        self.variables = describe(
            self._file,
            {
                feed.variable: _STORAGE + _SCALING,
                feed.quality_variable: _STORAGE,
                "x": _SCALING,
                "y": _SCALING,
                PROJECTION: _VIEW,
                "/": ("time_coverage_start", "production_data_source"),
            },
        )
        about = self.variables["/"].attributes
        self.synthetic = about.get("production_data_source") == SYNTHETIC_MARK.decode()
        _check_time(about.get("time_coverage_start"), granule, feed)

    def view(self) -> View:
        projection = self._variable(PROJECTION)
        view = View(*(projection.numbers(name)[0] for name in _VIEW))
        if not (view.height_m > 0 and 0 < view.polar_radius_m <= view.equator_radius_m):
            raise GranuleError(f"{PROJECTION} does not describe the Earth")
        return view

    def axis(self, name: str) -> Axis:
        variable = self._variable(name)
        scale, offset = self.scaling(name)
        # These numbers have no checksum, but a fixed grid's steps are all the same.
        steps = np.unique(np.diff(variable.values if variable.dtype[1:2] in ("i", "u") else []))
        if len(steps) != 1 or not steps[0] * scale:
            raise GranuleError(f"{name} is not an evenly spaced scan angle")
        return Axis(offset + scale * variable.values[0], scale * steps[0], len(variable.values))

    def scaling(self, name: str) -> tuple[float, float]:
        variable = self._variable(name)
        scale, offset = variable.numbers("scale_factor", 1) + variable.numbers("add_offset", 0)
        if not np.isfinite([scale, offset]).all():
            raise GranuleError(f"{name} has no usable add_offset or scale_factor")
        return scale, offset

    def locate(self, points: Points) -> Pixels:
        x, y = self.axis("x"), self.axis("y")
        return locate(self.view(), x, y, points.latitudes, points.longitudes)

    def values(self, pixels: Pixels) -> Floats:
        name, (low, high) = self._feed.variable, self._feed.limits
        scale, offset = map(np.float32, self.scaling(name))
        # In single precision, as every NetCDF reader does it.
        values: Floats = (self.stored(name, pixels).astype("f4") * scale + offset).astype(float)
        if (beyond := (values < low) | (values > high)).any():
            raise GranuleError(
                f"{name} is {values[beyond][0]:g}, beyond the physical limits of {low} to {high}"
            )
        return values

    def stored(self, name: str, pixels: Pixels) -> Floats:
        variable = self._variable(name)
        if variable.shape != (len(self._variable("y").values), len(self._variable("x").values)):
            raise GranuleError(f"{name} does not lie on the grid of y and x")
        return read_pixels(self._session, self._file, variable, pixels)

    def _variable(self, name: str) -> Variable:
        if name not in self.variables:
            raise GranuleError(f"it has no variable {name}")
        return self.variables[name]


def measure(
    feed: SatelliteFeed, granule: Granule, points: Points, session: Session
) -> Measurements:
    file = GranuleFile(feed, granule, session)
    pixels = file.locate(points)
    values, quality = np.full((2, len(points.latitudes)), np.nan)
    values[pixels.points] = file.values(pixels)
    # At night there are no values, and so no flags to fetch.
    pixels = pixels.where(np.isfinite(values[pixels.points]))
    quality[pixels.points] = file.stored(feed.quality_variable, pixels)
    return Measurements(np.where(np.isnan(quality), np.nan, values), quality, file.synthetic)


def measure_each(
    feed: SatelliteFeed, wanted: Mapping[Granule, Points], session: Session
) -> Iterator[tuple[Granule, Measurements | GranuleError | FetchError]]:
    """Each granule as it is finished, with its measurements or with why there are none."""
    with ThreadPoolExecutor(session.gate_size(feed.url) + _SPARE_THREADS, "granule") as pool:
        reads = {pool.submit(measure, feed, each, wanted[each], session): each for each in wanted}
        try:
            for read in as_completed(reads):
                error = read.exception()
                if isinstance(error, GranuleError | FetchError) and type(error) is not StoppedError:
                    yield reads[read], error
                else:
                    yield reads[read], read.result()
        except BaseException:
            session.cancel()
            pool.shutdown(wait=False, cancel_futures=True)
            raise


def _check_time(stated: object, granule: Granule, feed: SatelliteFeed) -> None:
    try:
        began = datetime.fromisoformat(str(stated))
        apart = abs(began - granule.observed_at)
    except (ValueError, TypeError):
        return
    if apart > timedelta(minutes=feed.cadence_minutes) / 2:
        raise GranuleError(f"it holds the scan of {utc_text(began)}, not the one in its name")
