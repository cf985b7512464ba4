"""Apply an operator's configuration to the feeds: their hosts, names, levels and schedules."""

import os
import re
from dataclasses import replace
from datetime import UTC, datetime

from sondecast.config import FILE_NAME, Config, FeedOverride, Schedule, Soaring
from sondecast.errors import InputError, naming, plain_address
from sondecast.feeds import FEEDS, AnyFeed, bases_of, feed_named
from sondecast.feeds.declaration import Feed, Filter, Row
from sondecast.feeds.hosts import DATAMART
from sondecast.feeds.maps import MAP_FEEDS
from sondecast.feeds.noaa import RRFS
from sondecast.feeds.parameters import Parameter
from sondecast.text import printable, suggestion

_BASE = re.compile(r"https?://[A-Za-z0-9.-]+(:\d{1,5})?(/[^\s{}?#]*)?")
# Each environment variable replaces the hosts of the feeds that have this first base.
_BASE_VARIABLES = {DATAMART: "METEO_DATAMART_BASE", RRFS.bases[0]: "METEO_RRFS_BASE"}
_ANY_RUN = datetime(2026, 1, 1, tzinfo=UTC)
_IN_NO_VERDICT = (
    Parameter.OMEGA,
    Parameter.RISING_SPEED,
    Parameter.LOW_CLOUD,
    Parameter.MID_CLOUD,
    Parameter.HIGH_CLOUD,
)


def configured_feeds(config: Config, *, is_classic: bool = False) -> dict[str, AnyFeed]:
    """Return the feeds as configured. ``is_classic`` keeps windgram 0.9's levels and steps."""
    feeds = {
        slug: _for_windgrams(feed, config.soaring, is_classic) if isinstance(feed, Feed) else feed
        for slug, feed in _all_overridden(config).items()
        if slug in FEEDS
    }
    with_own_runs = set()
    for slug, schedule in config.soaring.schedule.items():
        with naming(f"{FILE_NAME}, [soaring.schedule.{printable(slug)}]"):
            feed = feed_named(slug, feeds)
            if not isinstance(feed, Feed):
                raise InputError(
                    f"{feed.label} is a satellite, which has no runs; remove the table"
                )
            feeds[feed.slug] = on_schedule(feed, schedule)
            if schedule.runs:
                with_own_runs.add(feed.slug)
    for slug, feed in feeds.items():
        if isinstance(feed, Feed) and slug not in with_own_runs:
            feeds[slug] = _without_short_runs(feed)
    return {
        slug: _with_extra_hours(feed) if isinstance(feed, Feed) and not is_classic else feed
        for slug, feed in feeds.items()
    }


def scheduled_runs(feed: Feed, hours: tuple[int, ...] | None) -> tuple[int, ...]:
    """Return a schedule's runs in order, or all if it names none. Raise for one that is no run."""
    runs = feed.run_hours if hours is None else tuple(sorted({*hours}))
    if not runs:
        raise InputError("runs is empty; to build none, take the model out of models")
    for hour in runs:
        if hour not in feed.run_hours:
            raise InputError(
                f"{feed.label} has no run at {hour} UTC; choose runs from {[*feed.run_hours]}"
            )
    return runs


def on_schedule(feed: Feed, schedule: Schedule) -> Feed:
    """Return the feed with only the runs, hours and fields that a schedule takes."""
    runs = scheduled_runs(feed, schedule.runs)
    if schedule.last_hour and schedule.last_hour < (first := feed.forecast_hours[0]):
        raise InputError(f"last_hour must be at least {first}, the first step of {feed.label}")

    def kept(rows: tuple[Row, ...]) -> tuple[Row, ...]:
        unused = _IN_NO_VERDICT if schedule.fields == "essential" else ()
        return tuple(row for row in rows if not (row.optional and row.parameter in unused))

    surface, aloft = kept(feed.surface), kept(feed.aloft)
    return replace(
        _with_runs(_ending_at(feed, schedule.last_hour), runs),
        is_daylight_only=schedule.hours == "daylight",
        is_essential_only=(surface, aloft) != (feed.surface, feed.aloft),
        surface=surface,
        aloft=aloft,
    )


def configured_map_feed(config: Config, declared: Feed) -> Feed:
    """Return a map's feed with the operator's overrides."""
    feed = _all_overridden(config, declared)[declared.slug]
    assert isinstance(feed, Feed)
    return feed


def _all_overridden(config: Config, *preferred: Feed) -> dict[str, AnyFeed]:
    feeds = FEEDS | {slug: feed for slug, feed in MAP_FEEDS.items() if slug not in FEEDS}
    feeds |= {feed.slug: feed for feed in preferred}
    overrides = [(f"{FILE_NAME}, [feeds.{slug}]", slug, it) for slug, it in config.feeds.items()]
    for slug, feed in feeds.items():
        variable = _BASE_VARIABLES.get(bases_of(feed)[0])
        if variable and (base := os.environ.get(variable)):
            overrides.append((variable, slug, FeedOverride(base)))
    for origin, slug, override in overrides:
        with naming(origin):
            feed = feed_named(slug, feeds)
            feeds[feed.slug] = _overridden(feed, override)
    return feeds


def _for_windgrams(feed: Feed, soaring: Soaring, is_classic: bool) -> Feed:
    feed = _ending_at(feed, soaring.last_hour)
    feed = feed.with_levels(hpa for hpa in feed.higher_hpa if hpa >= soaring.column_top_hpa)
    return feed if is_classic else feed.with_levels(feed.lower_hpa)


def _without_short_runs(feed: Feed) -> Feed:
    """Leave out runs that end early, as each would take the last days off the run before it."""
    short = feed.short_runs
    if not short or short.last_hour >= feed.forecast_hours[-1]:
        return feed
    return _with_runs(feed, short.long_run_hours)


def _with_runs(feed: Feed, runs: tuple[int, ...]) -> Feed:
    skipped = tuple(hour for hour in feed.provider_run_hours if hour not in runs)
    return replace(feed, run_hours=runs, skipped_run_hours=skipped)


def _with_extra_hours(feed: Feed) -> Feed:
    own, offered = feed.forecast_hours, feed.filter.extra_hours if feed.filter else ()
    extra = tuple(hour for hour in offered if hour < own[-1])
    return replace(feed, forecast_hours=tuple(sorted(own + extra)), extra_hours=extra)


def _ending_at(feed: Feed, last_hour: int | None) -> Feed:
    last_hour = last_hour or feed.forecast_hours[-1]
    return replace(feed, forecast_hours=tuple(h for h in feed.forecast_hours if h <= last_hour))


def _overridden(feed: AnyFeed, override: FeedOverride) -> AnyFeed:
    given = (override.base,) if isinstance(override.base, str) else override.base or ()
    bases = tuple(dict.fromkeys(base.strip().rstrip("/") for base in given))
    for base in bases:
        if not _BASE.fullmatch(base):
            raise InputError(
                f"the base {plain_address(base)!r} is not an address like https://host/folder, "
                "with no password or query"
            )
    if override.filter and not (isinstance(feed, Feed) and feed.filter):
        raise InputError(f"{feed.label} has no filter; remove the key")
    if isinstance(feed, Feed):
        feed = replace(feed, bases=bases or feed.bases, path=_path(feed, override.path))
        feed = replace(feed, filter=_filter(feed, override))
        return _with_names(feed, override.fields)
    if len(bases) > 1:
        raise InputError("a satellite feed takes one base")
    names = _checked_names(override.fields, [feed.variable, feed.quality_variable])
    return replace(
        feed,
        url=bases[0] if bases else feed.url,
        product=(override.path or feed.product).strip("/"),
        variable=names.get(feed.variable, feed.variable),
        quality_variable=names.get(feed.quality_variable, feed.quality_variable),
    )


def _filter(feed: Feed, override: FeedOverride) -> Filter | None:
    given = not override.base if override.filter is None else override.filter
    if not (given and feed.filter):
        return None
    if given is True:
        return feed.filter
    if not _BASE.fullmatch(url := given.strip()):
        raise InputError(
            f"the filter {plain_address(url)!r} is not an address like {feed.filter.url}, "
            "with no password or query"
        )
    return replace(feed.filter, url=url)


def _path(feed: Feed, path: str | None) -> str:
    if path is None:
        return feed.path
    needed = {*re.findall(r"{(\w+)", feed.path)}
    try:
        path.format(run=_ANY_RUN, hour=1, name="", part="")
        is_sound = {*re.findall(r"{(\w+)", path)} == needed and "://" not in path
    except (LookupError, ValueError, AttributeError, TypeError):
        is_sound = False
    if not is_sound:
        raise InputError(
            f"the path must follow the base and use {', '.join(sorted(needed))}, like {feed.path}"
        )
    return "/" + path.lstrip("/")


def _with_names(feed: Feed, names: dict[str, str]) -> Feed:
    # A model's windgrams and its map read different fields, and share one table of overrides.
    rows = feed.rows + declared_rows(feed.slug)
    _checked_names(names, [*dict.fromkeys(row.name for row in rows)])
    for old, new in names.items():
        try:
            level = {key: 850 for key in ("hpa", "hybrid") if f"{{{key}" in old}
            is_sound = (new.format(**level) != new) == bool(level)
        except (LookupError, ValueError, AttributeError, TypeError):
            is_sound = False
        if not (is_sound and new.strip()):
            raise InputError(f"{new!r} must be a name of the same form as {old!r}")

    def renamed(row: Row) -> Row:
        # We have seen no message under the new name, so an unexpected code only warns.
        return replace(row, name=names[row.name], confirmed=False) if row.name in names else row

    return replace(
        feed,
        terrain=feed.terrain and renamed(feed.terrain),
        terrain_check=feed.terrain_check and renamed(feed.terrain_check),
        land_mask=feed.land_mask and renamed(feed.land_mask),
        half_level_heights=feed.half_level_heights and renamed(feed.half_level_heights),
        coordinates=tuple(map(renamed, feed.coordinates)),
        surface=tuple(map(renamed, feed.surface)),
        aloft=tuple(map(renamed, feed.aloft)),
    )


def declared_rows(slug: str) -> list[Row]:
    """Return the rows that a model's windgrams and its map read, under our own names."""
    feeds = FEEDS.get(slug), MAP_FEEDS.get(slug)
    return [row for feed in feeds if isinstance(feed, Feed) for row in feed.rows]


def _checked_names(names: dict[str, str], declared: list[str]) -> dict[str, str]:
    for name in names.keys() - declared:
        hint = suggestion(name, declared, f"its fields are {', '.join(declared)}")
        raise InputError(f"it has no field {name!r}; {hint}")
    return names
