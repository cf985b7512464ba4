"""Elevation and land-cover tiles, made into each launch's context and each radio path's profile.

For a path, see ``profiles``::

    relief = Relief.of(config, client)                    # a ``wire.Client``; threads may share it
    ground = relief.between(GreatCircle(start, end))      # .profile, .notes, .credits, .synthetic
"""
