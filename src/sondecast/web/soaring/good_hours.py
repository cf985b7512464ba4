"""The feed and the calendar of good hours, for the club and for each launch."""

from datetime import datetime, timedelta
from functools import partial

from sondecast.alerts.calendars import GoodDays
from sondecast.alerts.good_hours import GoodHours
from sondecast.config import Web
from sondecast.language import tr
from sondecast.soaring.findings import launch_day
from sondecast.text import printable
from sondecast.web.soaring.board import clock_hour
from sondecast.web.soaring.documents import Choices
from sondecast.web.soaring.snapshot import LaunchForecasts, Snapshot

_DAYS = 5


def good_hours_files(
    snapshot: Snapshot, web: Web, slug: str | None, choices: Choices, now: datetime
) -> dict[str, bytes]:
    """Return the feed and the calendar of a launch, or without one, of the club, by suffix."""

    def make() -> dict[str, bytes]:
        launches = [snapshot.forecasts(slug)] if slug else map(snapshot.skim, snapshot.names)
        at = partial(coming_hours, snapshot, choices, now)
        hours = [each for it in launches for each in snapshot.judged(it, at)]
        return feed_and_calendar(snapshot, web, slug, choices, hours)

    return snapshot.calendars.get((slug, choices, clock_hour(now)), make)


def coming_hours(
    snapshot: Snapshot, choices: Choices, now: datetime, forecasts: LaunchForecasts | None
) -> list[GoodHours]:
    """Judge a launch's coming days. A feed in any language can be written from them."""
    if forecasts is None:
        return []
    site, today = forecasts.site, now.astimezone(forecasts.zone).date()
    days = (today + timedelta(days=ahead) for ahead in range(_DAYS))
    profiles, options = forecasts.profiles, choices.for_findings
    judged = [
        launch_day(profiles, day, now, site, options, snapshot.catalogue, brief=True)
        for day in days
    ]
    return [GoodHours(site.slug, site.name, it) for it in judged if it]


def feed_and_calendar(
    snapshot: Snapshot, web: Web, slug: str | None, choices: Choices, hours: list[GoodHours]
) -> dict[str, bytes]:
    name = printable(snapshot.names[slug] if slug else web.title)
    days = GoodDays(
        title=tr("{name}: good hours", name=name),
        identity=f"{web.site_address or web.title} {slug} {choices.craft}",
        site=web.site_address or ("../" if slug else "./"),
        launches=hours,
        words=choices.words,
        craft=choices.craft,
    )
    return {"atom": days.atom(), "ics": days.ical()}
