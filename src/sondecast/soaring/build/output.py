"""Compare a model's forecast with what is published, and publish it for all sites or for none."""

import logging
from datetime import UTC, datetime, timedelta

from sondecast.contract.history import archive_path
from sondecast.contract.manifest import Manifest, manifest_name, site_name
from sondecast.contract.maps import LOCAL_MODEL
from sondecast.contract.profile import Run
from sondecast.errors import SondecastError
from sondecast.harvest.digest import Omission
from sondecast.publish.published import Published
from sondecast.publish.tree import admit
from sondecast.soaring.build.documents import Contents, DocumentKind, PlannedOutput, manifest_of
from sondecast.soaring.build.events import BuildEnded, Idle, NothingNew, Publication
from sondecast.soaring.build.kept import Kept
from sondecast.soaring.build.settings import Build
from sondecast.text import first_few
from sondecast.wire import Traffic

log = logging.getLogger(__name__)


def latest(manifests: list[tuple[Published, Manifest]]) -> tuple[Published, Manifest] | None:
    """Return the latest manifest, and its place: the tree, unless the dataset leads."""
    found = reversed(manifests)
    return max(found, key=lambda it: (it[1].reference_time, it[1].generated_at), default=None)


class NoSiteCoveredError(SondecastError):
    """Every site lies outside the model's area."""


class Output:
    """One model's folder in the tree, and in the dataset that the tree is uploaded to."""

    def __init__(self, build: Build, kind: DocumentKind, label: str) -> None:
        self._build, self.kind, self._label = build, kind, label

    def manifests(self) -> list[tuple[Published, Manifest]]:
        """Return the manifest in the dataset and then in the tree, where they have one."""
        trees = reversed(self._build.trees)
        return [(tree, it) for tree in trees if (it := tree.manifest(self.kind.model))]

    def is_needless(
        self, planned: PlannedOutput, tree: Published, manifest: Manifest | None
    ) -> bool:
        """Return whether the tree already has this output, or a later run. If so, report it."""
        build, label = self._build, self._label
        if manifest is None or (planned.is_real and tree.is_synthetic(manifest)):
            return False
        if manifest.reference_time > planned.run:
            event = NothingNew(Idle.OLDER, label, planned.run, manifest.reference_time)
        elif not planned.is_in(tree, manifest, trusts_digest=tree is build.dataset):
            return False
        elif build.dataset and tree is build.tree:
            event = NothingNew(Idle.AWAITS_UPLOAD, label, planned.run, str(tree))
        else:
            event = NothingNew(Idle.PUBLISHED, label, planned.run)
        build.reporter.report(event)
        return True

    def publish(
        self, fetched: Contents | None, traffic: Traffic, kept: Kept | None = None
    ) -> Manifest | None:
        """Write the documents and then the manifest, unless they have become needless."""
        contents = kept.contents(fetched) if kept else fetched
        assert contents
        self._report_omitted(contents.omitted)
        build, kind, run = self._build, self.kind, contents.run
        tree, dataset, model = build.tree, build.dataset, kind.model
        archives = {slug: archive_path(model, slug, f"{run:%Y-%m}") for slug in contents.documents}
        uploaded = dataset.manifest(model) if dataset else None
        hours, is_real = None if model == LOCAL_MODEL else contents.hours, not contents.is_synthetic
        planned = PlannedOutput(kind, build.surveyed_sites, run, hours, is_real, contents.skipped)
        if dataset and self.is_needless(planned, dataset, uploaded):
            return None
        is_shared = dataset and dataset.lends_history(model, contents.is_synthetic)
        admit(tree, model, contents.is_synthetic)
        if dataset and is_shared and build.keeps_history:
            tree.adopt_archives(dataset, archives.values())
        with tree.changing() as change:
            # Another build may have finished while this one was fetching.
            published = tree.document(manifest_name(model), Manifest)
            if self.is_needless(planned, tree, published):
                return None
            stamp = Run(run, _later_than(run, published, uploaded), kind.members)
            if kept and kept.is_overtaken_by(published, uploaded):
                contents = kept.contents(fetched, is_restamped=True)
            for slug, encode in contents.documents.items():
                document = encode(stamp)
                if build.keeps_history:
                    change.archive(archives[slug], [document.rstrip()])
                change.refresh(site_name(model, slug), document)
            manifest = manifest_of(model, build.sites, contents, stamp, traffic, planned)
            change.put(manifest_name(model), manifest.encode())
        tree.index_runs(dataset)
        return manifest

    def report_end(self, manifest: Manifest | None, traffic: Traffic, heading: str | None) -> None:
        noun = self.kind.noun
        made = Publication(len(manifest.sites), noun, manifest.reference_time) if manifest else None
        self._build.reporter.report(BuildEnded(made, traffic, heading))

    def _report_omitted(self, omitted: dict[str, str]) -> None:
        """Warn of each site that has no forecast, or raise an error if none has one."""
        model, sites = self.kind.model, self._build.sites
        reasons = [(site, omitted[site.slug]) for site in sites if site.slug in omitted]
        if len(reasons) < len(sites):
            for site, why in reasons:
                log.warning("%s: no forecast for %s (%s): %s", model, site.name, site.slug, why)
            return
        for site, why in reasons:
            if why != str(Omission()):
                raise SondecastError(f"no site has a complete forecast; for {site.slug}, {why}")
        names = first_few([site.slug for site in sites], 5)
        raise NoSiteCoveredError(
            f"it does not cover any of the sites ({names}); "
            "check their coordinates, or choose another model"
        )


def _later_than(run: datetime, *manifests: Manifest | None) -> datetime:
    """Return now, or the second after this run was last published if that is later.

    Readers tell a run's editions apart by the second in which each was made.
    """
    earlier = [m.generated_at for m in manifests if m and m.reference_time == run]
    seconds_after = (instant.replace(microsecond=0) + timedelta(seconds=1) for instant in earlier)
    return max([datetime.now(UTC), *seconds_after])
