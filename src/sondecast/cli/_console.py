"""Write to the terminal: results to standard output, warnings and progress to standard error."""

import logging
import sys
import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from sondecast.errors import SondecastError, describe, without_secrets
from sondecast.text import printable

if TYPE_CHECKING:
    from rich.progress import Progress
    from rich.text import Text

_LOG_PROGRESS_EVERY_S = 15
_UNLIMITED_WIDTH = 10**9


def table_lines(
    rows: Iterable[Sequence["str | Text"]],
    *,
    right: Collection[int] = (),
    indent: str = "",
    gap: int = 2,
    least_width: int | None = None,
) -> list[str]:
    """Lay out a table with Rich, and return exactly one line for each row.

    ``right`` numbers the columns to align to the right, from 0. A column that is wholly empty is
    left out. Cells are never read as markup, cut or wrapped, so a name stays as it was written,
    and ``grep`` finds a whole row. A ``Text`` keeps its colour, which click drops off a terminal.
    """
    from rich.console import Console as RichConsole
    from rich.table import Table
    from rich.text import Text

    table, columns = Table.grid(padding=(0, gap, 0, 0)), []
    for number, column in enumerate(zip(*rows, strict=True)):
        if any(cells := [printable(cell) if isinstance(cell, str) else cell for cell in column]):
            table.add_column(
                justify="right" if number in right else "left", no_wrap=True, min_width=least_width
            )
            # As one cell of many lines, a long column is laid out four times as fast.
            columns.append(Text("\n").join(map(Text.assemble, cells)))
    if not columns:
        return []
    table.add_row(*columns)
    # On a dumb terminal Rich would ignore the width, and cut the rows at 80 columns.
    lines = RichConsole(width=_UNLIMITED_WIDTH, force_terminal=False).render_lines(table, pad=False)
    return [
        (indent + "".join(s.style.render(s.text) if s.style else s.text for s in line)).rstrip()
        for line in lines
    ]


def filled_table_lines(rows: Sequence[Mapping[str, str]], right: Collection[str] = ()) -> list[str]:
    """Lay out rows that are keyed by heading, without the columns that no row fills."""
    headings = [heading for heading in rows[0] if any(row[heading] for row in rows)]
    return table_lines(
        [headings, *([row[heading] for heading in headings] for row in rows)],
        right=[number for number, heading in enumerate(headings) if heading in right],
    )


def echo_json(document: object) -> None:
    import msgspec

    click.echo(msgspec.json.format(msgspec.json.encode(document)))


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """Return a number with its noun, like "1 contact" or "1,200 contacts"."""
    return f"{number:,} {noun if number == 1 else plural or f'{noun}s'}"


@contextmanager
def reporting_errors() -> Iterator[None]:
    """Print the log's warnings, and turn an expected error into one line and exit status 1."""
    logger, handler = logging.getLogger("sondecast"), _StderrLog()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    except BrokenPipeError:
        raise  # As after `| head`; click ends quietly.
    except (SondecastError, OSError) as error:
        click.echo(f"error: {describe(error)}", err=True)
        raise click.exceptions.Exit(1) from error
    finally:
        logger.removeHandler(handler)


class Console:
    """Prints lines and shows progress. Several threads may use it, and share one display."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._bars: Progress | None = None

    def say(self, line: str) -> None:
        """Print a line, above any progress bars."""
        with self._lock:
            if self._bars and sys.stdout.isatty():
                self._bars.console.out(line, highlight=False)
            else:
                click.echo(line)

    @contextmanager
    def progress(self, what: str, total: int) -> Iterator[Callable[[], None]]:
        """Yield a function to call after each item.

        A terminal shows a bar. Any other output gets a line now and then.
        """
        if not sys.stderr.isatty():
            yield _ProgressLines(what, total)
            return
        with self._lock:
            bars = self._bars = self._bars or _started_bars()
            task = bars.add_task(what, total=total)
        try:
            yield lambda: bars.advance(task)
        finally:
            with self._lock:
                bars.remove_task(task)
                if not bars.tasks:
                    bars.stop()
                    self._bars = None


def _started_bars() -> "Progress":
    from rich.console import Console as RichConsole
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    bars = Progress(
        *columns, console=RichConsole(stderr=True), transient=True, redirect_stdout=False
    )
    bars.start()
    return bars


class _ProgressLines:
    def __init__(self, what: str, total: int) -> None:
        self._what, self._total, self._done = what, total, 0
        self._said_at = time.monotonic()

    def __call__(self) -> None:
        self._done += 1
        if time.monotonic() - self._said_at >= _LOG_PROGRESS_EVERY_S:
            self._said_at = time.monotonic()
            click.echo(f"{self._what}: {self._done} of {self._total}", err=True)


class _StderrLog(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        # Looked up each time: a progress bar swaps the stream, to keep lines above itself.
        print(prefix + without_secrets(record.getMessage()), file=sys.stderr, flush=True)
