"""Tells when the tree has moved on to a new edition."""

import time
from pathlib import Path
from threading import Lock

from sondecast.contract import catalogue, site_context
from sondecast.storage import is_bucket
from sondecast.web.backend import Backend
from sondecast.web.changes import BUCKET_LOOK_S, DocumentWatch, manifest_tags
from sondecast.web.soaring.edition import Edition
from sondecast.web.soaring.source import Kept


class Editions:
    def __init__(self, backend: Backend) -> None:
        self._backend, self._lock = backend, Lock()
        self._is_remote = is_bucket(backend.output)
        self._kept: Kept | None = {} if self._is_remote else None
        self._edition: Edition | None = None
        self._stamps: object = None
        self._looked: object = None

    def current(self) -> Edition:
        with self._lock:
            moment = self._backend.changes_seen, time.monotonic() // BUCKET_LOOK_S
            if self._edition and self._is_remote and moment == self._looked:
                return self._edition
            tags = self._backend.part(DocumentWatch).tags(manifest_tags(self._backend))
            stamps = tags, self._tag(catalogue.FILE_NAME), self._tag(site_context.FILE_NAME)
            folders = [name for name in self._backend.files.names() if "." not in name]
            everything = stamps, self._launch_list_stamp(), folders
            if self._edition is None or everything != self._stamps:
                self._edition, self._stamps = Edition(self._backend, tags, self._kept), everything
            self._looked = moment
            return self._edition

    def _tag(self, path: str) -> str | None:
        stamp = self._backend.files.stamp(path)
        return stamp.tag if stamp else None

    def _launch_list_stamp(self) -> int | None:
        try:
            return Path(self._backend.config.sites).expanduser().stat().st_mtime_ns
        except OSError:
            return None
