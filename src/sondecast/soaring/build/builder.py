"""Build one model: find the run that is due, and harvest it for the sites that lack it."""

import logging
from datetime import UTC, datetime

from sondecast.clock import HOUR, runs_after, utc_text
from sondecast.contract.manifest import Manifest
from sondecast.feeds.declaration import Feed
from sondecast.harvest.area_run import AreaHarvest
from sondecast.harvest.checkpoints import Checkpoints
from sondecast.harvest.filtered import ANY_CUT
from sondecast.harvest.forecast import harvest_run
from sondecast.harvest.ground import Launches
from sondecast.harvest.lanes import BuildFigures
from sondecast.harvest.runs import RunChoice, choose_run, run_before
from sondecast.publish.published import Published
from sondecast.publish.tree import admit
from sondecast.soaring.build.documents import (
    Contents,
    DocumentKind,
    PlannedOutput,
    Profiles,
    SmokeDocuments,
    skipped_of,
)
from sondecast.soaring.build.events import (
    BuildResumed,
    BuildStarted,
    DocumentsKept,
    Idle,
    NoneKept,
    NothingNew,
    PausesAhead,
)
from sondecast.soaring.build.kept import Kept, UnlikeError
from sondecast.soaring.build.output import Output, latest
from sondecast.soaring.build.schedule import scheduled_hours
from sondecast.soaring.build.settings import Build
from sondecast.text import first_few
from sondecast.wire import Client, Meter, host_of

log = logging.getLogger(__name__)


class FeedBuilder:
    """Builds one feed. With a ``heading``, its closing report stands under that."""

    def __init__(
        self, build: Build, feed: Feed, client: Client, heading: str | None = None
    ) -> None:
        self._build, self._feed, self._client, self._heading = build, feed, client, heading
        self._report = build.reporter.report
        self._kind: DocumentKind = (
            Profiles(feed.slug, build.physics, build.version, feed.members)
            if feed.terrain
            else SmokeDocuments(feed.slug)
        )
        self._output = Output(build, self._kind, feed.label)
        self.published_choice: RunChoice | None = None
        """The run that ``due_run`` found at the provider, if it is the one that is published."""

    def due_run(self) -> RunChoice | None:
        """Return the run to build. If there is none, report why."""
        if self._client.asks_stand_in:
            admit(self._build.tree, self._feed.slug, is_synthetic=True)
        pinned, published = self._build.reference_time, self._output.manifests()
        choice = self._relisted(published, pinned) if pinned else None
        choice = choice or choose_run(self._feed, pinned, self._hours, self._client)
        if not pinned and any(not choice or it.reference_time > choice.run for _, it in published):
            choice = self._relisted(published) or choice
        if choice is None:
            self._report(NothingNew(Idle.NO_RUN, self._feed.label))
            return None
        if (found := latest(published)) and found[1].reference_time == choice.run:
            self.published_choice = choice
        return choice if self._is_due(choice, published) else None

    def due_run_before(self, failed: RunChoice) -> RunChoice | None:
        """Return the run to build in place of one that failed, unless one as new is published."""
        if self._build.reference_time:
            return None
        feed, published = self._feed, self._output.manifests()
        following = (next(runs_after(it.reference_time, feed.run_hours)) for _, it in published)
        if any(run >= failed.run for run in following):
            return None
        choice = run_before(feed, failed.run, self._hours, self._client)
        return choice if choice and self._is_due(choice, published) else None

    def build(self, choice: RunChoice, lead: str, area: AreaHarvest | None) -> Manifest | None:
        """Fetch a run and publish it. Return its manifest, or ``None`` if another build won.

        ``lead`` is the one of the feed's bases to ask first. The ``area`` shares in the download.
        """
        feed, kept = self._feed, self._kept(choice.run)
        if kept and kept.stands_for(feed, choice.hours, self._build.max_steps):
            self._report(DocumentsKept(feed.label, choice.run, len(kept.documents)))
            try:
                if kept.lacking:
                    return self._fetch(RunChoice(choice.run, kept.hours), lead, kept, area)
                manifest = self._output.publish(None, traffic := Meter().read(), kept)
                self._output.report_end(manifest, traffic, self._heading)
                return manifest
            except UnlikeError as error:
                self._report(NoneKept(feed.label, str(error)))
        return self._fetch(choice, lead, None, area)

    def _fetch(
        self, choice: RunChoice, lead: str, kept: Kept | None, area: AreaHarvest | None
    ) -> Manifest | None:
        """Fetch a run for the sites that have no kept document, and publish it for all."""
        build, feed, (run, hours) = self._build, self._feed, choice
        wanted = self._hours(run)
        is_whole = {*wanted} <= {*hours}
        if not is_whole:
            log.warning(
                "%s: the run %s is overdue and stops at hour %d of %d; publishing what there is",
                *(feed.slug, utc_text(run), hours[-1], wanted[-1]),
            )
        sites = kept.lacking if kept else build.surveyed_sites
        self._report(BuildStarted(feed.label, run, len(sites)))
        launches = build.launches(feed.slug, sites)
        saved, manifest = self._checkpoints(run, launches, kept), None
        if resumed := saved.count(hours):
            self._report(BuildResumed(feed.label, resumed))
        if (step_s := pause_s(feed, self._client)) and (left := len(hours) - resumed):
            self._report(PausesAhead(feed.label, feed.provider, step_s, left))
        launches = kept.joined_by(launches, feed) if kept else launches

        def hours_of(thinner: Feed) -> list[int]:
            if kept:
                raise UnlikeError("the filter does not give the published hours")
            return [hour for hour in self._hours(run, thinner) if is_whole or hour <= hours[-1]]

        with self._client.session(feed.bases, lead) as session:
            try:
                with build.reporter.progress(f"{feed.label} hours", len(hours)) as on_hour:
                    digest = self._kind.digest
                    forecast = harvest_run(
                        feed, run, hours, launches, session, digest, on_hour, saved, hours_of, area
                    )
                fetched = Contents.of(forecast, self._kind, sites, feed)
                manifest = self._output.publish(fetched, session.meter.read(), kept)
                if is_whole:  # A part's hours are kept, so that only the rest is fetched later.
                    saved.clear()
            finally:
                traffic = session.meter.read()
                build.speeds.record(
                    BuildFigures(
                        model=feed.slug,
                        reference_time=run,
                        ended_at=datetime.now(UTC),
                        lane=host_of(lead),
                        steps=len(hours),
                        wall_s=round(traffic.wall_s, 3),
                        is_complete=manifest is not None and not (resumed or kept),
                        hosts=traffic.by_host(),
                    )
                )
                self._output.report_end(manifest, traffic, self._heading)
        return manifest

    def _hours(self, run: datetime, feed: Feed | None = None) -> tuple[int, ...]:
        """Return the forecast hours that are wanted of a run."""
        return scheduled_hours(feed or self._feed, run, self._build.sites)[: self._build.max_steps]

    def _checkpoints(self, run: datetime, launches: Launches, kept: Kept | None) -> Checkpoints:
        purpose = f"{self._build.tree.root.resolve()} {self._client.mirror}"
        purpose += f" beside {kept.highest_m} m" if kept else ""
        return Checkpoints.under(self._build.state, self._feed, run, launches, purpose)

    def _kept(self, run: datetime) -> Kept | None:
        """Return what is already published of this run for the sites, if anything."""
        found = latest(self._output.manifests())
        if not found or found[1].reference_time != run:
            return None
        kept = Kept.in_tree(*found, self._kind, self._build.surveyed_sites)
        return None if kept and kept.is_synthetic and not self._client.is_rehearsal else kept

    def _relisted(
        self, published: list[tuple[Published, Manifest]], pinned: datetime | None = None
    ) -> RunChoice | None:
        """Return the published run, if launches were only removed or renamed since it was built.

        That needs nothing of the provider. Without ``pinned``, the provider has lost the run.
        """
        if not (found := latest(published)):
            return None
        run, manifest = pinned or found[1].reference_time, found[1]
        hours = self._hours(run) if pinned else ()
        planned = PlannedOutput(self._kind, self._build.surveyed_sites, run, hours, True)
        if manifest.settings_digest in (None, planned.settings_digest):
            return None
        kept = self._kept(run)
        if kept and kept.lacking and not pinned:
            log.warning(
                "%s: the provider no longer has the run %s, so %s must wait for the next",
                *(self._feed.slug, utc_text(run), first_few([it.slug for it in kept.lacking], 5)),
            )
        if kept and not kept.lacking and kept.stands_for(self._feed, hours, self._build.max_steps):
            return RunChoice(run, kept.hours)
        return None

    def _is_due(self, choice: RunChoice, published: list[tuple[Published, Manifest]]) -> bool:
        """Return whether the run would improve on all that is published. If not, report why."""
        feed, sites, (run, hours) = self._feed, self._build.surveyed_sites, choice
        is_real, skipped = not self._client.is_rehearsal, skipped_of(feed, hours)
        planned = PlannedOutput(self._kind, sites, run, hours, is_real, skipped, feed.extra_hours)
        wanted = self._hours(run)
        for tree, manifest in published:
            if self._output.is_needless(planned, tree, manifest):
                if hours == wanted:
                    self._checkpoints(run, self._build.launches(feed.slug, sites), None).clear()
                return False
            end = manifest.reference_time + manifest.last_forecast_hour * HOUR
            if choice.gives_way_to(end, wanted):
                self._report(NothingNew(Idle.TOO_SHORT, feed.label, run, hours[-1]))
                return False
        return True


def pause_s(feed: Feed, client: Client) -> int:
    """Return the least time that each step waits for the feed's filter, or 0 if it is not asked."""
    if not feed.filter or client.is_rehearsal:
        return 0
    return 0 if client.shortcomings.has(host_of(feed.filter.url), ANY_CUT) else feed.filter.pause_s
