"""What 100 contacts of one hour ask of each archive, and what a long log costs the service.

The archives are the stand-in's, whose files are small, so only the counts say much of real ones.
"""

import io
import random
import tempfile
import time
from collections import Counter
from contextlib import nullcontext
from datetime import UTC, datetime
from pathlib import Path
from unittest.mock import patch

import numpy as np
import sqlalchemy as sa
from PIL import Image

from sondecast.config import Config
from sondecast.contacts.backfill.backlog import Backlog
from sondecast.contacts.backfill.batch import BackfillPass, open_archives
from sondecast.contacts.contact import SOURCES, Contact
from sondecast.contacts.database import CONTACTS, FINDINGS
from sondecast.contacts.importing import import_log
from sondecast.contacts.positions import centre_of, set_ends
from sondecast.feeds.hosts import QUOTAS
from sondecast.observed import radar
from sondecast.standin import Area, Server, StandIn

HOUR = datetime(2024, 8, 17, 12, tzinfo=UTC)
CONTACTS_IN_THE_HOUR, SITES, LONG_LOG = 100, 20, 80_000
KINDS = {
    "HRRR's hour: index": "wrfnatf00.grib2.idx",
    "HRRR's hour: byte ranges": "wrfnatf00",
    "HRRR's run before, for rain": "wrfnatf01",
    "Airport reports": "asos.py",
    "Radiosondes, and their stations": "raob",
    "Reanalysis cells": "iemre",
    "Radar images, and a world file": "n0q",
    "Elevation tiles": "copernicus",
}


def lines():
    yield from _one_hour()
    yield ""
    settled_s, listed_s = _looking_cpu_s()
    yield f"Finding that {LONG_LOG:,} contacts lack nothing: {settled_s:.2f} s of CPU."
    yield f"Listing what they lack, when anything is: {listed_s:.2f} s of CPU."
    yield f"Reading a radar mosaic of the real size: {_mosaic_cpu_s():.2f} s of CPU."


def _one_hour():
    standin = StandIn(Area(-98, 30, -94, 33), front_at=HOUR)
    standin.iem.throttle_s = 0
    with (
        tempfile.TemporaryDirectory() as state,
        Server(standin.resolve) as server,
        patch.dict(QUOTAS, clear=True),
        open_archives(Config(state=state), server.url) as archives,
    ):
        archives.database.migrate()
        import_log(archives.database, Path("made-up.log"), _contest(CONTACTS_IN_THE_HOUR, 3600))
        BackfillPass(archives, lambda *_: nullcontext(lambda: None)).run(SOURCES)
        tally = Backlog(archives.database).tally()
        with archives.database.transaction() as connection:
            stored_bytes = connection.scalar(sa.func.sum(sa.func.length(FINDINGS.c.data)))
    asked = {kind: Counter() for kind in KINDS}
    for request in server.requests:
        kind = next(kind for kind, part in KINDS.items() if part in request.path.lower())
        asked[kind][request.path, request.range] += 1
    yield f"| {CONTACTS_IN_THE_HOUR} contacts, {SITES} sites | Requests | Repeats | At most |"
    yield "|---|--:|--:|--:|"
    for kind, counts in asked.items():
        repeats = counts.total() - len(counts)
        yield f"| {kind} | {counts.total()} | {repeats}{' (short)' * bool(repeats)} | 0 |"
    # These two are asked only where HRRR has no answer.
    found = min(tally[source]["found"] for source in SOURCES if source not in ("narr", "world"))
    yield (
        f"\n{found}{' (short)' * (found < CONTACTS_IN_THE_HOUR)} have every answer, in "
        f"{stored_bytes / CONTACTS_IN_THE_HOUR / 1000:.1f} kB each."
    )


def _contest(count, span_s):
    dice = random.Random(0)
    squares, letters = ("EM10", "EM11", "EM12", "EM20", "EM21", "EM22"), "acegikmoqsuw"
    sites = [
        centre_of(dice.choice(squares) + "".join(dice.sample(letters, 2))) for _ in range(SITES)
    ]
    first_s = int(HOUR.timestamp()) - span_s + 1800
    contacts = [
        Contact(at_s=first_s + n * span_s // count, band="10G", call=f"Q{n}A") for n in range(count)
    ]
    for contact in contacts:
        set_ends(contact, *dice.sample(sites, 2))
    return contacts


def _looking_cpu_s():
    with (
        tempfile.TemporaryDirectory() as state,
        open_archives(Config(state=state), None) as archives,
    ):
        database = archives.database
        database.migrate()
        import_log(database, Path("made-up.log"), _contest(LONG_LOG, 10 * 365 * 86_400))
        with database.transaction() as connection:
            for source in SOURCES:
                row = map(sa.literal, (source, "nothing", "", 0))
                names = ["contact_id", "source", "state", "detail", "at_s"]
                connection.execute(
                    FINDINGS.insert().from_select(names, sa.select(CONTACTS.c.id, *row))
                )
        backlog, began_s = Backlog(database), time.process_time()
        assert backlog.is_settled()
        settled_s = time.process_time()
        backlog.dismiss_needless()
        assert not any(backlog.batches(source) for source in SOURCES)
        return settled_s - began_s, time.process_time() - settled_s


def _mosaic_cpu_s():
    pixels, file = np.zeros((5400, 12200), np.uint8), io.BytesIO()
    pixels[2000:3500, 4000:7000] = np.random.default_rng(0).integers(60, 160, (1500, 3000))
    Image.fromarray(pixels).save(file, "PNG", compress_level=1)
    began_s = time.process_time()
    radar.RadarMosaic.of(radar.read_image(file.getvalue()), radar.USUAL_WORLD).echoes(30)
    return time.process_time() - began_s


if __name__ == "__main__":
    print(*lines(), sep="\n")
