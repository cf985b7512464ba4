"""Finding what the contacts still lack, and keeping a few jobs for it in each queue."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import islice, takewhile
from secrets import token_hex
from typing import TYPE_CHECKING

from sondecast.contacts.backfill.answers import keep_rehearsals_apart
from sondecast.contacts.backfill.backlog import Backlog
from sondecast.contacts.contact import SOURCES, FindingSource
from sondecast.contacts.database import ContactsDatabase
from sondecast.errors import describe
from sondecast.jobs.causes import cause_of
from sondecast.jobs.job import Job, Result, Settings
from sondecast.jobs.notices import Notify, notify_transport
from sondecast.jobs.seeder import pause_after_s

if TYPE_CHECKING:  # A job process must not pay for importing DBOS.
    from sondecast.jobs.store import JobAttempt, JobStore

MOST_QUEUED = 50
_REMEMBERED = 500
_FAILURES_TO_SLOW_DOWN = 3


def seed_backfill(
    job_store: "JobStore", contacts: ContactsDatabase, settings: Settings
) -> list[Job]:
    """Gives what it enqueued. With no contacts it touches nothing."""
    backlog, jobs = Backlog(contacts), list[Job]()
    if not (contacts.upgrade() and settings.config.jobs.backfill):
        return []
    if not settings.mirror:
        keep_rehearsals_apart(contacts, is_made_up=False)
    if backlog.is_settled():
        return []
    backlog.dismiss_needless()
    for source in SOURCES:
        if moments := [*backlog.batches(source)]:
            recent = job_store.entries(queues=[source], limit=_REMEMBERED)
            jobs += islice(_jobs(source, moments, recent, settings), _room(recent))
    if jobs:
        job_store.enqueue_all(jobs)
    return jobs


def _room(recent: Sequence["JobAttempt"]) -> int:
    """While an archive keeps failing, one job at a time finds out whether it is back."""
    ended = (entry for entry in recent if not entry.is_active)
    failures = len([*takewhile(lambda entry: entry.state == "failed", ended)])
    most = 1 if failures >= _FAILURES_TO_SLOW_DOWN else MOST_QUEUED
    return max(0, most - sum(entry.is_active for entry in recent))


def _jobs(
    source: FindingSource,
    moments: Sequence[datetime],
    recent: Sequence["JobAttempt"],
    settings: Settings,
) -> Iterator[Job]:
    """A job that crashed or was cancelled has recorded no pause, so its rows must give one."""
    now, resting, setbacks = datetime.now(UTC), set(), Counter[str]()
    for entry in reversed(recent):
        batch = entry.id.rsplit("-", 2)[0]
        setbacks[batch] = 0 if entry.state == "done" else setbacks[batch] + 1
        pause_s = setbacks[batch] and pause_after_s(settings, setbacks[batch])
        if entry.is_active or (pause_s and abs(now - entry.changed_at).total_seconds() < pause_s):
            resting.add(batch)
    for moment in moments:
        if (batch := f"{source}-{moment:%Y%m%d%H}") not in resting:
            yield Job(
                kind="backfill",
                name=f"{batch}-{token_hex(4)}",
                queue=source,
                arguments={"moment": moment.isoformat()},
                is_retried=False,
            )


def run_backfill(job: Job, settings: Settings, tell: Notify) -> Result:
    """It stops well short of the time limit. The seeder will find the contacts that it left."""
    from sondecast.contacts.backfill.archives import open_archives
    from sondecast.contacts.backfill.batch import run_batch

    if not settings.config.jobs.backfill:
        return Result("done", "skipped, as backfill is turned off")
    source = next(source for source in SOURCES if source == job.queue)
    moment = datetime.fromisoformat(job.arguments["moment"])
    with open_archives(settings.config, settings.mirror) as archives:
        if archives.is_made_up is not None:
            keep_rehearsals_apart(archives.database, archives.is_made_up)
        # A second attempt is an operator's `jobs retry`, which does not wait for the pause.
        backlog = Backlog(archives.database, is_impatient=job.attempt > 1)
        limit_s = settings.config.jobs.timeout_seconds / 2
        outcome = run_batch(archives, backlog, source, moment, limit_s=limit_s)
        notify_transport(archives.client, job.activity, tell)
    if outcome.error:
        return Result("failed", describe(outcome.error), cause_of(outcome.error))
    counts = ", ".join(f"{state} for {count}" for state, count in outcome.counts.items())
    return Result("done", counts + "; synthetic weather" * outcome.synthetic)
