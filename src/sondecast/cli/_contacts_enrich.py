"""``sondecast contacts enrich``."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sondecast.cli._console import Console
from sondecast.cli._contact_logs import database_options, refuse_if_new
from sondecast.cli._options import mirror_option
from sondecast.cli._service import settings_from
from sondecast.errors import SondecastError
from sondecast.units import size_text

if TYPE_CHECKING:
    from sondecast.contacts.backfill.archives import Archives
    from sondecast.contacts.backfill.backlog import Backlog
    from sondecast.contacts.contact import FindingSource, FindingState

_SOURCES: "tuple[FindingSource, ...]" = (
    *("hrrr", "narr", "weather", "iemre"),
    *("radar", "terrain", "mechanism"),
)
_HEADINGS: "dict[FindingState | None, str]" = {
    "found": "Found",
    "nothing": "Nothing",
    "failed": "Failed",
    None: "To come",
}


@click.command()
@click.option(
    "--source",
    "chosen",
    multiple=True,
    type=click.Choice(_SOURCES, case_sensitive=False),
    metavar="NAME",
    help=f"Only these: {', '.join(_SOURCES)}. Mechanisms always follow.  [default: all]",
)
@click.option("--again", is_flag=True, help="Also ask anew for what has been answered.")
@click.option("--dry-run", is_flag=True, help="Say what is missing, and fetch nothing.")
@mirror_option
@database_options
def enrich(chosen: "tuple[FindingSource, ...]", again: bool, dry_run: bool, **where: Any) -> None:
    """Add the weather, the terrain and the likely mechanism to every contact that lacks them.

    Each hour that has a contact is a download of about 100 MiB. It can be stopped at any time,
    and goes on from there. A running service does the same by itself.

    \b
    Examples:
      sondecast contacts enrich
      sondecast contacts enrich --source terrain --source radar
    """
    from sondecast.contacts.backfill.answers import make_way
    from sondecast.contacts.backfill.backlog import Backlog
    from sondecast.contacts.backfill.batch import Completion

    if again and dry_run:
        raise click.UsageError("--dry-run cannot be combined with --again")
    sources = [source for source in _SOURCES if source in (chosen or _SOURCES)]
    with archives_from(**where) as archives:
        backlog = Backlog(archives.database, is_impatient=True)
        if dry_run:
            return _say_owed(backlog, sources)
        make_way(archives.database, bool(archives.is_made_up))
        for source in sources if again else ():
            backlog.reopen(source)
        completion = Completion(archives, Console().progress)
        completion.run(sources)
        _say_tally(backlog)
    if completion.synthetic:
        click.echo("SYNTHETIC: this is made-up weather. A run with no --mirror replaces it.")
    if failed := [source for source in _SOURCES if source in completion.failed]:
        raise SondecastError(
            f"some contacts failed for {', '.join(failed)}; the rest is kept, so run this again "
            "to retry them"
        )
    return None


@contextmanager
def archives_from(
    config_file: Path | None, state: str | None, mirror: str | None
) -> "Iterator[Archives]":
    from sondecast.contacts.backfill.archives import open_archives

    with open_archives(settings_from(config_file, None, state).config, mirror) as archives:
        refuse_if_new(archives.database)
        yield archives


def hrrr_download_text(hours: int) -> str:
    from sondecast.feeds.archives import HRRR_ARCHIVE as FEED

    fields = len(FEED.hybrid_levels) * len(FEED.aloft) + len(FEED.surface)
    return f"about {size_text(hours * fields * FEED.field_mib)}"


def _say_owed(backlog: "Backlog", sources: "Sequence[FindingSource]") -> None:
    click.echo(f"{'Source':<10}{'Contacts':>10}{'Batches':>10}")
    for source in (source for source in sources if source != "mechanism"):
        batches = backlog.batches(source)
        size = f"  {hrrr_download_text(len(batches))}" if source == "hrrr" and batches else ""
        click.echo(f"{source:<10}{sum(batches.values()):>10,}{len(batches):>10,}{size}")


def _say_tally(backlog: "Backlog") -> None:
    click.echo(f"{'Source':<10}" + "".join(f"{heading:>9}" for heading in _HEADINGS.values()))
    for source, counts in backlog.tally().items():
        click.echo(f"{source:<10}" + "".join(f"{counts[state]:>9,}" for state in _HEADINGS))
    if labels := backlog.labels():
        words = (f"{count:,} {name.replace('-', ' ')}" for name, count in labels.most_common())
        click.echo(f"By rule of thumb: {', '.join(words)}.")
