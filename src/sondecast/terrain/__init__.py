"""Elevation and land-cover tiles, read by ranges, made into each launch's context."""
