"""Work out, with no network, which models can give a map of an area, and in which hours."""

import math
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from functools import lru_cache
from typing import TypeGuard

import numpy as np

from sondecast.clock import nautical_zone
from sondecast.errors import InputError
from sondecast.feeds import AnyFeed
from sondecast.feeds.declaration import Feed, MeshDomain
from sondecast.grib.mesh import LOSSLESS_SPACING
from sondecast.harvest import boxes
from sondecast.harvest.area_run import MOST_CELLS, too_large_error
from sondecast.harvest.plan import covered_probes, declared_grid
from sondecast.harvest.readings import Area, Points, PointsAndArea
from sondecast.sites import Site
from sondecast.soaring.build.schedule import scheduled_hours
from sondecast.sphere import Bounds, great_circle_km, signed_deg, size_km, unwrapped

# The day at a launch, from 07:00 to 21:00, holds the thermals of any place this near.
_SAME_DAY_DEG = 15
# Launches this near to one of them make a group, and its map reaches some 110 km beyond them.
_GROUP_KM, _MARGIN_DEG = 300, 1
_MOST_MIDDLES = 200
# It matters only near a pole.
_WIDEST_DEG = 90


def can_map(feed: AnyFeed) -> TypeGuard[Feed]:
    """Return whether a feed is of the kind that gives a map: a weather model's single forecast."""
    return isinstance(feed, Feed) and feed.terrain is not None and not feed.members


def why_no_map(feed: Feed, bounds: Bounds, sites: Sequence[Site]) -> str | None:
    """Return why a model cannot give a map of the area, or ``None`` if it can."""
    if not (cells := cell_count(feed, bounds)):
        return "the area lies outside it"
    if cells > MOST_CELLS:
        return str(too_large_error(cells))
    if feed.filter:
        grid, steps = declared_grid(feed), len(feed.forecast_hours)
        alone = Points.of(sites) if sites else None
        if alone and boxes.choose_boxes(feed, grid, alone, steps):
            both = PointsAndArea.joining(alone, Area(bounds))
            if not boxes.choose_boxes(feed, grid, both, steps):
                return "its filter would save too little over this area; choose a smaller one"
    return None


def map_models(
    feeds: Iterable[AnyFeed],
    bounds: Bounds,
    sites: Sequence[Site],
    say: Callable[[str], None] = lambda _: None,
    *,
    is_needed: bool = False,
) -> list[str]:
    """Return the models that give a map, and say why any other weather model does not.

    If a map ``is_needed``, and none gives one, raise ``InputError``.
    """
    reasons = {it.slug: why_no_map(it, bounds, sites) for it in feeds if can_map(it)}
    mapped = [slug for slug, why in reasons.items() if not why]
    refusals = [f"{slug} gives no map, as {why}" for slug, why in reasons.items() if why]
    if is_needed and not reasons:
        raise InputError(
            "a map needs a weather model such as gfs; ensembles, smoke and satellites give none"
        )
    if is_needed and not mapped:
        edges = ",".join(f"{edge:g}" for edge in bounds)
        raise InputError(
            f"no model can map {edges} (west, south, east, north): {'. '.join(refusals)}"
        )
    for refusal in refusals:
        say(refusal)
    return mapped


@lru_cache(maxsize=64)
def cell_count(feed: Feed, bounds: Bounds) -> int:
    """Return how many cells a model's map of the area has. On a mesh, it is an estimate."""
    if isinstance(feed.domain, MeshDomain):
        width_km, height_km = size_km(bounds)
        share = covered_probes(feed, bounds).mean()
        return int(np.ceil(share * width_km * height_km / (LOSSLESS_SPACING * feed.grid_km) ** 2))
    try:
        lattice = Area(bounds).cells_on(declared_grid(feed)).lattice
    except InputError:
        return 0
    return lattice.rows * lattice.columns


def map_hours(feed: Feed, run: datetime, bounds: Bounds, sites: Sequence[Site]) -> tuple[int, ...]:
    """Return the hours of a run's map: the launches', and the daylight of parts far from them."""
    west, south, east, north = unwrapped(bounds)
    lons = np.linspace(west, east, 2 + int((east - west) // _SAME_DAY_DEG))
    far = [
        _place((south + north) / 2, lon)
        for lon in lons.tolist()
        if all(abs(signed_deg(site.longitude - lon)) > _SAME_DAY_DEG for site in sites)
    ]
    return tuple(
        sorted({h for its in (sites, far) if its for h in scheduled_hours(feed, run, its)})
    )


def middle_of(bounds: Bounds) -> Site:
    """Return what stands for the launches, where a map has none."""
    west, south, east, north = unwrapped(bounds)
    return _place((south + north) / 2, (west + east) / 2)


def _place(latitude: float, longitude: float) -> Site:
    """Return a place whose clock follows the sun."""
    longitude = signed_deg(longitude)
    return Site("map", "Map", latitude, longitude, nautical_zone(longitude))


def area_round(sites: Sequence[Site]) -> Bounds:
    """Return a map's area for a club: a day's flight round its largest group of launches.

    The edges are whole half degrees. East is less than west across the date line.
    """
    points = Points.of(sites)
    lats, lons = points.latitudes, points.longitudes
    # A national list has thousands, and some of them will do as the group's middle.
    middles = range(0, len(sites), 1 + len(sites) // _MOST_MIDDLES)
    groups = ((great_circle_km(lats[n], lons[n], lats, lons) <= _GROUP_KM, n) for n in middles)
    is_near, middle = max(groups, key=lambda it: it[0].sum())
    lats, eastings = lats[is_near], signed_deg(lons[is_near] - lons[middle])
    south, north = max(-90, lats.min() - _MARGIN_DEG), min(90, lats.max() + _MARGIN_DEG)
    aside = _MARGIN_DEG / max(math.cos(math.radians((south + north) / 2)), 0.1)
    west = lons[middle] + max(-_WIDEST_DEG / 2, eastings.min() - aside)
    east = lons[middle] + min(_WIDEST_DEG / 2, eastings.max() + aside)
    west, south = (math.floor(2 * edge) / 2 for edge in (west, south))
    east, north = (math.ceil(2 * edge) / 2 for edge in (east, north))
    return signed_deg(west), south, 180 - (180 - east) % 360, north
