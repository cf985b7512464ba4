"""Choose the run to build: the one asked for, the newest complete one, or a later partial one."""

import logging
from datetime import UTC, datetime, timedelta
from itertools import takewhile
from typing import NamedTuple

from sondecast.clock import utc_text
from sondecast.errors import InputError
from sondecast.feeds.declaration import Feed
from sondecast.harvest import runs
from sondecast.harvest.download import NotPublishedError
from sondecast.wire import Client, Session

log = logging.getLogger(__name__)

# More would cost a feed that has moved many requests on every look.
_LATE_RUNS_TRIED = 2


class RunChoice(NamedTuple):
    """A run, and the forecast hours of it to build."""

    run: datetime
    hours: tuple[int, ...]

    @property
    def end(self) -> datetime:
        return self.run + timedelta(hours=self.hours[-1])

    def gives_way_to(self, other_end: datetime, wanted_hours: tuple[int, ...]) -> bool:
        """Return whether this run is too short to replace a forecast that ends at ``other_end``.

        It is if it has under half of the wanted hours, and ends sooner.
        """
        return 2 * self.hours[-1] < wanted_hours[-1] and self.end < other_end


def choose_run(
    feed: Feed, pinned: datetime | None, hours: tuple[int, ...], client: Client
) -> RunChoice | None:
    """Return the pinned run, else the newest that is worth building, else ``None``.

    Finding no run is no failure, but a pinned run that is absent raises ``NotPublishedError``.
    """
    if reason := feed.why_not(pinned):
        raise InputError(reason)
    with client.session(feed.bases) as session:
        if pinned is None:
            return _newest(feed, hours, session)
        if absent := runs.first_absent(feed, pinned, hours[-1], session):
            raise NotPublishedError(
                f"the run {utc_text(pinned)} is not complete, or is no longer kept: "
                f"{session.address(absent)} was not found"
            )
    return RunChoice(pinned, hours)


def run_before(
    feed: Feed, run: datetime, hours: tuple[int, ...], client: Client
) -> RunChoice | None:
    """Return the newest complete run before ``run``, if there is one."""
    with client.session(feed.bases) as session:
        earlier = runs.newest_complete_run(feed, hours[-1], session, run - timedelta(hours=1))
    return RunChoice(earlier, hours) if earlier else None


def _newest(feed: Feed, hours: tuple[int, ...], session: Session) -> RunChoice | None:
    now = datetime.now(UTC)
    run = runs.newest_complete_run(feed, hours[-1], session, now)
    complete = RunChoice(run, hours) if run else None
    missed = [*takewhile(lambda each: not run or each > run, runs.recent_runs(feed, now))]
    for late in [each for each in missed if runs.is_late(feed, each, now)][:_LATE_RUNS_TRIED]:
        part = RunChoice(late, hours[: runs.arrived_steps(feed, late, hours, session)])
        if part.hours and not (complete and part.gives_way_to(complete.end, hours)):
            return part
    if run is None or runs.overdue_runs(feed, run, now) >= runs.OVERDUE_MODEL_RUNS:
        log.warning(
            "%s: nothing complete was found for %d runs in a row, such as at %s. If the provider "
            "has moved its files, set base or path under [feeds.%s] in sondecast.toml",
            feed.slug,
            len(missed),
            session.address(feed.probe_urls(missed[-1], hours[-1])[0]),
            feed.slug,
        )
    return complete
