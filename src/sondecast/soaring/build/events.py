"""What a build reports as it goes, as typed events, and the words for each event.

The terminal and the job's log choose events by their type, and call ``event_text`` to show them.
Warnings are not events: they go to the log.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from sondecast.clock import utc_text
from sondecast.wire import Traffic


@dataclass(frozen=True)
class NoCompleteRun:
    """The provider has no run that can be built. ``label`` is always the feed's name for people."""

    label: str


@dataclass(frozen=True)
class RunUnchanged:
    """The run needs no building. ``outbox`` is the folder where it awaits upload, if it does."""

    label: str
    run: datetime
    outbox: str | None


@dataclass(frozen=True)
class RunSuperseded:
    """A later run is already published."""

    label: str
    run: datetime
    published_run: datetime


@dataclass(frozen=True)
class RunTooShort:
    """The run has stalled so early that the published one is more use."""

    label: str
    run: datetime
    last_hour: int


@dataclass(frozen=True)
class LaneAssigned:
    """These models will be fetched from this host, one after another."""

    host: str
    models: tuple[str, ...]


@dataclass(frozen=True)
class BuildStarted:
    """Fetching begins. For a satellite, ``run`` is the time of the newest granule."""

    label: str
    run: datetime
    sites: int


@dataclass(frozen=True)
class BuildResumed:
    """An earlier attempt left some hours, which are not fetched again."""

    label: str
    hours_kept: int


@dataclass(frozen=True)
class NoGranules:
    """The satellite has no granule since this time."""

    label: str
    since: datetime


@dataclass(frozen=True)
class NoNewMeasurements:
    """The satellite has granules, but they add nothing at these sites."""

    label: str
    granules_read: int | None
    """``None`` when every granule had been read before."""


@dataclass(frozen=True)
class Publication:
    """The documents that a build wrote. ``noun`` names their kind, in the plural."""

    count: int
    noun: str
    run: datetime


@dataclass(frozen=True)
class BuildEnded:
    """What was published, if anything, and the requests that were made. Also sent on failure."""

    model: str
    publication: Publication | None
    traffic: Traffic
    is_one_of_several: bool = False


BuildEvent = (
    NoCompleteRun
    | RunUnchanged
    | RunSuperseded
    | RunTooShort
    | LaneAssigned
    | BuildStarted
    | BuildResumed
    | NoGranules
    | NoNewMeasurements
    | BuildEnded
)


class BuildReporter(Protocol):
    """Receives a build's events and progress, from any thread."""

    def report(self, event: BuildEvent) -> None: ...

    def progress(self, what: str, total: int) -> AbstractContextManager[Callable[[], None]]:
        """Yield a function to call as each of ``total`` parts is done."""


def event_text(event: BuildEvent) -> str:
    """Return the event in words, on one line or several. Empty if there is nothing to say."""
    match event:
        case NoCompleteRun(label):
            return f"No complete {label} run is available."
        case RunUnchanged(label, run, outbox):
            state = f"built in {outbox}" if outbox else "published"
            return f"{label} run {utc_text(run)} is already {state}."
        case RunSuperseded(label, run, published_run):
            return (
                f"{label} run {utc_text(run)} is older than the published "
                f"{utc_text(published_run)}, which stays. Use another --output to build it."
            )
        case RunTooShort(label, run, hour):
            return f"{label} run {utc_text(run)} stops at hour {hour}, so the published run stays."
        case LaneAssigned(host, models):
            return f"Lane {host}: {', '.join(models)}"
        case BuildStarted(label, run, sites):
            return f"Building {label} {utc_text(run)} for {sites} sites…"
        case BuildResumed(label, hours):
            return f"Resuming {label} with {hours} hour(s) already fetched."
        case NoGranules(label, since):
            return f"No {label} granule since {utc_text(since)} is available."
        case NoNewMeasurements(label, count):
            if count is None:
                return f"{label} has no new granules."
            return f"{label} has no new measurements at these sites ({count} granules read)."
        case BuildEnded():
            return _ending_text(event)


def _ending_text(event: BuildEnded) -> str:
    traffic = event.traffic
    lines = traffic.report()
    if written := event.publication:
        summary = (
            f"Published {written.count} {written.noun} for {utc_text(written.run)} "
            f"({len(traffic.attempts)} downloads, {traffic.accepted_bytes // 2**20} MiB)."
        )
        lines = [summary, *lines]
    if lines and event.is_one_of_several:
        lines = [f"{event.model}:", *lines]
    return "\n".join(lines)
