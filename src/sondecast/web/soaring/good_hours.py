"""The feed and the calendar of good hours, for the club and for each launch."""

from datetime import datetime, timedelta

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

    def at(forecasts: LaunchForecasts | None) -> list[GoodHours]:
        if forecasts is None:
            return []
        site, today = forecasts.site, now.astimezone(forecasts.zone).date()
        days = (today + timedelta(days=ahead) for ahead in range(_DAYS))
        options = choices.for_findings
        judged = [
            launch_day(forecasts.profiles, day, now, site, options, snapshot.catalogue)
            for day in days
        ]
        return [GoodHours(site.slug, site.name, it) for it in judged if it]

    def make() -> dict[str, bytes]:
        launches = [snapshot.forecasts(slug)] if slug else map(snapshot.read, snapshot.names)
        name = printable(snapshot.names[slug] if slug else web.title)
        days = GoodDays(
            title=tr("{name}: good hours", name=name),
            identity=f"{web.site_address or web.title} {slug} {choices.craft}",
            site=web.site_address or ("../" if slug else "./"),
            launches=[hours for it in launches for hours in snapshot.judged(it, at)],
            words=choices.words,
            craft=choices.craft,
        )
        return {"atom": days.atom(), "ics": days.ical()}

    return snapshot.calendars.get((slug, choices, clock_hour(now)), make)
