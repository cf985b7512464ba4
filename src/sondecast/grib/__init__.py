"""GRIB bytes in, fields out. Knows no provider.

>>> fields = read(Path("hrrr.grib2").read_bytes())
>>> fields[0].sample([49.29], [-117.18])
array([291.54])
"""

from sondecast.grib.errors import GribError, TruncatedGribError, UnsupportedGridError
from sondecast.grib.field import Field, read, read_file
from sondecast.grib.framing import HEAD_BYTES, message_length
from sondecast.grib.grid import Grid, Placement
from sondecast.grib.product import Code, Level, Product, Statistic

__all__ = [
    "HEAD_BYTES",
    "Code",
    "Field",
    "GribError",
    "Grid",
    "Level",
    "Placement",
    "Product",
    "Statistic",
    "TruncatedGribError",
    "UnsupportedGridError",
    "message_length",
    "read",
    "read_file",
]
