"""Make sites from picked waypoints: parse their values, and give them slugs and time zones."""

import re
from collections import Counter
from dataclasses import replace
from itertools import chain, count

from sondecast.clock import time_zone, zone_at
from sondecast.errors import InputError, naming
from sondecast.quantities import read_quantity
from sondecast.sites import (
    Site,
    SlugOwners,
    checked_slug,
    inherited_slugs,
    placed_slug,
    slug_of,
    values,
)
from sondecast.sites.coordinates import (
    LATITUDE,
    LONGITUDE,
    CoordinateAxis,
    parse_degrees,
    split_position,
)
from sondecast.sites.waypoints import MOST_VALUE_CHARACTERS, Waypoint, WaypointValue
from sondecast.text import fold, quoted

_FREE_TEXT = ("description", "style")


def make_sites(
    picked: list[Waypoint], listed: list[Waypoint], published: SlugOwners, warnings: list[str]
) -> list[Site]:
    """Return a site for each picked waypoint, and add to ``warnings``.

    Namesakes are counted over all that are ``listed``, so that a slug never depends on the pick.
    """
    bearers = Counter(waypoint.text("slug") or slug_of(waypoint.name) for waypoint in listed)
    given: dict[str, Waypoint] = {}
    sites = []
    for waypoint in picked:
        with naming(waypoint.where + (f" ({quoted(waypoint.name)})" if waypoint.name else "")):
            site = _site(waypoint)
            if "slug" in waypoint.cells and given.setdefault(site.slug, waypoint) is not waypoint:
                raise InputError(
                    f"{given[site.slug].where} has the slug {site.slug} too; give each its own"
                )
        if "slug" not in waypoint.cells and bearers[site.slug] > 1:
            site = replace(site, slug=placed_slug(site.slug, site.latitude, site.longitude))
        sites.append(site)
    if unsure := next(filter(_height_lacks_unit, picked), None):
        cell = unsure.cells["height"]
        warnings.append(
            f"heights such as {quoted(cell.text)} ({unsure.where}) could be metres or feet and are "
            f"left out; change {quoted(cell.heading.text)} to '{cell.heading.text} (m)' or '(ft)'"
        )
    return _as_published(_numbered(sites), picked, listed, published)


def _as_published(
    sites: list[Site], picked: list[Waypoint], listed: list[Waypoint], published: SlugOwners
) -> list[Site]:
    """Give each site the slug that its place was published with, unless the list gives one."""
    given = {waypoint.text("slug") for waypoint in listed}
    passed_over = {e.name for e in {*listed} - {*picked}} - {e.name for e in picked}
    unnamed = {at: sites[at] for at, waypoint in enumerate(picked) if "slug" not in waypoint.cells}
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


def _site(waypoint: Waypoint) -> Site:
    for role, cell in waypoint.cells.items():
        if len(cell.text) > MOST_VALUE_CHARACTERS and role not in _FREE_TEXT:
            raise InputError(
                f"{quoted(cell.text)} is over {MOST_VALUE_CHARACTERS} characters long; shorten it"
            )
    latitude, longitude = position_of(waypoint)
    if not waypoint.name:
        raise InputError(f"the launch at {latitude}, {longitude} has no name; give it one")
    wind_mps, gust_mps = (_limit_mps(waypoint.cells.get(role)) for role in ("max_wind", "max_gust"))
    if wind_mps and gust_mps and gust_mps < wind_mps:
        raise InputError(
            f"the gust limit {quoted(waypoint.text('max_gust'))} is below the wind limit "
            f"{quoted(waypoint.text('max_wind'))}; give the gusts' full speed"
        )
    return Site(
        slug=checked_slug(waypoint.text("slug") or slug_of(waypoint.name)),
        name=waypoint.name,
        latitude=latitude,
        longitude=longitude,
        time_zone=time_zone(waypoint.text("time_zone") or zone_at(latitude, longitude)).key,
        launch_height_m=_height_m(waypoint),
        wind_sectors=_sectors(waypoint),
        max_wind_mps=wind_mps,
        max_gust_mps=gust_mps,
        max_wind_aloft_mps=_limit_mps(waypoint.cells.get("max_wind_aloft")),
    )


def position_of(waypoint: Waypoint) -> tuple[float, float]:
    cell = waypoint.cells.get("position")
    if cell and not {"latitude", "longitude"} <= waypoint.cells.keys():
        north, east = split_position(cell.text, longitude_first=cell.heading.hint == "lon")
        position = parse_degrees(north, LATITUDE), parse_degrees(east, LONGITUDE)
    else:
        position = _degrees(waypoint, LATITUDE), _degrees(waypoint, LONGITUDE)
    if position == (0, 0):
        raise InputError("0, 0 is what a device writes when it has no position; give the real one")
    return position


def _degrees(waypoint: Waypoint, axis: CoordinateAxis) -> float:
    if not (cell := waypoint.cells.get(axis.name)):
        raise InputError(f"it has no {axis.name}; give one like {axis.example}, or remove it")
    parts = (waypoint.text(axis.name + it) for it in ("", "_minutes", "_seconds", "_hemisphere"))
    return parse_degrees(" ".join(filter(None, parts)), axis, cell.heading.hint)


def _height_lacks_unit(waypoint: Waypoint) -> bool:
    cell = waypoint.cells.get("height")
    return bool(cell and not cell.heading.hint and _is_bare_number(cell.text))


def _height_m(waypoint: Waypoint) -> float | None:
    height_m = None
    if (cell := waypoint.cells.get("height")) and not _height_lacks_unit(waypoint):
        has_comma = re.search(
            r"^[^.]*\d,\d[^.]*$", waypoint.text("latitude") or waypoint.text("position")
        )
        height_m = values.parse_height_m(cell.text, cell.heading.hint, "," if has_comma else ".")
    elif text := waypoint.text("altitude_m"):
        try:
            height_m = values.checked_height_m(float(text), text)
        except ValueError:
            height_m = values.parse_height_m(text, "m")
    # Waypoint editors write 0 when they do not know.
    return height_m or None


def _sectors(waypoint: Waypoint) -> tuple[values.Sector, ...]:
    if not (cell := waypoint.cells.get("wind_sectors")):
        return ()
    is_vague = fold(cell.heading.text) in ("wind", "winds", "vent", "viento", "vento")
    if is_vague and _is_bare_number(cell.text):
        raise InputError(
            f"{quoted(cell.text)} under {quoted(cell.heading.text)} could be a direction or a "
            "speed; call it 'wind directions' or 'max wind (km/h)'"
        )
    text = "-".join(filter(None, (cell.text, waypoint.text("wind_to"))))
    return values.parse_wind_sectors(text, cell.heading.hint)


def _limit_mps(cell: WaypointValue | None) -> float | None:
    return values.parse_speed_mps(cell.text, cell.heading.hint) if cell else None


def _is_bare_number(text: str) -> bool:
    quantity = read_quantity(text)
    return quantity is not None and not quantity.unit
