"""Which run to build: the one that was asked for, or else the newest that is complete."""

import logging
from datetime import UTC, datetime

from sondecast.clock import utc_text
from sondecast.errors import InputError
from sondecast.feeds.declaration import Feed
from sondecast.harvest import runs
from sondecast.harvest.remote import IncompleteRunError
from sondecast.wire import Client, Session

log = logging.getLogger(__name__)


def choose_run(
    feed: Feed, pinned: datetime | None, last_hour: int, client: Client
) -> datetime | None:
    """Finding no new run is no failure, but a pinned one that is not there is."""
    if reason := feed.why_not(pinned):
        raise InputError(reason)
    with client.session(feed.bases) as session:
        if pinned is None:
            return _newest(feed, last_hour, session)
        if absent := runs.first_absent(feed, pinned, last_hour, session):
            raise IncompleteRunError(
                f"the run {utc_text(pinned)} is not complete, or is no longer kept: "
                f"{session.address(absent)} was not found"
            )
    return pinned


def _newest(feed: Feed, last_hour: int, session: Session) -> datetime | None:
    now = datetime.now(UTC)
    run = runs.newest_complete_run(feed, last_hour, session, now)
    if run is None or runs.overdue_runs(feed, run, now) >= runs.OVERDUE_MODEL_RUNS:
        missed = [each for each in runs.candidate_runs(feed, now) if not run or each > run]
        log.warning(
            "%s: nothing was found for %d runs in a row, such as at %s. If the provider has "
            "moved its files, set base or path under [feeds.%s] in sondecast.toml",
            feed.slug,
            len(missed),
            session.address(feed.probe_urls(missed[-1], last_hour)[0]),
            feed.slug,
        )
    return run
