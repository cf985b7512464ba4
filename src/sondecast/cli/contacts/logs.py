"""``sondecast contacts import``, ``export``, ``logs`` and ``remove``."""

import logging
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sondecast.cli import option
from sondecast.cli._arguments import parsing, service_settings, user_path
from sondecast.cli._console import Console, counted, table_lines
from sondecast.errors import InputError, describe
from sondecast.text import printable, quoted, some_of

if TYPE_CHECKING:
    from sondecast.contacts.contact import Contact
    from sondecast.contacts.database import ContactsDatabase
    from sondecast.contacts.importing import Tally
    from sondecast.contacts.logbook import ImportedLog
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
_MOST_LISTED = 10
_FIELD_NAMES = {
    "call": "call",
    "band": "band",
    "frequency_mhz": "MHz",
    "mode": "mode",
    "submode": "submode",
    "station": "own call",
    "station_locator": "own locator",
    "station_grids": "own squares",
    "station_altitude_m": "own altitude",
    "locator": "locator",
    "grids": "squares",
    "altitude_m": "altitude",
    "declared_propagation": "propagation",
    "power_w": "power",
    "report_sent": "report sent",
    "report_received": "report received",
    "comment": "comment",
}


@click.command("import")
@click.argument("files", nargs=-1, required=True, metavar="FILE...", type=user_path)
@click.option("--station", metavar="CALL", help="Your call sign, where the log does not give it.")
@click.option(
    "--locator",
    metavar="PLACE",
    help="Where you were, as a locator or LAT,LON, if the log does not say or is less exact.",
)
@click.option(
    "--replace", is_flag=True, help="Remove every contact that the file had and no longer has."
)
@option.database
def import_logs(
    files: tuple[Path, ...], station: str | None, locator: str | None, replace: bool
) -> None:
    """Add the contacts of Cabrillo, ADIF or EDI logs, or bring them up to date with a changed log.

    A contact that has not changed keeps its number, its weather and what other logs have added.

    \b
    Examples (the call sign is made up):
      sondecast contacts import contest.log rover.adi
      sondecast contacts import wsjtx_log.adi --station Q1AAA --locator EM13qc
    """
    from sondecast.contacts.importing import pair_contacts
    from sondecast.contacts.logs import read_log

    own, failures = _own_station(station, locator), 0
    with _database(must_exist=False) as database:
        for path in files:
            try:
                found = read_log(path, own)
            except (InputError, OSError) as error:
                click.echo(f"error: {printable(describe(error))}", err=True)
                failures += 1
            else:
                _add(database, path, found, replace)
        if failures < len(files) and (pairs := pair_contacts(database)):
            click.echo(f"{counted(pairs, 'contact')} in both stations' logs, and linked.")
    if failures:
        raise click.exceptions.Exit(1)


@click.command()
@click.option(
    "--format",
    "kind",
    type=click.Choice(("csv", "json", "adif"), case_sensitive=False),
    help="The format to write.  [default: by the suffix of --output, else csv]",
)
@click.option(
    "--output",
    "-o",
    metavar="F",
    type=user_path,
    help="The file to write.  [default: standard output]",
)
@click.option("--band", metavar="BAND", help="Only contacts on this band, like 10G or 3cm.")
@click.option(
    "--since",
    "first",
    type=_DAY,
    metavar="DATE",
    help="Only contacts from this day on: YYYY-MM-DD, in UTC.",
)
@click.option(
    "--until", "last", type=_DAY, metavar="DATE", help="Only contacts up to and including this day."
)
@click.option(
    "--mechanism",
    type=click.Choice(_LABELS, case_sensitive=False),
    metavar="NAME",
    help=f"Only contacts with this mechanism: {', '.join(_LABELS)}.",
)
@option.database
def export(
    kind: str | None,
    output: Path | None,
    band: str | None,
    first: datetime | None,
    last: datetime | None,
    mechanism: Any,
) -> None:
    """Write the contacts, oldest first, with all that is known of them.

    \b
    Examples:
      sondecast contacts export --format csv > contacts.csv
      sondecast contacts export --band 10G --mechanism duct --output ducts.adi
    """
    from sondecast.contacts.bands import band_named
    from sondecast.contacts.documents import ContactFilter, documents_of, selected_ids
    from sondecast.contacts.exports import EXPORT, WRITERS
    from sondecast.storage.outputs import write_output

    if first and last and first > last:
        raise click.UsageError("--since is after --until")
    which = ContactFilter(
        band=band_named(band).name if band else None,
        first_day=first.date() if first else None,
        last_day=last.date() if last else None,
        label=mechanism,
    )
    suffix = output.suffix.lower() if output else ""
    if not (kind := kind or _FORMATS_BY_SUFFIX.get(suffix)):
        raise click.UsageError(f"{suffix} is not .csv, .json or .adi; rename it, or give --format")
    with _database() as database:
        ids = selected_ids(database, which)
        pieces = WRITERS[kind](documents_of(database, ids, has_other_fields=True))
        if output is None or str(output) == "-":
            sys.stdout.buffer.writelines(pieces)
        else:
            write_output(output, pieces, EXPORT)
            click.echo(f"Wrote {counted(len(ids), 'contact')} to {output}.", err=True)


@click.command("logs")
@option.database
def list_logs() -> None:
    """List the logs that have been imported, with their numbers.

    \b
    Example:
      sondecast contacts logs
    """
    from sondecast.contacts.logbook import imported_logs

    with _database() as database:
        click.echo("\n".join(_log_lines(imported_logs(database))))


@click.command()
@click.argument("files", nargs=-1, metavar="LOG...", type=user_path)
@click.option(
    "--number",
    "numbers",
    multiple=True,
    type=int,
    metavar="N",
    help="Remove the log with this number in `sondecast contacts logs`; may be repeated.",
)
@option.database
def remove(files: tuple[Path, ...], numbers: tuple[int, ...]) -> None:
    """Remove the contacts of imported logs. A contact that is also in another log stays.

    To correct a log, just import it again.

    \b
    Example:
      sondecast contacts remove 2024/contest.log
    """
    from sondecast.contacts.importing import pair_contacts
    from sondecast.contacts.logbook import imported_logs, remove_log

    if not (files or numbers):
        raise click.UsageError("name a log's file, or give --number")
    with _database() as database:
        wanted = {_log_from(database, path).number: printable(str(path)) for path in files}
        known = {it.number: it for it in imported_logs(database)}
        for number in numbers:
            if number not in known:
                raise InputError(f"no log has the number {number}; see `sondecast contacts logs`")
            wanted.setdefault(number, known[number].name)
        for number, name in wanted.items():
            removed, kept = remove_log(database, number)
            stay = f"; {kept:,} kept for another log" * bool(kept)
            click.echo(f"{name}: removed {counted(removed, 'contact')}{stay}.")
        pair_contacts(database)


def _log_from(database: "ContactsDatabase", path: Path) -> "ImportedLog":
    """Return the imported log that a path means, or raise ``InputError`` with the choices."""
    from sondecast.contacts.logbook import adopt, imported_logs, logs_meant
    from sondecast.contacts.logs import read_log

    if path.is_file() and not logs_meant(imported_logs(database), path):
        with suppress(InputError, OSError):
            records = read_log(path).contacts
            with database.writing() as connection:
                adopt(connection, path, records)
    logs, advice = imported_logs(database), "`sondecast contacts logs` gives each a --number"
    meant = logs_meant(logs, path)
    if len(meant) > 1:
        listing = "\n".join(_log_lines(meant))
        raise InputError(f"{quoted(str(path))} could be any of these; give a --number:\n{listing}")
    if not meant:
        known = f"the logs are {some_of([it.name for it in logs])}; {advice}"
        raise InputError(
            f"no contact came from {quoted(str(path))}; {known if logs else 'there are none'}"
        )
    return meant[0]


@contextmanager
def _database(must_exist: bool = True) -> Iterator["ContactsDatabase"]:
    from sondecast.contacts.database import ContactsDatabase

    with closing(ContactsDatabase(service_settings().config)) as database:
        if must_exist:
            refuse_if_new(database)
        yield database


def refuse_if_new(database: "ContactsDatabase") -> None:
    """Raise ``InputError`` if nothing was ever imported. Otherwise upgrade the database."""
    if not database.upgrade():
        raise InputError(
            f"there are no contacts in {database}; add some with `sondecast contacts import`, "
            "or check --config and --state"
        )


def _own_station(station: str | None, locator: str | None) -> "OwnStation":
    from sondecast.contacts.logs import OwnStation, values

    with parsing("--station"):
        call = values.call_sign(station) if station else None
    with parsing("--locator"):
        return OwnStation(call, values.place(locator) if locator else None)


def _add(database: "ContactsDatabase", path: Path, found: "Log", replace: bool) -> None:
    """Import one log, and print what changed."""
    from sondecast.contacts.importing import Lacking, import_log

    name = printable(str(path))
    for warning in found.warnings:
        log.warning("%s: %s", name, warning)
    if unsaid := found.warning_count - len(found.warnings):
        log.warning("%s: and %s more like these", name, f"{unsaid:,}")
    database.migrate()
    lacking: Lacking = "remove" if replace else "judge" if found.is_whole else "keep"
    with Console().progress(printable(path.name), len(found.contacts)) as advance:
        tally = import_log(database, path, found.contacts, lacking, advance)
    click.echo("\n".join(_import_lines(name, found, tally)))


def _log_lines(logs: "Sequence[ImportedLog]") -> list[str]:
    rows = [("Number", "Contacts", "From", "To", "File")]
    for it in logs:
        file = it.path or f"{it.name} (its path is not known)"
        rows.append((str(it.number), f"{it.contacts:,}", str(it.first_day), str(it.last_day), file))
    return table_lines(rows, right=(0, 1))


def _import_lines(name: str, found: "Log", tally: "Tally") -> Iterator[str]:
    others = {
        "already known": tally.known,
        "known and now more complete": tally.completed,
        "corrected": len(tally.corrected),
    }
    counts = [f"{tally.added:,} new", *(f"{n:,} {what}" for what, n in others.items() if n)]
    rest = {"more left out": found.left_out, "removed": len(tally.removed)}
    ending = "".join(f"; {n:,} {what}" for what, n in rest.items() if n)
    yield f"{name}: {counted(len(found.contacts), 'contact')}: {', '.join(counts)}{ending}."
    for before, after in tally.corrected[:_MOST_LISTED]:
        changes = ", ".join(_changes(before, after)) or "its details"
        yield f"  Corrected {_named(before)}: {changes}."
    for contact in tally.removed[:_MOST_LISTED]:
        yield f"  Removed {_named(contact)}, which the log no longer has."
    if unlisted := sum(max(0, len(it) - _MOST_LISTED) for it in (tally.corrected, tally.removed)):
        yield f"  And {unlisted:,} more like these."
    if tally.unexplained:
        yield f"  The weather of {counted(tally.unexplained, 'contact')} is to be fetched again."
    if tally.spared:
        why = "it may be a part of the log" if found.is_whole else "it could not be read whole"
        yield f"  {tally.spared:,} no longer in the file: kept, as {why}. --replace removes them."
    if tally.former_log:
        yield (
            "  The file last held other contacts, which are kept. "
            f"`sondecast contacts remove --number {tally.former_log}` removes them."
        )
    if unplaced := sum(it.locator is None for it in found.contacts):
        yield f"  {unplaced:,} with no locator for the station worked: kept, and marked."
    if unplaced := sum(it.station_locator is None for it in found.contacts):
        yield f"  {unplaced:,} with no locator for your own station: give it with --locator."


def _named(contact: "Contact") -> str:
    return f"{contact.call} on {contact.band} at {contact.at:%F %H:%M}"


def _changes(before: "Contact", after: "Contact") -> Iterator[str]:
    if before.at_s // 60 != after.at_s // 60:
        yield f"time to {after.at:%F %H:%M}"
    for name, word in _FIELD_NAMES.items():
        if (old := getattr(before, name)) != (new := getattr(after, name)):
            yield f"{word} {_shown(old, name)} to {_shown(new, name)}"


def _shown(value: object, name: str) -> str:
    return "none" if value is None else quoted(str(value)) if name == "comment" else str(value)
