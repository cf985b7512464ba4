"""Sondecast: forecasts for soaring pilots, from public weather models."""

__version__ = "0.2.0"
