"""A build: find a run, harvest it, and publish a document for each site, or nothing at all."""

import logging
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

from sondecast.clock import utc_text
from sondecast.config import USUAL_TOP_HPA
from sondecast.contract.manifest import Manifest
from sondecast.contract.profile import Run
from sondecast.contract.versions import LATEST_VERSION, Version
from sondecast.errors import InputError, SondecastError
from sondecast.feeds.declaration import Feed
from sondecast.harvest import runs, speeds
from sondecast.harvest.forecast import NOT_COVERED, Forecast
from sondecast.harvest.local import harvest_files
from sondecast.harvest.readings import Points
from sondecast.harvest.remote import IncompleteRunError, harvest_run
from sondecast.physics.thermals import Physics
from sondecast.publish import Tree
from sondecast.sites import Site
from sondecast.soaring.manifests import manifest_of
from sondecast.soaring.products import Product, Profiles, SmokeDocuments
from sondecast.wire import Client, Meter, Traffic, host_of

log = logging.getLogger(__name__)

LOCAL_MODEL = "local"
_OVERDUE_RUNS_TO_WARN = 2


class NoSiteCoveredError(SondecastError):
    """Every site lies outside the model's area."""


class Reporter(Protocol):
    """Where a build tells of itself, from any thread. Warnings go to the log."""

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

    @cached_property
    def version(self) -> Version:
        return self.contract or self.tree.contract() or LATEST_VERSION

    @cached_property
    def speeds(self) -> speeds.Speeds:
        return speeds.Speeds(self.state and self.state / speeds.FILE_NAME)

    def hours(self, feed: Feed) -> tuple[int, ...]:
        return feed.forecast_hours[: self.max_steps]

    def from_feed(self, feed: Feed, client: Client) -> Manifest | None:
        """The new manifest, or ``None`` when there was nothing new to publish."""
        run = self.due_run(feed, client)
        return self.from_run(feed, run, client) if run else None

    def due_run(self, feed: Feed, client: Client) -> datetime | None:
        """The run to build. When there is none, the reporter is told why."""
        run = self._pinned_run(feed, client) or self._newest_run(feed, client)
        if run is None or self._is_superseded(feed.slug, feed.label, run):
            return None
        if self._is_published(self._product(feed), run, len(self.hours(feed))):
            self.reporter.say(f"{feed.label} run {utc_text(run)} is already published.")
            return None
        return run

    def from_run(
        self, feed: Feed, run: datetime, client: Client, lead: str | None = None
    ) -> Manifest | None:
        """``lead`` is the one of the feed's bases to ask first."""
        self.reporter.say(f"Building {feed.label} {utc_text(run)} for {len(self.sites)} sites…")
        product, hours, points = self._product(feed), self.hours(feed), Points.of(self.sites)
        manifest = None
        with client.session(feed.bases, lead) as session:
            try:
                with self.reporter.progress(f"{feed.label} hours", len(hours)) as on_hour:
                    forecast = harvest_run(
                        feed, run, hours, points, session, product.digest, on_hour
                    )
                manifest = self._publish(product, feed.label, forecast, session.meter.read())
            finally:
                traffic, lane = session.meter.read(), host_of(lead or feed.bases[0])
                self.speeds.record(
                    speeds.BuildFigures(
                        model=feed.slug,
                        reference_time=run,
                        ended_at=datetime.now(UTC),
                        lane=lane,
                        steps=len(hours),
                        wall_s=round(traffic.wall_s, 3),
                        is_complete=manifest is not None,
                        hosts=traffic.by_host(),
                    )
                )
                self._report(product, manifest, traffic)
        return manifest

    def from_files(self, paths: Sequence[Path], top_hpa: int = USUAL_TOP_HPA) -> Manifest | None:
        """Files may have been added or mended, so the same run is always built again."""
        meter, product = Meter(), Profiles(LOCAL_MODEL, self.physics, self.version)
        points, run = Points.of(self.sites), self.reference_time
        with self.reporter.progress("GRIB files", len(paths)) as on_file:
            forecast = harvest_files(
                paths, points, product.digest, run, self.max_steps, on_file, top_hpa
            )
        manifest = self._publish(product, "The local", forecast, meter.read())
        self._report(product, manifest, meter.read())
        return manifest

    def _product(self, feed: Feed) -> Product:
        if feed.terrain is None:
            return SmokeDocuments(feed.slug)
        return Profiles(feed.slug, self.physics, self.version, feed.members)

    def _pinned_run(self, feed: Feed, client: Client) -> datetime | None:
        run = self.reference_time
        if reason := feed.why_not(run):
            raise InputError(reason)
        if run is None:
            return None
        with client.session(feed.bases) as session:
            if absent := runs.first_absent(feed, run, self.hours(feed)[-1], session):
                raise IncompleteRunError(
                    f"the run {utc_text(run)} is not complete, or is no longer kept: "
                    f"{session.address(absent)} was not found"
                )
        return run

    def _newest_run(self, feed: Feed, client: Client) -> datetime | None:
        now, last_hour = datetime.now(UTC), self.hours(feed)[-1]
        with client.session(feed.bases) as session:
            run = runs.newest_complete_run(feed, last_hour, session, now)
        if run is None:
            self.reporter.say(f"No complete {feed.label} run is available.")
        if run is None or runs.overdue_runs(feed, run, now) >= _OVERDUE_RUNS_TO_WARN:
            missed = [each for each in runs.candidate_runs(feed, now) if not run or each > run]
            log.warning(
                "%s: nothing was found for %d runs in a row, such as at %s. If the provider has "
                "moved its files, set base or path under [feeds.%s] in sondecast.toml",
                feed.slug,
                len(missed),
                session.address(feed.probe_urls(missed[-1], last_hour)[0]),
                feed.slug,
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

    def _is_published(self, product: Product, run: datetime, steps: int) -> bool:
        """Whether building would only write again what is there, or less."""
        published = self.tree.manifest(product.model)
        if not published or published.reference_time != run or published.forecast_hours < steps:
            return False
        omitted = {(s.slug, s.latitude, s.longitude) for s in published.omitted_sites}
        expected = [s for s in self.sites if (s.slug, s.latitude, s.longitude) not in omitted]
        if {site.slug for site in expected} != {site.slug for site in published.sites}:
            return False
        return all(product.is_current(self.tree, site, run) for site in expected)

    def _publish(
        self, product: Product, label: str, forecast: Forecast[Any], traffic: Traffic
    ) -> Manifest | None:
        self._report_unusable(product.model, forecast.unusable)
        if self._is_superseded(product.model, label, forecast.reference_time):
            return None
        run = Run(forecast.reference_time, datetime.now(UTC), product.members)
        manifest = manifest_of(product.model, self.sites, forecast, run, traffic)
        # One at a time, so that memory does not grow with the documents.
        documents = (
            (site.slug, product.encode(forecast, run, site, point))
            for point, site in enumerate(self.sites)
            if point not in forecast.unusable
        )
        self.tree.publish(manifest, documents)
        return manifest

    def _report(self, product: Product, manifest: Manifest | None, traffic: Traffic) -> None:
        """In one piece, as other lanes print too."""
        lines = traffic.report()
        if manifest:
            lines.insert(
                0,
                f"Published {len(manifest.sites)} {product.noun} for "
                f"{utc_text(manifest.reference_time)} ({len(traffic.attempts)} downloads, "
                f"{traffic.accepted_bytes // 2**20} MiB).",
            )
        if lines:
            self.reporter.say("\n".join(lines))

    def _report_unusable(self, model: str, unusable: dict[int, str]) -> None:
        reasons = [(self.sites[point], why) for point, why in sorted(unusable.items())]
        if len(reasons) < len(self.sites):
            for site, why in reasons:
                log.warning("%s: no forecast for %s (%s): %s", model, site.name, site.slug, why)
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
