"""``python -m tests.promises.make_stored`` packs a small club's folder as this version leaves it.

Do so once for each release, and keep the earlier archives.
"""

import contextlib
import json
import subprocess
import tarfile
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from sondecast import __version__
from sondecast.standin import Area, Server, StandIn, faults
from tests.flights.support import igc
from tests.service.rig import SONDECAST

STORED = Path(__file__).with_name("stored")
RUN = datetime(2026, 8, 12, 12, tzinfo=UTC)
AREA = Area(-117.5, 49.1, -117.1, 49.4)
CONFIG = """sites = "launches.csv"
[soaring]
models = []
[propagation]
last_hour = 1
"""
# The call signs are made up: no country has the prefix Q.
LOG = """START-OF-LOG: 3.0
CALLSIGN: Q0AA
QSO: 10G CW 2026-08-12 1210 Q0AA DN19ID Q0BB DN19KH
QSO: 24G PH 2026-08-12 1220 Q0AA DN19ID Q0CC DN19
END-OF-LOG:
"""
ANSWERS = {
    "history": ["history", "gfs", "ridge", "--json"],
    "observations": ["history", "goes18-aod", "ridge", "--json"],
    "conditions": ["conditions", "49.29,-117.18", "--now", "2026-08-12T12:05Z", "--json"],
    "contacts": ["contacts", "export", "--format", "json"],
    "jobs": ["jobs", "list", "--only", "scheduled", "--only", "done", "--json"],
    "point": ["point", "49.25,-117.3"],
    "flights": ["flights", "list", "--json"],
}
"""Whatever these said when the folder was made, they must still say."""
TOLD = f"launch ridge paraglider {RUN:%F}"


def stand_in():
    return StandIn(AREA, now=RUN + timedelta(days=1), front_at=RUN + timedelta(hours=4))


def run(*arguments, check=True):
    return subprocess.run([SONDECAST, *arguments], check=check, stdout=subprocess.PIPE).stdout


def fill_club(server):
    from sondecast.alerts.ledger import AlertLedger
    from sondecast.alerts.prospects import Promise
    from sondecast.config.file import load_config
    from sondecast.jobs.database import JobsDatabase
    from sondecast.jobs.job import Job, Settings
    from sondecast.jobs.store import JobStore

    Path("sondecast.toml").write_text(CONFIG)
    Path("launches.csv").write_text("name,lat,lon\nRidge,49.29,-117.18\n")
    Path("made-up.log").write_text(LOG)
    mirror = "--mirror", server.url

    def build(model, instant, *more, check=True):
        flags = "--model", model, "--max-steps", "2", "--reference-time", instant.isoformat()
        run("build", *flags, *more, *mirror, check=check)

    build("gfs", RUN - timedelta(hours=6))
    for model in ("gfs", "reps", "raqdps"):
        build(model, RUN)
    build("gfs", RUN, "--map=-117.5,49.1,-117.1,49.4")
    build("goes18-aod", RUN + timedelta(hours=9))
    run("terrain", *mirror)
    run("propagation", "--reference-time", RUN.isoformat(), "--hours", "0", *mirror)
    run("propagation", "--radar", "--now", "2026-08-12T12:05Z", *mirror)
    run("contacts", "import", "made-up.log")
    run("contacts", "enrich", *mirror)
    Path("made-up.igc").write_text(igc(start=RUN + timedelta(hours=8), place=(49.29, -117.18)))
    run("flights", "import", "made-up.igc")
    # Made-up weather sends no message, so the promise is entered as a sent one would be.
    with contextlib.closing(AlertLedger(load_config())) as ledger, ledger.changing("pilot") as it:
        it.told = {TOLD: Promise(periods=[(RUN, RUN + timedelta(hours=2))])}
    server.inject(faults.status(401), r"wrfprsf01\.grib2$")
    build("hrrr-conus", RUN, check=False)

    # A service that was stopped with the run's next hour still to do.
    worker = [SONDECAST, "worker", "--queue", "narr", *mirror]
    with subprocess.Popen(worker, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if " takes " in line)
        process.terminate()
    with contextlib.closing(JobsDatabase(Settings.of(load_config()))) as database:
        job = Job.hour(RUN, 1)
        JobStore(database).enqueue(job.again(delay_s=1e9))
    Path("answers.json").write_text(
        json.dumps({name: json.loads(run(*command)) for name, command in ANSWERS.items()})
    )


def anonymous(member):
    """Downloads that are only cached are left out, and so is the name of whoever packed it."""
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    return (
        None
        if any(f"state/{name}" in member.name for name in ("elevation", "archives"))
        else member
    )


if __name__ == "__main__":
    STORED.mkdir(exist_ok=True)
    archive = (STORED / f"{__version__}.tar.xz").absolute()
    with Server(stand_in().resolve) as server, tempfile.TemporaryDirectory() as folder:
        with contextlib.chdir(folder):
            fill_club(server)
        with tarfile.open(archive, "w:xz") as tar:
            tar.add(folder, ".", filter=anonymous)
