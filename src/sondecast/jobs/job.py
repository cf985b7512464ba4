"""A job as it is stored, its queue and period, the settings that it runs with, and its result.

A run of a map's model is a chain of jobs, one for each step. Each link enqueues the next. An hour
that the chain left behind is a gap, which is tried again in a queue of its own.
"""

import re
import secrets
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

import msgspec
from msgspec.structs import replace

from sondecast.config import Config, Jobs
from sondecast.config.file import refuse_state_inside


class Queue(NamedTuple):
    """How many of a queue's jobs run at once, and how often it is polled."""

    slots: int
    """How many run at once in each worker."""
    poll_s: float
    is_exclusive: bool = False
    """Whether the slots are for all workers together."""


BACKFILL_QUEUES = ("hrrr", "weather", "terrain", "iemre", "narr", "radar", "mechanism", "world")
QUEUES = {
    "propagation": Queue(2, 0.25),
    "seeder": Queue(1, 1, is_exclusive=True),
    "soaring": Queue(1, 2, is_exclusive=True),
    **dict.fromkeys(BACKFILL_QUEUES, Queue(1, 5)),
    # Apart from the chain, since an hour that hung once is likely to hang again.
    "gaps": Queue(1, 1),
    # Apart from the builds, so that a message need not wait for the slowest model.
    "alerts": Queue(1, 2, is_exclusive=True),
}

# Lower goes first. Two chains fill their queue's slots, so radar and pruning go before them.
# The first release stored its links with 0.
PERIODIC_PRIORITY, CHAIN_PRIORITY, GAP_PRIORITY, SIBLING_PRIORITY = 0, 1, 3, 5
_QUEUE_OF = {
    "seed": "seeder",
    "radar": "propagation",
    "prune": "propagation",
    "soaring": "soaring",
    "site": "soaring",
    "alerts": "alerts",
}
HOUR_PREFIX = "hour-"
FIRST_PLAN = "propagation"
"""The ``MapPlan.name`` of an hour's job that names none, like those of the first release."""
_HOUR_ID = re.compile(r"hour-(?:(.+)-)?(\d{10})-f(\d+)-a(\d+)(?:-w(\d+))?")


class Job(msgspec.Struct, frozen=True, kw_only=True):
    """One attempt at a piece of work. Jobs outlive upgrades, so a new field needs a default."""

    kind: str
    name: str
    """Shared by its attempts. A name that has been used is not run again."""
    queue: str
    arguments: dict[str, Any] = {}
    priority: int = SIBLING_PRIORITY
    attempt: int = 1
    waits: int = 0
    """How often this attempt has found its input not published yet."""
    is_retried: bool = True
    is_single: bool = False
    """Whether it is dropped while another of its kind is waiting or running."""
    delay_s: float = 0

    @property
    def id(self) -> str:
        return f"{self.name}-a{self.attempt}" + (f"-w{self.waits}" if self.waits else "")

    @classmethod
    def periodic(cls, kind: str, **arguments: Any) -> Self:
        """Return a job of the timetable. Those that are not retried wait for their tick."""
        return cls(
            kind=kind,
            name=f"{kind}-{datetime.now(UTC):%Y%m%d%H%M%S}-{secrets.token_hex(2)}",
            queue=_QUEUE_OF[kind],
            arguments=arguments,
            priority=PERIODIC_PRIORITY,
            is_retried=kind in ("soaring", "alerts"),
            is_single=True,
        )

    @classmethod
    def hour(
        cls,
        run: datetime,
        hour: int,
        *,
        plan_name: str = FIRST_PLAN,
        is_link: bool = True,
        attempt: int = 1,
    ) -> Self:
        """Return the job of a map's hour. A link enqueues the next; any other fills a gap."""
        named = {} if plan_name == FIRST_PLAN else {"plan": plan_name}
        prefix = f"{HOUR_PREFIX}{plan_name}-" if named else HOUR_PREFIX
        return cls(
            kind="hour",
            name=f"{prefix}{run:%Y%m%d%H}-f{hour:02}",
            queue="propagation" if is_link else "gaps",
            arguments={"run": run.isoformat(), "hour": hour, **named},
            priority=CHAIN_PRIORITY if is_link else GAP_PRIORITY,
            attempt=attempt,
            is_retried=is_link,
        )

    def again(self, delay_s: float = 0) -> Self:
        return replace(self, attempt=self.attempt + 1, waits=0, delay_s=delay_s)

    def once_more(self) -> Self:
        """Return a single further attempt, for an operator. An hour then restarts no chain."""
        job = replace(self.again(), is_retried=False)
        return job.as_gap() if self.kind == "hour" else job

    def as_gap(self) -> Self:
        """Return this job in the queue of gaps, where it holds up no chain."""
        return replace(self, queue="gaps", priority=GAP_PRIORITY)

    @property
    def is_link(self) -> bool:
        return self.kind == "hour" and self.priority <= CHAIN_PRIORITY

    @property
    def activity(self) -> str:
        """The name under which the status counts this job's failures."""
        part = self.queue if self.kind == "backfill" else self.arguments.get("plan")
        return f"{self.kind}-{part}" if part else self.kind


class HourId(NamedTuple):
    run: datetime
    hour: int
    attempt: int
    waits: int
    plan_name: str

    @classmethod
    def of(cls, job_id: str) -> "HourId":
        match = _HOUR_ID.fullmatch(job_id)
        assert match, job_id
        run = datetime.strptime(f"{match[2]}Z", "%Y%m%d%H%z")
        return cls(run, int(match[3]), int(match[4]), int(match[5] or 0), match[1] or FIRST_PLAN)


class Result(msgspec.Struct, frozen=True):
    """How a job ended.

    ``late`` means that its input is not published yet. ``overtaken`` is the same, but the provider
    already has later hours. ``unfinished`` work ran out of time, and goes on at once.
    """

    outcome: Literal["done", "unfinished", "late", "overtaken", "failed"]
    detail: str = ""
    """For the log. A job that did nothing worth a line leaves it empty."""
    cause: str = ""
    """For a failure, a few words that similar failures share."""
    awaited: str = ""
    """For a wait, the address of the file that was absent."""


class Settings(msgspec.Struct, frozen=True):
    """The configuration and the mirror, which every process of one service shares."""

    config: Config
    mirror: str | None = None

    @classmethod
    def of(cls, config: Config, output: str | None = None, mirror: str | None = None) -> Self:
        """Return the settings, if the state folder is not inside the output."""
        config = replace(config, output=output or config.output)
        refuse_state_inside(config.output, config.state)
        return cls(config, mirror)

    @property
    def output(self) -> str:
        """A folder, or ``s3://bucket/prefix``."""
        output = self.config.output
        return output if "://" in output else str(Path(output).expanduser())

    @property
    def state(self) -> Path:
        return self.config.state_folder


def periods_s(limits: Jobs) -> dict[str, int]:
    often = dict.fromkeys(("seed", "backfill", "tidy"), limits.seed_seconds)
    return often | {"radar": 120, "prune": 900, "soaring": 900, "site": 900, "alerts": 900}


def next_tick_at(period_s: int, now: datetime) -> datetime:
    return datetime.fromtimestamp((now.timestamp() // period_s + 1) * period_s, UTC)


def stored_error(result: Result) -> str | None:
    """Return a failure as the one string that DBOS stores. ``stored_cause`` reads it back."""
    return f"{result.cause}: {result.detail}" if result.outcome == "failed" else None


def stored_cause(error: str) -> str:
    return error.partition(":")[0]
