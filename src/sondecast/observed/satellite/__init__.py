"""Satellite granules → measurements at points, fetching only the chunks that hold them."""

from sondecast.observed.satellite.examination import Examined, examine
from sondecast.observed.satellite.granule import Measurements, measure, measure_each
from sondecast.observed.satellite.hdf5 import GranuleError
from sondecast.observed.satellite.listing import Granule, list_granules
from sondecast.observed.satellite.navigation import covers

__all__ = [
    "Examined",
    "Granule",
    "GranuleError",
    "Measurements",
    "covers",
    "examine",
    "list_granules",
    "measure",
    "measure_each",
]
