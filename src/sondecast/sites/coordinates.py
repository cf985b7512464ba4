"""Parse latitudes, longitudes and UTM positions as maps, instruments and people write them."""

import re
from dataclasses import dataclass

from sondecast.errors import InputError
from sondecast.language import clauses, listed, marked, tr
from sondecast.text import fold, quoted

_MARKS = str.maketrans(
    dict.fromkeys("º˚", "°") | dict.fromkeys("′’‘´`", "'") | dict.fromkeys("″”“", '"')
)
_NUMBER = r"\d+(?:[.,]\d+)?"
_ANGLE = re.compile(
    rf"(?P<before>[nsewo])? ?(?P<sign>[-+])? ?(?P<degrees>{_NUMBER}|\.\d+)"
    rf"(?:(?: ?[°d:] ?| )(?P<minutes>{_NUMBER})(?:(?: ?['m:] ?| )(?P<seconds>{_NUMBER}))?)?"
    r" ?[°'\"]{0,2} ?(?P<after>[nsewo])?"
)
_EXPONENT = re.compile(r"[-+]?\d(?:[.,]\d+)?e[-+]?\d{1,2}")
# SeeYou's DDMM.mmm and aviation's DDMMSS.
_PACKED = re.compile(r"(\d{2,3})(\d\d)(\d\d)?([.,]\d+)?")

_UTM_POSITION = re.compile(
    r"([0-9]{1,2}) ?([C-HJ-NP-X]) ([0-9]{1,7}(?:[.,][0-9]*)?) ([0-9]{1,8}(?:[.,][0-9]*)?)", re.I
)
# Each is 8° tall, from 80° S. The last is 12°.
_UTM_BANDS = "CDEFGHJKLMNPQRSTUVWX"
_SLACK_DEG = 0.5
_EPSG_NORTH, _EPSG_SOUTH = 32600, 32700


@dataclass(frozen=True)
class CoordinateAxis:
    """Latitude or longitude: its range, its letters, and an example for messages."""

    name: str
    hemispheres: str
    """The positive one, then the negative one."""
    lowest_deg: int
    highest_deg: int
    examples: tuple[str, str]
    denial: str
    """A marked message that some ``{text}`` is no such angle."""
    naming: str
    """A marked message that makes some ``{text}`` the subject of a sentence."""

    @property
    def example(self) -> str:
        return listed(self.examples, "or")


LATITUDE = CoordinateAxis(
    "latitude",
    "ns",
    -90,
    90,
    ("48.7647", "48°45.88'N"),
    marked("{text} is not a latitude"),
    marked("latitude {text}"),
)
LONGITUDE = CoordinateAxis(
    "longitude",
    "ew",
    -180,
    360,
    ("-117.3956", "117°23.74'W"),
    marked("{text} is not a longitude"),
    marked("longitude {text}"),
)


def parse_degrees(text: str, axis: CoordinateAxis, hemisphere: str = "") -> float:
    """Parse a latitude or a longitude in any usual notation.

    ``hemisphere`` is the heading's, as in ``Longitude (W)``, for a value that names none.
    """
    plain = _plain(text)
    if _EXPONENT.fullmatch(plain):
        plain = f"{float(plain.replace(',', '.')):.9f}"
    match = _ANGLE.fullmatch(plain)
    if not match or (match["before"] and match["after"]):
        advice = tr("write it like {example}", example=axis.example)
        raise InputError(clauses([tr(axis.denial, text=quoted(text)), advice]))
    written = match["before"] or match["after"]
    letter = written or (hemisphere if hemisphere == axis.hemispheres[1] else "")
    if letter == "o":
        raise InputError(
            tr("the O in {text} could be Ost or Ouest; write E or W", text=quoted(text))
        )
    if letter and letter not in axis.hemispheres:
        advice = tr("are the two swapped?")
        raise InputError(clauses([tr(axis.denial, text=quoted(text)), advice]))
    if written and match["sign"]:
        raise InputError(
            tr(
                "the {latitude_or_longitude} has both a sign and the hemisphere {letter}; keep one",
                latitude_or_longitude=tr(axis.naming, text=quoted(text)),
                letter=letter.upper(),
            )
        )
    if letter and match["sign"]:
        raise InputError(
            f"the {axis.name} {quoted(text)} has both a sign and the hemisphere {letter.upper()} "
            "from its heading; keep one"
        )

    parts = [part for part in match.group("degrees", "minutes", "seconds") if part]
    if written and len(parts) == 1 and (packed := _PACKED.fullmatch(parts[0])):
        parts = [part for part in packed.group(1, 2, 3) if part]
        parts[-1] += packed[4] or ""
    values = [float(part.replace(",", ".")) for part in parts]
    if not all(map(str.isdigit, parts[:-1])) or any(value > 60 for value in values[1:]):
        raise InputError(
            tr(
                "the {latitude_or_longitude} needs whole degrees, then minutes and seconds "
                "up to 60; write it like {example}",
                latitude_or_longitude=tr(axis.naming, text=quoted(text)),
                example=axis.example,
            )
        )
    degrees = sum(value / 60**place for place, value in enumerate(values))
    if match["sign"] == "-" or letter == axis.hemispheres[1]:
        degrees = -degrees
    # Seven places are a centimetre; what lies beyond is the noise of dividing by 60.
    return round(checked_degrees(degrees, axis, quoted(text)), 7) + 0.0


def checked_degrees(degrees: float, axis: CoordinateAxis, shown: str) -> float:
    """Check the range, and bring longitudes of 180 to 360 west of Greenwich."""
    if not axis.lowest_deg <= degrees <= axis.highest_deg:
        hint = (
            tr("are the two swapped?")
            if abs(degrees) <= 180
            else tr("write WGS 84 degrees, like {example}", example=axis.example)
        )
        fault = tr(
            "{text} is not within {least} to {most}",
            text=tr(axis.naming, text=shown),
            least=axis.lowest_deg,
            most=axis.highest_deg,
        )
        raise InputError(clauses([fault, hint]))
    return round(degrees - 360, 9) if degrees > 180 else float(degrees)


def split_position(text: str, longitude_first: bool) -> tuple[str, str]:
    """Split one cell into its latitude and longitude. Hemisphere letters overrule the order."""
    plain = _plain(text)
    if point := re.fullmatch(r"point ?z? ?\( ?(\S+) (\S+)(?: \S+)? ?\)", plain):
        return point[2], point[1]
    plain = plain.strip("()[] ")
    # Every cut that leaves an angle on each side; the clearest kind of separator decides.
    for separator in (r" ?[;/|] ?| ?, ", r" ", r",", r"(?<=[nsew])|(?=[nsew])"):
        cuts = [(plain[: at.start()], plain[at.end() :]) for at in re.finditer(separator, plain)]
        pairs = [pair for pair in cuts if _is_pair(*pair)]
        if len(pairs) == 1:
            first, second = pairs[0]
            if re.search("[nsew]", first):
                longitude_first = bool(re.search("[ew]", first))
            return (second, first) if longitude_first else (first, second)
    raise InputError(
        tr(
            "{text} is not clearly a latitude and a longitude; write them like 48.7647, 8.2793",
            text=quoted(text),
        )
    )


def parse_utm(text: str) -> tuple[float, float]:
    """Return the latitude and longitude of a WGS 84 position like ``34U 0372228 5516238``."""
    written = _UTM_POSITION.fullmatch(text)
    if not written or not 1 <= int(written[1]) <= 60:
        raise InputError(f"{quoted(text)} is not a UTM position like 34U 0372228 5516238")
    zone, band = int(written[1]), written[2].upper()
    easting_m, northing_m = (float(it.replace(",", ".")) for it in written.group(3, 4))
    if not (100_000 <= easting_m <= 900_000 and northing_m <= 10_000_000):
        raise InputError(f"{quoted(text)} is outside its zone; the easting comes first")
    latitude, longitude = _utm_degrees(zone, band >= "N", easting_m, northing_m)
    south_deg = 8 * _UTM_BANDS.index(band) - 80
    # Some programs write only N or S, for the hemisphere, and those are bands too.
    if band == "N" or -_SLACK_DEG <= latitude - south_deg <= 8 + 4 * (band == "X") + _SLACK_DEG:
        return latitude, longitude
    if band == "S":
        return _utm_degrees(zone, False, easting_m, northing_m)
    raise InputError(f"the northing of {quoted(text)} is not in band {band}; correct one of them")


def _is_pair(first: str, second: str) -> bool:
    """Return whether these are two angles in one notation, and not the halves of ``48,76``."""
    shapes = [
        [bool(part) for part in match.group("before", "minutes", "seconds", "after")]
        for match in map(_ANGLE.fullmatch, (first, second))
        if match
    ]
    return (
        len(shapes) == 2 and shapes[0] == shapes[1] and not re.fullmatch(r"-?\d+", first + second)
    )


def _plain(text: str) -> str:
    # A leading apostrophe is how a spreadsheet is told not to treat "-117" as a formula.
    plain = fold(text.translate(_MARKS)).removeprefix("'")
    plain = re.sub(r" ?deg(?:rees)?", "°", plain)
    return re.sub(r"north|south|east|west", lambda word: word[0][0], plain)


def _utm_degrees(
    zone: int, is_north: bool, easting_m: float, northing_m: float
) -> tuple[float, float]:
    from rasterio import warp

    grid = f"EPSG:{(_EPSG_NORTH if is_north else _EPSG_SOUTH) + zone}"
    (longitude,), (latitude,) = warp.transform(grid, "EPSG:4326", [easting_m], [northing_m])
    return latitude, longitude
