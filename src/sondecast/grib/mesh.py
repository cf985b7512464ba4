"""Find places on an unstructured mesh, and resample its cells to a regular grid.

A mesh's messages only name it. Where its cells lie is given by two fields of their own.
"""

import math
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from sondecast.columns import Floats
from sondecast.grib.framing import GribError, UnsupportedGridError
from sondecast.grib.grid import Indexes, Lattice, MeshId, Placement, cell_centres, outside_error
from sondecast.grib.projections import LatLon, wrap_degrees
from sondecast.sphere import Bounds, great_circle_km, unwrapped

if TYPE_CHECKING:
    from sondecast.grib.field import Field

MOST_RESAMPLED_CELLS = 2_000_000
"""About as many as HRRR has. A larger area is resampled more coarsely than its mesh."""

LOSSLESS_SPACING = 0.85
"""A grid this much finer than a mesh has room for all of its cells, each near its own place."""
MOST_MOVED_CELLS = 2
"""How many rows and columns from its place a mesh's cell may be held."""

_COORDINATES = {(0, 191, 1): "CLAT", (0, 191, 2): "CLON"}
# No place in a triangle is more than 0.9 spacings from its centre, and cells vary in size.
_REACH_SPACINGS = 1.5
_CORNERS = 4
_SPACING_SAMPLES, _SPACING_NEIGHBOURS = 9, 12
# Space is cut into cubes of 50 km, and only the cells in cubes beside a place are searched.
_CUBES_ACROSS = 256
_CUBE_STRIDES = np.array([_CUBES_ACROSS**2, _CUBES_ACROSS, 1], np.int32)
_CUBES_BESIDE = np.array([*product((-1, 0, 1), repeat=3)]) @ _CUBE_STRIDES
# Spread over the whole earth, fewer cells than this would reach beyond the next cube.
_FEWEST_CELLS_FOR_CUBES = 500_000
_CELLS_AT_ONCE = 2**17
# Up to this many pairs of a place and a cell, comparing them all is quicker than loading SciPy.
_MOST_COMPARISONS = 20_000_000

_Degrees = NDArray[np.float32]
_Search = Callable[[Floats], tuple[Floats, Indexes]]
"""From unit vectors to their chords and their nearest centres' numbers, as ``[place, rank]``."""


@dataclass(frozen=True)
class Mesh:
    """The centres of a mesh's cells. Its methods do what those of a ``Lattice`` do."""

    id: MeshId
    latitudes: _Degrees = field(compare=False, repr=False)
    longitudes: _Degrees = field(compare=False, repr=False)
    checksum: int
    """Of the coordinates, so that meshes can be compared without them."""

    @classmethod
    def of(cls, latitudes: "Field", longitudes: "Field") -> "Mesh":
        """Return the mesh of a ``CLAT`` and a ``CLON``. Raise ``GribError`` if they are no pair."""
        mesh_id = latitudes.grid.mesh_id
        if mesh_id is None or mesh_id != longitudes.grid.mesh_id:
            raise GribError(
                f"CLAT ({latitudes.grid}) and CLON ({longitudes.grid}) are not of one mesh"
            )
        lats, lons = latitudes.values(np.float32), longitudes.values(np.float32)
        is_known = np.isfinite(lats) & np.isfinite(lons)
        lats[~is_known] = lons[~is_known] = np.nan
        if (
            not is_known.any()
            or any(np.nanmin(axis) == np.nanmax(axis) for axis in (lats, lons))
            or np.nanmax(np.abs(lats)) > 90.01
            or np.nanmax(np.abs(lons)) > 360.01
        ):
            raise GribError("CLAT and CLON do not hold latitudes and longitudes in degrees")
        return cls(mesh_id, lats, lons, zlib.crc32(lons.data, zlib.crc32(lats.data)))

    def place(self, lats: Floats, lons: Floats) -> Placement:
        """Return the nearest centre, by great circle, to each place."""
        indexes = self.nearest_cells(lats, lons)
        cell_lats, cell_lons = self._centres(indexes)
        distances_km = great_circle_km(lats, lons, cell_lats, cell_lons)
        return Placement.of(indexes, cell_lats, cell_lons, distances_km, np.zeros(len(indexes)))

    def corners(self, lats: Floats, lons: Floats) -> tuple[Floats, Floats]:
        """Return the latitudes and longitudes of the four centres nearest to each place.

        Each array is ``[corner, place]``, with NaN off the mesh.
        """
        return self._centres(_remembered_corners(self, lats.tobytes(), lons.tobytes()))

    def middle(self) -> tuple[Floats, Floats]:
        """Return the latitude and longitude of a cell in the middle."""
        return self._centres(self._middle_cell)

    def nearest_cells(self, lats: Floats, lons: Floats) -> Indexes:
        """Return each place's index, or −1 off the mesh. The arrays are broadcast together."""
        lats, lons = np.broadcast_arrays(lats, lons)
        _, indexes = self._neighbours(lats.ravel(), lons.ravel(), 1, self._reach)
        return indexes.reshape(lats.shape)

    def cells_within(self, bounds: Bounds | None, *, loses_none: bool = False) -> "Resampled":
        """Return a regular grid over the part of ``bounds`` that is on the mesh.

        With ``loses_none`` it is a little finer, and holds every one of the mesh's cells there.
        """
        return _resampled(self, bounds, loses_none)

    @cached_property
    def spacing_deg(self) -> float:
        """The side of a square as large as a usual cell, in degrees of latitude."""
        known = np.flatnonzero(np.isfinite(self.latitudes))
        # Even steps would all fall on the small cells at the icosahedron's corners.
        shares = np.arange(1, _SPACING_SAMPLES + 1) * math.sqrt(2) % 1
        samples = known[(shares * len(known)).astype(int)]
        count = min(_SPACING_NEIGHBOURS + 1, len(known))
        chords, _ = self._neighbours(*self._centres(samples), count, 2)
        # The cells fill a disc, in which the mean square of the distance is half the radius's.
        cell_areas = 2 * math.pi * (chords**2).mean(axis=0) / count
        spacing_deg = math.degrees(math.sqrt(np.median(cell_areas)))
        if not 0 < spacing_deg < math.inf:
            raise GribError("CLAT and CLON do not hold the centres of a mesh's cells")
        return spacing_deg

    @property
    def _reach(self) -> float:
        """How far from a centre a place is still on the mesh, in earth radii."""
        return _REACH_SPACINGS * math.radians(self.spacing_deg)

    @cached_property
    def _middle_cell(self) -> Indexes:
        cells = np.flatnonzero(np.isfinite(self.latitudes))
        cells = cells[:: 1 + len(cells) // _CELLS_AT_ONCE]
        vectors = _unit_vectors(*self._centres(cells))
        return cells[[(vectors @ vectors.mean(axis=0)).argmax()]]

    @cached_property
    def _cubes(self) -> NDArray[np.int32]:
        return _cubes_at(self.latitudes, self.longitudes)

    def _centres(self, indexes: Indexes) -> tuple[Floats, Floats]:
        lats, lons = (
            np.where(indexes < 0, np.nan, axis[indexes].astype(float))
            for axis in (self.latitudes, self.longitudes)
        )
        return lats, wrap_degrees(lons)

    def _neighbours(
        self, lats: Floats, lons: Floats, count: int, within: float
    ) -> tuple[Floats, Indexes]:
        """Return the chords to each place's nearest cells, and their indexes, as ``[rank, place]``.

        Beyond ``within`` earth radii, the chord is infinite and the index −1.
        """
        places = np.flatnonzero((np.abs(lats) <= 90) & np.isfinite(lons))
        cells = self._cells_near(lats[places], lons[places])
        centres = np.empty((len(cells), 3))
        for part in _parts(len(cells)):
            centres[part] = _unit_vectors(*self._centres(cells[part]))
        is_few = count < len(cells) and len(places) * len(cells) <= _MOST_COMPARISONS
        search = (_comparing if is_few else _in_tree)(centres, count, within)
        chords, indexes = np.full((count, len(lats)), np.inf), np.full((count, len(lats)), -1)
        for part in _parts(len(places)):
            some = places[part]
            apart, found = search(_unit_vectors(lats[some], lons[some]))
            chords[:, some], indexes[:, some] = apart.T, np.append(cells, -1)[found.T]
        return chords, indexes

    def _cells_near(self, lats: Floats, lons: Floats) -> Indexes:
        is_near = np.isfinite(self.latitudes)
        if len(is_near) >= _FEWEST_CELLS_FOR_CUBES:
            wanted = np.zeros(_CUBES_ACROSS**3, bool)
            wanted[np.unique(_cubes_at(lats, lons))[:, None] + _CUBES_BESIDE] = True
            for part in _parts(len(is_near)):
                is_near[part] &= wanted[self._cubes[part]]
        return np.flatnonzero(is_near)


class Meshes:
    """Collects the ``CLAT`` and ``CLON`` among some fields, and gives the meshes of the others."""

    def __init__(self) -> None:
        self._fields: dict[MeshId, dict[str, Field]] = {}
        self._meshes: dict[MeshId, Mesh] = {}

    def note(self, field: "Field") -> bool:
        """Keep the field if it holds a mesh's latitudes or longitudes, and return whether so."""
        if (mesh_id := field.grid.mesh_id) and (name := _COORDINATES.get(field.product.code)):
            self._fields.setdefault(mesh_id, {}).setdefault(name, field)
            return True
        return False

    def find(self, wanted: MeshId) -> Mesh:
        """Return a mesh, or raise an ``UnsupportedGridError`` that says what is lacking."""
        fields = self._fields.get(wanted, {})
        if lacking := " and ".join(name for name in _COORDINATES.values() if name not in fields):
            other = next((it for it in self._fields if it != wanted), None)
            raise UnsupportedGridError(
                f"it is on the unstructured {wanted}, which needs the {lacking} of the same run"
                + (f"; the coordinates given are of another mesh, {other}" if other else "")
            )
        if wanted not in self._meshes:
            self._meshes[wanted] = Mesh.of(fields["CLAT"], fields["CLON"])
        return self._meshes[wanted]


@dataclass(frozen=True, eq=False)
class Resampled:
    """A regular grid laid over a mesh. Each of its cells takes the value of the nearest centre."""

    lattice: Lattice
    indexes: NDArray[np.int32]
    """The mesh's cell for each of the grid's, row by row, or −1."""
    mesh: Mesh

    def centres(self) -> tuple[Floats, Floats]:
        """Return where each cell's values are truly from. Off the mesh, that is its own place."""
        own, (lats, lons) = cell_centres(self.lattice), self.mesh._centres(self.indexes.astype(int))
        is_off = self.indexes < 0
        return np.where(is_off, own[0].ravel(), lats), np.where(is_off, own[1].ravel(), lons)

    def nearest_cells(self, lats: Floats, lons: Floats) -> Indexes:
        """Return a cell that holds the mesh's nearest to each place, or −1 off the grid."""
        held, cells = np.unique(self.indexes, return_index=True)
        nearest, under = self.mesh.nearest_cells(lats, lons), self.lattice.nearest_cells(lats, lons)
        at = np.searchsorted(held, nearest).clip(0, len(held) - 1)
        return np.where((held[at] == nearest) & (under >= 0), cells[at], under)

    def cut(self, values: NDArray[Any]) -> NDArray[Any]:
        """Return the grid's values, flat and row by row, with NaN off the mesh."""
        return np.where(self.indexes < 0, np.nan, values[self.indexes])


def _in_tree(centres: Floats, count: int, within: float) -> _Search:
    from scipy.spatial import cKDTree

    tree = cKDTree(centres, leafsize=32, balanced_tree=False, compact_nodes=False)
    return partial(tree.query, k=[*range(1, count + 1)], distance_upper_bound=within)


def _comparing(centres: Floats, count: int, within: float) -> _Search:
    """Return a search that answers as a tree does, by comparing each place with every centre."""
    opposite = np.ascontiguousarray(-centres.T)

    def search(vectors: Floats) -> tuple[Floats, Indexes]:
        found = np.array([(it @ opposite).argpartition(count)[:count].copy() for it in vectors])
        chords = np.linalg.norm(centres[found] - vectors[:, None], axis=-1)
        found = np.take_along_axis(found, chords.argsort(), axis=1)
        chords.sort()
        is_within = chords < within
        return np.where(is_within, chords, np.inf), np.where(is_within, found, len(centres))

    return search


@lru_cache(maxsize=4)
def _remembered_corners(mesh: Mesh, lats: bytes, lons: bytes) -> Indexes:
    places = np.frombuffer(lats), np.frombuffer(lons)
    chords, indexes = mesh._neighbours(*places, _CORNERS, 2 * mesh._reach)
    return np.where(chords[0] < mesh._reach, indexes, -1)


@lru_cache(maxsize=4)
def _resampled(mesh: Mesh, bounds: Bounds | None, loses_none: bool) -> Resampled:
    spacing_deg = mesh.spacing_deg * (LOSSLESS_SPACING if loses_none else 1)
    lattice = _lattice_over(_covered(mesh, bounds or (-180, -90, 180, 90)), spacing_deg)
    rows, columns = np.indices((lattice.rows, lattice.columns), float, sparse=True)
    indexes = mesh.nearest_cells(*lattice.places_at(columns, rows))
    if bounds and (indexes < 0).all():
        raise outside_error(bounds)
    if loses_none:
        _seat_the_rest(mesh, lattice, indexes)
    return Resampled(lattice, indexes.astype(np.int32).ravel(), mesh)


def _seat_the_rest(mesh: Mesh, lattice: Lattice, indexes: Indexes) -> None:
    """Put each cell that ``indexes[row, column]`` lacks in the nearest place of one held twice."""
    counts = np.bincount(indexes[indexes >= 0], minlength=len(mesh.latitudes))
    lowest, highest = lattice.first_y + lattice.step_y * np.array([-0.5, lattice.rows - 0.5])
    lacking = np.flatnonzero(
        (counts == 0) & (lowest <= mesh.latitudes) & (mesh.latitudes <= highest)
    )
    places = np.concatenate(
        [[], *(lattice.nearest_cells(*mesh._centres(lacking[it])) for it in _parts(len(lacking)))]
    ).astype(int)
    reach = range(-MOST_MOVED_CELLS, MOST_MOVED_CELLS + 1)
    moves = sorted(product(reach, reach), key=lambda move: math.hypot(*move))
    for cell, place in zip(
        lacking[places >= 0].tolist(), places[places >= 0].tolist(), strict=True
    ):
        row, column = divmod(place, lattice.columns)
        for y, x in ((row + up, column + across) for up, across in moves):
            is_on_grid = 0 <= y < lattice.rows and 0 <= x < lattice.columns
            if is_on_grid and indexes[y, x] >= 0 and counts[indexes[y, x]] > 1:
                counts[indexes[y, x]] -= 1
                indexes[y, x] = cell
                break


def _covered(mesh: Mesh, bounds: Bounds) -> Bounds:
    """Return the part of the bounds that a mesh spans. Its east may be past 180."""
    west, south, east, north = unwrapped(bounds)
    width, margin = east - west, _REACH_SPACINGS * mesh.spacing_deg
    aside = min(margin / math.cos(math.radians(min(max(-south, north), 89.9))), (360 - width) / 2)
    lats, eastings = mesh.latitudes, (mesh.longitudes - west + aside) % 360 - aside
    inside = (south - margin <= lats) & (lats <= north + margin) & (eastings <= width + aside)
    if not inside.any():
        raise outside_error(bounds)
    lats, eastings = lats[inside], eastings[inside]
    first, last = (float(np.clip(it, 0, width)) for it in (eastings.min(), eastings.max()))
    if width >= 360:  # Any meridian can then be the edge, so it is the one after the widest gap.
        eastings.sort()
        gaps = np.diff(eastings, append=eastings[0] + 360)
        gap, first = float(gaps.max()), float(eastings[(gaps.argmax() + 1) % len(gaps)])
        first, last = (first, first + 360 - gap) if gap > 2 * margin else (0, 360)
    lowest, highest = float(lats.min()) - margin, float(lats.max()) + margin
    return west + first, max(south, lowest), west + last, min(north, highest)


def _lattice_over(box: Bounds, spacing_deg: float) -> Lattice:
    """Return a grid with its outer points on the box, and cells that are square in its middle."""
    west, south, east, north = box
    width, height = east - west, north - south
    shrink = math.cos(math.radians((south + north) / 2))
    # A hundredth is left for the rows and columns that rounding up adds.
    step = max(spacing_deg, math.sqrt(width * shrink * height / (0.99 * MOST_RESAMPLED_CELLS)))
    across, up = math.ceil(width * shrink / step), math.ceil(height / step)
    step_x, step_y = width / across if across else step, height / up if up else step
    columns = across + 1 if width + step_x / 2 < 360 else across  # Round the earth, the ends meet.
    return Lattice(LatLon(), columns, up + 1, (west + 180) % 360 - 180, south, step_x, step_y)


def _parts(count: int) -> list[slice]:
    return [slice(start, start + _CELLS_AT_ONCE) for start in range(0, count, _CELLS_AT_ONCE)]


def _unit_vectors(lats: NDArray[Any], lons: NDArray[Any]) -> Floats:
    lat, lon = np.radians(lats), np.radians(lons)
    return np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], axis=-1)


def _cubes_at(lats: NDArray[Any], lons: NDArray[Any]) -> NDArray[np.int32]:
    """Return the cube of each place. The outermost cubes stay empty, so all have neighbours."""
    cubes, middle = np.empty(len(lats), np.int32), _CUBES_ACROSS // 2
    for part in _parts(len(lats)):
        vectors = _unit_vectors(np.nan_to_num(lats[part]), np.nan_to_num(lons[part]))
        cubes[part] = (vectors * (middle - 2) + middle).astype(np.int32) @ _CUBE_STRIDES
    return cubes
