"""A satellite feed's checkup. Its "run" is the newest granule."""

from collections.abc import Callable
from datetime import datetime, timedelta

import numpy as np

from sondecast.clock import utc_text
from sondecast.doctor import remedies
from sondecast.doctor.report import FeedReport, FieldReport, HostReport
from sondecast.errors import SondecastError
from sondecast.feeds.observations import SatelliteFeed
from sondecast.harvest.readings import Points
from sondecast.observed.satellite.examination import examine
from sondecast.observed.satellite.granule import measure
from sondecast.observed.satellite.listing import Granule, list_granules
from sondecast.observed.satellite.navigation import covers
from sondecast.wire import AbsentError, Client, Session

_LOOK_BACK_HOURS = 2


class SatelliteCheckup:
    size = 1

    def __init__(self, feed: SatelliteFeed, client: Client, until: datetime) -> None:
        self._feed, self._client, self._until = feed, client, until
        self._granules: list[Granule] = []
        self.report = FeedReport(feed.slug, feed.label)

    def find_run(self) -> None:
        feed, since = self._feed, self._until - timedelta(hours=_LOOK_BACK_HOURS)
        with self._client.session() as session:
            try:
                self._granules = list_granules(feed, since, self._until, session)
                where = f"{session.address(f'{feed.url}/{feed.product}/')} lists none"
            except AbsentError as error:
                where = str(error)
        if self._granules:
            self.report.reference_time = self._granules[-1].observed_at
        else:
            self.report.problem = f"there is no granule since {utc_text(since)}: {where}"
            self.report.remedy = remedies.for_moved_files(feed)

    def examine(self, launches: Points | None, on_field: Callable[[], None]) -> None:
        feed, report = self._feed, self.report
        points = Points(np.zeros(1), np.array([feed.longitude_deg]))
        if launches and covers(feed, launches.latitudes, launches.longitudes).any():
            points = launches
        elif launches:
            report.notes.append("it sees none of the launches, so the disk's middle was read")
        with self._client.session() as session:
            examined = examine(feed, points, session, self._until)
            report.hosts = [HostReport.of(feed.host, session.meter.read())]
            faulty = [each for each in examined if each.status != "found"]
            is_refused = bool(faulty) and self._is_refused(points, session)
        report.fields = [
            FieldReport(each.variable, each.status, each.detail, is_refused and each in faulty)
            for each in examined
        ]
        missing = [each.variable for each in faulty if each.status == "missing"]
        report.remedy = remedies.for_missing_variables(feed, missing)
        on_field()

    def _is_refused(self, points: Points, session: Session) -> bool:
        """A build goes by each granule's own scale and view, so not every surprise stops it."""
        try:
            measure(self._feed, self._granules[-1], points, session)
        except SondecastError:
            return True
        return False
