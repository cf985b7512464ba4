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
from sondecast.contract import site_context
from sondecast.contract.history import archive_path
from sondecast.contract.manifest import Manifest
from sondecast.contract.profile import Run
from sondecast.contract.site_context import SiteContext
from sondecast.contract.versions import LATEST_VERSION, Version
from sondecast.day.launch import surveyed
from sondecast.errors import SondecastError
from sondecast.feeds.declaration import Feed
from sondecast.harvest import speeds
from sondecast.harvest.checkpoints import Checkpoints
from sondecast.harvest.fetching import REHEARSAL_FOLDER
from sondecast.harvest.forecast import NOT_COVERED, Forecast
from sondecast.harvest.ground import Launches
from sondecast.harvest.local import harvest_files
from sondecast.harvest.remote import harvest_run
from sondecast.harvest.speeds import Speeds
from sondecast.physics.thermals import Physics
from sondecast.publish import Published, Tree, manifest_name, site_name
from sondecast.publish.rehearsals import admit
from sondecast.reporting import Reporter
from sondecast.sites import Site
from sondecast.soaring.build.choosing import RunChoice, choose_run, run_before
from sondecast.soaring.build.documents import (
    DocumentKind,
    PlannedOutput,
    Profiles,
    SmokeDocuments,
    manifest_of,
)
from sondecast.wire import Client, Meter, Traffic, host_of

log = logging.getLogger(__name__)

LOCAL_MODEL = "local"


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
    is_rehearsal: bool = False

    @property
    def memory(self) -> Path | None:
        """Where what is learnt of the providers is kept. A rehearsal teaches nothing of them."""
        return self.state / REHEARSAL_FOLDER if self.state and self.is_rehearsal else self.state

    @cached_property
    def version(self) -> Version:
        found = (published.contract() for published in self._trees)
        return self.contract or next(filter(None, found), self.new_tree_contract)

    @property
    def _trees(self) -> list[Published]:
        return [self.tree, self.dataset] if self.dataset else [self.tree]

    @cached_property
    def speeds(self) -> Speeds:
        return Speeds(self.memory and self.memory / speeds.FILE_NAME)

    @cached_property
    def _surveyed(self) -> list[Site]:
        found = (tree.document(site_context.FILE_NAME, SiteContext) for tree in self._trees)
        context = next(filter(None, found), None)
        return [surveyed(site, context) for site in self.sites]

    def _launches(self, model: str) -> Launches:
        return Launches.of(self._surveyed, model, is_classic=self.physics == "classic")

    def hours(self, feed: Feed) -> tuple[int, ...]:
        return feed.forecast_hours[: self.max_steps]

    def due_run(self, feed: Feed, client: Client) -> RunChoice | None:
        """The run to build. When there is none, the reporter is told why."""
        if client.asks_stand_in:
            admit(self.tree, feed.slug, is_synthetic=True)
        choice = choose_run(feed, self.reference_time, self.hours(feed), client)
        if choice is None:
            self.reporter.say(f"No complete {feed.label} run is available.")
            return None
        return choice if self._is_due(feed, choice, client) else None

    def due_run_before(self, feed: Feed, failed: RunChoice, client: Client) -> RunChoice | None:
        """The run to build in place of one that failed, unless the forecast is that new already."""
        manifests = filter(None, (tree.manifest(feed.slug) for tree in self._trees))
        interval = timedelta(hours=24 / len(feed.run_hours))
        if self.reference_time or any(m.reference_time >= failed.run - interval for m in manifests):
            return None
        choice = run_before(feed, failed.run, self.hours(feed), client)
        return choice if choice and self._is_due(feed, choice, client) else None

    def _is_due(self, feed: Feed, choice: RunChoice, client: Client) -> bool:
        candidate = PlannedOutput(
            self._product(feed),
            self._surveyed,
            choice.run,
            len(choice.hours),
            is_real=not client.is_rehearsal,
        )
        for tree in reversed(self._trees):
            manifest = tree.manifest(feed.slug)
            if self._is_needless(candidate, feed.label, tree, manifest):
                self._forget_hours(feed, choice, client)
                return False
            end = manifest and manifest.reference_time + timedelta(
                hours=manifest.last_forecast_hour
            )
            if end and choice.gives_way_to(end, self.hours(feed)):
                self.reporter.say(
                    f"{feed.label} run {utc_text(choice.run)} stops at hour {choice.hours[-1]}, "
                    "so the published run stays."
                )
                return False
        return True

    def _forget_hours(self, feed: Feed, choice: RunChoice, client: Client) -> None:
        """Those of a part are kept, so that only the rest is fetched if it comes."""
        if choice.hours == self.hours(feed):
            self._checkpoints(feed, choice.run, client).clear()

    def from_run(
        self,
        feed: Feed,
        choice: RunChoice,
        client: Client,
        lead: str | None = None,
        has_company: bool = False,
    ) -> Manifest | None:
        """``lead`` is the one of the feed's bases to ask first. In company, a report is headed."""
        run, hours = choice
        if hours != self.hours(feed):
            log.warning(
                "%s: the run %s is overdue and stops at hour %d of %d; publishing what there is",
                *(feed.slug, utc_text(run), hours[-1], self.hours(feed)[-1]),
            )
        self.reporter.say(f"Building {feed.label} {utc_text(run)} for {len(self.sites)} sites…")
        product, launches = self._product(feed), self._launches(feed.slug)
        checkpoints, manifest = self._checkpoints(feed, run, client), None
        if kept := checkpoints.count():
            self.reporter.say(f"Resuming {feed.label} with {kept} hour(s) already fetched.")
        with client.session(feed.bases, lead) as session:
            try:
                with self.reporter.progress(f"{feed.label} hours", len(hours)) as on_hour:
                    forecast = harvest_run(
                        feed, run, hours, launches, session, product.digest, on_hour, checkpoints
                    )
                manifest = self._publish(product, feed, forecast, session.meter.read())
                self._forget_hours(feed, choice, client)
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
        launches, run = self._launches(LOCAL_MODEL), self.reference_time
        with self.reporter.progress("GRIB files", len(paths)) as on_file:
            forecast = harvest_files(
                paths, launches, product.digest, run, self.max_steps, on_file, top_hpa
            )
        manifest = self._publish(product, None, forecast, meter.read())
        self._report(product, manifest, meter.read())
        return manifest

    def _product(self, feed: Feed) -> DocumentKind:
        if feed.terrain is None:
            return SmokeDocuments(feed.slug)
        return Profiles(feed.slug, self.physics, self.version, feed.members)

    def _checkpoints(self, feed: Feed, run: datetime, client: Client) -> Checkpoints:
        purpose = f"{self.tree.root.resolve()} {client.mirror}"
        return Checkpoints.under(self.state, feed, run, self._launches(feed.slug), purpose)

    def _is_needless(
        self, candidate: PlannedOutput, label: str, tree: Published, manifest: Manifest | None
    ) -> bool:
        """If that tree has it already, or a later run, the reporter is told so."""
        if manifest and candidate.is_real and tree.is_synthetic(manifest):
            return False
        if manifest and manifest.reference_time > candidate.run:
            state = (
                f"older than the published {utc_text(manifest.reference_time)}, "
                "which stays. Use another --output to build it"
            )
        elif manifest and candidate.is_in(tree, manifest, trusts_digest=tree is self.dataset):
            awaits_upload = self.dataset and tree is self.tree
            state = f"already built in {tree}" if awaits_upload else "already published"
        else:
            return False
        self.reporter.say(f"{label} run {utc_text(candidate.run)} is {state}.")
        return True

    def _publish(
        self, product: DocumentKind, feed: Feed | None, forecast: Forecast[Any], traffic: Traffic
    ) -> Manifest | None:
        model, run = product.model, forecast.reference_time
        self._report_unusable(model, forecast.unusable)
        usable = {n: site for n, site in enumerate(self.sites) if n not in forecast.unusable}
        archives = {n: archive_path(model, s.slug, f"{run:%Y-%m}") for n, s in usable.items()}
        uploaded = self.dataset.manifest(model) if self.dataset else None
        label, steps = (feed.label, len(forecast.steps)) if feed else ("The local", None)
        candidate = PlannedOutput(
            product, self._surveyed, run, steps, not forecast.semantics.synthetic
        )
        if self.dataset and self._is_needless(candidate, label, self.dataset, uploaded):
            return None
        is_shared = self.dataset and self.dataset.lends_history(model, not candidate.is_real)
        admit(self.tree, model, not candidate.is_real)
        if self.dataset and is_shared and self.keeps_history:
            self.tree.adopt_archives(self.dataset, archives.values())
        with self.tree.changing() as change:
            # Another build may have finished while this one was fetching.
            published = self.tree.document(manifest_name(model), Manifest)
            if self._is_needless(candidate, label, self.tree, published):
                return None
            stamp = Run(run, _later_than(run, published, uploaded), product.members)
            # One at a time, so that memory does not grow with the documents.
            for point, site in usable.items():
                document = product.encode(forecast, stamp, site, point)
                if self.keeps_history:
                    change.archive(archives[point], [document.rstrip()])
                change.put(site_name(model, site.slug), document)
            manifest = manifest_of(
                model, self.sites, forecast, stamp, traffic, candidate.settings_digest
            )
            change.put(manifest_name(model), manifest.encode())
        self.tree.index_runs(self.dataset)
        return manifest

    def _report(
        self,
        product: DocumentKind,
        manifest: Manifest | None,
        traffic: Traffic,
        is_headed: bool = False,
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
