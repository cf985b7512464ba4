"""Make sites from picked waypoints: parse their values, and give them slugs and time zones."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, count

from sondecast.clock import time_zone
from sondecast.errors import InputError
from sondecast.sites.coordinates import (
    LATITUDE,
    LONGITUDE,
    CoordinateAxis,
    parse_degrees,
    split_position,
)
from sondecast.sites.site import (
    Site,
    SlugOwners,
    checked_slug,
    inherited_slugs,
    placed_slug,
    slug_of,
)
from sondecast.sites.values import (
    Sector,
    checked_height_m,
    parse_height_m,
    parse_speed_mps,
    parse_wind_sectors,
)
from sondecast.sites.waypoints import MOST_VALUE_CHARACTERS, Waypoint, WaypointList, WaypointValue
from sondecast.tables import read_quantity
from sondecast.text import fold, quoted

_FREE_TEXT = ("description", "style")


def make_sites(
    picked: Sequence[Waypoint], listing: WaypointList, published: SlugOwners
) -> list[Site]:
    """Return a site for each picked waypoint, and add any warning to the listing.

    Namesakes are counted over the whole listing, so that a slug never depends on the pick.
    """
    bearers = Counter(entry.text("slug") or slug_of(entry.name) for entry in listing.entries)
    given: dict[str, Waypoint] = {}
    sites = []
    for entry in picked:
        try:
            site = _site(entry)
            if "slug" in entry.cells and given.setdefault(site.slug, entry) is not entry:
                raise InputError(
                    f"{given[site.slug].where} has the slug {site.slug} too; give each its own"
                )
        except InputError as error:
            label = f" ({quoted(entry.name)})" if entry.name else ""
            raise InputError(f"{entry.where}{label}: {error}") from error
        if "slug" not in entry.cells and bearers[site.slug] > 1:
            site = replace(site, slug=placed_slug(site.slug, site.latitude, site.longitude))
        sites.append(site)
    if unsure := next(filter(_height_lacks_unit, picked), None):
        cell = unsure.cells["height"]
        listing.warnings.append(
            f"heights such as {quoted(cell.text)} ({unsure.where}) could be metres or feet and are "
            f"left out; change {quoted(cell.heading.text)} to '{cell.heading.text} (m)' or '(ft)'"
        )
    return _as_published(_numbered(sites), picked, listing, published)


def _as_published(
    sites: list[Site], picked: Sequence[Waypoint], listing: WaypointList, published: SlugOwners
) -> list[Site]:
    """Give each site the slug that its place was published with, unless the list gives one."""
    given = {entry.text("slug") for entry in listing.entries}
    passed_over = {e.name for e in {*listing.entries} - {*picked}} - {e.name for e in picked}
    unnamed = {at: sites[at] for at, entry in enumerate(picked) if "slug" not in entry.cells}
    in_use = published([*unnamed.values()]) if unnamed else ()
    free = [old for old in in_use if old.slug not in given and old.name not in passed_over]
    slugs = inherited_slugs(unnamed, free)
    inherited = {*slugs.values()}
    taken = {slugs.get(at, site.slug) for at, site in enumerate(sites)}
    for at in sorted(unnamed.keys() - slugs.keys(), key=lambda at: repr(sites[at])):
        if (site := sites[at]).slug in inherited:
            stem = placed_slug(slug_of(site.name), site.latitude, site.longitude)
            numbered = (f"{stem}-{number}" for number in count(2))
            slugs[at] = next(slug for slug in chain([stem], numbered) if slug not in taken)
            taken.add(slugs[at])
    return [replace(site, slug=slugs.get(at, site.slug)) for at, site in enumerate(sites)]


def _numbered(sites: list[Site]) -> list[Site]:
    """Number the sites that share both name and place, in an order that is not the file's."""
    taken = Counter(site.slug for site in sites)
    numbers: Counter[str] = Counter()
    alike = [at for at, site in enumerate(sites) if taken[site.slug] > 1]
    for at in sorted(alike, key=lambda at: repr(sites[at])):
        stem = slug = sites[at].slug
        numbers[stem] += 1
        while numbers[stem] > 1 and (slug := f"{stem}-{numbers[stem]}") in taken:
            numbers[stem] += 1
        sites[at] = replace(sites[at], slug=slug)
    return sites


def _site(entry: Waypoint) -> Site:
    for role, cell in entry.cells.items():
        if len(cell.text) > MOST_VALUE_CHARACTERS and role not in _FREE_TEXT:
            raise InputError(
                f"{quoted(cell.text)} is over {MOST_VALUE_CHARACTERS} characters long; shorten it"
            )
    latitude, longitude = _position(entry)
    if not entry.name:
        raise InputError(f"the launch at {latitude}, {longitude} has no name; give it one")
    wind_mps, gust_mps = (_limit_mps(entry.cells.get(role)) for role in ("max_wind", "max_gust"))
    if wind_mps and gust_mps and gust_mps < wind_mps:
        raise InputError(
            f"the gust limit {quoted(entry.text('max_gust'))} is below the wind limit "
            f"{quoted(entry.text('max_wind'))}; give the gusts' full speed"
        )
    return Site(
        slug=checked_slug(entry.text("slug") or slug_of(entry.name)),
        name=entry.name,
        latitude=latitude,
        longitude=longitude,
        time_zone=time_zone(entry.text("time_zone") or _zone_at(latitude, longitude)).key,
        launch_height_m=_height_m(entry),
        wind_sectors=_sectors(entry),
        max_wind_mps=wind_mps,
        max_gust_mps=gust_mps,
        max_wind_aloft_mps=_limit_mps(entry.cells.get("max_wind_aloft")),
    )


def _position(entry: Waypoint) -> tuple[float, float]:
    cell = entry.cells.get("position")
    if cell and not {"latitude", "longitude"} <= entry.cells.keys():
        north, east = split_position(cell.text, longitude_first=cell.heading.hint == "lon")
        position = parse_degrees(north, LATITUDE), parse_degrees(east, LONGITUDE)
    else:
        position = _degrees(entry, LATITUDE), _degrees(entry, LONGITUDE)
    if position == (0, 0):
        raise InputError("0, 0 is what a device writes when it has no position; give the real one")
    return position


def _degrees(entry: Waypoint, axis: CoordinateAxis) -> float:
    if axis.name not in entry.cells:
        raise InputError(f"it has no {axis.name}; give one like {axis.example}, or remove it")
    parts = (entry.text(axis.name + part) for part in ("", "_minutes", "_seconds", "_hemisphere"))
    return parse_degrees(" ".join(filter(None, parts)), axis, entry.cells[axis.name].heading.hint)


def _zone_at(latitude: float, longitude: float) -> str:
    from tzfpy import get_tz

    if not (zone := get_tz(longitude, latitude)):
        raise InputError(f"no time zone is known at {latitude}, {longitude}; give it a 'time zone'")
    return zone


def _height_lacks_unit(entry: Waypoint) -> bool:
    cell = entry.cells.get("height")
    return bool(cell and not cell.heading.hint and _is_bare_number(cell.text))


def _height_m(entry: Waypoint) -> float | None:
    height_m = None
    if (cell := entry.cells.get("height")) and not _height_lacks_unit(entry):
        has_comma = re.search(
            r"^[^.]*\d,\d[^.]*$", entry.text("latitude") or entry.text("position")
        )
        height_m = parse_height_m(cell.text, cell.heading.hint, "," if has_comma else ".")
    elif text := entry.text("altitude_m"):
        try:
            height_m = checked_height_m(float(text), text)
        except ValueError:
            height_m = parse_height_m(text, "m")
    # Waypoint editors write 0 when they do not know.
    return height_m or None


def _sectors(entry: Waypoint) -> tuple[Sector, ...]:
    if not (cell := entry.cells.get("wind_sectors")):
        return ()
    if fold(cell.heading.text) in ("wind", "winds", "vent", "viento", "vento") and (
        _is_bare_number(cell.text)
    ):
        raise InputError(
            f"{quoted(cell.text)} under {quoted(cell.heading.text)} could be a direction or a "
            "speed; call it 'wind directions' or 'max wind (km/h)'"
        )
    text = "-".join(filter(None, (cell.text, entry.text("wind_to"))))
    return parse_wind_sectors(text, cell.heading.hint)


def _limit_mps(cell: WaypointValue | None) -> float | None:
    return parse_speed_mps(cell.text, cell.heading.hint) if cell else None


def _is_bare_number(text: str) -> bool:
    quantity = read_quantity(text)
    return quantity is not None and not quantity.unit
