"""Read the launches that the configuration picks, with the limits that it adds."""

from dataclasses import replace
from difflib import get_close_matches
from functools import partial
from pathlib import Path

from sondecast.config import FILE_NAME, Config, LaunchSettings
from sondecast.errors import InputError, describe, naming
from sondecast.sites.files import read_sites
from sondecast.sites.last_good import keep_last_good, last_good_sites, published_sites
from sondecast.sites.site import Published, Site
from sondecast.sites.values import parse_height_m, parse_speed_mps, parse_wind_sectors
from sondecast.sites.waypoints import Selection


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
    own_selection = Selection(config.soaring.pick, config.soaring.styles) if is_own else Selection()
    published = partial(published_sites, config, path or own_path, elsewhere)
    listed = read_sites(path or own_path, chosen or own_selection, published)
    sites = {site.slug: site for site in listed}
    for slug, launch in config.launches.items():
        with naming(f"{FILE_NAME}, [launches.{slug}]"):
            if slug in sites:
                sites[slug] = _with(sites[slug], launch)
            elif is_own and not chosen:
                close = get_close_matches(slug.lower(), sites, n=1)
                hint = f"did you mean {close[0]}?" if close else "`sondecast sites` lists the slugs"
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
