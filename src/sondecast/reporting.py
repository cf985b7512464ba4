"""How long work reports its progress, to a terminal or to a log."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Protocol


class Reporter(Protocol):
    """Receives lines and progress from any thread. Warnings go to the log instead."""

    def say(self, line: str) -> None: ...

    def progress(self, what: str, total: int) -> AbstractContextManager[Callable[[], None]]:
        """Show progress, and yield a function to call as each of ``total`` parts is done."""
