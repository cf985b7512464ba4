"""Read Cabrillo, ADIF and EDI logs, recognised by what they hold and not by their suffix.

``cabrillo``, ``adif`` and ``edi`` each split a file into records under ADIF's field names, and
``record`` makes a contact of any.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from sondecast.contacts.contact import Contact, other_fields_of
from sondecast.contacts.logs import adif, cabrillo, edi
from sondecast.contacts.logs.record import OwnStation, QsoRecord, contact_of
from sondecast.errors import InputError, naming, refuse_past
from sondecast.storage.files import read_input
from sondecast.text import decoded, printable

__all__ = ["Log", "OwnStation", "read_log"]

LIMIT_BYTES = 64 * 2**20
MOST_RECORDS = 200_000
MOST_IN_A_MINUTE = 100
MOST_WARNINGS = 100

_PLAIN_RECORD = re.compile(r"<EOR>|\nQSO:|\n[0-9]{6,8};", re.I)
_XML = re.compile(r"\s*(?:<\?xml|<ADX>)", re.I)


@dataclass
class Log:
    """The contacts of a file, and what was wrong with it."""

    contacts: list[Contact] = field(default_factory=list)
    left_out: int = 0
    warnings: list[str] = field(default_factory=list)
    """The first ``MOST_WARNINGS``, each with its line."""
    warning_count: int = 0
    is_whole: bool = True
    """Whether every line was read, and the file has its end."""

    def warn(self, line: int, text: str) -> None:
        self.warning_count += 1
        if len(self.warnings) < MOST_WARNINGS:
            self.warnings.append(f"line {line}: {text}")


def read_log(path: Path, own: OwnStation | None = None) -> Log:
    """Read a log. A bad line costs a warning, and a file with no contact raises ``InputError``."""
    content = read_input(path, LIMIT_BYTES)
    with naming(path):
        if (found := decoded(content)) is None:
            raise InputError("it is not text; unpack it, or export it as ADIF, Cabrillo or EDI")
        log = _read(_records(found.text), printable(path.name), own or OwnStation())
    for contact in () if found.is_unicode else log.contacts:
        if doubt := found.doubt([contact.comment or "", *other_fields_of(contact).values()]):
            log.warn(contact.log_line, doubt)
            break
    return log


def _records(text: str) -> Iterator[QsoRecord]:
    if not text.strip():
        raise InputError("it is empty; export the log again")
    if _XML.match(text):
        raise InputError("it is XML; export the log as ADIF in an .adi file")
    # Reading that many takes seconds, so the records that are plain to see are counted first.
    plain = sum(1 for _ in islice(_PLAIN_RECORD.finditer(text), MOST_RECORDS + 1))
    refuse_past(plain, MOST_RECORDS, "contacts", "split it by year")
    # One may quote another in a comment, so the mark that comes first decides.
    marks = [(mark.start(), it) for it in (adif, cabrillo, edi) if (mark := it.MARK.search(text))]
    if not marks:
        raise InputError(
            "it is neither Cabrillo, whose lines begin QSO:, nor ADIF, with fields like <CALL:5>, "
            "nor EDI, which begins [REG1TEST;1]"
        )
    records: Iterator[QsoRecord] = min(marks, key=lambda it: it[0])[1].records(text)
    return records


def _read(records: Iterator[QsoRecord], name: str, own: OwnStation) -> Log:
    log, alike = Log(), Counter[tuple[str, int]]()
    for count, record in enumerate(records, 1):
        refuse_past(count, MOST_RECORDS, "contacts", "split it by year")
        try:
            contact = contact_of(record, name, own)
            alike[key := (contact.call, contact.at_s // 60)] += 1
            if alike[key] > MOST_IN_A_MINUTE:
                raise InputError(f"over {MOST_IN_A_MINUTE} contacts have this call and minute")
        except InputError as error:
            log.left_out, log.is_whole = log.left_out + 1, False
            log.warn(record.line, f"left out: {error}")
            continue
        log.contacts.append(contact)
        log.is_whole &= not record.is_cut_short
        for doubt in record.doubts:
            log.warn(record.line, doubt)
    if not log.contacts:
        reason = f"; {log.warnings[0].replace('left out: ', '')}" if log.warnings else ""
        raise InputError(f"it holds no contact that can be read{reason}")
    return log
