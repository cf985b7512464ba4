"""Lines for sondecast.toml that mend what a provider has moved or renamed."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from difflib import get_close_matches
from functools import cache
from functools import partial
from sondecast.config import toml_value
from sondecast.doctor.report import FieldReport
from sondecast.doctor.step import declared_wants
from sondecast.feeds import DEFAULT_MAP_FEED
from sondecast.feeds import FEEDS
from sondecast.feeds import MODEL_FEEDS
from sondecast.feeds.declaration import Feed
from sondecast.feeds.observations import SatelliteFeed
from sondecast.harvest import index
from sondecast.harvest.readings import Want
from sondecast.text import printable
from sondecast.wire import FetchError
from sondecast.wire import Session
from sondecast.feeds.declaration import DeclaredField
from sondecast.feeds.noaa import HRRR_NATIVE


_NEW_NAME = "NEW NAME"


def for_moved_files(feed: Feed | SatelliteFeed) -> list[str]:
    base, path = (feed.bases, feed.path) if isinstance(feed, Feed) else (feed.url, feed.product)
    return [
        "# If the files have moved, change these to where they are now.",
        f"[feeds.{feed.slug}]",
        f"base = {toml_value(base)}",
        f"path = {toml_value(path)}",
    ]


def for_missing_variables(feed: SatelliteFeed, missing: list[str]) -> list[str]:
    declared = FEEDS[feed.slug]
    assert isinstance(declared, SatelliteFeed)
    keys = {feed.variable: declared.variable, feed.quality_variable: declared.quality_variable}
    lines = [_renaming(keys[name], _NEW_NAME) for name in missing if name in keys]
    return _table(feed.slug, lines)


def for_missing_fields(
    feed: Feed, run: datetime, fields: Mapping[DeclaredField, FieldReport], session: Session
) -> list[str]:
    """A field that some level still has was not renamed, and gets no line."""
    declared = MODEL_FEEDS.get(feed.slug, DEFAULT_MAP_FEED)
    # The key is always our own name, whatever the configuration has renamed it to.
    keys = {
        (want.row.parameter, bool(want.hpa or want.hybrid)): want.row.name
        for wants in declared_wants(replace(declared, forecast_hours=feed.forecast_hours))
        for want in wants
    }
    by_key = defaultdict(list)
    for want in fields:
        by_key[keys[want.row.parameter, bool(want.hpa or want.hybrid)]].append(want)
    taken, once = {want.name for want in fields}, declared_wants(feed)[0]
    listed = cache(partial(_listed_names, run, session))
    lines = []
    for key, wants in by_key.items():
        if any(fields[want].status != "missing" or fields[want].detail for want in wants):
            continue
        want = wants[0]
        hour = feed.first_read_hour if want in once else feed.forecast_hours[0]
        url = feed.file_url(run, hour, want.name, want.row.part)
        if not feed.is_indexed:
            lines.append(f"# Look for its new name in {session.address(url).rpartition('/')[0]}/")
        elif want.name in (names := listed(f"{url}.idx")):
            for each in wants:
                fields[each].status = "unlike"
                fields[each].detail = "the index lists it only for another time window"
            continue
        else:
            lines.append(f"# Look for its new name in {session.address(url)}.idx")
            lines += _alike(want, names - taken)
        lines.append(
            _renaming(key, " ".join([_NEW_NAME, *re.findall(r"{(?:hpa|hybrid).*?}", key)]))
        )
    return _table(feed.slug, list(dict.fromkeys(lines)))


def _listed_names(run: datetime, session: Session, url: str) -> set[str]:
    try:
        read = partial(index.parse_index, run=run)
        return set(session.get(url, read, limit_bytes=index.LIMIT_BYTES).lines)
    except FetchError:
        return set()


def _alike(want: DeclaredField, names: set[str]) -> list[str]:
    """Only suggested: the name that is spelt most alike may well be another quantity."""
    close = get_close_matches(want.name, names, cutoff=0.7)
    return [printable(f"# Names like {want.name} there: {' | '.join(close)}")] if close else []


def _renaming(old: str, new: str) -> str:
    return f"{toml_value(old)} = {toml_value(new)}"


def _table(slug: str, lines: list[str]) -> list[str]:
    return [f"[feeds.{slug}.fields]", *lines] if lines else []
