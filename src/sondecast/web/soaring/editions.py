"""Tells when the tree has moved on to a new edition."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock

from sondecast.bucket import is_bucket
from sondecast.contract import catalogue, site_context
from sondecast.web.backend import Backend
from sondecast.web.changes import BUCKET_LOOK_S, manifest_tags
from sondecast.web.soaring.edition import Edition
from sondecast.web.soaring.source import Kept

_MOST_WATCHED = 10


class Editions:
    def __init__(self, backend: Backend) -> None:
        self._backend, self._lock = backend, Lock()
        self._is_remote = is_bucket(backend.output)
        self._kept: Kept | None = {} if self._is_remote else None
        self._edition: Edition | None = None
        self._stamps: object = None
        self._troubled: dict[str, str | None] = {}
        self._looked: object = None

    @contextmanager
    def reading(self) -> Iterator[Edition]:
        edition = self._current()
        try:
            yield edition
        finally:
            self._watch_troubles(edition)

    def _current(self) -> Edition:
        with self._lock:
            moment = self._backend.changes_seen, time.monotonic() // BUCKET_LOOK_S
            if self._edition and self._is_remote and moment == self._looked:
                return self._edition
            tags = manifest_tags(self._backend)
            tags.pop("propagation", None)
            stamps = tags, self._tag(catalogue.FILE_NAME), self._tag(site_context.FILE_NAME)
            everything = stamps, self._launch_list_stamp()
            if self._edition is None or self._has_healed() or everything != self._stamps:
                self._edition = Edition(self._backend, tags, self._kept)
                self._stamps, self._troubled = everything, {}
            self._looked = moment
            return self._edition

    def _watch_troubles(self, edition: Edition) -> None:
        """A torn or damaged file can be put right with no new manifest, so it is watched."""
        with self._lock:
            if edition is self._edition:
                for path in self._troubled_paths():
                    if path not in self._troubled:
                        self._troubled[path] = self._tag(path)

    def _troubled_paths(self) -> list[str]:
        problems = self._edition.problems if self._edition else []
        named = [each.address for each in problems if each.address.startswith("data/")]
        return [each.removeprefix("data/") for each in named]

    def _has_healed(self) -> bool:
        watched = list(self._troubled.items())
        if all(self._tag(path) == tag for path, tag in watched[:_MOST_WATCHED] + watched[-1:]):
            return False
        for path in self._troubled_paths():
            (self._kept or {}).pop(path, None)
        return True

    def _tag(self, path: str) -> str | None:
        stamp = self._backend.files.stamp(path)
        return stamp.tag if stamp else None

    def _launch_list_stamp(self) -> int | None:
        try:
            return Path(self._backend.config.sites).stat().st_mtime_ns
        except OSError:
            return None
