"""What follows a job: another attempt, a wait, or the next link of its chain."""

from datetime import datetime

from msgspec.structs import replace

from sondecast.feeds.noaa import HRRR_NATIVE
from sondecast.jobs.job import Job, Result, Settings

_SHORTEST_WAIT_S, _LONGEST_WAIT_S = 1, 60
_LONGEST_PAUSE_S = 1800


def last_hour_of(settings: Settings, run: datetime) -> int:
    return min(settings.config.propagation.last_hour, HRRR_NATIVE.last_hour(run))


def pause_after_s(settings: Settings, attempt: int) -> float:
    """It doubles, because an hour that is broken for good is a large download each time."""
    retry_s = settings.config.jobs.retry_seconds
    return min(retry_s * 2.0 ** min(attempt - 1, 30), max(retry_s, _LONGEST_PAUSE_S))


def successors(job: Job, result: Result, settings: Settings) -> list[Job]:
    limits = settings.config.jobs
    if result.outcome == "failed" and job.is_retried and job.attempt < limits.max_attempts:
        return [job.again(pause_after_s(settings, job.attempt))]
    if result.outcome in ("done", "failed"):
        return _next_link(job, settings)
    wait_s = min(max(limits.retry_seconds, _SHORTEST_WAIT_S), _LONGEST_WAIT_S)
    waiting = replace(job, waits=job.waits + 1, delay_s=wait_s)
    if result.outcome == "late":
        return [waiting]
    # The chain goes on without it.
    return [waiting.as_gap(), *_next_link(job, settings)]


def _next_link(job: Job, settings: Settings) -> list[Job]:
    if not (job.is_link and settings.config.propagation.enabled):
        return []
    run, hour = datetime.fromisoformat(job.arguments["run"]), job.arguments["hour"]
    is_last = hour >= last_hour_of(settings, run)
    return [Job.periodic("prune") if is_last else Job.hour(run, hour + 1)]
