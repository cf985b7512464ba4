"""Launch lists, read into sites."""

from sondecast.sites.site import Site
from sondecast.sites.sites_json import read_sites

__all__ = ["Site", "read_sites"]
