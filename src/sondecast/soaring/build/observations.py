"""Build a satellite feed: read the granules that each site lacks, and extend its document."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from itertools import compress

from msgspec.structs import replace

from sondecast.contract.encoding import compact
from sondecast.contract.history import archive_path
from sondecast.contract.manifest import ListedSite, manifest_name, site_name
from sondecast.contract.observation import (
    Observation,
    ObservationDocument,
    ObservationManifest,
    Observed,
)
from sondecast.contract.smoke import PlainSite
from sondecast.feeds.observations import SatelliteFeed
from sondecast.harvest.readings import Points
from sondecast.observed.satellite.granule import Measurements, measure_each
from sondecast.observed.satellite.hdf5 import require_library
from sondecast.observed.satellite.listing import BlankGranules, Granule, list_granules
from sondecast.observed.satellite.navigation import covers
from sondecast.publish.tree import Change, admit
from sondecast.sites import Site
from sondecast.soaring.build.documents import plain_site, stats_of
from sondecast.soaring.build.events import BuildEnded, BuildStarted, Idle, NothingNew, Publication
from sondecast.soaring.build.output import NoSiteCoveredError
from sondecast.soaring.build.settings import Build
from sondecast.sphere import Position
from sondecast.text import first_few
from sondecast.wire import Client, Session, Traffic
from sondecast.wire.errors import MovedError

log = logging.getLogger(__name__)

_WINDOW = timedelta(hours=72)


def build_observations(
    build: Build, feed: SatelliteFeed, client: Client
) -> ObservationManifest | None:
    """Publish new measurements. Return the new manifest, or ``None`` if nothing was new."""
    require_library()
    until = build.reference_time or datetime.now(UTC)
    update = _Update(build, feed, since=until - min(build.satellite_backfill, _WINDOW))
    # What another mirror holds is not known until it is read.
    if is_known := client.asks_stand_in or client.mirror is None:
        admit(build.tree, feed.slug, client.asks_stand_in)
    dataset = build.dataset
    if dataset and (not is_known or dataset.lends_history(feed.slug, client.asks_stand_in)):
        build.tree.adopt_documents(dataset, feed.slug)
    with client.session() as session:
        try:
            update.read(list_granules(feed, update.since, until, session), session)
            return update.publish(session.meter.read())
        finally:
            build.reporter.report(BuildEnded(update.publication, session.meter.read()))


class _Update:
    """One pass over a satellite feed: ``read`` its granules, then ``publish``."""

    def __init__(self, build: Build, feed: SatelliteFeed, since: datetime) -> None:
        self._build, self._feed, self.since = build, feed, since
        self._sites = _sites_in_view(build.sites, feed)
        self._worst_quality = feed.worst_quality[build.version - 1]
        self._quantity = feed.quantity if build.version > 1 else None
        memory = build.memory and build.memory / "satellite" / f"{feed.slug}.json"
        self._blanks = BlankGranules(memory, self._worst_quality, since)
        self._fresh: dict[Site, list[Observation]] = defaultdict(list)
        self._is_synthetic = False
        self._why_unchanged = NothingNew(Idle.NO_GRANULE, feed.label, since)
        self.publication: Publication | None = None

    def read(self, granules: list[Granule], session: Session) -> None:
        feed, reporter = self._feed, self._build.reporter
        lacking = self._lacking(granules)
        chosen = list(lacking)[: self._build.max_steps]
        if not chosen:
            if granules:
                self._why_unchanged = NothingNew(Idle.NO_NEW_GRANULE, feed.label)
            return
        reporter.report(BuildStarted(feed.label, chosen[-1].observed_at, len(self._build.sites)))
        wanted = {each: Points.of(lacking[each]) for each in chosen}
        failures = {}
        with reporter.progress(f"{feed.label} granules", len(chosen)) as on_granule:
            for granule, result in measure_each(feed, wanted, session):
                if isinstance(result, Measurements):
                    self._take(granule, lacking[granule], result)
                else:
                    failures[granule.name] = result
                on_granule()
        if len(failures) == len(granules):
            raise MovedError(
                f"none of the {len(granules)} granules could be read; {chosen[-1].name}: "
                f"{failures[chosen[-1].name]}. If this lasts, run `sondecast doctor`"
            )
        for name, error in sorted(failures.items()):
            log.warning("%s: %s will be tried again next time: %s", feed.slug, name, error)
        self._blanks.save()
        read = len(chosen) - len(failures)
        self._why_unchanged = NothingNew(Idle.NO_MEASUREMENT, feed.label, detail=read)

    def _lacking(self, granules: list[Granule]) -> dict[Granule, list[Site]]:
        """Return for each granule, oldest first, the sites that it has not been read for."""
        lacking: dict[Granule, list[Site]] = {granule: [] for granule in granules}
        blanks = {granule: self._blanks.of(granule) for granule in granules}
        for site, place in zip(self._sites, _places(self._sites), strict=True):
            document, held = self._published(site), set()
            # Contract 1 drops the quality flags, so its entries are read again for contract 2.
            if document and (document.quantity or not self._quantity):
                held = {each.observed_at for each in document.observations}
            for granule, sites in lacking.items():
                if granule.observed_at not in held and place not in blanks[granule]:
                    sites.append(site)
        return {granule: sites for granule, sites in lacking.items() if sites}

    def _take(self, granule: Granule, sites: list[Site], measured: Measurements) -> None:
        blank = []
        values, flags = measured.values.tolist(), measured.quality.tolist()
        for site, value, flag in zip(sites, values, flags, strict=True):
            if 0 <= flag <= self._worst_quality:
                entry = Observation.of(self._feed.quantity, granule.observed_at, value, int(flag))
                self._fresh[site].append(entry)
                self._is_synthetic |= measured.synthetic
            else:
                blank.append(site)
        self._blanks.add(granule, _places(blank))

    def publish(self, traffic: Traffic) -> ObservationManifest | None:
        tree, dataset, slug = self._build.tree, self._build.dataset, self._feed.slug
        written, manifest = 0, None
        if self._fresh:
            admit(tree, slug, self._is_synthetic)
        if dataset and self._fresh and dataset.lends_history(slug, self._is_synthetic):
            tree.adopt_archives(dataset, [name for s in self._sites for name in self._history(s)])
        if self._fresh or (tree.root / slug).exists():
            with tree.changing() as change:
                written, manifest = self._write(change, traffic)
        if manifest:
            tree.index_runs(dataset)
            self.publication = Publication(
                written, "observation documents", manifest.reference_time
            )
        else:
            self._build.reporter.report(self._why_unchanged)
        return manifest

    def _write(self, change: Change, traffic: Traffic) -> tuple[int, ObservationManifest | None]:
        """Write what has changed. Return the count of documents, and the manifest if it is new."""
        slug, now = self._feed.slug, datetime.now(UTC)
        windows: list[tuple[Observed, int]] = []
        written = 0
        for site in self._sites:
            for name, lines in self._history(site).items():
                change.archive(name, lines)
            published = self._published(site)
            if document := self._rolled(site, published, now):
                windows.append((document.observed, len(document.observations)))
                if document is not published:
                    written += 1
                    change.put(site_name(slug, site.slug), document.encode())
        if not windows:
            return 0, None
        manifest = self._manifest(windows, traffic, now)
        old = self._build.tree.document(manifest_name(slug), ObservationManifest)
        # Going on also mends a build that was killed between the documents and the manifest.
        if (
            old
            and not written
            and all(observed.generated_at <= old.generated_at for observed, _ in windows)
            and replace(old, generated_at=now, stats=manifest.stats) == manifest
        ):
            return 0, None
        change.put(manifest_name(slug), manifest.encode())
        return written, manifest

    def _history(self, site: Site) -> dict[str, list[bytes]]:
        """Return the site's new history lines, by the archive of their month."""
        lines: dict[str, list[bytes]] = defaultdict(list)
        fresh = self._fresh.get(site, []) if self._build.keeps_history else []
        mark = {"synthetic": True} if self._is_synthetic else {}
        for each in sorted(self._as_versioned(fresh), key=lambda each: each.observed_at):
            name = archive_path(self._feed.slug, site.slug, f"{each.observed_at:%Y-%m}")
            lines[name].append(compact(each.as_object() | mark).rstrip())
        return lines

    def _published(self, site: Site) -> ObservationDocument | None:
        """Return the site's document, unless it was measured where the site used to be."""
        old = self._build.tree.site_document(self._feed.slug, site.slug, ObservationDocument)
        return old if old and _places([old.site]) == _places([site]) else None

    def _rolled(
        self, site: Site, old: ObservationDocument | None, now: datetime
    ) -> ObservationDocument | None:
        """Return the document with new readings in and old ones out, or ``old`` if unchanged."""
        fresh = self._fresh.get(site, [])
        synthetic = self._is_synthetic if fresh else bool(old and old.synthetic)
        # A document that no manifest lists may be left from the other kind of weather.
        kept = old.observations if old and old.synthetic == synthetic else []
        by_instant = {each.observed_at: each for each in self._as_versioned([*kept, *fresh])}
        if not by_instant:
            return None
        newest = max(by_instant)
        entries = [by_instant[at] for at in sorted(by_instant) if newest - at <= _WINDOW]
        document = ObservationDocument(
            schema_version=1,
            model=self._feed.slug,
            quantity=self._quantity,
            observed=Observed(entries[0].observed_at, newest, now),
            site=plain_site(site),
            synthetic=synthetic,
            observations=entries,
        )
        return old if old and replace(document, observed=old.observed) == old else document

    def _as_versioned(self, entries: list[Observation]) -> list[Observation]:
        """Return the entries as the contract has them. Version 1 has no quality flags."""
        if self._quantity:
            return entries
        return [
            replace(each, quality=None) if each.quality else each
            for each in entries
            if (each.quality or 0) <= self._worst_quality
        ]

    def _manifest(
        self, windows: list[tuple[Observed, int]], traffic: Traffic, now: datetime
    ) -> ObservationManifest:
        last = max(observed.last_observed_at for observed, _ in windows)
        return ObservationManifest(
            first_observed_at=min(observed.first_observed_at for observed, _ in windows),
            generated_at=now,
            last_observed_at=last,
            model=self._feed.slug,
            observation_count=sum(count for _, count in windows),
            reference_time=last,
            schema_version=1,
            sites=[ListedSite(site.name, site.slug) for site in self._build.sites],
            stats=stats_of(traffic),
        )


def _sites_in_view(sites: Sequence[Site], feed: SatelliteFeed) -> list[Site]:
    seen = covers(feed, [site.latitude for site in sites], [site.longitude for site in sites])
    if not seen.any():
        names = first_few([site.slug for site in sites], 5)
        raise NoSiteCoveredError(
            f"the satellite is below the horizon at all of the sites ({names}); "
            "check their coordinates, or leave this feed out"
        )
    for site in compress(sites, ~seen):
        log.warning("%s: the satellite cannot see %s (%s)", feed.slug, site.name, site.slug)
    return list(compress(sites, seen))


def _places(sites: Iterable[Site | PlainSite]) -> list[Position]:
    return [(site.latitude, site.longitude) for site in sites]
