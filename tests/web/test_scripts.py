"""Runs ``scripts/*.test.js``, the tests of the pages' pure functions, with Python's answers."""

import base64
import io
import json
import math
import os
import random
import shutil
import subprocess
from pathlib import Path

import maidenhead
import msgspec
import pytest
from PIL import Image
from rasterio.warp import transform

from sondecast.day.wording import compass
from sondecast.physics.radio import BANDS
from sondecast.radio.map_kind import BAND_PICTURES
from sondecast.units import UNITS
from sondecast.web.responses import refusal

QUANTITIES = ("height", "wind", "climb", "sink", "temperature", "rain")
# Most are halves in some unit, where two ways of rounding would part.
VALUES = (-12.5, -0.5, -0.04, 0, 0.125, 0.25, 1.005, 2.25, 2.5, 6.25, 17.5, 2344.5, 3048)
_chance = random.Random(1)
# In whole hundredths, as the maidenhead library rounds up within some metres of a square's edge.
PLACES = [
    (_chance.randint(-8900, 8900) / 100, _chance.randint(-17999, 17999) / 100) for _ in range(40)
]


def locator(lat, lon):
    name = maidenhead.to_maiden(lat, lon)
    return lat, lon, name, maidenhead.to_location(name, center=True)


def course(start, end):
    """On an azimuthal equidistant map, a place lies at its bearing and range from the centre."""
    around = f"+proj=aeqd +R=6371000 +units=km +lat_0={start[0]} +lon_0={start[1]}"
    (east,), (north,) = transform("+proj=longlat +R=6371000", around, [end[1]], [end[0]])
    ends = [{"lat": lat, "lon": lon} for lat, lon in (start, end)]
    return *ends, math.degrees(math.atan2(east, north)) % 360, math.hypot(east, north)


def picture(colour):
    image, file = Image.new("P", (2, 2)), io.BytesIO()
    image.putpalette(bytes.fromhex(f"{colour}010203"))
    image.save(file, "PNG")
    return base64.b64encode(file.getvalue()).decode()


@pytest.mark.skipif(
    not shutil.which("node"), reason="node is not on the PATH; on Debian, apt-get install nodejs"
)
def test_the_pages_pure_functions(tmp_path):
    values = {
        "quantities": [
            (system, name, value, getattr(units, name).text(value))
            for system, units in UNITS.items()
            for name in QUANTITIES
            for value in VALUES
        ],
        "compass": [*map(compass, range(361))],
        "locators": [locator(*place) for place in PLACES],
        "courses": [*map(course, PLACES[:10], PLACES[10:]), course((51, 179.5), (52, -179))],
        "scoreLegend": msgspec.to_builtins(BAND_PICTURES[BANDS[0]].legend),
        "pictures": [picture("6e1287"), picture("dba4ff")],
        "refusal": refusal("to", "too far: 1,200 km").detail.worded(),
    }
    (file := tmp_path / "values.json").write_text(json.dumps(values))
    done = subprocess.run(
        ["node", "--test", *sorted(Path(__file__).parent.glob("scripts/*.test.js"))],
        env=os.environ | {"VALUES_FROM_PYTHON": str(file), "TZ": "America/Chicago"},
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stdout + done.stderr
