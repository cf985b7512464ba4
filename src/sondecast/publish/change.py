"""One all-or-nothing change to a tree on disk: prepare everything, append, and only then rename."""

import itertools
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from sondecast.contract.history import index_path
from sondecast.publish.archive import Archive
from sondecast.storage.files import locked, write_durably
from sondecast.storage.folder import Folder

_STAGING = ".staging"


class _Append(NamedTuple):
    path: Path
    offset: int
    content: bytes


class Change:
    def __init__(self, root: Path) -> None:
        self._root, self._staging = root, root / _STAGING
        self._folder = Folder(root)
        self._renames: list[tuple[Path, Path]] = []
        self._appends: list[_Append] = []
        self._numbers = itertools.count()

    def put(self, name: str, content: bytes) -> None:
        """Files appear in the order in which they were put."""
        staged, path = self._staging / str(next(self._numbers)), self._root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        self._staging.mkdir(exist_ok=True)
        write_durably(staged, content)
        self._renames.append((staged, path))

    def refresh(self, name: str, content: bytes) -> None:
        if self._folder.read(name) != content:
            self.put(name, content)

    def archive(self, name: str, lines: list[bytes]) -> None:
        """Add the lines to that month's archive as one member, unless it has them."""
        path = self._root / name
        if path.exists():
            with path.open("rb", buffering=0) as file:
                archive = Archive(name, file, self._folder.read(index_path(name)))
                archive.add(lines)
            if archive.added or archive.kept_bytes < archive.size:
                self._appends.append(_Append(path, archive.kept_bytes, bytes(archive.added)))
        else:
            archive = Archive.of(name, None, None)
            archive.add(lines)
            self.put(name, archive.content())
        self.refresh(index_path(name), archive.index())

    def apply(self) -> None:
        """Only the appends can still find the disk full, so they go first, and can be undone."""
        for done, append in enumerate(self._appends, 1):
            try:
                with append.path.open("ab") as file:
                    file.truncate(append.offset)
                    file.write(append.content)
                    file.flush()
                    os.fsync(file.fileno())
            except BaseException:
                for path, offset, _ in self._appends[:done]:
                    with suppress(OSError):
                        os.truncate(path, offset)
                raise
        for staged, path in self._renames:
            staged.replace(path)


@contextmanager
def changing(root: Path) -> Iterator[Change]:
    """For one who already holds the tree's lock. What a killed writer left is cleared away."""
    shutil.rmtree(root / _STAGING, ignore_errors=True)
    try:
        yield (change := Change(root))
        change.apply()
    finally:
        shutil.rmtree(root / _STAGING, ignore_errors=True)


@contextmanager
def changing_alone(root: Path) -> Iterator[Change]:
    with locked(root), changing(root) as change:
        yield change
