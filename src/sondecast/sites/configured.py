"""Read the launches that the configuration picks, with the limits that it adds.

They are remembered as last read or published, so that no edit takes a limit or a slug away.
"""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import msgspec
from msgspec import Struct, structs

from sondecast.config import FILE_NAME, Config, LaunchSettings, Soaring
from sondecast.errors import InputError, describe, naming
from sondecast.sites import NamedPlace, Published, Site, inherited_slugs
from sondecast.sites.files import read_sites, read_sites_json
from sondecast.sites.values import parse_height_m, parse_speed_mps, parse_wind_sectors
from sondecast.sites.waypoints import Selection
from sondecast.storage.files import read_remembered, write_atomically
from sondecast.text import suggestion


class _Place(Struct, rename={"slug": "id"}):
    slug: str
    name: str
    latitude: float
    longitude: float


class _Document(Struct):
    site: _Place


def configured_sites(
    config: Config,
    path: Path | None = None,
    selection: Selection | None = None,
    elsewhere: Published = list,
) -> list[Site]:
    """Read the launches, and apply each one's ``[launches]`` settings.

    ``path`` and ``selection`` replace the configuration's, whose picks are for its own list.
    ``elsewhere`` gives the launches of a published tree that is not the local output.
    """
    own_path = Path(config.sites)
    is_own = path is None or path.resolve() == own_path.resolve()
    chosen = selection if selection != Selection() else None
    own_selection = _selection_of(config.soaring) if is_own else Selection()
    published = partial(published_sites, config, path or own_path, elsewhere)
    listed = read_sites(path or own_path, chosen or own_selection, published)
    sites = {site.slug: site for site in listed}
    for slug, launch in config.launches.items():
        with naming(f"{FILE_NAME}, [launches.{slug}]"):
            if slug in sites:
                sites[slug] = _with(sites[slug], launch)
            elif is_own and not chosen:
                hint = suggestion(slug.lower(), sites, "`sondecast sites` lists the slugs")
                among = "" if own_selection == Selection() else " among those picked"
                raise InputError(f"{own_path} has no such launch{among}; {hint}")
    return list(sites.values())


def current_sites(
    config: Config, held: list[Site] | None = None, elsewhere: Published = list
) -> tuple[list[Site], str | None]:
    """Return the configured launches, or else their last good copy and what is wrong with the list.

    A server passes what it has ``held`` in memory, and writes nothing. Raises ``InputError`` when
    a list is expected and there is no copy.
    """
    try:
        sites = configured_sites(config, elsewhere=elsewhere)
    except (InputError, OSError) as error:
        if last_good := held or last_good_sites(config):
            return last_good, describe(error)
        if not config.expects_launches:
            return [], None
        raise InputError(
            f"{describe(error)}. Until it is mended, no launch can be judged by its own limits"
        ) from error
    if held is None:
        keep_last_good(config, sites)
    return sites, None


def keep_last_good(config: Config, sites: list[Site]) -> None:
    """Write a copy of the launches to the state folder, if that can be written."""
    if sites != last_good_sites(config):
        with suppress(OSError):
            write_atomically(_copy_path(config), msgspec.json.encode(sites))


def last_good_sites(config: Config) -> list[Site] | None:
    """Return the copy of the configured list, or ``None`` if there is no readable one."""
    return read_remembered(_copy_path(config), list[Site])


def published_sites(
    config: Config, path: Path, elsewhere: Published, wanted: Sequence[NamedPlace]
) -> list[NamedPlace]:
    """Return the launches whose slugs are in use: ``elsewhere``, in the output, or in the copy.

    Where they differ on a place, the more public one counts. The documents of launches that have
    left the list are searched only if one of the ``wanted`` has no slug yet, as they are many.
    """
    known = _with_other_places([*elsewhere()], _in_output(config))
    last_good = last_good_sites(structs.replace(config, sites=str(path)))
    known = _with_other_places(known, last_good or [])
    if len(inherited_slugs(dict(enumerate(wanted)), known)) == len(wanted):
        return known
    return _with_other_places(known, _left_behind(config, known))


def _selection_of(soaring: Soaring) -> Selection:
    return Selection(soaring.pick, soaring.styles, soaring.near, soaring.bounds)


def _with(site: Site, launch: LaunchSettings) -> Site:
    if launch.height:
        site = replace(site, launch_height_m=parse_height_m(launch.height))
    if launch.wind:
        site = replace(site, wind_sectors=parse_wind_sectors(launch.wind))
    if launch.max_wind:
        site = replace(site, max_wind_mps=parse_speed_mps(launch.max_wind))
    if launch.max_gust:
        site = replace(site, max_gust_mps=parse_speed_mps(launch.max_gust))
    if launch.max_wind_aloft:
        site = replace(site, max_wind_aloft_mps=parse_speed_mps(launch.max_wind_aloft))
    wind_mps, gust_mps = site.max_wind_mps, site.max_gust_mps
    if wind_mps and gust_mps and gust_mps < wind_mps:
        raise InputError("the gust limit is below the wind limit; give the gusts' full speed")
    return site


def _copy_path(config: Config) -> Path:
    """Name the copy after its list, because several configurations may share a state folder."""
    name = hashlib.sha256(bytes(Path(config.sites).resolve())).hexdigest()[:16]
    return config.state_folder / "launch-lists" / f"{name}.json"


def _with_other_places(known: list[NamedPlace], others: Sequence[NamedPlace]) -> list[NamedPlace]:
    """Add those of ``others`` whose place and slug are both new."""
    slugs, settled = {it.slug for it in known}, inherited_slugs(dict(enumerate(others)), known)
    return known + [
        it for at, it in enumerate(others) if at not in settled and it.slug not in slugs
    ]


def _in_output(config: Config) -> list[Site]:
    with suppress(OSError, ValueError, RecursionError, InputError):
        content = Path(config.output, "sites.json").expanduser().read_bytes()
        return read_sites_json(json.loads(content))
    return []


def _left_behind(config: Config, known: list[NamedPlace]) -> list[NamedPlace]:
    """Return the launches that have left the list but still have documents in the output."""
    slugs, found = {site.slug for site in known}, list[NamedPlace]()
    for path in Path(config.output).expanduser().glob("*/sites/*.json"):
        if path.stem not in slugs and (document := read_remembered(path, _Document)):
            found.append(document.site)
            slugs.add(path.stem)
    return found
