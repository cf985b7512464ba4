"""Describes a map's newest run hour by hour, and its gaps, for the status."""

from collections.abc import Mapping
from datetime import datetime

from sondecast.clock import HOUR
from sondecast.contract.maps import MapHour
from sondecast.jobs.job import HourId
from sondecast.jobs.status.report import Gap, HourState, Sweep, SweepHour
from sondecast.jobs.store import Chain, JobAttempt
from sondecast.maps.kind import MapPlan


def newest_sweep(
    chains: Mapping[datetime, Chain],
    held: Mapping[datetime, MapHour],
    gaps: list[Gap],
    plan: MapPlan,
) -> Sweep | None:
    """Return the state of each hour of the newest run, or ``None`` if no run is known."""
    chains = chains if plan.settings.enabled else {}
    run = max([*chains, *(hour.reference_time for hour in held.values())], default=None)
    if run is None:
        return None
    hours, missing = [], {gap.forecast_hour for gap in gaps if gap.reference_time == run}
    for hour in plan.hours(run):
        valid_at, attempts = run + hour * HOUR, chains.get(run, {}).get(hour, [])
        is_held = valid_at in held and held[valid_at].reference_time == run
        state = "published" if is_held else _hour_state(attempts, hour in missing)
        used = HourId.of(attempts[-1].id).attempt if attempts else 0
        hours.append(SweepHour(hour, valid_at, state, used))
    return Sweep(run, hours)


def _hour_state(attempts: list[JobAttempt], is_gap: bool) -> HourState:
    if not attempts:
        return "ahead"
    last, job = attempts[-1], HourId.of(attempts[-1].id)
    if not last.is_active:
        is_pruned = last.state == "done" and not is_gap
        return "published" if is_pruned else "failed"
    if job.waits:
        return "late"
    if last.state == "running":
        return "running"
    return "retrying" if job.attempt > 1 else "queued"


def overtaken_at(chains: Mapping[datetime, Chain], plan: MapPlan) -> list[int]:
    """Return the hour at which each recent sweep was cancelled, back to one that was finished."""
    hours = []
    for run in sorted(chains, reverse=True):
        furthest = max(chains[run])
        if chains[run][furthest][-1].state == "cancelled":
            hours.append(furthest)
        elif furthest >= plan.hours(run)[-1]:
            break
    return hours


def gap_of(
    run: datetime, hour: int, attempts: list[JobAttempt], held: Mapping[datetime, MapHour]
) -> Gap:
    """Describe a missing hour: why it is missing, and which older run stands in for it."""
    valid_at, last = run + hour * HOUR, attempts[-1]
    reasons = [entry.error for entry in attempts if entry.error]
    if HourId.of(last.id).waits and last.is_active:
        reason = "not published yet, though later hours are"
    elif last.state == "cancelled":
        reason = "cancelled"
    else:
        reason = reasons[-1] if reasons else "it is no longer in the output"
    older = held[valid_at].reference_time if valid_at in held else None
    return Gap(run, hour, valid_at, HourId.of(last.id).attempt, reason, older)
