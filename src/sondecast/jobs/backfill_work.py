"""The job of every backfill queue, in a job process."""

from datetime import datetime

from sondecast.contacts.backfill.answers import make_way
from sondecast.contacts.backfill.archives import open_archives
from sondecast.contacts.backfill.backlog import Backlog
from sondecast.contacts.backfill.batch import run_batch
from sondecast.contacts.contact import SOURCES
from sondecast.errors import describe
from sondecast.jobs.causes import cause_of
from sondecast.jobs.child import Tell
from sondecast.jobs.fetching import tell_transport
from sondecast.jobs.job import Job, Result
from sondecast.jobs.settings import Settings


def run_backfill(job: Job, settings: Settings, tell: Tell) -> Result:
    """It stops well short of the time limit. The seeder will find the contacts that it left."""
    if not settings.config.jobs.backfill:
        return Result("done", "skipped, as backfill is turned off")
    source = next(source for source in SOURCES if source == job.queue)
    moment = datetime.fromisoformat(job.arguments["moment"])
    with open_archives(settings.config, settings.mirror) as archives:
        if archives.is_made_up is not None:
            make_way(archives.database, archives.is_made_up)
        # A second attempt is an operator's `jobs retry`, which does not wait for the pause.
        backlog = Backlog(archives.database, is_impatient=job.attempt > 1)
        limit_s = settings.config.jobs.timeout_seconds / 2
        outcome = run_batch(archives, backlog, source, moment, limit_s=limit_s)
        tell_transport(archives.client, job.activity, tell)
    if outcome.error:
        return Result("failed", describe(outcome.error), cause_of(outcome.error))
    counts = ", ".join(f"{state} for {count}" for state, count in outcome.counts.items())
    return Result("done", counts + "; synthetic weather" * outcome.synthetic)
