"""A target as a build consults it. One that fails costs the upload, and not the local forecast."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from sondecast.publish.published import DatasetError, MixingError, Published
from sondecast.publish.tree import Tree
from sondecast.storage.bucket import BucketError

Answer = TypeVar("Answer")

UNCHECKED = ".contract-unchecked"
"""In a tree that was begun without sight of the target, and so may have another contract."""


class FallibleDataset(Published):
    """After its first failure it reads as empty, which loses nothing: an upload merges history."""

    def __init__(self, target: Published, tree: Tree) -> None:
        self._target, self._tree = target, tree
        self.failure: Exception | None = None

    def __str__(self) -> str:
        return str(self._target)

    def read(self, name: str) -> bytes | None:
        return self._ask(lambda: self._target.read(name))

    def folders(self) -> list[str]:
        return self._ask(self._target.folders) or []

    def lends_history(self, model: str, is_synthetic: bool) -> bool:
        with suppress(MixingError):
            return super().lends_history(model, is_synthetic)
        return False

    def _ask(self, question: Callable[[], Answer]) -> Answer | None:
        if self.failure:
            return None
        try:
            return question()
        except (DatasetError, BucketError, OSError) as error:
            self.failure = error
        if not self._tree.models():
            self._tree.refresh(UNCHECKED, b"")
        return None
