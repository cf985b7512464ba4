"""Forecasts one radio path from its ground, its two stations and the map's weather."""
