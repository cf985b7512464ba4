"""Whole tiles on disk, within a size limit. Those unused for longest go first."""

import logging
import time
from contextlib import suppress
from pathlib import Path

from sondecast.errors import describe
from sondecast.store import locked, write_atomically

_log = logging.getLogger(__name__)

_BLOCK_BYTES = 4096
# A mirror that lacked a tile may have it tomorrow.
_ABSENCE_KEPT_S = 24 * 3600


class TileCache:
    """Threads and processes may share a folder. An empty file records that there is no tile."""

    def __init__(self, folder: Path, limit_bytes: int) -> None:
        self._folder, self._limit_bytes = folder, limit_bytes

    def get(self, name: str) -> bytes | None:
        """``None`` when nothing is known of it."""
        path = self._folder / name
        try:
            content, age_s = path.read_bytes(), time.time() - path.stat().st_mtime
        except OSError:
            return None
        if not content:
            return content if age_s < _ABSENCE_KEPT_S else None
        with suppress(OSError):
            path.touch()
        return content

    def put(self, name: str, content: bytes) -> None:
        """A cache that cannot be written costs only a warning."""
        room_bytes = self._limit_bytes - max(len(content), _BLOCK_BYTES)
        if room_bytes < 0:
            return
        try:
            with locked(self._folder):
                self._shrink_to(room_bytes)
                write_atomically(self._folder / name, content)
        except OSError as error:
            _log.warning("an elevation tile was not kept: %s", describe(error))

    def _shrink_to(self, room_bytes: int) -> None:
        """What a killed write left behind is counted, and goes in its turn."""
        files = {path: path.stat() for path in self._folder.iterdir() if path.is_file()}
        for path in sorted(files, key=lambda path: -files[path].st_mtime_ns):
            room_bytes -= max(files[path].st_size, _BLOCK_BYTES)
            if room_bytes < 0:
                path.unlink()
