"""The amateur bands that are scored, and the ways people write them."""

import re
from dataclasses import dataclass

from sondecast.errors import InputError
from sondecast.language import marked, tr

_LINE_OF_SIGHT_FROM_GHZ = 70
SKY_WAVES_BELOW_GHZ = 0.1
"""On lower bands, most distant contacts go by way of the ionosphere or of meteors."""
TROPOSPHERE_ONLY = marked(
    "On 50 and 70 MHz only the troposphere is forecast: not sporadic E, meteor scatter or F2."
)


@dataclass(frozen=True)
class Band:
    """An amateur band, and the reference path that its score describes."""

    name: str
    """As in a Cabrillo log."""
    wavelength: str
    """As in an ADIF log."""
    frequency_ghz: float
    """Where weak-signal work is done."""
    edges_mhz: tuple[float, float]
    reference_km: float
    """The length of the path that the band's score describes."""

    @property
    def number_and_unit(self) -> tuple[str, str]:
        return (self.name[:-1], "GHz") if self.name.endswith("G") else (self.name, "MHz")

    @property
    def label(self) -> str:
        return " ".join(self.number_and_unit)

    @property
    def is_line_of_sight(self) -> bool:
        """Whether the reference path is so short that only absorption counts."""
        return self.frequency_ghz >= _LINE_OF_SIGHT_FROM_GHZ

    @property
    def has_sky_waves(self) -> bool:
        return self.frequency_ghz < SKY_WAVES_BELOW_GHZ


BANDS = (
    Band("50", "6m", 0.05015, (50, 54), 300),
    Band("70", "4m", 0.0702, (70, 71), 300),
    Band("144", "2m", 0.1442, (144, 148), 300),
    Band("222", "1.25m", 0.2221, (219, 225), 300),
    Band("432", "70cm", 0.4321, (420, 450), 300),
    Band("902", "33cm", 0.9021, (902, 928), 250),
    Band("1.2G", "23cm", 1.296, (1240, 1300), 250),
    Band("2.3G", "13cm", 2.304, (2300, 2450), 200),
    Band("3.4G", "9cm", 3.4, (3300, 3500), 200),
    Band("5.7G", "6cm", 5.76, (5650, 5925), 200),
    Band("10G", "3cm", 10.368, (10_000, 10_500), 200),
    Band("24G", "1.25cm", 24.192, (24_000, 24_250), 100),
    Band("47G", "6mm", 47.088, (47_000, 47_200), 80),
    Band("75G", "4mm", 76.032, (75_500, 81_000), 40),
    Band("122G", "2.5mm", 122.25, (119_980, 123_000), 20),
    Band("134G", "2mm", 134.928, (134_000, 149_000), 20),
    Band("241G", "1mm", 241.92, (241_000, 250_000), 10),
)

# Round numbers that name a band but lie just outside it.
_ROUNDED_MHZ = {900: 902, 1200: 1296, 5600: 5760, 75_000: 76_032, 119_000: 122_250}
_BY_WAVELENGTH = {each.wavelength: each for each in BANDS}
_BY_WAVELENGTH["1.2cm"] = _BY_WAVELENGTH["1.25cm"]
# 10,368 MHz is in thousands, but 50,150 MHz and 70,200 MHz have a decimal comma.
_THOUSANDS = re.compile(r"^([1-4]?\d|7[5-9]|8[01]),(?=\d{3}mhz$)")
_FREQUENCY = re.compile(r"(\d{1,9}(?:\.\d{1,9})?)(g|ghz|mhz|)")
# A bare number is tried as kHz first, because 144200 means 2 m and not 144.2 GHz.
_MHZ_IN = {"g": (1000,), "ghz": (1000,), "mhz": (1,), "": (0.001, 1, 1000)}


def band_at(frequency_mhz: float) -> Band | None:
    """Return the band that holds a frequency, or ``None``."""
    return next((it for it in BANDS if it.edges_mhz[0] <= frequency_mhz <= it.edges_mhz[1]), None)


def band(text: str) -> Band:
    """Return the band meant by ``10G``, ``10368``, ``3cm`` and so on, or raise ``InputError``."""
    spelled = _THOUSANDS.sub(r"\1", "".join(text.lower().split())).replace(",", ".")
    if spelled in _BY_WAVELENGTH:
        return _BY_WAVELENGTH[spelled]
    if written := _FREQUENCY.fullmatch(spelled):
        for factor in _MHZ_IN[written[2]]:
            mhz = round(float(written[1]) * factor)
            if found := band_at(_ROUNDED_MHZ.get(mhz, mhz)):
                return found
    names = ", ".join(each.name for each in BANDS)
    raise InputError(
        tr(
            "{text} is not a band that is scored; use one of {bands}",
            text=repr(text[:40]),
            bands=names,
        )
    )
