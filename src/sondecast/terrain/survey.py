"""Measuring launches. One that cannot be measured costs only itself."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from sondecast.contract.site_context import Elevation, SiteEntry
from sondecast.errors import SondecastError
from sondecast.sites import Site
from sondecast.terrain.bare_earth import bare_earth
from sondecast.terrain.cover import land_cover, water_squares
from sondecast.terrain.landform import terrain_at
from sondecast.terrain.raster import Rasters
from sondecast.wire import Session


@dataclass
class Survey:
    """Both are by slug."""

    entries: dict[str, SiteEntry] = field(default_factory=dict)
    failures: dict[str, SondecastError] = field(default_factory=dict)


def survey(
    sites: Iterable[Site], session: Session, on_site: Callable[[], None] = lambda: None
) -> Survey:
    result = Survey()
    with Rasters(session) as rasters:
        # Neighbours in turn, so that the blocks they share are still in memory.
        for site in sorted(sites, key=lambda s: (s.latitude // 1, s.longitude // 1, s.latitude)):
            try:
                result.entries[site.slug] = _measure(rasters, site)
            except SondecastError as error:
                result.failures[site.slug] = error
            on_site()
    return result


def _measure(rasters: Rasters, site: Site) -> SiteEntry:
    place = site.latitude, site.longitude - (360 if site.longitude > 180 else 0)
    terrain = terrain_at(rasters, *place)
    return SiteEntry(
        terrain=terrain,
        land_cover=land_cover(rasters, *place),
        water_squares=water_squares(rasters, *place),
        elevation=bare_earth(rasters, *place) or Elevation(terrain.source, terrain.elevation_m),
        synthetic=rasters.any_synthetic,
    )
