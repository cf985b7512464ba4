"""Starting each run's chain, mending a broken one, and trying its gaps again."""

import logging
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, timedelta

from sondecast.clock import utc_text
from sondecast.contract.maps import LOCAL_MODEL, MapHour
from sondecast.errors import describe
from sondecast.feeds.declaration import Feed
from sondecast.feeds.overrides import configured_map_feed
from sondecast.harvest import runs
from sondecast.jobs.causes import NEVER_PUBLISHED, cause_of
from sondecast.jobs.job import HourId, Job, Result, Settings
from sondecast.jobs.notices import Notify, job_client
from sondecast.jobs.plan import last_hour_of, pause_after_s
from sondecast.jobs.store import Chain, JobStore
from sondecast.maps.store import MapStore
from sondecast.wire import FetchError, Patience, RefusedError, Session
from sondecast.wire.errors import TransientError

log = logging.getLogger(__name__)

_HOUR = timedelta(hours=1)
_BETWEEN_LONG_RUNS = 6 * _HOUR
# More than one run's files. Asking after every run of two days would only add to the trouble.
_FAILURES_OF_AN_OUTAGE = 3
_PATIENCE = Patience(read_s=10, session_s=120, attempts=2, costly_attempts=1)


def seed(job_store: JobStore, settings: Settings, is_impatient: bool, tell: Notify) -> Result:
    """An outage of the provider fails this job, but only after the known chains are seen to.

    At start-up, or when an operator asks, it is impatient: gaps are tried without their pause.
    """
    chains, now, outage = job_store.chains(), datetime.now(UTC), None
    feed = configured_map_feed(settings.config)
    try:
        if run := _newer_run(feed, settings, max(chains, default=None), now, tell):
            chains[run] = {}
    except FetchError as error:
        outage = error
    notes = []
    if chains:
        # After the rows, so that an hour which has just ended is not taken for a gap.
        held = MapStore(settings.output).inventory().winners()
        notes += _drop_outrun(job_store, chains, settings)
        jobs = [*_links(chains, settings), *_gaps(chains, held, settings, now, is_impatient)]
        notes += [f"enqueued {job_store.enqueue(job)}" for job in jobs]
    if outage:
        return Result("failed", describe(outage), cause_of(outage))
    if not chains:
        return Result("failed", f"{feed.slug} has no run of today or yesterday", NEVER_PUBLISHED)
    is_overdue = runs.overdue_runs(feed, max(chains), now) >= runs.OVERDUE_MAP_RUNS
    if is_overdue and (is_impatient or now.minute % 15 == 0):
        newest = utc_text(max(chains))
        log.warning("%s: no run after %s has been found; see `sondecast status`", feed.slug, newest)
    return Result("done", "; ".join(notes))


def _newer_run(
    feed: Feed, settings: Settings, known: datetime | None, now: datetime, tell: Notify
) -> datetime | None:
    """The newest that the provider has begun. Those that were missed meanwhile stay missed."""
    with (
        job_client(settings, [feed], feed.slug, tell, _PATIENCE) as client,
        client.session(feed.bases) as session,
    ):
        doubt, outages = None, 0
        for run in runs.candidate_runs(feed, now):
            if (known and run <= known) or outages >= _FAILURES_OF_AN_OUTAGE:
                break
            # A run can have lost its first hour.
            is_due = now - run > feed.lag_hours * _HOUR
            for hour in (0, 1) if is_due else (0,):
                answer = _is_there(feed, run, hour, session)
                if answer is True:
                    return run
                doubt = answer or doubt
                outages += isinstance(answer, TransientError) and not answer.is_absent_elsewhere
    if doubt:
        raise doubt
    return None


def _is_there(feed: Feed, run: datetime, hour: int, session: Session) -> bool | FetchError:
    """An error that concerns this one file must not hide the other runs."""
    try:
        return not runs.first_absent(feed, run, hour, session)
    except FetchError as error:
        if error.status or isinstance(error, RefusedError) or error.is_absent_elsewhere:
            return error
        raise


def _live_runs(chains: Mapping[datetime, Chain], settings: Settings) -> list[datetime]:
    """The run before the newest may finish, and so may a long one that reaches further.

    Anything else would be a backlog.
    """
    newest = max(chains)
    oldest = newest - settings.config.propagation.every_hours * _HOUR
    ends = {run: run + last_hour_of(settings, run) * _HOUR for run in chains}
    return [
        run
        for run in chains
        if run >= oldest or (ends[run] > ends[newest] and newest - run < _BETWEEN_LONG_RUNS)
    ]


def _drop_outrun(
    job_store: JobStore, chains: Mapping[datetime, Chain], settings: Settings
) -> list[str]:
    live = _live_runs(chains, settings)
    outrun = [
        entry.id
        for run in chains.keys() - live
        for attempts in chains[run].values()
        for entry in attempts
        if entry.is_active and entry.is_link
    ]
    job_store.cancel(outrun)
    return [f"cancelled {job_id}, which newer runs have overtaken" for job_id in outrun]


def _links(chains: Mapping[datetime, Chain], settings: Settings) -> Iterator[Job]:
    for run in _live_runs(chains, settings):
        chain = chains[run]
        links = {h: [e for e in attempts if e.is_link] for h, attempts in chain.items()}
        following = max(chain, default=-1) + 1
        is_moving = any(entry.is_active for attempts in links.values() for entry in attempts)
        if not is_moving and following <= last_hour_of(settings, run):
            yield Job.hour(run, following)


def _gaps(
    chains: Mapping[datetime, Chain],
    held: Mapping[datetime, MapHour],
    settings: Settings,
    now: datetime,
    is_impatient: bool,
) -> Iterator[Job]:
    for run, hour in gaps(chains, held, settings, now):
        last = chains[run][hour][-1]
        attempt = HourId.of(last.id).attempt
        # A time in the future is that of a clock that ran fast.
        is_rested = abs(now - last.changed_at).total_seconds() >= pause_after_s(settings, attempt)
        if not last.is_active and (is_rested or is_impatient):
            yield Job.hour(run, hour, is_link=False, attempt=attempt + 1)


def gaps(
    chains: Mapping[datetime, Chain],
    held: Mapping[datetime, MapHour],
    settings: Settings,
    now: datetime,
) -> list[tuple[datetime, int]]:
    """The hours that a chain has left behind, that are still kept, and that no newer run covers."""
    if not settings.config.propagation.enabled:
        return []
    oldest = now - settings.config.propagation.keep_hours * _HOUR
    newest_for: dict[datetime, tuple[datetime, int]] = {}
    for run in sorted(chains):
        newest_for |= {run + h * _HOUR: (run, h) for h in range(last_hour_of(settings, run) + 1)}
    return [
        (run, hour)
        for valid_at, (run, hour) in sorted(newest_for.items())
        if valid_at + _HOUR > oldest
        and (attempts := chains[run].get(hour))
        and not _is_supplied(held.get(valid_at), run, attempts[-1].state == "done")
        and not (attempts[-1].is_active and attempts[-1].is_link)
    ]


def _is_supplied(held: MapHour | None, run: datetime, is_done: bool) -> bool:
    """A layer from local files may be finer or coarser, which only the job itself finds out."""
    return held is not None and (
        is_done if held.model == LOCAL_MODEL else held.reference_time >= run
    )
