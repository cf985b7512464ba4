"""The reader's bytes, by way of the server's own view of the tree."""

import zlib
from collections.abc import Mapping

from sondecast.reader import AbsentError
from sondecast.reader.sources import NOT_PUBLISHED, check_span
from sondecast.web.files import PublicFiles

Kept = dict[str, tuple[str, bytes]]
"""A document by its path, compressed, with the tag that its model had."""


class TreeSource:
    """Addresses are those under ``/data/``, so that no message tells where the tree is kept.

    With ``kept``, a launch's document is fetched once for each of its model's ``tags``.
    """

    def __init__(self, files: PublicFiles, tags: Mapping[str, str], kept: Kept | None) -> None:
        self._files, self._tags, self._kept = files, tags, kept

    def address(self, path: str) -> str:
        return f"data/{path}"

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

    def close(self) -> None:
        pass

    def _fetch(self, path: str, offset: int) -> bytes:
        span = None
        if offset and (stamp := self._files.stamp(path)):
            check_span(self.address(path), offset, stamp.size_bytes)
            span = range(offset, stamp.size_bytes)
        if (found := self._files.read(path, span)) is None:
            raise AbsentError(self.address(path), NOT_PUBLISHED)
        return found[0]
