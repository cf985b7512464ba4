"""``sondecast contacts import``, ``export`` and ``remove``."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sondecast.cli._console import Console
from sondecast.cli._options import config_option, state_option, user_path
from sondecast.cli._service import settings_from
from sondecast.errors import InputError, describe
from sondecast.text import printable

if TYPE_CHECKING:
    from sondecast.contacts.database import ContactsDatabase
    from sondecast.contacts.logs import Log, OwnStation

log = logging.getLogger(__name__)

_LABELS = (
    *("line-of-sight", "diffraction", "troposcatter", "duct", "rain-scatter", "unknown"),
    *("pending", "no-locator"),
)
_FORMATS_BY_SUFFIX = {
    "": "csv",
    ".csv": "csv",
    ".txt": "csv",
    ".json": "json",
    ".adi": "adif",
    ".adif": "adif",
}
_DAY = click.DateTime(["%Y-%m-%d"])


def database_options(command: Callable[..., Any]) -> Callable[..., Any]:
    return config_option(state_option(command))


@click.command("import")
@click.argument("files", nargs=-1, required=True, metavar="FILE...", type=user_path)
@click.option("--station", metavar="CALL", help="Your call sign, where the log does not give it.")
@click.option(
    "--locator",
    metavar="PLACE",
    help="Where you were, as a locator or LAT,LON, if the log does not say or is less exact.",
)
@database_options
def import_logs(
    files: tuple[Path, ...], station: str | None, locator: str | None, **where: Any
) -> None:
    """Add the contacts of Cabrillo or ADIF logs. Those already known are not added again.

    \b
    Examples (the call sign is made up):
      sondecast contacts import contest.log rover.adi
      sondecast contacts import wsjtx_log.adi --station Q1AAA --locator EM13qc
    """
    from sondecast.contacts.logs import read_log
    from sondecast.contacts.twins import link_twins

    own, failures = _own_station(station, locator), 0
    with _database(**where) as database:
        for path in files:
            try:
                found = read_log(path, own)
            except (InputError, OSError) as error:
                click.echo(f"error: {printable(describe(error))}", err=True)
                failures += 1
            else:
                _add(database, path, found)
        if failures < len(files) and (pairs := link_twins(database)):
            click.echo(f"{_count(pairs, 'contact')} in both stations' logs, and linked.")
    if failures:
        raise click.exceptions.Exit(1)


@click.command()
@click.option(
    "--format",
    "kind",
    type=click.Choice(("csv", "json", "adif"), case_sensitive=False),
    help="[default: by the suffix of --output, else csv]",
)
@click.option("--output", "-o", metavar="F", type=user_path, help="[default: standard output]")
@click.option("--band", metavar="BAND", help="Only this band, like 10G or 3cm.")
@click.option("--since", "first", type=_DAY, metavar="DATE", help="From this day, in UTC.")
@click.option("--until", "last", type=_DAY, metavar="DATE", help="Up to and including this day.")
@click.option(
    "--mechanism",
    type=click.Choice(_LABELS, case_sensitive=False),
    metavar="NAME",
    help=f"Only these: {', '.join(_LABELS)}.",
)
@database_options
def export(
    kind: str | None,
    output: Path | None,
    band: str | None,
    first: datetime | None,
    last: datetime | None,
    mechanism: Any,
    **where: Any,
) -> None:
    """Write the contacts, oldest first, with all that is known of them.

    \b
    Examples:
      sondecast contacts export --format csv > contacts.csv
      sondecast contacts export --band 10G --mechanism duct --output ducts.adi
    """
    from sondecast.contacts.bands import band_named
    from sondecast.contacts.documents import documents_of, selected_ids
    from sondecast.contacts.exports import WRITERS
    from sondecast.contacts.selection import Selection
    from sondecast.store import write_atomically

    if first and last and first > last:
        raise click.UsageError("--since is after --until")
    which = Selection(
        band=band_named(band).name if band else None,
        first_day=first.date() if first else None,
        last_day=last.date() if last else None,
        label=mechanism,
    )
    suffix = output.suffix.lower() if output else ""
    if not (kind := kind or _FORMATS_BY_SUFFIX.get(suffix)):
        raise click.UsageError(f"{suffix} is not .csv, .json or .adi; rename it, or give --format")
    with _database(**where) as database:
        refuse_if_new(database)
        ids = selected_ids(database, which)
        pieces = WRITERS[kind](documents_of(database, ids))
        if output is None or str(output) == "-":
            sys.stdout.buffer.writelines(pieces)
        elif output.exists() and not output.resolve().is_file():
            raise InputError(f"{output} is not a file; name one, or leave --output out")
        else:
            write_atomically(output.resolve(), pieces)
            click.echo(f"Wrote {_count(len(ids), 'contact')} to {output}.", err=True)


@click.command()
@click.argument("names", nargs=-1, required=True, metavar="LOG...", type=user_path)
@database_options
def remove(names: tuple[Path, ...], **where: Any) -> None:
    """Take back an import: delete the contacts that came from logs with these file names.

    \b
    Example:
      sondecast contacts remove contest.log
    """
    from sondecast.contacts.importing import log_names, remove_log
    from sondecast.contacts.twins import link_twins
    from sondecast.text import quoted, some_of

    wanted = dict.fromkeys(printable(path.name) for path in names)
    with _database(**where) as database:
        refuse_if_new(database)
        known = log_names(database)
        for name in wanted:
            if name not in known:
                held = f"the logs are {some_of(known)}" if known else "there are none"
                raise InputError(f"no contact came from {quoted(name)}; {held}")
        for name in wanted:
            click.echo(f"{name}: removed {_count(remove_log(database, name), 'contact')}.")
        link_twins(database)


@contextmanager
def _database(config_file: Path | None, state: str | None) -> Iterator["ContactsDatabase"]:
    from sondecast.contacts.database import ContactsDatabase

    with closing(ContactsDatabase(settings_from(config_file, None, state).config)) as database:
        yield database


def refuse_if_new(database: "ContactsDatabase") -> None:
    if database.stored_version() is None:
        raise InputError(
            f"there are no contacts in {database}; add some with `sondecast contacts import`, "
            "or check --config and --state"
        )
    database.migrate()


def _own_station(station: str | None, locator: str | None) -> "OwnStation":
    from sondecast.contacts.logs import OwnStation, values

    try:
        call = values.call_sign(station) if station else None
    except InputError as error:
        raise click.BadParameter(str(error), param_hint="--station") from None
    try:
        return OwnStation(call, values.place(locator) if locator else None)
    except InputError as error:
        raise click.BadParameter(str(error), param_hint="--locator") from None


def _add(database: "ContactsDatabase", path: Path, found: "Log") -> None:
    from sondecast.contacts.importing import add_contacts

    name = printable(str(path))
    for warning in found.warnings:
        log.warning("%s: %s", name, warning)
    if unsaid := found.warning_count - len(found.warnings):
        log.warning("%s: and %s more like these", name, f"{unsaid:,}")
    database.migrate()
    with Console().progress(printable(path.name), len(found.contacts)) as advance:
        tally = add_contacts(database, found.contacts, advance)
    others = {"already known": tally.known, "known and now more complete": tally.completed}
    counts = [f"{tally.added:,} new", *(f"{n:,} {what}" for what, n in others.items() if n)]
    left_out = f"; {found.left_out:,} more left out" * bool(found.left_out)
    click.echo(f"{name}: {_count(len(found.contacts), 'contact')}: {', '.join(counts)}{left_out}.")
    if unplaced := sum(it.locator is None for it in found.contacts):
        click.echo(f"  {unplaced:,} with no locator for the station worked: kept, and marked.")
    if unplaced := sum(it.station_locator is None for it in found.contacts):
        click.echo(f"  {unplaced:,} with no locator for your own station: give it with --locator.")


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
