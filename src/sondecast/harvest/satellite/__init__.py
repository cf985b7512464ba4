"""Satellite granules → measurements at points, fetching only the chunks that hold them."""

from sondecast.harvest.satellite.examination import Examined, examine
from sondecast.harvest.satellite.granule import Measurements, measure, measure_each
from sondecast.harvest.satellite.hdf5 import GranuleError
from sondecast.harvest.satellite.listing import Granule, list_granules
from sondecast.harvest.satellite.navigation import covers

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
