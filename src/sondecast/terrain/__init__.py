"""Elevation and land-cover tiles, made into each launch's context and each radio path's profile.

For a path, see ``profiles``::

    relief = Relief.of(config, client)                    # a ``wire.Client``; threads may share it
    ground = relief.between(GreatCircle(start, end))      # .profile, .notes, .credits, .synthetic
"""

from sondecast.errors import SondecastError


class TerrainError(SondecastError):
    """A source gave something that cannot be used."""


class NoGroundError(TerrainError):
    """The sources have nothing at this place. Asking again will not help."""


class NoTileError(NoGroundError):
    """The tile that holds the place is not published."""
