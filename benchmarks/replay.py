"""Full-size runs whose every field is a real message's payload, relabelled and rescaled.

Smooth synthetic fields decode far too easily to measure on. These keep their real entropy, and
their values near the sites are those of the stand-in's weather, so every check passes on them.
"""

import struct
from datetime import UTC, datetime, timedelta
from functools import cache

import eccodes
import numpy as np

from sondecast.standin import Providers, Server
from sondecast.standin.atmosphere import Climate, GroundPoints, SyntheticAir
from sondecast.standin.items import instant_values
from tests.grib.peer_decoder import decode, opened
from tests.reference import CORPUS

# Each model's message, and its gridpoint nearest to PLACE.
REAL = {
    "hrrr-conus": ("hrrr-tmp-850mb", 1768835),
    "hrdps-continental": ("hrdps-continental-tmp-2m", 871806),
    "reps": ("reps-tmp-2m-m00", 398041),
}
PLACE = GroundPoints(np.array([49.291977]), np.array([-117.183569]))
# Across the whole grid, a field varies by about this share of its value at the place.
SPREAD = 0.1


def replay_server():
    now = datetime.now(UTC)
    return Server(Providers(Replay(Climate(0, now + timedelta(days=2), -117)), lambda: now).resolve)


class Replay:
    local_use = b""

    def __init__(self, climate):
        self._climate = climate

    def grid_section(self, model):
        return _real(model.name)[0]

    def data_sections(self, step, item):
        _, packing, payload, coded_here, coded_range = _real(step.model.name)
        air = SyntheticAir(self._climate, PLACE, step.run + timedelta(hours=step.hour))
        target = instant_values(air, item).item()
        exponent = round(np.log2((SPREAD * abs(target) or 1e-9) / coded_range))
        sign_and_magnitude = abs(exponent) | (0x8000 if exponent < 0 else 0)
        scaling = struct.pack(">fHH", target - coded_here * 2.0**exponent, sign_and_magnitude, 0)
        return [packing[:11] + scaling + packing[19:], payload]


@cache
def _real(model_name):
    name, here = REAL[model_name]
    message = (CORPUS / "golden" / f"{name}.grib2").read_bytes()
    with opened(message) as handle:
        at = {n: eccodes.codes_get_long(handle, f"offsetSection{n}") for n in (3, 4, 5, 6)}
    coded = decode(message[: at[5] + 11] + bytes(8) + message[at[5] + 19 :])
    sections = message[at[3] : at[4]], message[at[5] : at[6]], message[at[6] : -4]
    return *sections, coded[here], np.ptp(coded)
