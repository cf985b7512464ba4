"""A folder of replies, so that neighbouring batches, in any process, need not ask again."""

import hashlib
import time
from contextlib import suppress
from pathlib import Path

from sondecast.store import write_atomically

_MOST_BYTES = 256 * 2**20


class Replies:
    """It only saves requests, so a folder that cannot be used is no error."""

    def __init__(self, folder: Path, kept_s: float) -> None:
        self._folder, self._kept_s = folder, kept_s

    def get(self, key: str) -> bytes | None:
        with suppress(OSError):
            if time.time() - (file := self._file(key)).stat().st_mtime < self._kept_s:
                return file.read_bytes()
        return None

    def put(self, key: str, body: bytes) -> None:
        with suppress(OSError):
            write_atomically(self._file(key), body)

    def prune(self) -> None:
        with suppress(OSError):
            files = [(file.stat(), file) for file in self._folder.iterdir()]
            total_bytes = 0
            for status, file in sorted(files, key=lambda pair: -pair[0].st_mtime):
                total_bytes += status.st_size
                if total_bytes > _MOST_BYTES or time.time() - status.st_mtime > self._kept_s:
                    file.unlink(missing_ok=True)

    def _file(self, key: str) -> Path:
        return self._folder / hashlib.sha256(key.encode()).hexdigest()[:32]
