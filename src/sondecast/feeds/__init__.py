"""The feeds, as declarations. No I/O happens here, and nothing elsewhere branches on a slug."""

from difflib import get_close_matches

from sondecast.errors import InputError
from sondecast.feeds.declaration import Feed
from sondecast.feeds.gfs import GFS
from sondecast.feeds.hrdps import HRDPS_CONTINENTAL
from sondecast.feeds.hrrr import HRRR_CONUS

FEEDS = {feed.slug: feed for feed in (HRDPS_CONTINENTAL, HRRR_CONUS, GFS)}
GATE_SIZES = {feed.host: feed.gate for feed in FEEDS.values()}


def feed_named(slug: str) -> Feed:
    if feed := FEEDS.get(slug.lower()):
        return feed
    close = [name for name in FEEDS if name.startswith(slug.lower())] or get_close_matches(
        slug.lower(), FEEDS, n=1
    )
    hint = f"; did you mean {close[0]}?" if close else "."
    raise InputError(f"unknown model {slug!r}{hint} The models are {', '.join(FEEDS)}")
