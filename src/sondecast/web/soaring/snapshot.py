"""The soaring forecasts as they stand between two publications, and the answers made from them."""

import time
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta, tzinfo
from functools import cached_property, partial
from pathlib import Path
from threading import Lock
from typing import TypeVar

from msgspec.structs import replace

from sondecast import chart
from sondecast.config import CraftName
from sondecast.contract import catalogue, site_context
from sondecast.contract.profile import Profile
from sondecast.day.forecast import is_synthetic
from sondecast.day.steps import local_days, named_zone, sun_zone
from sondecast.errors import InputError, SondecastError, describe
from sondecast.language import ENGLISH, speaking
from sondecast.reader import AbsentError, Reader
from sondecast.reader.sources import NOT_PUBLISHED, ByteSource, check_span
from sondecast.sharing import once, shared
from sondecast.sites import Site
from sondecast.sites.configured import current_sites
from sondecast.soaring.findings import ModelFacts
from sondecast.soaring.tree import (
    FileProblem,
    NoForecastError,
    TreeForecasts,
    is_sound,
    launch_site,
    published_launches,
    unread_launch_list,
    unusable_launch_list,
)
from sondecast.storage import is_bucket
from sondecast.text import printable
from sondecast.web.backend import Backend
from sondecast.web.changes import BUCKET_LOOK_S, DocumentWatch, manifest_tags
from sondecast.web.concurrency import ResultCache
from sondecast.web.files import PublicFiles
from sondecast.web.responses import without_location
from sondecast.web.soaring.documents import BoardIndex, Choices, LaunchDetails
from sondecast.web.soaring.outlines import launch_of

T = TypeVar("T")

# The warm boards must fit in a snapshot's cache, or they would push each other out for ever.
_CHOICES_KEPT_WARM = 6

_KeptDocuments = dict[str, tuple[str, bytes]]
"""A document by its path, compressed, with the tag that its model had."""


class _TreeSource(ByteSource):
    """Gives the reader its bytes from the files that the server may show.

    Addresses are those under ``/data/``, so that no message tells where the tree is kept. With
    ``kept``, a launch's document is fetched once for each of its model's ``tags``.
    """

    location = "data"

    def __init__(
        self, files: PublicFiles, tags: Mapping[str, str], kept: _KeptDocuments | None
    ) -> None:
        self._files, self._tags, self._kept = files, tags, kept
        self.is_local = kept is None

    def read(self, path: str, offset: int = 0) -> bytes:
        model, is_document, _ = path.partition("/sites/")
        if self._kept is None or not is_document:
            return self._fetch(path, offset)
        tag, packed = self._kept.get(path, (None, b""))
        if tag and tag == self._tags.get(model):
            return zlib.decompress(packed)
        content = self._fetch(path, 0)
        self._kept[path] = self._tags.get(model, ""), zlib.compress(content, 1)
        return content

    def names(self, folder: str) -> list[str]:
        return self._files.names(folder)

    def _fetch(self, path: str, offset: int) -> bytes:
        span = None
        if offset and (stamp := self._files.stamp(path)):
            check_span(self.address(path), offset, stamp.size_bytes)
            span = range(offset, stamp.size_bytes)
        if (found := self._files.read(path, span)) is None:
            raise AbsentError(self.address(path), NOT_PUBLISHED)
        return found[0]


@dataclass(frozen=True)
class LaunchForecasts:
    """A launch, and its profile from each model. There is at least one."""

    site: Site
    profiles: list[Profile]

    @cached_property
    def zone(self) -> tzinfo:
        return named_zone(self.profiles[0], self.site) or sun_zone(self.profiles[0])

    @property
    def days(self) -> list[date]:
        return sorted({day for each in self.profiles for day in local_days(each, self.site).steps})

    @property
    def is_synthetic(self) -> bool:
        return any(map(is_synthetic, self.profiles))

    def utc_offset_minutes(self, now: datetime) -> int:
        return (now.astimezone(self.zone).utcoffset() or timedelta()) // timedelta(minutes=1)


class Forecasts(ABC):
    """Some launches' forecasts as they stand, and the answers that have been made from them."""

    def __init__(
        self, craft: CraftName, catalogue: Mapping[str, ModelFacts], answers_kept: int
    ) -> None:
        self.craft, self.catalogue = craft, catalogue
        self.answers: ResultCache[bytes] = ResultCache(answers_kept)

    def facts(self, model: str) -> ModelFacts:
        return self.catalogue.get(model, ModelFacts())

    @abstractmethod
    def forecasts(self, slug: str) -> LaunchForecasts | None:
        """Return a launch's profiles that can be judged, or ``None`` if it has none."""

    def bare_launch(self, slug: str) -> LaunchDetails:
        """Describe a launch that has no forecast."""
        return LaunchDetails(slug=slug, name=slug)

    def shown_problems(self, slug: str | None = None) -> list[str]:
        """Describe the files that cannot be used, for one launch or for all."""
        return []

    def is_torn(self, model: str, slug: str) -> bool:
        return False

    def history(self, published: Profile, since: datetime, until: datetime) -> list[Profile]:
        """Return the archived runs of a profile's launch and model."""
        return []

    def companions(self, slug: str, /) -> list[chart.Companion]:
        """Return the smoke and the measurements that are published for a launch."""
        return []


class Snapshot(Forecasts):
    """The launches and forecasts of one state of the tree, with caches that last as long."""

    def __init__(self, backend: Backend, tags: dict[str, str], cache: "SnapshotCache") -> None:
        self._backend, self._can_judge = backend, True
        self._source = _TreeSource(backend.files, tags, cache.documents)
        self.reader = Reader("data", retry_pause_s=0, source=self._source)
        self.published: TreeForecasts | None = None
        self._problems: list[FileProblem] = []
        try:
            self.published = TreeForecasts(self.reader)
        except NoForecastError as error:
            self._problems += error.problems
        catalogue = self.published.catalogue if self.published else {}
        super().__init__(backend.config.soaring.craft, catalogue, 192)
        self.indexes: ResultCache[BoardIndex] = ResultCache(1)
        self.boards: ResultCache[bytes] = ResultCache(24)
        self.calendars: ResultCache[dict[str, bytes]] = ResultCache(64)
        self._other_folders = sorted(
            tags.keys() - (self.published.manifests if self.published else ())
        )
        """Those of smoke and of measurements."""
        self.listed = {site.slug: site for site in self._launch_list(backend, cache.launches)}
        built = self.published.names() if self.published else {}
        self.names = built | {slug: site.name for slug, site in self.listed.items()}
        # A launch's profiles take a megabyte or so, so the board does not keep them.
        self._recent: ResultCache[LaunchForecasts | None] = ResultCache(16)

    def bare_launch(self, slug: str) -> LaunchDetails:
        listed = self.listed.get(slug)
        launch = launch_of(listed) if listed else super().bare_launch(slug)
        return replace(launch, name=printable(self.names[slug]) or slug)

    @property
    def problems(self) -> list[FileProblem]:
        return [*self._problems, *(self.published.problems if self.published else ())]

    def shown_problems(self, slug: str | None = None) -> list[str]:
        # A torn pair is left out, as it is marked where it is shown.
        return [
            str(each)
            for each in self.problems
            if not each.is_torn and (slug is None or each.slug in (None, slug))
        ]

    def own_problems(self, slug: str) -> list[str]:
        """Describe the files of this launch alone that cannot be used."""
        return [str(each) for each in self.problems if each.slug == slug]

    def is_torn(self, model: str, slug: str) -> bool:
        return self.published is not None and (model, slug) in self.published.torn

    def forecasts(self, slug: str) -> LaunchForecasts | None:
        return self._recent.get(slug, lambda: self._usable(self._read(slug, skim=False)))

    def history(self, published: Profile, since: datetime, until: datetime) -> list[Profile]:
        model, slug = published.model, published.site.id
        read = partial(self.reader.history, model, slug, since=since, until=until)
        return once(published, ("history", since, until), read).profiles

    @shared
    def companions(self, slug: str, /) -> list[chart.Companion]:
        contents = []
        for folder in self._other_folders:
            with suppress(AbsentError):
                contents.append(self._source.read(f"{folder}/sites/{slug}.json"))
        return chart.read_companions(contents)

    def skim(self, slug: str, /) -> LaunchForecasts | None:
        """Read a launch's profiles unchecked, for some days to be ``judged``."""
        return self._read(slug, skim=True)

    def _read(self, slug: str, *, skim: bool) -> LaunchForecasts | None:
        if self._backend.is_stopping:  # A long board must not hold up the exit.
            raise SondecastError("the server is stopping")
        if not (self._can_judge and self.published):
            return None
        if not (profiles := self.published.profiles(slug, skim=skim)):
            return None
        site = launch_site(self.published, self.names[slug], self.listed.get(slug), profiles)
        return LaunchForecasts(site, profiles)

    def judged(
        self, found: LaunchForecasts | None, judge: Callable[[LaunchForecasts | None], T]
    ) -> T:
        """Judge unchecked profiles. Checking is slow, so it is done only if that fails."""
        try:
            return judge(found)
        except InputError:
            return judge(self._usable(found))

    def _usable(self, found: LaunchForecasts | None) -> LaunchForecasts | None:
        """Drop the profiles that cannot be judged, and note each as a problem."""
        if not (found and self.published):
            return None
        usable = [each for each in found.profiles if is_sound(self.published, each, found.site)]
        return LaunchForecasts(found.site, usable) if usable else None

    def _launch_list(self, backend: Backend, last_read: list[Site]) -> list[Site]:
        try:
            in_tree = partial(published_launches, self.reader)
            last_read[:], why_unread = current_sites(backend.config, last_read, in_tree)
        except InputError as error:
            cause = without_location(describe(error), backend)
            self._problems.append(unusable_launch_list(cause))
            self._can_judge = False
            return []
        if why_unread:
            self._problems.append(unread_launch_list(without_location(why_unread, backend)))
        return last_read


class SnapshotCache:
    """Holds the current snapshot, and what each one hands on to the next."""

    def __init__(self, backend: Backend) -> None:
        self._backend, self._lock = backend, Lock()
        self._is_remote = is_bucket(backend.output)
        self.documents: _KeptDocuments | None = {} if self._is_remote else None
        self.launches: list[Site] = []
        """The launch list as it last could be read."""
        self.choices_in_use = [Choices(craft=backend.config.soaring.craft, language=ENGLISH)]
        """The units, clocks, crafts and languages that visitors asked for last, newest first."""
        self._snapshot: Snapshot | None = None
        self._stamps: object = None
        self._looked: object = None

    def note_in_use(self, choices: Choices) -> None:
        self.choices_in_use = [*dict.fromkeys([choices, *self.choices_in_use])][:_CHOICES_KEPT_WARM]

    def current(self) -> Snapshot:
        """Return the snapshot, made anew if the tree or the launch list has changed."""
        with self._lock:
            moment = self._backend.changes_seen, time.monotonic() // BUCKET_LOOK_S
            if self._snapshot and self._is_remote and moment == self._looked:
                return self._snapshot
            tags, others = source_stamps(self._backend)
            folders = [name for name in self._backend.files.names() if "." not in name]
            stamps = tags, others, folders
            if self._snapshot is None or stamps != self._stamps:
                with speaking(ENGLISH):  # It serves every visitor.
                    self._snapshot, self._stamps = Snapshot(self._backend, tags, self), stamps
            self._looked = moment
            return self._snapshot


def current_snapshot(backend: Backend) -> Snapshot:
    return backend.part(SnapshotCache).current()


def source_stamps(backend: Backend) -> tuple[dict[str, str], object]:
    """Return each model's tag, and the stamps of the other files that a snapshot reads."""
    tags = backend.part(DocumentWatch).tags(manifest_tags(backend))
    stamps = map(backend.files.stamp, (catalogue.FILE_NAME, site_context.FILE_NAME))
    try:
        listed_ns = Path(backend.config.sites).expanduser().stat().st_mtime_ns
    except OSError:
        listed_ns = None
    return tags, ([stamp and stamp.tag for stamp in stamps], listed_ns)
