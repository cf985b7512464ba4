"""A build: find a run, harvest it, and publish a profile for each site, or nothing at all."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Protocol

import msgspec
import numpy as np

from sondecast.clock import utc_text
from sondecast.columns import Quantity
from sondecast.contract.manifest import Manifest
from sondecast.contract.profile import ProfileHead, ProfileSite, Run
from sondecast.contract.versions import LATEST_VERSION, Version
from sondecast.errors import InputError, SondecastError
from sondecast.feeds.declaration import Feed
from sondecast.harvest import runs
from sondecast.harvest.forecast import NOT_COVERED, Forecast
from sondecast.harvest.local import harvest_files
from sondecast.harvest.readings import Points
from sondecast.harvest.remote import IncompleteRunError, harvest_run
from sondecast.physics.thermals import Physics
from sondecast.publish import Tree
from sondecast.sites import Site
from sondecast.soaring.hours import derive_step
from sondecast.soaring.manifests import manifest_of
from sondecast.soaring.profiles import encode_profile
from sondecast.wire import Client, Meter, Traffic

log = logging.getLogger(__name__)

LOCAL_MODEL = "local"


class NoSiteCoveredError(SondecastError):
    """Every site lies outside the model's area."""


class Reporter(Protocol):
    """Where a build tells of itself. Warnings go to the log."""

    def say(self, line: str) -> None: ...

    def progress(self, what: str, total: int) -> AbstractContextManager[Callable[[], None]]:
        """Yields a function to call as each of ``total`` parts is done."""


@dataclass(frozen=True)
class Build:
    """``contract`` of ``None`` keeps the tree's own, or starts a new tree on the latest."""

    sites: Sequence[Site]
    tree: Tree
    reporter: Reporter
    contract: Version | None = None
    physics: Physics = "corrected"
    reference_time: datetime | None = None
    max_steps: int | None = None
    state: Path | None = None
    """The folder for what is remembered between builds, and never published."""

    def from_feed(self, feed: Feed, client: Client) -> Manifest | None:
        """The new manifest, or ``None`` when there was nothing new to publish."""
        hours = feed.forecast_hours[: self.max_steps]
        run = self._find_run(feed, hours[-1], client)
        if run is None:
            self.reporter.say(f"No complete {feed.label} run is available.")
            return None
        if self._is_superseded(feed.slug, feed.label, run):
            return None
        if self._is_published(feed.slug, run, len(hours)):
            self.reporter.say(f"{feed.label} run {utc_text(run)} is already published.")
            return None

        self.reporter.say(f"Building {feed.label} {utc_text(run)} for {len(self.sites)} sites…")
        with client.session() as session:
            try:
                with self.reporter.progress(f"{feed.label} hours", len(hours)) as on_hour:
                    forecast = harvest_run(feed, run, hours, self._points, session, on_hour)
                return self._publish(feed.slug, feed.label, forecast, session.meter.read())
            finally:
                for line in session.meter.read().report():
                    self.reporter.say(line)

    def from_files(self, paths: Sequence[Path]) -> Manifest | None:
        """Files may have been added or mended, so the same run is always built again."""
        meter = Meter()
        with self.reporter.progress("GRIB files", len(paths)) as on_file:
            forecast = harvest_files(
                paths, self._points, self.reference_time, self.max_steps, on_file
            )
        return self._publish(LOCAL_MODEL, "The local", forecast, meter.read())

    @cached_property
    def version(self) -> Version:
        return self.contract or self.tree.contract() or LATEST_VERSION

    @property
    def _points(self) -> Points:
        return Points(*np.array([(site.latitude, site.longitude) for site in self.sites]).T.copy())

    def _find_run(self, feed: Feed, last_hour: int, client: Client) -> datetime | None:
        run = self.reference_time
        if run and not feed.runs_at(run):
            hours = ", ".join(f"{hour:02}" for hour in feed.run_hours)
            raise InputError(f"{feed.label} has no run at {utc_text(run)}; it runs at {hours} UTC")
        with client.session() as session:
            if run is None:
                return runs.newest_complete_run(feed, last_hour, session, datetime.now(UTC))
            if not runs.has_arrived(feed, run, last_hour, session):
                raise IncompleteRunError(
                    f"the run {utc_text(run)} is not complete, or is no longer kept: "
                    f"{session.address(feed.probe_url(run, last_hour))} was not found"
                )
        return run

    def _is_superseded(self, model: str, label: str, run: datetime) -> bool:
        published = self.tree.manifest(model)
        if published is None or published.reference_time <= run:
            return False
        self.reporter.say(
            f"{label} run {utc_text(run)} is older than the published "
            f"{utc_text(published.reference_time)}, which stays. Use another --output to build it."
        )
        return True

    def _is_published(self, model: str, run: datetime, steps: int) -> bool:
        """Whether building would only write again what is there, or less."""
        published = self.tree.manifest(model)
        if not published or published.reference_time != run or published.forecast_hours < steps:
            return False
        omitted = {(s.slug, s.latitude, s.longitude) for s in published.omitted_sites}
        expected = [s for s in self.sites if (s.slug, s.latitude, s.longitude) not in omitted]
        if {site.slug for site in expected} != {site.slug for site in published.sites}:
            return False
        return all(
            (head := self.tree.profile_head(model, site.slug))
            and head.run.reference_time == run
            and head.site == _profile_site(site, head.site.model_elevation_m)
            and (head.schema_version, head.semantics.physics) == (self.version, self.physics)
            for site in expected
        )

    def _publish(
        self, model: str, label: str, forecast: Forecast, traffic: Traffic
    ) -> Manifest | None:
        self._report_unusable(model, forecast)
        run = forecast.reference_time
        if self._is_superseded(model, label, run):
            return None
        manifest = manifest_of(model, self.sites, forecast, traffic, datetime.now(UTC))
        self.tree.publish(manifest, self._profiles(manifest, forecast))
        self.reporter.say(
            f"Published {len(manifest.sites)} profiles for {utc_text(run)} "
            f"({len(traffic.attempts)} downloads, {traffic.accepted_bytes // 2**20} MiB)."
        )
        return manifest

    def _report_unusable(self, model: str, forecast: Forecast) -> None:
        reasons = [(self.sites[point], why) for point, why in sorted(forecast.unusable.items())]
        if len(reasons) < len(self.sites):
            for site, why in reasons:
                log.warning("%s: no profile for %s (%s): %s", model, site.name, site.slug, why)
            return
        for site, why in reasons:
            if why != NOT_COVERED:
                raise SondecastError(f"no site has a complete forecast; for {site.slug}, {why}")
        names = ", ".join(site.slug for site in self.sites[:5])
        more = f" and {len(self.sites) - 5} more" if len(self.sites) > 5 else ""
        raise NoSiteCoveredError(
            f"it does not cover any of the sites ({names}{more}); "
            "check their coordinates, or choose another model"
        )

    def _profiles(self, manifest: Manifest, forecast: Forecast) -> Iterator[tuple[str, bytes]]:
        """One at a time, so that memory does not grow with the documents."""
        steps = [derive_step(columns, self.physics, self.version) for columns in forecast.steps]
        ground_m = forecast.steps[0].surface[Quantity.HEIGHT_M].tolist()
        for point, site in enumerate(self.sites):
            if point not in forecast.unusable:
                head = ProfileHead(
                    schema_version=self.version,
                    model=manifest.model,
                    run=Run(manifest.reference_time, manifest.generated_at),
                    site=_profile_site(site, ground_m[point]),
                    semantics=msgspec.structs.replace(forecast.semantics, physics=self.physics),
                )
                yield site.slug, encode_profile(head, steps, point)


def _profile_site(site: Site, ground_m: float) -> ProfileSite:
    return ProfileSite(
        site.slug, site.name, site.latitude, site.longitude, ground_m, site.time_zone
    )
