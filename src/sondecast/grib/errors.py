"""Why a message could not be read."""

from sondecast.errors import SondecastError


class GribError(SondecastError, ValueError):
    """The bytes are not a sound GRIB message."""


class TruncatedGribError(GribError):
    """A message ends before its declared length."""


class UnsupportedGridError(GribError):
    """The message is sound, but places cannot be located on its kind of grid."""
