"""Talking to the terminal: results on standard output; warnings and progress on standard error."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

_LOG_PROGRESS_EVERY_S = 15


def describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        reason = error.strerror.lower()
        return f"{error.filename}: {reason}" if error.filename else reason
    return str(error)


class StderrLog(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        # Looked up each time: a progress bar swaps the stream, to keep lines above itself.
        print(prefix + record.getMessage(), file=sys.stderr, flush=True)


class Console:
    def say(self, line: str) -> None:
        click.echo(line)

    @contextmanager
    def progress(self, what: str, total: int) -> Iterator[Callable[[], None]]:
        """A bar on a terminal. In a log, a line now and then."""
        if not sys.stderr.isatty():
            yield _ProgressLines(what, total)
            return
        from rich.console import Console as Terminal
        from rich.progress import MofNCompleteColumn, Progress

        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(
            *columns, console=Terminal(stderr=True), transient=True, redirect_stdout=False
        ) as bar:
            task = bar.add_task(what, total=total)
            yield lambda: bar.advance(task)


class _ProgressLines:
    def __init__(self, what: str, total: int) -> None:
        self._what, self._total, self._done = what, total, 0
        self._said_at = time.monotonic()

    def __call__(self) -> None:
        self._done += 1
        if time.monotonic() - self._said_at >= _LOG_PROGRESS_EVERY_S:
            self._said_at = time.monotonic()
            click.echo(f"{self._what}: {self._done} of {self._total}", err=True)
