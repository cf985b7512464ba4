"""Made-up logs. No call sign that begins with Q is assigned to anyone."""

from pathlib import Path

from sondecast.contacts.contact import Contact
from sondecast.contacts.database import CONTACTS
from sondecast.contacts.importing import import_log, pair_contacts
from sondecast.contacts.logs import read_log

QSO = "QSO: 10G CW 2024-08-17 1237 Q1AAA EM13QC Q2BBB EM19WF"
_USUAL = {"call": "Q2BBB", "qso_date": "20240817", "time_on": "1237", "band": "3cm"}


def cabrillo(*lines):
    return "\n".join(["START-OF-LOG: 3.0", *lines, "END-OF-LOG:", ""])


def adif(**fields):
    """One record, of the same contact as ``QSO`` unless the fields say otherwise."""
    written = (f"<{name}:{len(text)}>{text}" for name, text in (_USUAL | fields).items() if text)
    return " ".join([*written, "<eor>\n"])


def read(folder, content, own=None):
    path = folder / "made-up.log"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_log(path, own)


def imported(database, folder, content, own=None, name=None):
    """Without a name, each call is another file."""
    records = read(folder, content, own).contacts
    (path := folder / (name or f"{len([*folder.iterdir()])}.log")).touch()
    tally = import_log(database, path, records)
    pair_contacts(database)
    return tally


def stored(database):
    with database.transaction() as connection:
        rows = connection.execute(CONTACTS.select().order_by(CONTACTS.c.id))
        return [Contact(**row._mapping) for row in rows]


def saved(name, content):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(content, encoding="utf-8")
    return name
