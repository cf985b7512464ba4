"""Why a launch can have no context."""

from sondecast.errors import SondecastError


class TerrainError(SondecastError):
    """A source gave something that cannot be used."""


class NoGroundError(TerrainError):
    """The sources have nothing at this place. Asking again will not help."""
