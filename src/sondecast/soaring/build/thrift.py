"""Choose, for ``init``, schedules that download little and are fresh when pilots look."""

from collections.abc import Sequence
from datetime import datetime, time
from functools import cache

import numpy as np
from msgspec.structs import replace

from sondecast.config import Schedule
from sondecast.feeds.declaration import Feed
from sondecast.feeds.overrides import on_schedule
from sondecast.harvest.readings import Points
from sondecast.sites import Site
from sondecast.soaring.build.offers import DECEMBER, JUNE, FeedOffer, if_high, offer_of
from sondecast.sphere import Bounds

# When pilots decide on the day, and plan the next, by the sun's clock.
_MORNING_H, _EVENING_H = 6.5, 18.5
_WEEK_HOURS, _DAYS_HOURS = (168,), (72, 48)
# Divided by its grid, what a model may take in a day: 1.4 GiB at 2.5 km, and 140 MiB at 25 km.
_WORTH_MIB_KM = 3500
# All models together. Real files vary, so this leaves a margin under the 6 GiB that is promised.
_DAY_MIB = 5.5 * 1024
# To keep within that, a model loses so many hours at a time, until only a day is left.
_CUT_HOURS, _LEAST_HOURS = 6, 24


def thrifty_schedules(
    chosen: Sequence[FeedOffer], *, may_shorten: bool = False, area: Bounds | None = None
) -> dict[str, Schedule]:
    """Return, by slug, a schedule for each model that takes little and is fresh in the morning.

    The model that forecasts furthest gives the week, and the others two days. With ``may_shorten``
    they give less if the day's download would be too large. What is left of it buys evening runs
    and third days, for the finest model first. The map of the ``area`` counts in the day's
    download, but not against what one model is worth.
    """
    models = {
        it.feed.slug: (it.feed, it.covered)
        for it in chosen
        if isinstance(it.feed, Feed) and it.covered
    }
    windgrams = [feed for feed, _ in models.values() if feed.terrain]
    furthest = max(windgrams, key=lambda it: (it.forecast_hours[-1], not it.members), default=None)
    options = {
        slug: _options(feed, sites, _WEEK_HOURS if feed is furthest else _DAYS_HOURS)
        for slug, (feed, sites) in models.items()
    }
    taken = {slug: its[-1] for slug, its in options.items()}
    mib_of = cache(lambda slug, schedule: _midsummer_mib(*models[slug], schedule, area))

    def left_mib() -> float:
        return _DAY_MIB - sum(mib_of(*it) for it in taken.items())

    while may_shorten and left_mib() < 0:
        hours = {slug: it.last_hour or 0 for slug, it in taken.items()}
        longer = [it for it in taken if hours[it] > _LEAST_HOURS and models[it][0] is not furthest]
        if not longer:
            break
        slug = max(longer, key=lambda it: mib_of(it, taken[it]))
        taken[slug] = replace(taken[slug], last_hour=hours[slug] - _CUT_HOURS)
        options[slug] = []
    for feed, sites in sorted(models.values(), key=lambda it: it[0].grid_km):
        slug = feed.slug
        most_mib = left_mib() + mib_of(slug, taken[slug])
        fitting = (it for it in options[slug] if mib_of(slug, it) <= most_mib)
        if feed.saving or feed.filter:  # A host may refuse the saving, and then it costs far more.
            worth_mib = _WORTH_MIB_KM / feed.grid_km
            fitting = (it for it in fitting if _midsummer_mib(feed, sites, it, None) <= worth_mib)
        taken[slug] = next(fitting, taken[slug])
    return taken


def _options(feed: Feed, sites: Sequence[Site], last_hours: Sequence[int]) -> list[Schedule]:
    """Return a model's schedules, the best first. An evening run counts for more than a day."""
    schedules = []
    for solar_hours in ((_MORNING_H, _EVENING_H), (_MORNING_H,)):
        for last_hour in (min(it, feed.forecast_hours[-1]) for it in last_hours):
            runs = {_freshest_run(feed, last_hour, sites, it) for it in solar_hours}
            schedules.append(Schedule(tuple(sorted(runs)), last_hour, "daylight", "essential"))
    return schedules


def _midsummer_mib(
    feed: Feed, sites: Sequence[Site], schedule: Schedule, area: Bounds | None
) -> float:
    """Estimate a schedule's download on the longest day."""
    feed = if_high(feed, sites)
    midsummer = JUNE if sum(site.latitude for site in sites) > 0 else DECEMBER
    return offer_of(on_schedule(feed, schedule), sites, midsummer, area).mib_a_day


def _freshest_run(feed: Feed, last_hour: int, sites: Sequence[Site], solar_hour: float) -> int:
    """Return the newest run that has usually arrived when the sun's clock shows this hour."""
    # As a direction, so that launches on both sides of 180° have their mean between them.
    east_deg = np.angle(np.exp(1j * np.radians(Points.of(sites).longitudes)).sum(), deg=True)
    latest_start = solar_hour - float(east_deg) / 15 - feed.lag_hours
    starts = (datetime.combine(JUNE, time(hour)) for hour in feed.run_hours)
    long_enough = [start.hour for start in starts if feed.last_hour(start) >= last_hour]
    return min(long_enough, key=lambda hour: (latest_start - hour) % 24)
