"""The types of a status, which are also the shape of its JSON."""

from datetime import datetime
from typing import Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from sondecast.jobs.job import stored_cause
from sondecast.language import labelled, tr
from sondecast.text import capitalised

ServiceState = Literal["running", "stopped", "neverStarted", "unknown"]
Topic = Literal["service", "map", "soaring", "logbook"]
HourState = Literal["published", "running", "queued", "late", "retrying", "failed", "ahead"]


class _CamelCase(msgspec.Struct, frozen=True, rename="camel"):
    """A struct whose JSON has its keys in camel case."""


class WorkerStatus(_CamelCase, frozen=True):
    id: str
    queues: list[str]
    seen_at: datetime
    is_alive: bool


class FeedStatus(_CamelCase, frozen=True):
    slug: str
    label: str
    reference_time: datetime | None
    age_hours: float | None
    state: Literal["current", "overdue", "unpublished"]
    last_cycle: str | None = None
    """``published``, ``unchanged``, ``unfinished``, ``notCovering`` or ``failed``."""


class SweepHour(_CamelCase, frozen=True):
    """One hour of a sweep. It is ``ahead`` until the chain reaches it."""

    forecast_hour: int
    valid_at: datetime
    state: HourState
    attempts: int


class Sweep(_CamelCase, frozen=True):
    """The newest run of one model of a map, hour by hour."""

    map: str
    model: str
    label: str
    reference_time: datetime
    hours: list[SweepHour]


class Gap(_CamelCase, frozen=True):
    """An hour that a sweep has left out."""

    map: str
    model: str
    reference_time: datetime
    forecast_hour: int
    valid_at: datetime
    attempts: int
    reason: str
    filled_by: datetime | None
    """The older run that the map shows meanwhile."""


class QueueStatus(_CamelCase, frozen=True):
    name: str
    running: int
    waiting: int
    scheduled: int


class FailureGroup(_CamelCase, frozen=True):
    cause: str
    count: int
    last_at: datetime
    subjects: list[str]
    """The latest few jobs or models."""
    last_detail: str


class Transport(_CamelCase, frozen=True):
    """One feed's requests to one host, in the clock hour that begins ``at``."""

    at: datetime
    feed: str
    host: str
    requests: int
    failures: int
    bytes: int
    request_s: float
    waiting_s: float


class FeedDownloads(_CamelCase, frozen=True):
    """What every command, worker and machine fetched of one feed, probes and failures included."""

    feed: str
    requests: int
    bytes: int
    saved_bytes: int
    """What whole fields would have added."""
    is_rehearsal: bool = False


class Status(_CamelCase, frozen=True):
    """How the service stands. Failures, transport and downloads are of the last 24 hours."""

    generated_at: datetime
    service: ServiceState
    problems: list[str] = msgspec.field(name="alerts")
    workers: list[WorkerStatus]
    feeds: list[FeedStatus]
    sweep: Sweep | None
    """The first of ``sweeps``."""
    sweeps: list[Sweep]
    gaps: list[Gap]
    queues: list[QueueStatus]
    failures: list[FailureGroup]
    transport: list[Transport]
    headlines: list[str] = []
    """Each problem's subject and cause alone."""
    is_whole: bool = True
    problem_topics: list[Topic] = []
    """What each problem is about. Trouble with the ``service`` may hold up all the rest."""
    downloads: list[FeedDownloads] = []

    def for_the_public(self) -> "Status":
        """Return a copy that anyone may read, with no name, path or provider's error in it."""
        return Status(
            generated_at=self.generated_at,
            service=self.service,
            problems=self.headlines,
            headlines=self.headlines,
            problem_topics=self.problem_topics,
            workers=[],
            feeds=self.feeds,
            sweep=self.sweep,
            sweeps=self.sweeps,
            gaps=[replace(gap, reason=stored_cause(gap.reason)) for gap in self.gaps],
            queues=[],
            failures=[],
            transport=[],
            is_whole=False,
        )


class Problem(NamedTuple):
    """Something that an operator should be told of. ``str`` gives it as sentences."""

    headline: str
    """The subject and the cause, in our own words, which anyone may read."""
    detail: str = ""
    advice: str = ""
    next_try: datetime | str = ""
    """A time, or a clause that says when it is."""
    topic: Topic = "service"

    def __str__(self) -> str:
        when = self.next_try
        if isinstance(when, datetime):
            when = tr("the next try is at {time} UTC", time=f"{when:%H:%M:%S}")
        detail = self.detail.rstrip(".")
        cause = labelled(self.headline, detail) if detail else self.headline
        return ". ".join([cause, *map(capitalised, filter(None, (self.advice, when)))]) + "."
