"""Finding the run to fetch, by what has arrived and not by the clock."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from sondecast.feeds.declaration import Feed
from sondecast.wire import RefusedError, Session


def candidate_runs(feed: Feed, now: datetime) -> Iterator[datetime]:
    """Today's runs that have begun, then yesterday's, newest first."""
    midnight = now.replace(hour=0, minute=0, second=0, microsecond=0)
    for days_ago in (0, 1):
        for hour in sorted(feed.run_hours, reverse=True):
            if (run := midnight + timedelta(days=-days_ago, hours=hour)) <= now:
                yield run


def has_arrived(feed: Feed, run: datetime, last_hour: int, session: Session) -> bool:
    return session.exists(feed.probe_url(run, last_hour))


def newest_complete_run(
    feed: Feed, last_hour: int, session: Session, now: datetime
) -> datetime | None:
    """The newest run whose last required hour is there."""
    refusal = None
    for run in candidate_runs(feed, now):
        try:
            if has_arrived(feed, run, last_hour, session):
                return run
        except RefusedError as error:
            # Some stores answer 403 for a missing file. If no run is found, we are shut out.
            refusal = error
    if refusal:
        raise refusal
    return None
