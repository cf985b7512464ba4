import json

from click.testing import CliRunner

from sondecast.cli import sondecast
from tests.reference import CORPUS

SOUNDINGS = CORPUS / "soundings"

HEADER = "time,pressure_hPa,geopotential height_m,temperature_C,dew point temperature_C"
LEVELS = [
    (1012.0, 10, 26.0, 23.0),
    (985.0, 249, 24.0, 22.0),
    (955.0, 520, 22.0, 21.0),
    (940.0, 659, 25.5, 6.0),
    (900.0, 1040, 23.0, 3.5),
    (850.0, 1535, 19.5, 0.5),
    (700.0, 3170, 8.0, -11.0),
    (500.0, 5880, -8.5, -28.0),
]
"""A made-up Gulf Coast morning: moist air under a dry inversion."""


def csv_text(levels=LEVELS, time="2026-08-15 12:00:00", header=HEADER):
    return "".join(f"{line}\n" for line in [header, *(_joined((time, *row)) for row in levels)])


def spc_text(title="BRO   260815/1200"):
    rows = "".join(f"{_joined((*row, -9999.0, -9999.0))}\n" for row in LEVELS)
    return f"%TITLE%\n {title}\n\n LEVEL HGHT TEMP DWPT WDIR WSPD\n---\n%RAW%\n{rows}%END%\n"


def iem_text(station="KBRO", levels=LEVELS):
    profile = [dict(zip(("pres", "hght", "tmpc", "dwpc"), row, strict=True)) for row in levels]
    launch = {"station": station, "valid": "2026-08-15T12:00:00Z", "profile": profile}
    return json.dumps({"profiles": [launch]})


def _joined(values):
    return ",".join(map(str, values))


def saved(folder, content):
    path = folder / "sounding.txt"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def run(*arguments):
    return CliRunner().invoke(sondecast, ["sounding", *map(str, arguments)], catch_exceptions=False)


def reported(*arguments):
    result = run(*arguments, "--json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)["soundings"]
