"""Declare the feeds, and find them by name. No I/O happens here."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from difflib import get_close_matches

from sondecast.errors import InputError
from sondecast.feeds.declaration import Feed
from sondecast.feeds.dwd import DWD_CENTRE, ICON, ICON_D2, ICON_EU
from sondecast.feeds.eccc import GDPS, GEPS, HRDPS_CONTINENTAL, HRDPS_WEST, RAQDPS, RDPS, REPS
from sondecast.feeds.hosts import NOMADS, NOMADS_GATE
from sondecast.feeds.noaa import GFS, HRRR_CONUS, NAM, NAM_CONUS_NEST, RRFS
from sondecast.feeds.observations import SATELLITE_FEEDS, SatelliteFeed

AnyFeed = Feed | SatelliteFeed

_MODELS = (HRDPS_WEST, HRDPS_CONTINENTAL, HRRR_CONUS, RRFS, RDPS, GDPS, GFS, NAM, NAM_CONUS_NEST)
_ICONS = (ICON_D2, ICON_EU, ICON)
# Other centres run ICON too, on meshes of their own.
_ANOTHERS_ICON = replace(ICON, credit=None)
MODEL_FEEDS = {feed.slug: feed for feed in (*_MODELS, *_ICONS, REPS, GEPS, RAQDPS)}
FEEDS: dict[str, AnyFeed] = {**MODEL_FEEDS, **{feed.slug: feed for feed in SATELLITE_FEEDS}}
"""Every feed that can be built, by slug, in the catalogue's order."""
USUAL_SLUGS = [
    slug for slug, it in FEEDS.items() if not (isinstance(it, Feed) and it.is_on_request)
]
"""The feeds that "all" stands for."""
WINDGRAM_SLUGS = [
    slug for slug, it in FEEDS.items() if it.provider in ("NOAA", "ECCC") and it is not RRFS
]
"""Those that windgram 0.9 has. A site that switches should not start to download others."""


def bases_of(feed: AnyFeed) -> tuple[str, ...]:
    return feed.bases if isinstance(feed, Feed) else (feed.url,)


def gate_sizes(feeds: Iterable[AnyFeed]) -> dict[str, int]:
    """Return how many requests each of these feeds' hosts may have at once."""
    return {
        base.split("/")[2]: NOMADS_GATE if base.startswith(NOMADS) else feed.gate
        for feed in feeds
        for base in bases_of(feed)
    }


def feed_named(slug: str, feeds: Mapping[str, AnyFeed] = FEEDS) -> AnyFeed:
    """Return the feed with this slug, or raise an ``InputError`` that suggests the nearest."""
    if feed := feeds.get(slug.lower()):
        return feed
    close = [name for name in feeds if name.startswith(slug.lower())] or get_close_matches(
        slug.lower(), feeds, n=1
    )
    hint = f"; did you mean {' or '.join(close)}?" if close else "."
    raise InputError(f"unknown model {slug!r}{hint} The models are {', '.join(feeds)}")


def feed_like(centre: int, *, is_on_mesh: bool) -> Feed | None:
    """Return the feed whose signs, markers and credit hold for a message on disk, if any does."""
    return ICON if centre == DWD_CENTRE else _ANOTHERS_ICON if is_on_mesh else None


def feeds_named(slugs: Iterable[str], feeds: Mapping[str, AnyFeed] = FEEDS) -> list[AnyFeed]:
    return list(dict.fromkeys(feed_named(slug, feeds) for slug in slugs))
