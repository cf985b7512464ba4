"""``Storage`` in a folder. Writers take the folder's lock to agree with each other."""

import os
import shutil
import stat
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from sondecast.storage import CheckSize, FileInfo, Revise, Storage
from sondecast.storage.files import locked, write_atomically, write_durably


class Folder(Storage):
    """The files under ``root``, which is made by the first write."""

    def __init__(self, root: Path) -> None:
        self.root, self.location = root, str(root)

    def fetch(
        self, name: str, start: int = 0, length: int | None = None, check: CheckSize | None = None
    ) -> tuple[bytes, FileInfo] | None:
        with suppress(FileNotFoundError), open(f"{self.root}/{name}", "rb") as file:  # noqa: PTH123
            info = _info(os.fstat(file.fileno()))
            if check:
                check(info.size_bytes)
            start = max(0, info.size_bytes + start) if start < 0 else min(start, info.size_bytes)
            rest = info.size_bytes - file.seek(start)
            return file.read(rest if length is None else min(length, rest)), info
        return None

    def read(self, name: str, start: int = 0, length: int | None = None) -> bytes | None:
        if length is None:
            return super().read(name, start)
        # A click on the map reads hundreds of small parts, so they skip the buffer and the facts.
        try:
            with open(f"{self.root}/{name}", "rb", buffering=0) as file:  # noqa: PTH123
                file.seek(max(0, file.seek(0, os.SEEK_END) + start) if start < 0 else start)
                return file.read(length)
        except FileNotFoundError:
            return None

    def info(self, name: str) -> FileInfo | None:
        with suppress(FileNotFoundError):
            if stat.S_ISREG((status := os.stat(f"{self.root}/{name}")).st_mode):  # noqa: PTH116
                return _info(status)
        return None

    def names(self, folder: str = "") -> list[str]:
        try:
            return [path.name for path in (self.root / folder).iterdir()]
        except FileNotFoundError:
            return []

    def files_under(self, folder: str) -> dict[str, FileInfo]:
        files = {}
        for parent, _, names in os.walk(self.root / folder):
            prefix = Path(parent).relative_to(self.root).as_posix()
            for name in names:
                # A file may go while we list, and a link may lead nowhere.
                with suppress(OSError):
                    status = os.stat(f"{parent}/{name}")  # noqa: PTH116 (Path is slower)
                    if stat.S_ISREG(status.st_mode):
                        files[f"{prefix}/{name}".removeprefix("./")] = _info(status)
        return files

    def write_all(self, files: Mapping[str, bytes]) -> None:
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            write_durably(path, content)

    def create(self, name: str, content: bytes) -> bool:
        with locked(self.root):
            if (self.root / name).exists():
                return False
            self._replace(name, content)
            return True

    def revise(self, name: str, revised: Revise) -> None:
        with locked(self.root):
            if (content := revised(self.read(name))) is not None:
                self._replace(name, content)

    def delete(self, name: str) -> None:
        (self.root / name).unlink(missing_ok=True)

    def delete_folder(self, folder: str) -> None:
        with suppress(FileNotFoundError, NotADirectoryError):  # Another pruner may be at it too.
            shutil.rmtree(self.root / folder)

    def _replace(self, name: str, content: bytes) -> None:
        path = self.root / name
        # Whoever holds the lock is the only writer, so these were left by one that was killed.
        for leftover in path.parent.glob(".*.tmp"):
            leftover.unlink(missing_ok=True)
        write_atomically(path, content)


def _info(status: os.stat_result) -> FileInfo:
    tag = f"{status.st_ino:x}-{status.st_mtime_ns:x}-{status.st_size:x}"
    return FileInfo(status.st_size, datetime.fromtimestamp(status.st_mtime, UTC), tag)
