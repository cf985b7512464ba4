"""Finding the run to fetch, by what has arrived and not by the clock."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from sondecast.feeds.declaration import Feed
from sondecast.wire import BudgetError, FetchError, RefusedError, Session

OVERDUE_MODEL_RUNS, OVERDUE_MAP_RUNS = 2, 3
"""How many runs may be overdue before an operator is warned."""
_PATIENCE_HOURS = 2
_HOUR = timedelta(hours=1)


def recent_runs(feed: Feed, now: datetime) -> Iterator[datetime]:
    """Yield today's runs that have begun, then yesterday's, newest first."""
    midnight = now.replace(hour=0, minute=0, second=0, microsecond=0)
    for days_ago in (0, 1):
        for hour in sorted(feed.run_hours, reverse=True):
            if (run := midnight + timedelta(days=-days_ago, hours=hour)) <= now:
                yield run


def first_absent(feed: Feed, run: datetime, last_hour: int, session: Session) -> str | None:
    """Return the address of a file that the hour still lacks, or ``None`` if it has arrived."""
    return next((url for url in feed.probe_urls(run, last_hour) if not session.exists(url)), None)


def newest_complete_run(
    feed: Feed, last_hour: int, session: Session, now: datetime
) -> datetime | None:
    """Return the newest run of today or yesterday in which ``last_hour`` has arrived."""
    doubt = None
    for run in recent_runs(feed, now):
        try:
            if not first_absent(feed, run, last_hour, session):
                return run
        except FetchError as error:
            if not _may_be_absence(error):
                raise
            doubt = error
    if doubt:
        raise doubt  # With no run at all, we are shut out.
    return None


def overdue_runs(feed: Feed, newest: datetime, now: datetime) -> int:
    """Return how many runs after ``newest`` should have been complete by now."""
    return int(((now - newest) / _HOUR - feed.lag_hours) * len(feed.run_hours) // 24)


def is_late(feed: Feed, run: datetime, now: datetime) -> bool:
    """Return whether the run is so late that what it lacks is not worth waiting for."""
    return (now - run) / _HOUR >= feed.lag_hours + _PATIENCE_HOURS


def arrived_steps(feed: Feed, run: datetime, hours: Sequence[int], session: Session) -> int:
    """Return how many of the hours have arrived. They are taken to arrive in order."""

    def is_absent(hour: int) -> bool:
        try:
            return bool(first_absent(feed, run, hour, session))
        except FetchError as error:
            if not _may_be_absence(error):
                raise
            return True

    return bisect_left(hours, True, key=is_absent)


def _may_be_absence(error: FetchError) -> bool:
    """Return whether an error may mean that there is no such file.

    Some stores answer 403 for a missing file, and a copy may speak for a dead origin.
    """
    is_refusal = isinstance(error, RefusedError) or error.is_absent_elsewhere
    return is_refusal and not isinstance(error, BudgetError)
