"""Make a model's soaring map, once its launches are published."""

import errno
import threading
from collections.abc import Callable
from datetime import datetime

from sondecast.clock import HOUR
from sondecast.columns import Columns
from sondecast.contract.maps import LOCAL_MODEL
from sondecast.day.launch import Pilot
from sondecast.feeds.declaration import Feed
from sondecast.harvest.area_run import AreaHarvest, AreaRun
from sondecast.harvest.checkpoints import build_folder
from sondecast.harvest.files import LocalRun, area_of_files
from sondecast.harvest.runs import RunChoice, choose_run
from sondecast.publish.tree import admit
from sondecast.soaring.build.coverage import map_hours
from sondecast.soaring.build.events import Idle, MapPublished, MapStarted, NothingNew
from sondecast.soaring.build.schedule import scheduled_hours
from sondecast.soaring.build.settings import Build
from sondecast.soaring.map.order import MapOrder
from sondecast.sphere import is_within
from sondecast.wire import Client, Meter, Traffic, host_of
from sondecast.wire.errors import StoppedError

# Each lane may have a map to make, and a large one takes much memory.
_ONE_AT_A_TIME = threading.Lock()


class MapBuilder:
    """One run's map. Give ``harvest`` to the launches' build, and then ``finish``."""

    def __init__(self, build: Build, feed: Feed, client: Client, choice: RunChoice) -> None:
        assert build.map
        assert build.state
        self._build, self._feed, self._client, self.run = build, feed, client, choice.run
        self._bounds, self._order = build.map.bounds, map_order(build, feed.slug, feed.label)
        wanted = (
            scheduled_hours(feed, self.run, build.sites)[: build.max_steps] if build.sites else ()
        )
        # An overdue run is taken as far as it goes.
        self._is_whole = choice.hours[-1] >= (wanted or self._all_hours(feed))[-1]
        self._last_hour = feed.forecast_hours[-1] if self._is_whole else choice.hours[-1]
        purpose = self._bounds, build.map.output, client.mirror
        folder = build_folder(build.state, feed, self.run, *purpose)
        inside = (site for site in build.surveyed_sites if is_within(site, self._bounds))
        highest_m = max((site.launch_height_m or 0 for site in inside), default=0)
        self.harvest = AreaHarvest(feed, self.run, self._bounds, self._hours, folder, highest_m)

    def is_due(self) -> bool:
        """Return whether the map is still to be made. If not, report it."""
        if is_published := self._is_published():
            self._build.reporter.report(NothingNew(Idle.MAP_PUBLISHED, self._feed.label, self.run))
            if self._is_whole:
                self.harvest.clear()
        return not is_published

    def _is_published(self) -> bool:
        """Return whether the output has this map, or one of a later run."""
        feeds = self._feed, self._feed.without_extra_hours()
        last_hour = min(self._hours(feed)[-1] for feed in feeds)
        is_real = not self._client.is_rehearsal
        return self._order.is_met(self.run, self.run + last_hour * HOUR, is_real=is_real)

    def finish(self, host: str) -> bool:
        """Fetch what the launches have not, and publish the map. Return whether it was new."""
        build, feed = self._build, self._feed
        lead = next(base for base in feed.bases if host_of(base) == host)
        build.reporter.report(MapStarted(feed.label, self.run))
        try:
            with (
                self._client.session(feed.bases, lead) as session,
                build.reporter.progress(f"{feed.label} area", len(self.harvest.hours)) as on_hour,
            ):
                run = self.harvest.complete(session, on_hour)
            traffic = session.meter.read()
            is_new = write_map(build, self._order, run, traffic, lambda: self._client.is_cancelled)
        except FileNotFoundError:
            if self.is_due():  # Or the same build in another process has finished, and cleared up.
                raise
            return False
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                self.harvest.clear()  # Or the launches' next run would have no room either.
            raise
        # Otherwise the next build fetches only the hours that are lacking.
        if self._is_whole and self._is_published():
            self.harvest.clear()
        return is_new

    def _all_hours(self, feed: Feed) -> tuple[int, ...]:
        return map_hours(feed, self.run, self._bounds, self._build.sites)[: self._build.max_steps]

    def _hours(self, feed: Feed) -> tuple[int, ...]:
        hours = self._all_hours(feed)
        return tuple(hour for hour in hours if hour <= max(self._last_hour, hours[0]))


def run_without_launches(build: Build, feed: Feed, client: Client) -> RunChoice | None:
    """Return the run for a map that has no launches to follow. If there is none, report it."""
    assert build.map
    bounds = build.map.bounds
    if client.asks_stand_in:
        admit(build.tree, feed.slug, is_synthetic=True)

    def hours_of(run: datetime) -> tuple[int, ...]:
        return map_hours(feed, run, bounds, ())[: build.max_steps]

    if not (choice := choose_run(feed, build.reference_time, hours_of, client)):
        build.reporter.report(NothingNew(Idle.NO_RUN, feed.label))
    return choice


def map_files(build: Build, local: LocalRun, top_hpa: int) -> bool:
    """Publish the map of local files. Return whether it was, as a later run may be there."""
    assert build.map
    run = area_of_files(local, build.map.bounds, build.max_steps, top_hpa)
    return write_map(build, map_order(build, LOCAL_MODEL, "The local model"), run, Meter().read())


def map_order(build: Build, model: str, label: str) -> MapOrder:
    assert build.map
    pilot = Pilot(craft=build.map.craft)
    return MapOrder(build.map.output, model, label, build.map.bounds, pilot)


def write_map(
    build: Build,
    order: MapOrder,
    run: AreaRun,
    traffic: Traffic,
    is_cancelled: Callable[[], bool] = lambda: False,
) -> bool:
    """Work out a run's map, and publish it unless a later one is there. Return whether it was."""
    # This loads the kernels, which a map that is already published does not need.
    from sondecast.soaring.map.writer import MapWriter

    with (
        _ONE_AT_A_TIME,
        build.reporter.progress(f"{order.label} map", run.steps) as on_step,
        MapWriter(order, run.reference_time, run.cells, scratch=build.state) as writer,
    ):

        def add(columns: Columns) -> None:
            if is_cancelled():
                raise StoppedError("cancelled")
            writer.add(columns)
            on_step()

        published = writer.publish(run.read_into(add))
    if published:
        cells = run.cells.lattice.rows * run.cells.lattice.columns
        made = order.model, run.reference_time, len(published.hours), cells, published.size_bytes
        build.reporter.report(MapPublished(*made, traffic))
    elif later := order.published():
        event = NothingNew(Idle.OLDER, order.label, run.reference_time, later.reference_time)
        build.reporter.report(event)
    return published is not None
