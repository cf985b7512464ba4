"""How long work is shown, without knowing whether a terminal or a log is listening."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Protocol


class Reporter(Protocol):
    """Where work tells of itself, from any thread. Warnings go to the log."""

    def say(self, line: str) -> None: ...

    def progress(self, what: str, total: int) -> AbstractContextManager[Callable[[], None]]:
        """Yields a function to call as each of ``total`` parts is done."""
