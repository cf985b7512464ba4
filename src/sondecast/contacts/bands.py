"""List every amateur band that a log may hold. Only those of ``physics.radio`` are scored."""

import re
from functools import lru_cache
from typing import NamedTuple

from sondecast.errors import InputError
from sondecast.language import tr
from sondecast.physics import radio
from sondecast.text import quoted


class LoggedBand(NamedTuple):
    """An amateur band, with its Cabrillo and ADIF names."""

    name: str
    adif_name: str
    edges_mhz: tuple[float, float]
    label: str

    def holds(self, frequency_mhz: float) -> bool:
        return self.edges_mhz[0] <= frequency_mhz <= self.edges_mhz[1]


# From the band enumeration of ADIF 3.1.
_LOW_EDGES_MHZ = {
    "2190m": (0.1357, 0.1378),
    "630m": (0.472, 0.479),
    "560m": (0.501, 0.504),
    "160m": (1.8, 2.0),
    "80m": (3.5, 4.0),
    "60m": (5.06, 5.45),
    "40m": (7.0, 7.3),
    "30m": (10.1, 10.15),
    "20m": (14.0, 14.35),
    "17m": (18.068, 18.168),
    "15m": (21.0, 21.45),
    "12m": (24.89, 24.99),
    "10m": (28.0, 29.7),
    "8m": (40, 45),
}
_UNSCORED = (
    *(LoggedBand(name, name, edges, f"{name[:-1]} m") for name, edges in _LOW_EDGES_MHZ.items()),
    LoggedBand("5m", "5m", (54, 69.9), "5 m"),
    LoggedBand("LIGHT", "submm", (300_000, 1e9), "Light"),
)
_SCORED = [LoggedBand(it.name, it.wavelength, it.edges_mhz, it.label) for it in radio.BANDS]
BANDS = {it.name: it for it in sorted([*_UNSCORED, *_SCORED], key=lambda it: it.edges_mhz)}
"""By name, the lowest first."""

_BY_SPELLING = {name.lower(): it for it in BANDS.values() for name in (it.name, it.adif_name)}
_NUMBER = re.compile(r"([0-9]{1,9}(?:\.[0-9]{1,9})?)(mhz|khz|)")


def band_holding(frequency_mhz: float) -> LoggedBand | None:
    # Light is left out: so large a number is a frequency in kHz or Hz.
    return next(
        (it for it in BANDS.values() if it.holds(frequency_mhz) and it.name != "LIGHT"), None
    )


@lru_cache(maxsize=1024)
def band_named(text: str) -> LoggedBand:
    """Return the band with this Cabrillo name, ADIF name or frequency. Raise ``InputError``."""
    spelled = "".join(text.lower().split())
    if spelled in _BY_SPELLING:
        return _BY_SPELLING[spelled]
    if number := _NUMBER.fullmatch(spelled):
        # Cabrillo gives kHz, so 3500 is 80 m and not 3.4 GHz.
        in_khz = band_holding(float(number[1]) / 1000) if number[2] != "mhz" else None
        in_mhz = band_holding(float(number[1])) if number[2] != "khz" else None
        if found := in_khz or in_mhz:
            return found
    try:
        return BANDS[radio.band(text).name]
    except InputError:
        raise InputError(
            tr("{text} is not an amateur band; write it like 144, 10G or 3cm", text=quoted(text))
        ) from None
