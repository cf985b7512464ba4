"""Heights and speeds, with their units."""

import re

from sondecast.errors import InputError
from sondecast.text import fold, printable, quoted
from sondecast.units import HIGHEST_LAND_M, LOWEST_LAND_M


def _spellings(sizes: dict[str, float]) -> dict[str, float]:
    return {word: size for words, size in sizes.items() for word in words.split()}


METRES_IN = _spellings(
    {
        "m meter meters metre metres metros metri masl mum mslm msnm mnpm м": 1.0,
        "ft feet foot fuss pieds pies '": 0.3048,
    }
)
MPS_IN = _spellings(
    {
        "kmh kph kmph kmhr": 1 / 3.6,
        "kt kts kn knot knots knoten noeuds nudos nodi": 1852 / 3600,
        "mph": 0.44704,
        "ms mps": 1.0,
    }
)
_FASTEST_MPS = 50
_QUANTITY = re.compile(r"([-+]?\d(?:[\d.,' ]*\d)?) ?(\D*)")


def parse_height_m(text: str, unit: str = "", decimal_mark: str = ".") -> float:
    """``645 m`` or ``2,100 ft``. ``unit`` serves when the text has none."""
    number, written = _split(text, "a height like 645 m or 2100 ft")
    size_m = METRES_IN.get(re.sub(r"a?msl$|asl$", "", written) or unit)
    if size_m is None:
        raise InputError(f"the height {quoted(text)} needs a unit: write m or ft after it")
    # 1.200 has two readings, unless the larger is off the earth or the file's decimals differ.
    if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", number):
        whole = re.sub(r"\D", "", number)
        if decimal_mark not in number and int(whole) * size_m <= HIGHEST_LAND_M:
            number = whole
        elif int(whole) * size_m <= HIGHEST_LAND_M:
            raise InputError(
                f"the height {quoted(text)} could be {whole} or about {whole[:-3]}; "
                "write it as a whole number"
            )
    return checked_height_m(_number(number, text) * size_m, text)


def checked_height_m(height_m: float, text: str) -> float:
    if not LOWEST_LAND_M <= height_m <= HIGHEST_LAND_M:
        raise InputError(
            f"the height {quoted(text)} is not within {LOWEST_LAND_M} to {HIGHEST_LAND_M} m; "
            "is it in feet?"
        )
    return round(height_m, 2)


def parse_speed_mps(text: str, unit: str = "") -> float:
    """``25 km/h``, ``15 kt``, ``18 mph`` or ``7 m/s``. ``unit`` serves when the text has none."""
    number, written = _split(text, "one speed like 25 km/h")
    size_mps = MPS_IN.get(written or unit)
    if size_mps is None:
        raise InputError(
            f"the speed {quoted(text)} needs a unit: write km/h, kt, mph or m/s after it"
        )
    speed_mps = _number(number, text) * size_mps
    if not 0 < speed_mps <= _FASTEST_MPS:
        raise InputError(
            f"the speed {quoted(text)} must be above 0 and at most {_FASTEST_MPS} m/s; "
            "correct it, or leave it out for no limit"
        )
    return speed_mps


def _split(text: str, wanted: str) -> tuple[str, str]:
    match = _QUANTITY.fullmatch(fold(printable(text)).replace("’", "'").replace("′", "'"))
    if not match:
        raise InputError(f"{quoted(text)} is not {wanted}")
    return re.sub(r"[ '](?=\d{3}\b)", "", match[1]), re.sub(r"[ ./]", "", match[2])


def _number(number: str, text: str) -> float:
    if grouped := re.fullmatch(r"\d{1,3}([.,])\d{3}(?!\1)[.,]\d+", number):
        number = number.replace(grouped[1], "")
    try:
        return float(number.replace(",", "."))
    except ValueError:
        raise InputError(f"{quoted(text)} is not one number; write it like 1234.5") from None
