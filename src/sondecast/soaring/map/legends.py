"""The pictures of the soaring map, and how to read them.

Every scale darkens steadily, so that it can be read without telling hues apart. The steps are
round in metric units and nearly so in a pilot's others: 0.5 m/s is 1 kt and 100 ft/min, and 300 m
is 1,000 ft, to within 3 %.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sondecast.contract.maps import Legend, Mark
from sondecast.day.forecast import RAIN_MM_HR
from sondecast.day.values import WIND_KINDS
from sondecast.language import marked
from sondecast.maps.variables import Picture
from sondecast.soaring.map import variables
from sondecast.soaring.map.variables import hazard_bits

_KNOTS = 3600 / 1852
# Each unit's factor, and how far a label may be from the true edge for the sake of being round.
# With None, it is the nearest whole number.
_UNITS: dict[str | None, dict[str, tuple[float, float | None]]] = {
    "climb": {"m/s": (1, 0), "kt": (_KNOTS, 0.03), "ft/min": (60 / 0.3048, 0.02)},
    "height": {"m": (1, 0), "ft": (1 / 0.3048, 0.02)},
    "wind": {"km/h": (3.6, None), "kt": (_KNOTS, None), "mph": (3600 / 1609.344, None)},
    "distance": {"km": (1, 0), "mi": (1000 / 1609.344, None)},
    "rain": {"mm/h": (1, 0), "in/h": (1 / 25.4, 0.02)},
    "percent": {"%": (1, 0)},
    "ratio": {"": (1, 0)},
    None: {},
}

_HEAT = "#fdf8d0 #fbd55b #f58f2e #d9463f #9a1f6b #4b1275 #170c3a"
_HEIGHT = "#fbf7c4 #b9e07c #55bd83 #22929a #2b5f9b #3b2b7c #250a3d"
_CUMULUS = "#fffbe0 #fbdf7e #f2a93b #c9691c #8a3a12"
_HEIGHTS_M = (*range(0, 3000, 300), 3000, 3600, 4200, 4800, 5400)


def _scale(lowest: Sequence[float], anchors: str) -> dict[float, str]:
    """Spread shades evenly through some colours."""
    channels = np.array([[*bytes.fromhex(it[1:])] for it in anchors.split()]).T
    places = np.linspace(0, channels.shape[1] - 1, len(lowest))
    mixed = [np.interp(places, range(len(it)), it).round().astype(int) for it in channels]
    return {
        at: "#" + bytes(rgb).hex()
        for at, rgb in zip(lowest, np.transpose(mixed).tolist(), strict=True)
    }


_BLUE = Mark(name="blue", label=marked("Blue"), colour="#8cc4f5")
_OVERDEVELOPED = Mark(name="overdeveloped", label=marked("Overdeveloped"), colour="#35206e")
OVERDEVELOPED_BITS = hazard_bits("storms", "overdevelopment")
HAZARD_MARKS = {
    Mark(name="wind", label=marked("Too windy"), colour="#f0a830"): hazard_bits(*WIND_KINDS),
    Mark(name="cloud", label=marked("In cloud"), colour="#d5d9de"): hazard_bits("cloud"),
    Mark(name="rain", label=marked("Rain"), colour="#3f8fd8"): hazard_bits("rain"),
    Mark(name="storms", label=marked("Showers or storms"), colour="#35206e"): OVERDEVELOPED_BITS,
}
"""With the bits that each stands for. A later one hides an earlier."""

THERMALS = Picture("thermals", variables.THERMAL, _scale([n / 2 for n in range(1, 10)], _HEAT))
TOP = Picture("top", variables.TOP, _scale(_HEIGHTS_M, _HEIGHT))
HEIGHT = Picture("height", variables.HEIGHT, _scale(_HEIGHTS_M[:-2], _HEIGHT))
CUMULUS = Picture(
    "cumulus",
    variables.CUMULUS,
    _scale((0, *range(600, 2400, 300), *range(2400, 5400, 600)), _CUMULUS),
    marks=(_BLUE, _OVERDEVELOPED),
)
CLOUD = Picture("cloud", variables.CLOUD, _scale((10, 30, 50, 70, 90), "#eeeeee #858585"))
RAIN = Picture(
    "rain", variables.RAIN, _scale((RAIN_MM_HR, 1, 2.5, 5, 10), "#6fb9ff #1f6fe0 #1c2fa0 #1a0a4d")
)
SHEAR = Picture(
    "shear", variables.SHEAR, _scale((0, 3, 5, 7, 10), "#6b2408 #d9772b #f7dd9a #f6fbf4")
)
CONVERGENCE = Picture(
    "convergence",
    variables.CONVERGENCE,
    _scale(
        (-40, -1, -0.5, -0.25, -0.1, -0.025, 0.025, 0.1, 0.25, 0.5, 1),
        "#123a78 #3f86c4 #b5d7ee #f7f7f5 #fbcf94 #df7420 #7c2a08",
    ),
)
HAZARDS = Picture("hazards", variables.HAZARDS, {}, marks=(*HAZARD_MARKS,))
HOURLY = (THERMALS, TOP, HEIGHT, CUMULUS, CLOUD, RAIN, SHEAR, CONVERGENCE, HAZARDS)

DISTANCE = Picture(
    "distance",
    variables.DISTANCE,
    _scale((5, 25, 50, 75, 100, 150, 200, 300, 400, 500, 750), _HEAT),
)
_WIND = Picture(
    "wind",
    variables.WIND,
    _scale(
        [kmh / 3.6 for kmh in (0, 10, 15, 20, 25, 35, 45, 60)], "#9cc9f0 #4a86d0 #8a3a9c #5c0a1e"
    ),
)


def _legend(picture: Picture, title: str, quantity: Any) -> tuple[str, Legend]:
    labels = {
        symbol: [_round_text(lowest * factor, slack) for lowest in picture.colours]
        for symbol, (factor, slack) in _UNITS[quantity].items()
    }
    if picture is CONVERGENCE:  # Its first shade has no lower edge.
        labels = {symbol: ["", *texts[1:]] for symbol, texts in labels.items()}
    marks = [*picture.marks]
    return picture.name, Legend(
        title=title, quantity=quantity, shades=picture.legend, labels=labels, marks=marks
    )


def _round_text(value: float, slack: float | None) -> str:
    """Write the number with the fewest digits that is within a share ``slack`` of the value."""
    if slack is None:
        return f"{value:,.0f}"
    near = (float(f"{value:.{digits}g}") for digits in range(1, 6))
    roundest = next(it for it in near if abs(it - value) <= abs(value) * (slack + 1e-9))
    return f"{roundest:,g}".replace("-", "−")


LEGENDS = dict(
    [
        _legend(THERMALS, marked("Thermal strength"), "climb"),
        _legend(TOP, marked("Top of lift above sea"), "height"),
        _legend(HEIGHT, marked("Top of lift above ground"), "height"),
        _legend(CUMULUS, marked("Cumulus base above sea"), "height"),
        _legend(CLOUD, marked("Cloud cover"), "percent"),
        _legend(RAIN, marked("Rain"), "rain"),
        _legend(SHEAR, marked("Buoyancy/shear ratio"), "ratio"),
        _legend(CONVERGENCE, marked("Convergence"), "climb"),
        _legend(HAZARDS, marked("Hazards"), None),
        _legend(DISTANCE, marked("Estimated distance, out and back"), "distance"),
        _legend(_WIND, marked("Wind"), "wind"),
    ]
)
