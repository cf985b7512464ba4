"""Somewhere that a tree is uploaded to."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from sondecast.publish.change import changing
from sondecast.publish.published import DatasetError, Published
from sondecast.publish.tree import Tree
from sondecast.store import locked


class RaceLostError(DatasetError):
    """Someone else changed what was about to be replaced."""


class Target(Published):
    undoes_a_lost_race = False
    """Whether the writes of an attempt that lost are lost with it."""

    @abstractmethod
    def attempt(self) -> AbstractContextManager[None]:
        """All of an upload happens within one, and sees the target as it is now."""

    @abstractmethod
    def sizes(self, folder: str) -> dict[str, int]:
        """Of every file below it, by name."""

    @abstractmethod
    def write(self, name: str, content: bytes, cache_control: str) -> None:
        """Replace what was last read under that name. Threads may do so at once."""

    def conclude(self, summary: str) -> None:
        """Make the attempt's writes public, if they are not yet."""


class FolderTarget(Target):
    """Such as a web server's root."""

    def __init__(self, root: Path) -> None:
        self.tree = Tree(root)

    def __str__(self) -> str:
        return str(self.tree)

    def read(self, name: str) -> bytes | None:
        self._check_mounted()
        return self.tree.read(name)

    def folders(self) -> list[str]:
        return self.tree.folders()

    @contextmanager
    def attempt(self) -> Iterator[None]:
        self._check_mounted()
        with locked(self.tree.root), changing(self.tree.root) as self._change:
            yield

    def sizes(self, folder: str) -> dict[str, int]:
        return self.tree.sizes(folder)

    def write(self, name: str, content: bytes, cache_control: str) -> None:
        self._change.put(name, content)

    def _check_mounted(self) -> None:
        if not self.tree.root.is_dir():
            raise DatasetError(f"there is no folder {self} to publish in; mount it or make it")
