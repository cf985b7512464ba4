"""The ground from elevation and land-cover tiles, at launches and along radio paths.

``context`` writes ``site-context.json``, ``profiles`` gives a path's ground and ``radials`` that
around a station. All read their files through ``raster``. Import that only where a file is
opened, as it loads GDAL, which ground that is already kept does not need.
"""

from sondecast.errors import SondecastError

DRIVERS = {".tif": "GTiff", ".tiff": "GTiff", ".hgt": "SRTMHGT"}
"""GDAL's name for each kind of elevation file that a user may give."""


class TerrainError(SondecastError):
    """A source gave something that cannot be used."""


class NoGroundError(TerrainError):
    """The sources have nothing at this place. Asking again will not help."""


class NoTileError(NoGroundError):
    """The tile that holds the place is not published."""
