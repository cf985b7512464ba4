"""The radar mosaic's checkup: whether each of its hosts has a sound, recent picture."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta

from sondecast.doctor.report import FeedReport, FieldReport, HostReport
from sondecast.feeds.observations import RadarFeed
from sondecast.harvest.readings import Points
from sondecast.observed.radar import newest_picture
from sondecast.wire import Client, FetchError, host_of

_LOOKS_BACK = timedelta(minutes=15)


class RadarCheckup:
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
                    feed, session, self._until, self._until - _LOOKS_BACK, None
                )
            except FetchError as error:
                if not is_timing:
                    raise
                problem = str(error)
            host = HostReport.of(
                host_of(feed.urls[0]), session.meter.read(), None if picture else problem
            )
        return picture.observed_at if picture else None, host
