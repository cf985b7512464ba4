"""A build: find a run, harvest it, and publish a document for each site, or nothing at all."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any

from sondecast.clock import utc_text
from sondecast.config import USUAL_TOP_HPA
from sondecast.contract.history import archive_path
from sondecast.contract.manifest import Manifest
from sondecast.contract.profile import Run
from sondecast.contract.versions import LATEST_VERSION, Version
from sondecast.errors import InputError, SondecastError
from sondecast.feeds.declaration import Feed
from sondecast.harvest import runs, speeds
from sondecast.harvest.checkpoints import Checkpoints
from sondecast.harvest.forecast import NOT_COVERED, Forecast
from sondecast.harvest.local import harvest_files
from sondecast.harvest.readings import Points
from sondecast.harvest.remote import IncompleteRunError, harvest_run
from sondecast.physics.thermals import Physics
from sondecast.publish import Published, Tree, manifest_name, site_name
from sondecast.reporting import Reporter
from sondecast.sites import Site
from sondecast.soaring.manifests import manifest_of, settings_digest
from sondecast.soaring.products import Product, Profiles, SmokeDocuments
from sondecast.wire import Client, Meter, Traffic, host_of

log = logging.getLogger(__name__)

LOCAL_MODEL = "local"
_OVERDUE_RUNS_TO_WARN = 2


class NoSiteCoveredError(SondecastError):
    """Every site lies outside the model's area."""


@dataclass(frozen=True)
class Build:
    """``contract`` of ``None`` keeps the tree's own, or else the dataset's."""

    sites: Sequence[Site]
    tree: Tree
    reporter: Reporter
    contract: Version | None = None
    physics: Physics = "corrected"
    reference_time: datetime | None = None
    max_steps: int | None = None
    state: Path | None = None
    """The folder for what is remembered between builds, and never published."""
    dataset: Published | None = None
    """Where the tree is uploaded to. It may be ahead of the tree, which may be empty."""
    keeps_history: bool = True
    satellite_backfill: timedelta = timedelta(hours=6)
    new_tree_contract: Version = LATEST_VERSION

    @cached_property
    def version(self) -> Version:
        found = (published.contract() for published in self._editions)
        return self.contract or next(filter(None, found), self.new_tree_contract)

    @property
    def _editions(self) -> list[Published]:
        return [self.tree, self.dataset] if self.dataset else [self.tree]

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
        if run is None:
            return None
        for edition in reversed(self._editions):
            published = edition.manifest(feed.slug)
            # What a mirror holds is not known until it is fetched, but a provider's is real.
            is_real = client.mirror is None
            if self._is_needless(self._product(feed), feed, run, edition, published, is_real):
                self._checkpoints(feed, run, client).clear()
                return None
        return run

    def from_run(
        self,
        feed: Feed,
        run: datetime,
        client: Client,
        lead: str | None = None,
        has_company: bool = False,
    ) -> Manifest | None:
        """``lead`` is the one of the feed's bases to ask first. In company, a report is headed."""
        self.reporter.say(f"Building {feed.label} {utc_text(run)} for {len(self.sites)} sites…")
        product, hours, points = self._product(feed), self.hours(feed), Points.of(self.sites)
        checkpoints, manifest = self._checkpoints(feed, run, client), None
        if kept := checkpoints.count():
            self.reporter.say(f"Resuming {feed.label} with {kept} hour(s) already fetched.")
        with client.session(feed.bases, lead) as session:
            try:
                with self.reporter.progress(f"{feed.label} hours", len(hours)) as on_hour:
                    forecast = harvest_run(
                        feed, run, hours, points, session, product.digest, on_hour, checkpoints
                    )
                manifest = self._publish(product, feed, forecast, session.meter.read())
                checkpoints.clear()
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
                        is_complete=manifest is not None and not kept,
                        hosts=traffic.by_host(),
                    )
                )
                self._report(product, manifest, traffic, has_company)
        return manifest

    def from_files(self, paths: Sequence[Path], top_hpa: int = USUAL_TOP_HPA) -> Manifest | None:
        """Files may have been added or mended, so the same run is always built again."""
        meter, product = Meter(), Profiles(LOCAL_MODEL, self.physics, self.version)
        points, run = Points.of(self.sites), self.reference_time
        with self.reporter.progress("GRIB files", len(paths)) as on_file:
            forecast = harvest_files(
                paths, points, product.digest, run, self.max_steps, on_file, top_hpa
            )
        manifest = self._publish(product, None, forecast, meter.read())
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

    def _checkpoints(self, feed: Feed, run: datetime, client: Client) -> Checkpoints:
        purpose = f"{self.tree.root.resolve()} {client.mirror}"
        return Checkpoints.under(self.state, feed, run, Points.of(self.sites), purpose)

    def _is_needless(
        self,
        product: Product,
        feed: Feed | None,
        run: datetime,
        edition: Published,
        published: Manifest | None,
        is_real: bool,
    ) -> bool:
        """Whether building would only write what is there, or less, or older. If so, says so."""
        subject = f"{feed.label if feed else 'The local'} run {utc_text(run)}"
        if published and published.reference_time > run:
            self.reporter.say(
                f"{subject} is older than the published {utc_text(published.reference_time)}, "
                "which stays. Use another --output to build it."
            )
            return True
        if not (feed and published and published.reference_time == run):
            return False
        if published.forecast_hours < len(self.hours(feed)):
            return False
        if is_real and edition.is_synthetic(published):
            return False
        if not self._has_every_site(product, edition, published):
            return False
        awaits_upload = self.dataset and edition is self.tree
        state = f"built in {edition}" if awaits_upload else "published"
        self.reporter.say(f"{subject} is already {state}.")
        return True

    def _has_every_site(self, product: Product, edition: Published, published: Manifest) -> bool:
        if edition is self.dataset and published.settings_digest:
            # This spares a request for each site, on every tick.
            return published.settings_digest == settings_digest(self.sites, product.settings)
        omitted = {(s.slug, s.latitude, s.longitude) for s in published.omitted_sites}
        expected = [s for s in self.sites if (s.slug, s.latitude, s.longitude) not in omitted]
        if {site.slug for site in expected} != {site.slug for site in published.sites}:
            return False
        return all(product.is_current(edition, site, published) for site in expected)

    def _publish(
        self, product: Product, feed: Feed | None, forecast: Forecast[Any], traffic: Traffic
    ) -> Manifest | None:
        model, run = product.model, forecast.reference_time
        self._report_unusable(model, forecast.unusable)
        usable = {n: site for n, site in enumerate(self.sites) if n not in forecast.unusable}
        archives = {n: archive_path(model, s.slug, f"{run:%Y-%m}") for n, s in usable.items()}
        uploaded = self.dataset.manifest(model) if self.dataset else None
        is_real = not forecast.semantics.synthetic
        if self.dataset and self._is_needless(product, feed, run, self.dataset, uploaded, is_real):
            return None
        if self.dataset and self.keeps_history:
            self.tree.adopt_archives(self.dataset, archives.values())
        with self.tree.changing() as change:
            # Another build may have finished while this one was fetching.
            published = self.tree.document(manifest_name(model), Manifest)
            if self._is_needless(product, feed, run, self.tree, published, is_real):
                return None
            stamp = Run(run, _later_than(run, published, uploaded), product.members)
            # One at a time, so that memory does not grow with the documents.
            for point, site in usable.items():
                document = product.encode(forecast, stamp, site, point)
                if self.keeps_history:
                    change.archive(archives[point], [document.rstrip()])
                change.put(site_name(model, site.slug), document)
            digest = settings_digest(self.sites, product.settings) if feed else None
            manifest = manifest_of(model, self.sites, forecast, stamp, traffic, digest)
            change.put(manifest_name(model), manifest.encode())
        self.tree.index_runs(self.dataset)
        return manifest

    def _report(
        self, product: Product, manifest: Manifest | None, traffic: Traffic, is_headed: bool = False
    ) -> None:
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
            self.reporter.say("\n".join([f"{product.model}:"] * is_headed + lines))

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


def _later_than(run: datetime, *manifests: Manifest | None) -> datetime:
    """Now, or later: readers tell a run's editions apart by the second in which each was made."""
    earlier = [m.generated_at for m in manifests if m and m.reference_time == run]
    seconds_after = (instant.replace(microsecond=0) + timedelta(seconds=1) for instant in earlier)
    return max([datetime.now(UTC), *seconds_after])
