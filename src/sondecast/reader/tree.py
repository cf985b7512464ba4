"""``Reader``: each document of a published tree by name.

A manifest and its documents are separate files, so a publish can come between reading them. A pair
of different runs is called torn, and is read once more.
"""

import os
import re
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from typing import Generic, Self, TypeVar

from sondecast.contract import catalogue, runs, site_context, site_list
from sondecast.contract.catalogue import Catalogue
from sondecast.contract.manifest import Manifest, manifest_name, site_name
from sondecast.contract.maps import MAP_KINDS
from sondecast.contract.observation import ObservationDocument, ObservationManifest
from sondecast.contract.profile import SLUG_PATTERN, Profile
from sondecast.contract.runs import RunIndex
from sondecast.contract.site_context import SiteContext
from sondecast.contract.smoke import SmokeDocument
from sondecast.errors import InputError
from sondecast.reader.age import Freshness, freshness
from sondecast.reader.documents import Fetched, SiteDocument
from sondecast.reader.errors import AbsentError, InvalidError, ReadError, WrongKindError
from sondecast.reader.history import Bound, History, HistoryQuery, bounds, one_for_each_time
from sondecast.reader.skimming import SkimmedProfile
from sondecast.reader.sources import ByteSource, open_source
from sondecast.text import some_of, suggestion

RunDocument = TypeVar("RunDocument", Profile, SmokeDocument)

_READS_AT_ONCE = 4


@dataclass(frozen=True)
class Pair(Generic[RunDocument]):
    """One site's document, and the manifest that was read with it."""

    manifest: Manifest
    document: RunDocument

    @property
    def stale(self) -> bool:
        """Whether the two are of different runs. For a run's age, see ``freshness``."""
        return not _agree(self.manifest, self.document)


@dataclass(frozen=True)
class ProfileSet:
    """Several sites' profiles, all of the manifest's run. None at all while ``syncing``."""

    manifest: Manifest
    documents: dict[str, Profile] = field(default_factory=dict)
    misses: dict[str, ReadError] = field(default_factory=dict)
    """The sites whose documents are absent or invalid."""
    syncing: bool = False


class Reader:
    """A published tree: a folder, an ``http(s)://`` address or ``s3://bucket/prefix``.

    Nothing is cached, and threads may share it. What cannot be had raises ``AbsentError``,
    ``InvalidError`` or ``UnreachableError``. ``retry_pause_s`` is the wait before a torn pair
    is read again. ``source`` is internal: with it, ``location`` is only a name.
    """

    def __init__(
        self,
        location: str | os.PathLike[str],
        *,
        retry_pause_s: float = 1.5,
        source: ByteSource | None = None,
    ) -> None:
        if not retry_pause_s >= 0:
            raise InputError("retry_pause_s is a number of seconds, 0 or more")
        self.location, self.retry_pause_s = os.fspath(location), retry_pause_s
        self._source = source or open_source(location)
        self.is_local = self._source.is_local

    def __repr__(self) -> str:
        return f"Reader({self.location!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close its connections now, rather than when it is collected."""
        self._source.close()

    def catalogue(self) -> Catalogue:
        return self._fetch(catalogue.FILE_NAME).document(Catalogue)

    def runs(self) -> RunIndex:
        """Return ``runs.json``: each model's published run."""
        return self._fetch(runs.FILE_NAME).document(RunIndex)

    def sites(self) -> site_list.SiteList:
        return self._fetch(site_list.FILE_NAME).document(site_list.SiteList)

    def site_context(self) -> SiteContext:
        """Return ``site-context.json``: the real ground at each launch."""
        return self._fetch(site_context.FILE_NAME).document(SiteContext)

    def published_models(self) -> list[str]:
        """Return the sorted slugs of the models, of every kind, that have a manifest."""
        names: Iterable[str] | None = self._source.names("")
        if names is None:
            try:
                return sorted(self.runs().runs.keys() - MAP_KINDS.keys())
            except (AbsentError, InvalidError):
                names = self.catalogue().by_slug()
        return sorted(name for name in names if self._is_model(name))

    def lost_manifests(self) -> dict[str, str]:
        """Return the address of each absent manifest whose model still has documents, by slug.

        It is empty for a tree on the web, where folders cannot be listed.
        """
        folders = (name for name in self._source.names("") or () if "." not in name)
        return {
            model: self._source.address(manifest_name(model))
            for model in folders
            if "manifest.json" not in (names := self._source.names(model) or ())
            and "sites" in names
            and self._source.names(f"{model}/sites")
        }

    def manifest(self, model: str) -> Manifest | ObservationManifest:
        """Return a model's manifest, which names its published run and its sites."""
        return self._fetch(manifest_name(_slug(model))).manifest(model)

    def profile(self, model: str, site: str, *, manifest: Manifest | None = None) -> Pair[Profile]:
        """Return a site's profile with its manifest, in the names and units of contract 2.

        A ``manifest`` that you have just read saves a request, unless the pair is torn.
        """
        return self._pair(model, site, Profile, manifest)

    def profiles(self, model: str, sites: Iterable[str] | None = None) -> ProfileSet:
        """Return several sites' profiles, all of one run. By default, those of every site."""
        if sites is not None:
            sites = [*dict.fromkeys(map(_slug, [sites] if isinstance(sites, str) else sites))]
        found: dict[str, Profile | ReadError] = {}
        first = self._profile_set(model, sites, found)
        if first.syncing:
            time.sleep(self.retry_pause_s)
            with suppress(AbsentError, InvalidError):
                return self._profile_set(model, sites, found)
        return first

    def smoke(
        self, model: str, site: str, *, manifest: Manifest | None = None
    ) -> Pair[SmokeDocument]:
        """Return a site's smoke document with its manifest, as ``profile`` does."""
        return self._pair(model, site, SmokeDocument, manifest)

    def observations(self, model: str, site: str) -> ObservationDocument:
        """Return a site's observations. They belong to no run, so they need no manifest."""
        document = self._site_document(model, site, ObservationDocument)
        if document.model != model:
            raise InvalidError(self.address(model, site), f"it holds {document.model} for {site}")
        return document

    def address(self, model: str, site: str) -> str:
        """Return the path or URL of a site's document."""
        return self._source.address(_site_path(model, site))

    def freshness(
        self,
        model: str,
        *,
        current_intervals: float,
        stale_intervals: float,
        now: datetime | None = None,
    ) -> Freshness:
        """Judge the age of a model's published run by its schedule in the tree's catalogue."""
        reference_time = self.manifest(model).reference_time
        schedule = self.catalogue().by_slug().get(model)
        if schedule is None:
            raise AbsentError(
                self._source.address(catalogue.FILE_NAME), f"it has no schedule for {model}"
            )
        return freshness(
            reference_time,
            schedule,
            current_intervals=current_intervals,
            stale_intervals=stale_intervals,
            now=now,
        )

    def history(
        self,
        model: str,
        site: str,
        *,
        since: Bound = None,
        until: Bound = None,
        last: int | None = None,
    ) -> History:
        """Return past runs or observations: the ``last`` so many within the bounds, inclusive."""
        months = [*self.history_by_month(model, site, since=since, until=until, last=last)][::-1]
        return History(
            one_for_each_time(entry for month in months for entry in month.entries),
            [problem for month in months for problem in month.problems],
        )

    def history_by_month(
        self,
        model: str,
        site: str,
        *,
        since: Bound = None,
        until: Bound = None,
        last: int | None = None,
    ) -> Iterator[History]:
        """Yield ``history`` by month, newest first, fetching each only when it is reached."""
        since, until = bounds(since, until)
        if last is not None and last < 1:
            raise InputError("last is a count, 1 or more")
        return HistoryQuery(
            self._source,
            _slug(model),
            _slug(site),
            since,
            until,
            lambda: self.manifest(model).reference_time,
            lambda: self._unknown_site(model, site),
        ).months(last)

    def _unknown_site(self, model: str, site: str) -> AbsentError | None:
        """Return an error that suggests the nearest slug, unless the tree lists this site."""
        slugs = [each.slug for each in self.manifest(model).sites]
        if site not in slugs:
            with suppress(ReadError):
                slugs += [each.slug for each in self.sites().sites]
        if site in slugs:
            return None
        hint = suggestion(site, slugs, f"it has {some_of(sorted({*slugs}))}")
        return AbsentError(self.address(model, site), f"the tree has no launch {site!r}; {hint}")

    def _is_model(self, name: str) -> bool:
        if name in MAP_KINDS or not re.fullmatch(SLUG_PATTERN, name):
            return False
        try:
            self.manifest(name)
        except AbsentError:
            return False
        except ReadError:
            pass  # One bad model must not hide the others. Reading it will say what is wrong.
        return True

    def _pair(
        self, model: str, site: str, kind: type[RunDocument], manifest: Manifest | None
    ) -> Pair[RunDocument]:
        """Read a document, and read it again with its manifest if the pair is torn."""
        _slug(site)
        manifest = manifest or self._forecast_manifest(model)
        first = Pair(manifest, self._site_document(model, site, kind))
        if first.stale:
            time.sleep(self.retry_pause_s)
            with suppress(AbsentError, InvalidError):
                return Pair(self._forecast_manifest(model), self._site_document(model, site, kind))
        return first

    def _profile_set(
        self, model: str, sites: Iterable[str] | None, found: dict[str, Profile | ReadError]
    ) -> ProfileSet:
        """Read the manifest, and then into ``found`` the profiles that are not yet of its run."""

        def attempt(site: str) -> Profile | ReadError:
            try:
                return self._site_document(model, site, Profile)
            except (AbsentError, InvalidError) as error:
                return error

        manifest = self._forecast_manifest(model)
        wanted = [each.slug for each in manifest.sites] if sites is None else sites
        needed = [site for site in wanted if not _agree(manifest, found.get(site))]
        with ThreadPoolExecutor(_READS_AT_ONCE) as pool:
            found.update(zip(needed, pool.map(attempt, needed), strict=True))
        result = ProfileSet(manifest)
        for site in wanted:
            if isinstance(each := found[site], ReadError):
                result.misses[site] = each
            elif _agree(manifest, each):
                result.documents[site] = each
            else:
                return ProfileSet(manifest, syncing=True)
        return result

    def _forecast_manifest(self, model: str) -> Manifest:
        manifest = self.manifest(model)
        if isinstance(manifest, ObservationManifest):
            raise WrongKindError(
                self._source.address(manifest_name(model)),
                f"{model} has no forecasts; ask for its observations",
            )
        return manifest

    def _site_document(self, model: str, site: str, kind: type[SiteDocument]) -> SiteDocument:
        try:
            fetched = self._fetch(_site_path(model, site))
        except AbsentError as error:
            unknown = None
            with suppress(ReadError):
                unknown = self._unknown_site(model, site)
            raise unknown or error from None
        return fetched.site_document(kind, site)

    def _fetch(self, path: str) -> Fetched:
        return Fetched(self._source.address(path), self._source.read(path))


def skimmed_profile(reader: Reader, model: str, site: str, manifest: Manifest) -> Pair[Profile]:
    """Do as ``Reader.profile`` does, for a caller that reads the levels of only some hours."""
    kind: type[Profile] = SkimmedProfile
    return reader._pair(model, site, kind, manifest)


def _agree(manifest: Manifest, document: object) -> bool:
    return (
        isinstance(document, Profile | SmokeDocument)
        and document.model == manifest.model
        and document.run.reference_time == manifest.reference_time
    )


def _site_path(model: str, site: str) -> str:
    return site_name(_slug(model), _slug(site))


@lru_cache(maxsize=256)
def _slug(name: str) -> str:
    """Check a name. Every part of a path comes through here, so none leads out of the tree."""
    if not re.fullmatch(SLUG_PATTERN, name):
        raise InputError(f"{name!r} is not a slug; use lower-case letters, digits and hyphens")
    return name
