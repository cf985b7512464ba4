"""Check the feeds of measurements. Their "run" is the newest granule or picture."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np

from sondecast.clock import utc_text
from sondecast.doctor import remedies
from sondecast.doctor.report import FeedReport, FieldReport, HostReport
from sondecast.errors import SondecastError
from sondecast.feeds.observations import RadarFeed, SatelliteFeed
from sondecast.harvest.readings import Points
from sondecast.observed.radar import newest_picture
from sondecast.observed.satellite.granule import PROJECTION, GranuleFile, measure
from sondecast.observed.satellite.hdf5 import GranuleError
from sondecast.observed.satellite.listing import Granule, list_granules
from sondecast.observed.satellite.navigation import Pixels, covers
from sondecast.wire import AbsentError, Client, ContentError, FetchError, Session, host_of

_LOOK_BACK_HOURS = 2
_STATION_KEEPING_DEG = 0.5
_RADAR_LOOK_BACK = timedelta(minutes=15)


class SatelliteCheck:
    """Checks a satellite product's newest granule, with the methods of ``ModelCheck``."""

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
            report.fields = check_variables(feed, self._granules[-1], points, session)
            report.hosts = [HostReport.of(feed.host, session.meter.read())]
            faulty = [each for each in report.fields if each.status != "found"]
            if faulty and self._is_refused(points, session):
                for each in faulty:
                    each.stops_build = True
        missing = [each.name for each in faulty if each.status == "missing"]
        report.remedy = remedies.for_missing_variables(feed, missing)
        on_field()

    def _is_refused(self, points: Points, session: Session) -> bool:
        """Return whether a build would refuse the granule. It accepts another scale or view."""
        try:
            measure(self._feed, self._granules[-1], points, session)
        except SondecastError:
            return True
        return False


class RadarCheck:
    """Checks that each host of the radar mosaic has a sound, recent picture."""

    def __init__(self, feed: RadarFeed, client: Client, until: datetime) -> None:
        self._feed, self._client, self._until = feed, client, until
        self.size, self.report = len(feed.urls), FeedReport(feed.slug, feed.label)

    def find_run(self) -> None:
        self.report.reference_time = self._newest(self._feed)[0]
        if self.report.reference_time is None:
            url = self._feed.urls[0].format(at=self._until.replace(minute=0))
            self.report.problem = f"there is no picture of the last 15 minutes, named like {url}"

    def examine(self, launches: Points | None, on_field: Callable[[], None]) -> None:
        self.report.fields = [FieldReport(self._feed.label, "found")]
        for url in self._feed.urls:
            self.report.hosts.append(self._newest(replace(self._feed, urls=(url,)), True)[1])
            on_field()

    def _newest(
        self, feed: RadarFeed, is_timing: bool = False
    ) -> tuple[datetime | None, HostReport]:
        picture, problem = None, "it has no recent picture"
        with self._client.session() as session:
            try:
                picture = newest_picture(
                    feed, session, self._until, self._until - _RADAR_LOOK_BACK, None
                )
            except FetchError as error:
                if not is_timing:
                    raise
                problem = str(error)
            host = HostReport.of(
                host_of(feed.urls[0]), session.meter.read(), None if picture else problem
            )
        return picture.observed_at if picture else None, host


def check_variables(
    feed: SatelliteFeed, granule: Granule, points: Points, session: Session
) -> list[FieldReport]:
    """Return a report on each variable that a build reads. Raise if the granule does not open."""
    try:
        file = GranuleFile(feed, granule, session)
    except GranuleError as error:
        raise GranuleError(f"{granule.name}: {error}; try again after the next scan") from error
    try:
        pixels = file.locate(points)
    except GranuleError:
        pixels = Pixels(*np.zeros((3, 0), np.int64))  # The variable at fault says why, below.

    def values() -> str:
        count = np.isfinite(file.values(pixels)).sum()
        stated = file.scaling(feed.variable)
        if not np.allclose(stated, feed.packing, rtol=1e-3):
            problem = "its scale and offset are {:g} and {:g}, not {:g} and {:g}"
            raise GranuleError(problem.format(*stated, *feed.packing))
        at = utc_text(granule.observed_at)
        return f"a value at {count} of {len(points.latitudes)} sites at {at}"

    def flags() -> str:
        seen = np.unique(file.stored(feed.quality_variable, pixels))
        words = ", ".join(f"{flag:g}" for flag in seen if not np.isnan(flag))
        return f"flags at the sites: {words or 'none'}"

    def axis(name: str) -> str:
        its = file.axis(name)
        return f"{its.count} steps of {1e6 * abs(its.step_rad):.0f} µrad"

    def view() -> str:
        longitude_deg = file.view().longitude_deg
        if abs(longitude_deg - feed.longitude_deg) > _STATION_KEEPING_DEG:
            raise GranuleError(f"the view is from {longitude_deg:g}°, not {feed.longitude_deg:g}°")
        return f"the view from {longitude_deg:g}°"

    def judge(name: str, look: Callable[[], str]) -> FieldReport:
        if name not in file.variables:
            return FieldReport(name, "missing", f"not in {granule.name}")
        try:
            return FieldReport(name, "found", look())
        except (GranuleError, ContentError) as error:
            return FieldReport(name, "unlike", str(error))

    return [
        judge(feed.variable, values),
        judge(feed.quality_variable, flags),
        judge("x", lambda: axis("x")),
        judge("y", lambda: axis("y")),
        judge(PROJECTION, view),
    ]
