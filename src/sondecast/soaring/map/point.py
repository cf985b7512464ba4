"""The forecast for any place on the soaring map, as a launch there would have it.

This module loads no kernel.
"""

from dataclasses import dataclass
from datetime import date

import msgspec
import numpy as np

from sondecast.clock import zone_at
from sondecast.contract.encoding import LATEST_VERSION, as_object, compact
from sondecast.contract.maps import JsonObject, MapManifest, MapRun, json_number
from sondecast.contract.profile import Cell, Instant, Profile, ProfileSite, Run
from sondecast.day.values import HazardKind
from sondecast.errors import InputError
from sondecast.grib.grid import Indexes, Lattice
from sondecast.grib.mesh import MOST_MOVED_CELLS
from sondecast.harvest.ground import Launches
from sondecast.harvest.readings import Points
from sondecast.language import listed, tr
from sondecast.maps.reading import Shard, opened
from sondecast.maps.store import MapStore
from sondecast.soaring.map import tiles, variables
from sondecast.soaring.map.table import hour_of
from sondecast.sphere import great_circle_km
from sondecast.text import quoted

POINT_ID = "point"
"""The ``site.id`` of a place's profile."""
_MESH_REACH_CELLS = MOST_MOVED_CELLS + 2
_SAME_CELL_KM = 0.05


class NoMapError(InputError):
    """The output has no soaring map, or none of the model that was asked for."""


class OffMapError(InputError):
    """The map does not have the place. It is worded when shown, as readers may share one."""

    def __str__(self) -> str:
        return _off_map_text(*self.args)


@dataclass(frozen=True)
class Point:
    """A place's profile, with the run and the cell that it comes from."""

    profile: Profile
    run: MapRun
    cell: int

    def document(self) -> bytes:
        """Return the profile as a launch's is published, in the latest contract."""
        return compact(as_object(self.profile))


class PointHour(JsonObject, frozen=True, kw_only=True):
    valid_at: Instant
    values: dict[str, float | None]
    """By the variable's name: what the pictures show in the place's cell."""
    hazards: list[HazardKind]


class PointDay(JsonObject, frozen=True, kw_only=True):
    day: date
    distance_km: float


class PointValues(JsonObject, frozen=True, kw_only=True):
    hours: list[PointHour]
    days: list[PointDay]


def read_point(
    store: MapStore,
    manifest: MapManifest | None,
    latitude: float,
    longitude: float,
    model: str | None = None,
    height_m: float | None = None,
) -> Point:
    """Return a place's profile from a model, or else from the finest that has the place.

    Its cell is chosen as a launch's is: the nearest, unless that is water beside land, or another
    around it is nearer to ``height_m``. Raises ``NoMapError``, ``OffMapError`` or ``StoreError``.
    """
    if not -180 <= longitude <= 180:
        longitude = round((longitude + 180) % 360 - 180, 9)
    runs = _runs(manifest, model)
    for run in runs:
        with opened(store, run) as (lattice, shards):
            if not (found := _cell_at(lattice, shards, latitude, longitude, height_m)):
                continue
            cells, chosen = found
            ground_m = shards[variables.GROUND.name].at(cells).item()
            columns = tiles.read_cell(
                store.storage, run.folder, lattice, len(run.hours), cells.item()
            )
            hours = (
                hour_of(it.valid_at, column) for it, column in zip(run.hours, columns, strict=True)
            )
            name = place_name(latitude, longitude)
            profile = Profile(
                schema_version=LATEST_VERSION,
                model=run.model,
                run=Run(run.reference_time, run.generated_at),
                site=ProfileSite(
                    POINT_ID,
                    name,
                    latitude,
                    longitude,
                    float(ground_m),
                    zone_at(latitude, longitude),
                    chosen,
                ),
                semantics=run.semantics,
                hours=[*filter(None, hours)],
            )
        return Point(profile, run, cells.item())
    raise OffMapError(runs, latitude, longitude)


def point_values(store: MapStore, point: Point) -> PointValues:
    """Return what the map's layers hold in a point's cell. Raises ``StoreError``."""
    cells, shown = np.array([point.cell]), (*variables.MEASURES, variables.BLUE)
    with opened(store, point.run) as (_, shards):
        values = {it.name: it.physical(shards[it.name].at(cells)[:, 0]).tolist() for it in shown}
        hazards = shards[variables.HAZARDS.name].at(cells)[:, 0].tolist()
        days = _days(shards, cells)
    hours = [
        PointHour(
            valid_at=hour.valid_at,
            values={name: json_number(its[step], 3) for name, its in values.items()},
            hazards=[
                it for bit, it in enumerate(variables.HAZARD_KINDS) if hazards[step] >> bit & 1
            ],
        )
        for step, hour in enumerate(point.run.hours)
    ]
    return PointValues(hours=hours, days=days)


def point_days(store: MapStore, run: MapRun, latitude: float, longitude: float) -> list[PointDay]:
    """Return a place's distances in a run, or none if it is off the map. Raises ``StoreError``."""
    with opened(store, run) as (lattice, shards):
        found = _cell_at(lattice, shards, latitude, longitude, None)
        return _days(shards, found[0]) if found else []


def place_name(latitude: float, longitude: float) -> str:
    """Name a place by its position, like ``46.500° N, 8.000° E``."""
    north, east = "S" if latitude < 0 else "N", "W" if longitude < 0 else "E"
    return f"{abs(latitude):.3f}° {north}, {abs(longitude):.3f}° {east}"


def _runs(manifest: MapManifest | None, model: str | None) -> list[MapRun]:
    if not (runs := manifest and manifest.runs):
        raise NoMapError(
            "there is no soaring map yet; set `map` under [soaring], or build with --map W,S,E,N"
        )
    if not (wanted := [run for run in runs if model is None or run.model == model.lower()]):
        others = ", ".join(run.model for run in runs)
        raise NoMapError(f"the soaring map has no model {quoted(model or '')}; it has {others}")
    return wanted


def _cell_at(
    lattice: Lattice,
    shards: dict[str, Shard],
    latitude: float,
    longitude: float,
    height_m: float | None,
) -> tuple[Indexes, Cell] | None:
    """Return the cell that stands for a place, as an array of one, and how it was chosen."""
    place = Points(np.array([latitude], float), np.array([longitude], float))
    if lattice.nearest_cells(place.latitudes, place.longitudes) < 0:
        return None
    around, corners = _corners(lattice, shards, place)
    ground_m = variables.GROUND.physical(shards[variables.GROUND.name].at(around))
    launches = Launches(place, np.array([height_m], float), np.zeros(1, bool), is_classic=False)
    land_shares = 1.0 - shards[variables.WATER.name].at(around)
    if not (cell := launches.chosen_ground(corners, ground_m, land_shares).cells[0]):
        return None
    apart_km = great_circle_km(cell.latitude, cell.longitude, corners.latitudes, corners.longitudes)
    return around[[apart_km.argmin()]], msgspec.convert(as_object(cell), Cell)


def _corners(lattice: Lattice, shards: dict[str, Shard], place: Points) -> tuple[Indexes, Points]:
    """Return the four cells that a launch would choose among, and their places as one column."""
    if variables.NORTH.name not in shards:
        corners = Points(*lattice.corners(place.latitudes, place.longitudes))
        return lattice.nearest_cells(corners.latitudes, corners.longitudes).ravel(), corners
    row, column = divmod(lattice.nearest_cells(place.latitudes, place.longitudes), lattice.columns)
    reach = np.arange(-_MESH_REACH_CELLS, _MESH_REACH_CELLS + 1)
    rows = (row + reach).clip(0, lattice.rows - 1).repeat(len(reach))
    columns = np.tile((column + reach).clip(0, lattice.columns - 1), len(reach))
    cells, (lats, lons) = rows * lattice.columns + columns, lattice.places_at(columns, rows)
    north, east = (
        it.physical(shards[it.name].at(cells)) for it in (variables.NORTH, variables.EAST)
    )
    lats, lons, nearest = lats + north, lons + east, []
    apart_km = great_circle_km(place.latitudes, place.longitudes, lats, lons)
    for _ in range(4):
        nearest.append(at := apart_km.argmin())
        # Several of the grid's cells may hold the same one of the mesh.
        apart_km[great_circle_km(lats[at], lons[at], lats, lons) < _SAME_CELL_KM] = np.inf
    return cells[nearest], Points(lats[nearest, None], lons[nearest, None])


def _days(shards: dict[str, Shard], cells: Indexes) -> list[PointDay]:
    if not (shard := shards.get(variables.DISTANCE.name)):
        return []
    distances_km = variables.DISTANCE.physical(shard.at(cells)[:, 0]).round(1).tolist()
    return [
        PointDay(day=date.fromisoformat(day), distance_km=km)
        for day, km in zip(shard.attributes["days"], distances_km, strict=True)
        if not np.isnan(km)
    ]


def _off_map_text(runs: list[MapRun], latitude: float, longitude: float) -> str:
    west, south, east, north = runs[-1].image_bounds
    is_within = south <= latitude <= north and (longitude - west) % 360 <= east - west
    place, models = place_name(latitude, longitude), listed([run.model for run in runs], "or")
    if is_within:
        return tr("{place} is outside the area of {models}", place=place, models=models)
    return tr(
        "{place} is off the soaring map, which reaches from {south_west} to {north_east}",
        place=place,
        south_west=place_name(south, west),
        north_east=place_name(north, east - 360 * (east > 180)),
    )
