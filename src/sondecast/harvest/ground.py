"""Choose the cell of a model that stands for each launch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from sondecast.columns import LEAST_LAND_SHARE, Floats
from sondecast.contract.profile import Cell
from sondecast.errors import SondecastError
from sondecast.feeds.declaration import DeclaredField
from sondecast.feeds.parameters import LAND, TERRAIN, FieldKey, Parameter
from sondecast.grib import Grid
from sondecast.harvest.readings import Points, Readings, StepReader
from sondecast.physics.air import rough_height_m
from sondecast.sites import Site
from sondecast.sphere import great_circle_km, signed_deg
from sondecast.units import SAME_WATER_M

_FARTHEST_KM = 20
_CORNERS = 4
_TERRAIN_TOLERANCE_M = 1000


class _Corners(Points):
    """The four cells around each point: every point's first, then every point's second."""

    def points_on(self, grid: Grid) -> Points:
        return Points(*grid.located().corners(self.latitudes, self.longitudes))


@dataclass(frozen=True)
class ModelGround:
    """The cells that were chosen for the launches, and the model's terrain in them."""

    heights_m: Floats
    """At every launch, for each member in turn. NaN off the grid."""
    cells: list[Cell | None]
    """``None`` off the grid, and wherever the nearest cell is taken without a look around."""

    @property
    def land_shares(self) -> Floats:
        shares = [0.0 if cell and cell.water else 1.0 for cell in self.cells]
        return np.resize(shares, self.heights_m.shape)


@dataclass(frozen=True)
class Launches:
    """The places where windgrams are wanted, and what is known of the real ground there."""

    points: Points
    heights_m: Floats
    """NaN where it is not known."""
    is_wet: NDArray[np.bool_]
    """Whether the terrain survey takes this model's nearest cell for water."""
    is_classic: bool
    """Everything is then read as windgram 0.9 reads it."""

    @classmethod
    def of(cls, sites: Sequence[Site], model: str, *, is_classic: bool) -> "Launches":
        heights_m = np.array([site.launch_height_m for site in sites], dtype=float)
        is_wet = np.array([site.is_on_water_in(model) for site in sites])
        return cls(Points.of(sites), heights_m, is_wet, is_classic)

    def read_ground(
        self,
        reader: StepReader,
        fields: Sequence[DeclaredField],
        read_weather: Callable[[Points], Readings],
    ) -> ModelGround:
        """Read the terrain, and choose a cell for each launch.

        ``fields`` are the terrain and then, if there are any, the surface pressure and land mask.
        A mesh's terrain may cover its rim, so ``read_weather`` shows which cells have values.
        """
        terrain, *others = fields
        if self.is_classic:
            where, others = self.points, [field for field in others if field.key != LAND]
        else:
            where = _Corners(self.points.latitudes, self.points.longitudes)
        # Read alone and first, the terrain sets the grid, and loads the decoder for the rest.
        readings = reader.read([terrain], where)
        readings |= reader.read(others, where)
        check_terrain(fields, readings)
        heights_m, mask = readings[TERRAIN].values, readings.get(LAND)
        assert reader.grid
        for weather in read_weather(where).values() if reader.grid.mesh else ():
            heights_m[np.isnan(weather.values)] = np.nan
        if self.is_classic:
            return self.nearest_ground(heights_m)
        corners = where.points_on(reader.grid)
        return self.chosen_ground(corners, heights_m, mask.values if mask else None)

    def highest_m(self, ground: ModelGround) -> float:
        """Return the greatest height of a launch on the grid, or of the model's ground at one."""
        ground_m = ground.heights_m[: len(self.heights_m)]
        return float(np.fmax(self.heights_m, ground_m)[np.isfinite(ground_m)].max())

    def points_on(self, ground: ModelGround) -> Points:
        """Return where to read a field so that each launch gets its own cell."""
        latitudes, longitudes = self.points.latitudes.copy(), self.points.longitudes.copy()
        for point, cell in enumerate(ground.cells):
            if cell and cell.choice != "nearest":
                latitudes[point], longitudes[point] = cell.latitude, cell.longitude
        return Points(latitudes, longitudes)

    def nearest_ground(self, heights_m: Floats) -> ModelGround:
        """Return the ground of the nearest cells, from the terrain as read at ``points``."""
        return ModelGround(heights_m, [None] * len(self.heights_m))

    def chosen_ground(
        self, corners: Points, heights_m: Floats, land_shares: Floats | None
    ) -> ModelGround:
        """Choose among the four cells around each launch. In an ensemble, member 0 chooses."""
        points, count = self.points, len(self.heights_m)
        lats, lons = corners.latitudes, corners.longitudes
        distances_km = great_circle_km(points.latitudes, points.longitudes, lats, lons)
        by_member_m = heights_m.reshape(-1, _CORNERS, count)
        masks = np.full(lats.shape, np.nan) if land_shares is None else land_shares
        masks = masks.reshape(-1, _CORNERS, count)[0]
        cells: list[Cell | None] = []
        taken = np.zeros(count, dtype=int)
        for point in range(count):
            around_m, apart_km = by_member_m[0, :, point], distances_km[:, point]
            nearest = int(np.nan_to_num(apart_km, nan=np.inf).argmin())
            if np.isnan(around_m[nearest]):
                taken[point] = nearest
                cells.append(None)
                continue
            is_water = _water(around_m, masks[:, point], nearest, bool(self.is_wet[point]))
            launch_m = float(self.heights_m[point])
            corner, choice = _choose(around_m, apart_km, is_water, nearest, launch_m)
            taken[point] = corner
            cells.append(
                Cell(
                    latitude=round(float(lats[corner, point]), 5),
                    longitude=round(signed_deg(float(lons[corner, point])), 5),
                    distance_km=float(apart_km[corner]),
                    choice=choice,
                    nearest_elevation_m=float(around_m[nearest]),
                    water=None if is_water is None else bool(is_water[corner]),
                    launch_height_m=None if np.isnan(launch_m) else launch_m,
                )
            )
        return ModelGround(by_member_m[:, taken, np.arange(count)].ravel(), cells)


def check_terrain(fields: Sequence[DeclaredField], readings: Readings) -> None:
    """Raise if the surface pressure, where it was read, shows the terrain to be in another unit."""
    names, key = {field.key: field.name for field in fields}, FieldKey(Parameter.PRESSURE)
    if key in names and {key, TERRAIN} <= readings.keys():
        ground_m, implied_m = readings[TERRAIN].values, rough_height_m(readings[key].values)
        if (wrong := np.abs(implied_m - ground_m) > _TERRAIN_TOLERANCE_M).any():
            raise SondecastError(
                f"{names[TERRAIN]} gives a ground of {ground_m[wrong][0]:.0f} m where {names[key]} "
                f"implies {implied_m[wrong][0]:.0f} m; the provider may have changed its unit"
            )


def _water(
    around_m: Floats, land_shares: Floats, nearest: int, is_wet: bool
) -> NDArray[np.bool_] | None:
    """Return which of the four cells are water, or ``None`` if that is not known.

    With no land mask, a survey that found water speaks for all cells at its level or the sea's.
    """
    if np.isfinite(land_shares[nearest]):
        return land_shares < LEAST_LAND_SHARE
    if is_wet:
        return np.asarray(
            np.minimum(abs(around_m - around_m[nearest]), abs(around_m)) < SAME_WATER_M
        )
    return None


def _choose(
    around_m: Floats,
    apart_km: Floats,
    is_water: NDArray[np.bool_] | None,
    nearest: int,
    launch_m: float,
) -> tuple[int, Literal["nearest", "height", "land"]]:
    """Return the land cell whose height is closest to the launch's, and why it was chosen."""
    is_water = np.zeros(_CORNERS, dtype=bool) if is_water is None else is_water
    usable = np.flatnonzero(~is_water & np.isfinite(around_m) & (apart_km <= _FARTHEST_KM))
    misfits_m = np.nan_to_num(abs(around_m - launch_m))
    corner = min(usable.tolist(), key=lambda n: (misfits_m[n], apart_km[n]), default=nearest)
    return corner, "nearest" if corner == nearest else "land" if is_water[nearest] else "height"
