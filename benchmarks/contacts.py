"""Importing, exporting and browsing a large log of made-up contacts, on SQLite."""

import random
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import get_args

import sqlalchemy as sa
import urllib3

from benchmarks.processes import measured
from sondecast.config import Config
from sondecast.contacts.contact import Mechanism
from sondecast.contacts.database import CONTACTS, FINDINGS, ContactsDatabase
from sondecast.sites.locators import locator_of
from sondecast.web.backend import Backend
from sondecast.web.server import serving_backend

COUNTS = (8_000, 40_000, 80_000)
MOST_MIB, CROWD = 500, 200
REQUESTS = (
    "list.json",
    "list.json?page=1600",
    "list.json?order=longest&band=10G&mechanism=duct",
    "list.json?search=Q12",
    "counts.json",
    "counts.json?band=10G&since=2022-01-01",
    "paths.json",
    "paths.json?order=longest&mechanism=duct",
    "40000/contact.json",
)

_SONDECAST = Path(sys.executable).with_name("sondecast")
_BANDS = {"10G": "3cm", "24G": "1.25cm", "1.2G": "23cm", "432": "70cm", "144": "2m"}
_REPEATS = 7


def lines():
    yield f"| Command | Contacts | CPU s | For each, µs | Peak MiB (at most {MOST_MIB}) |"
    yield "|---|--:|--:|--:|--:|"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for kind, text_of in (("Cabrillo", cabrillo), ("ADIF", adif)):
            for count in COUNTS:
                (folder / "log").write_text(text_of(count))
                state = f"{kind}-{count}"
                yield _row(f"import, {kind}", count, folder, "import", "log", "--state", state)
        yield _row("import, the same again", count, folder, "import", "log", "--state", state)
        for kind in ("csv", "json", "adif"):
            flags = "--format", kind, "--output", f"out.{kind}", "--state", state
            yield _row(f"export, {kind}", count, folder, "export", *flags)
        yield ""
        yield from latencies(Config(state=str(folder / state)), folder)


def cabrillo(count):
    rows = (
        f"QSO: {band} CW {at:%Y-%m-%d %H%M} {' '.join(ours)} {' '.join(theirs)}\n"
        for at, band, ours, theirs in _made_up(count)
    )
    return f"START-OF-LOG: 3.0\n{''.join(rows)}END-OF-LOG:\n"


def adif(count):
    names = [
        "QSO_DATE",
        "TIME_ON",
        "BAND",
        "MODE",
        "STATION_CALLSIGN",
        "MY_GRIDSQUARE",
        "CALL",
        "GRIDSQUARE",
    ]
    rows = (
        (f"{at:%Y%m%d}", f"{at:%H%M%S}", _BANDS[band], "CW", *ours, *theirs)
        for at, band, ours, theirs in _made_up(count)
    )
    return "".join(
        "".join(f"<{name}:{len(it)}>{it} " for name, it in zip(names, row, strict=True)) + "<EOR>\n"
        for row in rows
    )


def label(config):
    """As backfill would leave them, but with only the finding that the list reads."""
    with closing(ContactsDatabase(config)) as database, database.writing() as connection:
        names = get_args(Mechanism)
        mechanism = sa.case(dict(enumerate(names)), value=CONTACTS.c.id % len(names))
        connection.execute(CONTACTS.update().values(mechanism=mechanism, confidence="medium"))
        data = {"synthetic": False, "evidence": ["A sentence of the usual length. " * 3] * 6}
        insert = FINDINGS.insert().values(source="mechanism", state="found", data=data, detail="")
        ids = connection.scalars(sa.select(CONTACTS.c.id)).all()
        connection.execute(insert, [{"contact_id": it, "at_s": 0} for it in ids])


def latencies(config, folder):
    label(config)
    yield "| `/api/contacts/…` | Median ms | Slowest ms | kB, compressed |"
    yield "|---|--:|--:|--:|"
    with serving_backend(backend := Backend(config, str(folder / "data"))) as address:
        for request in REQUESTS:
            times_ms = []
            for _ in range(_REPEATS):
                with backend.part(_database).writing():
                    pass  # As during backfill, so that no answer is a kept one.
                start = time.perf_counter()
                reply = urllib3.request(
                    "GET",
                    f"{address}api/contacts/{request}",
                    headers={"Accept-Encoding": "gzip", "Authorization": f"Bearer {backend.key}"},
                    timeout=60,
                )
                times_ms.append(1000 * (time.perf_counter() - start))
                assert reply.status == 200, reply.data
            figures = statistics.median(times_ms), max(times_ms), reply.tell() / 1000
            yield f"| `{request}` | {' | '.join(f'{it:.0f}' for it in figures)} |"
        yield ""
        yield _crowd(address, backend)


def _database(backend):
    return ContactsDatabase(backend.config)


def _crowd(address, backend):
    """Visitors who all ask at once, while the logbook changes every second."""
    pool = urllib3.PoolManager(maxsize=CROWD, headers={"Authorization": f"Bearer {backend.key}"})
    ask = partial(pool.request, "GET", f"{address}api/contacts/counts.json", retries=False)
    start = time.perf_counter()
    with ThreadPoolExecutor(CROWD) as visitors:
        waiting = [visitors.submit(ask) for _ in range(CROWD)]
        while wait(waiting, 1).not_done:
            with backend.part(_database).writing():
                pass
    failed = sum(it.result().status != 200 for it in waiting)
    took_s = time.perf_counter() - start
    return f"`counts.json` for {CROWD} at once: {took_s:.1f} s for all, and {failed} failed."


def _made_up(count):
    """Rovers on summer weekends, in no order. Each contact is in both stations' logs."""
    chance = random.Random(8)
    for _ in range(count // 2):
        at = datetime(chance.randrange(2015, 2025), 8, 15, tzinfo=UTC)
        at += timedelta(weeks=chance.randrange(6), minutes=chance.randrange(2 * 1440))
        region = chance.randrange(40)
        north, east = 31 + region % 5 * 3.5, -119 + region // 5 * 6
        one, other = (
            (f"Q{region}{letter}Z", locator_of(chance.gauss(north, 1), chance.gauss(east, 1)))
            for letter in chance.sample("ABCDEFGHIJKLMNOPQRSTUVWXYZ", 2)
        )
        band = chance.choices([*_BANDS], [10, 2, 2, 3, 4])[0]
        yield at, band, one, other
        yield at + timedelta(minutes=1), band, other, one


def _row(what, count, folder, *words):
    cost = measured([_SONDECAST, "contacts", *words], folder, {})
    peak = f"{cost.peak_mib:.0f}" + " (over)" * (cost.peak_mib > MOST_MIB)
    return f"| {what} | {count:,} | {cost.cpu_s:.1f} | {1e6 * cost.cpu_s / count:.0f} | {peak} |"
