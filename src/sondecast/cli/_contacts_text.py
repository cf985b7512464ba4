"""What the contacts commands say of logs and of an import."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from sondecast.text import printable, quoted

if TYPE_CHECKING:
    from sondecast.contacts.contact import Contact
    from sondecast.contacts.importing import Tally
    from sondecast.contacts.logbook import ImportedLog
    from sondecast.contacts.logs import Log

_MOST_LISTED = 10
_WORDS = {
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


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def log_lines(logs: "Sequence[ImportedLog]") -> Iterator[str]:
    yield f"{'Number':>6}{'Contacts':>10}  {'From':<12}{'To':<12}File"
    for it in logs:
        file = printable(it.path) if it.path else f"{it.name} (its path is not known)"
        yield f"{it.number:>6}{it.contacts:>10,}  {it.first_day}  {it.last_day}  {file}"


def import_lines(name: str, found: "Log", tally: "Tally") -> Iterator[str]:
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
    for name, word in _WORDS.items():
        if (old := getattr(before, name)) != (new := getattr(after, name)):
            yield f"{word} {_shown(old, name)} to {_shown(new, name)}"


def _shown(value: object, name: str) -> str:
    return "none" if value is None else quoted(str(value)) if name == "comment" else str(value)
