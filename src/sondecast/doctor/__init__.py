"""One step of each feed, held against its declaration, for ``doctor``. Nothing is published."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from datetime import datetime

from sondecast.doctor.model import ModelCheckup
from sondecast.doctor.radar import RadarCheckup
from sondecast.doctor.report import FeedReport, FieldReport, HostReport
from sondecast.doctor.satellite import SatelliteCheckup
from sondecast.errors import SondecastError, describe
from sondecast.feeds import AnyFeed
from sondecast.feeds.declaration import Feed
from sondecast.feeds.observations import RadarFeed
from sondecast.harvest.readings import Points
from sondecast.wire import Client, Patience, UnreachableError

__all__ = ["PATIENCE", "FeedReport", "FieldReport", "HostReport", "check_feeds"]

PATIENCE = Patience(attempts=4, costly_attempts=2, session_s=1200)
"""Less than a build's: one step is few requests, and someone is waiting."""

_Checkup = ModelCheckup | SatelliteCheckup | RadarCheckup
Progress = Callable[[str, int], AbstractContextManager[Callable[[], None]]]


def check_feeds(
    feeds: Sequence[AnyFeed | RadarFeed],
    launches: Points | None,
    client: Client,
    pinned: datetime | None,
    now: datetime,
    progress: Progress,
) -> Iterator[FeedReport]:
    """Runs are sought all at once, so that a dead network is waited for once.

    Steps are then fetched one feed at a time, or each would slow the others' hosts.
    """

    def checkup_of(feed: AnyFeed | RadarFeed) -> _Checkup:
        if isinstance(feed, Feed):
            return ModelCheckup(feed, client, pinned, now)
        if isinstance(feed, RadarFeed):
            return RadarCheckup(feed, client, pinned or now)
        return SatelliteCheckup(feed, client, pinned or now)

    checkups = [*map(checkup_of, feeds)]
    with progress("Newest runs", len(feeds)) as on_feed, ThreadPoolExecutor(len(feeds)) as pool:

        def find_run(checkup: _Checkup) -> None:
            with _contained(checkup.report):
                checkup.find_run()
            on_feed()

        try:
            list(pool.map(find_run, checkups))
        except BaseException:
            client.cancel()
            raise
    for checkup in checkups:
        report = checkup.report
        if report.reference_time:
            report.age_hours = round((now - report.reference_time).total_seconds() / 3600, 2)
            with _contained(report), progress(f"{report.label} fields", checkup.size) as on_field:
                checkup.examine(launches, on_field)
        report.ok = not (report.problem or any(field.stops_build for field in report.fields))
        yield report


@contextmanager
def _contained(report: FeedReport) -> Iterator[None]:
    try:
        yield
    except SondecastError as error:
        report.problem, report.unreachable = str(error), isinstance(error, UnreachableError)
    except Exception as error:
        report.problem = describe(error)
