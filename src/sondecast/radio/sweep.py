"""A run's hours, one after another. A bad hour costs only itself."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial

from sondecast.clock import utc_text
from sondecast.contract.propagation import Bounds
from sondecast.errors import InputError
from sondecast.feeds.declaration import Feed
from sondecast.harvest import runs
from sondecast.harvest.forecast import forecast_hour
from sondecast.harvest.local_hours import LocalHour
from sondecast.radio.forecast import Outcome, publish_hour, publish_local_hour
from sondecast.radio.store import FormatError, ScoreStore
from sondecast.storage.bucket import BucketError
from sondecast.wire import Client, Meter, UnreachableError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Swept:
    run: datetime
    hour: int
    result: Outcome | Exception
    seconds: float


def newest_run(feed: Feed, client: Client, hour: int, now: datetime) -> datetime | None:
    """The newest run, of today and yesterday, that has published ``hour``."""
    reaching = tuple(h for h in feed.run_hours if hour <= feed.last_hour(now.replace(hour=h)))
    feed = replace(feed, run_hours=reaching)
    with client.session(feed.bases) as session:
        run = runs.newest_complete_run(feed, hour, session, now)
    if run and runs.overdue_runs(feed, run, now) >= runs.OVERDUE_MAP_RUNS:
        log.warning("%s: nothing newer than the run of %s was found", feed.slug, utc_text(run))
    return run


def sweep_run(
    store: ScoreStore,
    client: Client,
    feed: Feed,
    run: datetime,
    hours: Sequence[int],
    bounds: Bounds | None,
    meter: Meter,
    wanted: Bounds | None = None,
) -> Iterator[Swept]:
    """What would befall every hour alike is raised: wrong settings, no network, no output."""
    for hour in hours:
        swept = _tried(
            run, hour, partial(publish_hour, store, client, run, hour, bounds, feed, meter, wanted)
        )
        is_offline = isinstance(swept.result, UnreachableError) and not meter.read().accepted_bytes
        if isinstance(swept.result, Exception) and (
            is_offline or isinstance(swept.result, InputError)
        ):
            raise swept.result
        yield swept


def sweep_files(
    store: ScoreStore, steps: Sequence[LocalHour], bounds: Bounds | None, wanted: Bounds
) -> Iterator[Swept]:
    """The newest run goes first, so that older ones are scored only for its gaps."""
    for step in sorted(steps, key=lambda it: (-it.reference_time.timestamp(), it.valid_at)):
        hour = forecast_hour(step.valid_at, step.reference_time)
        yield _tried(
            step.reference_time, hour, partial(publish_local_hour, store, step, bounds, wanted)
        )


def _tried(run: datetime, hour: int, publish: Callable[[], Outcome]) -> Swept:
    started_at = time.monotonic()
    result: Outcome | Exception
    try:
        result = publish()
    except (BucketError, FormatError, OSError):
        raise
    except Exception as error:
        # The traceback would keep the hour's levels in memory for the rest of the sweep.
        error.__cause__ = error.__context__ = None
        result = error.with_traceback(None)
    return Swept(run, hour, result, time.monotonic() - started_at)
