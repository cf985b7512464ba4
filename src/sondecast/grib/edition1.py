"""Read the headers of a GRIB edition 1 message, in edition 2's terms. ecCodes reads its values."""

from sondecast.grib import grid_section
from sondecast.grib.framing import GribError, is_missing, signed, unsigned
from sondecast.grib.grid import Grid, Lattice
from sondecast.grib.grid_section import GridOutline
from sondecast.grib.product import Code, FixedSurface, Product, Statistic, instant, later
from sondecast.grib.projections import ConformalCone, Earth, LatLon, RotatedPole

_HAS_GRID, _HAS_BITMAP, _OBLATE = 0x80, 0x40, 0x40
_TEMPLATES = {0: 0, 10: 1, 5: 20, 3: 30}
_POLAR_TRUE_LAT = 60
# Parameters of WMO table 2 that a column of air needs. Any other keeps its table and number.
_CODES = {
    1: (3, 0), 2: (3, 1), 7: (3, 5), 11: (0, 0), 17: (0, 6), 18: (0, 7), 31: (2, 0), 32: (2, 1),
    33: (2, 2), 34: (2, 3), 39: (2, 8), 51: (1, 0), 52: (1, 1), 59: (1, 7), 61: (1, 8), 71: (6, 1),
    73: (6, 3), 74: (6, 4), 75: (6, 5),
}  # fmt: skip
# Level type: its edition 2 type, and the power of ten that gives SI units.
_LEVELS = {
    100: (100, 2), 102: (101, 0), 103: (102, 0), 105: (103, 0), 107: (104, -4), 109: (105, 0),
    111: (106, -2), 113: (107, 0), 115: (108, 2), 117: (109, -9), 119: (111, -4), 125: (103, -2),
}  # fmt: skip
# The same for layers, which give one octet to each of their two bounds.
_LAYERS = {
    101: (100, 3), 104: (102, 2), 106: (103, 2), 108: (104, -2), 110: (105, 0), 112: (106, -2),
    116: (108, 2), 120: (111, -2),
}  # fmt: skip
# Time units that edition 2 numbers otherwise: its unit, and how many of those.
_TIME_UNITS = {13: (0, 15), 14: (0, 30), 254: (13, 1)}
_WINDOWS = {2: Statistic.OTHER, 3: Statistic.AVERAGE, 4: Statistic.ACCUMULATION}


def read_headers(message: memoryview) -> tuple[Product, Grid]:
    """Return a message's product and grid, after checking that its sections fit."""
    definition, rest = _take_section(message[8:-4])
    flags = unsigned(definition, 8)
    if not flags & _HAS_GRID:
        raise GribError("the message names a catalogued grid instead of describing it")
    description, rest = _take_section(rest)
    grid = _grid(description)
    if flags & _HAS_BITMAP:
        bitmap, rest = _take_section(rest)
        if 8 * (len(bitmap) - 6) < grid.points:
            raise GribError("the bitmap is shorter than the grid")
    _take_section(rest)
    return _product(definition), grid


def _take_section(rest: memoryview) -> tuple[memoryview, memoryview]:
    length = unsigned(rest, 1, 3)
    if not 6 <= length <= len(rest):
        raise GribError("a section does not fit in its message")
    return rest[:length], rest[length:]


def _product(section: memoryview) -> Product:
    table, number = unsigned(section, 4), unsigned(section, 9)
    # NARR's table 131 keeps the WMO's first 127 numbers.
    known = (table <= 3 or table == 131) and number in _CODES
    code = Code(0, *_CODES[number]) if known else Code(255, table, number)
    year = 100 * (unsigned(section, 25) - 1) + unsigned(section, 13)
    run = instant(year, *(unsigned(section, octet) for octet in range(14, 18)))
    unit, multiple = _TIME_UNITS.get(unsigned(section, 18), (unsigned(section, 18), 1))
    indicator = unsigned(section, 21)
    start = later(run, multiple * unsigned(section, 19, 2 if indicator == 10 else 1), unit)
    end = later(run, multiple * unsigned(section, 20), unit) if indicator in _WINDOWS else start
    level, layer_end = _levels(section)
    statistic = _WINDOWS.get(indicator, Statistic.INSTANT)
    return Product(code, level, run, start, end, statistic, layer_end)


def _levels(section: memoryview) -> tuple[FixedSurface, FixedSurface | None]:
    def level(kind: int, power: int, value: int) -> FixedSurface:
        return FixedSurface(kind, float(value * 10**power if power >= 0 else value / 10**-power))

    kind = unsigned(section, 10)
    if layer := _LAYERS.get(kind):
        return level(*layer, unsigned(section, 11)), level(*layer, unsigned(section, 12))
    return level(*_LEVELS.get(kind, (kind, 0)), unsigned(section, 11, 2)), None


def _grid(section: memoryview) -> Grid:
    if is_missing(section, 7, 2) or is_missing(section, 9, 2):
        raise GribError("reduced grids of edition 1 are not supported")
    points = grid_section.checked_points(unsigned(section, 7, 2) * unsigned(section, 9, 2))
    template = _TEMPLATES.get(unsigned(section, 6))
    if template is None or (template == 1 and unsigned(section, 39, 4)):
        return Grid(f"edition 1 grid type {unsigned(section, 6)}", points)
    follow = bool(unsigned(section, 17) & grid_section.WINDS_FOLLOW_GRID)
    return Grid(grid_section.KINDS[template], points, _lattice(section, template), follow)


def _lattice(section: memoryview, template: int) -> Lattice:
    def degrees(octet: int) -> float:
        return signed(section, octet, 3) / 1e3

    columns, rows, scan = unsigned(section, 7, 2), unsigned(section, 9, 2), unsigned(section, 28)
    outline = GridOutline(columns, rows, degrees(11), degrees(14), scan & 0xE0)
    if template in (0, 1):
        projection = RotatedPole(degrees(33), degrees(36)) if template else LatLon()
        stated = [
            None if is_missing(section, n, 2) else unsigned(section, n, 2) / 1e3 for n in (24, 26)
        ]
        return outline.to_corner(projection, degrees(18), degrees(21), stated)
    earth = Earth(6378160, 0.0818202) if unsigned(section, 17) & _OBLATE else Earth(6367470)
    if template == 30:
        cone = grid_section.lambert_cone(earth, degrees(18), degrees(29), degrees(32))
    else:
        hemisphere = -1 if unsigned(section, 27) & grid_section.SOUTH_POLE_ON_PLANE else 1
        cone = ConformalCone.polar(earth, degrees(18), _POLAR_TRUE_LAT, hemisphere)
    return outline.by_steps(cone, unsigned(section, 21, 3), unsigned(section, 24, 3))
