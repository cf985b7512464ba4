"""Full-size ``wrfnat`` files whose every field is a real payload, relabelled and rescaled.

The corpus has no native level of HRRR, so each kind of field borrows a real HRRR message of about
its size. Each is rescaled to a believable range for its level, and keeps its real entropy.
"""

import gzip
import struct
from datetime import UTC, datetime, timedelta
from functools import cache

import eccodes
import numpy as np

from sondecast.standin import Providers, Server
from sondecast.standin.items import HYBRID_HEIGHTS_M
from tests.grib.peer_decoder import decode, opened
from tests.reference import CORPUS

RUN = datetime(2019, 6, 10, tzinfo=UTC)
# Real native levels average 2.4 MB of HGT, 2.2 of PRES, 1.0 of TMP and 1.4 of SPFH. The first two
# borrow a field of 2.9 MB, packed again with fewer bits: each is a file, a sign and a bit count.
RISING, FALLING = ("hrrr-hpbl", 1, 14), ("hrrr-hpbl", -1, 14)
WARMTH, MOISTURE = ("hrrr-tmp-surface",), ("hrrr-dpt-2m",)
RAIN, ECHO = ("hrrr-apcp-two-windows",), ("hrrr-subh-refc-vbdsf",)
HIGHEST_GROUND_M = 2000


def native_server():
    providers = Providers(NativeReplay(), lambda: RUN + timedelta(days=1))
    pictures = {
        f"{path.name}.gz": gzip.compress(path.read_bytes())
        for path in CORPUS.glob("mrms/PrecipRate_*")
    }

    def resolve(host, path):
        return pictures.get(path.rpartition("/MRMS_")[2]) or providers.resolve(host, path)

    return Server(resolve)


class NativeReplay:
    local_use = b""

    def grid_section(self, model):
        return _real(*WARMTH)[0]

    def data_sections(self, step, item):
        kind, level = item.surface
        above_m = HYBRID_HEIGHTS_M[level - 1] if kind == 105 else 0
        pressure_pa = 101_325 * np.exp(-above_m / 8200)
        # Drier above 600 m. Nearly every cell gets a duct, which is the most work for the kernels.
        vapour = np.exp(-above_m / 2500) * (0.8 if above_m > 600 else 1)
        source, lowest, highest = {
            "HGT": (RISING, above_m, 1.1 * above_m + HIGHEST_GROUND_M),
            "PRES": (FALLING, pressure_pa * np.exp(-HIGHEST_GROUND_M / 8200), pressure_pa),
            "TMP": (WARMTH, 268 - 0.0055 * above_m, 312 - 0.0055 * above_m),
            "SPFH": (MOISTURE, 0.001 * vapour, 0.016 * vapour),
            "PRATE": (RAIN, 0, 60 / 3600),
            "REFC": (ECHO, -10, 60),
        }.get(item.variable, (WARMTH, 0, 1))
        return _rescaled(source, lowest, highest)


def _rescaled(source, lowest, highest):
    """Coded values can only be scaled by 2^E·10^−D, so the nearest such factor is taken."""
    _, packing, payload, coded_range = _real(*source)
    wanted = (highest - lowest) / coded_range
    binary, decimal = min(
        ((round(np.log2(wanted * 10**decimal)), decimal) for decimal in range(10)),
        key=lambda pair: abs(np.log(2.0 ** pair[0] / 10 ** pair[1] / wanted)),
    )
    exponent = abs(binary) | (0x8000 if binary < 0 else 0)
    scaling = struct.pack(">fHH", lowest * 10**decimal, exponent, decimal)
    return [packing[:11] + scaling + packing[19:], payload]


@cache
def _real(name, sign=1, bits=None):
    data = (CORPUS / "hrrr-full" / f"{name}.grib2").read_bytes()
    message = data[: int.from_bytes(data[8:16])]
    with opened(message) as handle:
        if bits:
            values = sign * eccodes.codes_get_values(handle)
            eccodes.codes_set(handle, "decimalScaleFactor", 0)
            eccodes.codes_set(handle, "bitsPerValue", bits)
            eccodes.codes_set_values(handle, values)
            message = eccodes.codes_get_message(handle)
        at = {n: eccodes.codes_get_long(handle, f"offsetSection{n}") for n in (3, 4, 5, 6)}
    coded = decode(message[: at[5] + 11] + bytes(8) + message[at[5] + 19 :])
    sections = message[at[3] : at[4]], message[at[5] : at[6]], message[at[6] : -4]
    return *sections, coded.max()
