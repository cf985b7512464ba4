"""Read launch lists of any format into ``Site`` values."""

from sondecast.sites.configured import configured_sites
from sondecast.sites.files import encode_sites, read_sites
from sondecast.sites.site import Site, Survey
from sondecast.sites.values import parse_height_m, parse_speed_mps, parse_wind_sectors
from sondecast.sites.waypoints import Selection

__all__ = [
    "Selection",
    "Site",
    "Survey",
    "configured_sites",
    "encode_sites",
    "parse_height_m",
    "parse_speed_mps",
    "parse_wind_sectors",
    "read_sites",
]
