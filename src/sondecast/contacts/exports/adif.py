"""ADIF 3.1. What it has no field for goes in fields named ``APP_SONDECAST_…``."""

from collections.abc import Iterable, Iterator

from sondecast import __version__
from sondecast.contacts.bands import BANDS
from sondecast.contacts.documents import ContactDocument, ContactEnd
from sondecast.text import printable

Fields = dict[str, str | float | None]

_MFSK = ("FT4", "Q65", "FST4", "FST4W", "JS8", "JTMS", "MFSK16")
# Cabrillo's kinds of mode are not ADIF modes, so they are written beside the nearest that is.
_MODES: dict[str | None, Fields] = {
    "PH": {"MODE": "SSB", "APP_SONDECAST_MODE": "PH"},
    "RY": {"MODE": "RTTY", "APP_SONDECAST_MODE": "RY"},
    "DG": {"APP_SONDECAST_MODE": "DG"},
    **{name: {"MODE": "MFSK", "SUBMODE": name} for name in _MFSK},
}


def as_adif(documents: Iterable[ContactDocument]) -> Iterator[bytes]:
    header: Fields = {"ADIF_VER": "3.1.6", "PROGRAMID": "Sondecast", "PROGRAMVERSION": __version__}
    yield b"Contacts from Sondecast\n" + _line(header, "EOH")
    for document in documents:
        yield _line(_fields(document), "EOR")


def _fields(contact: ContactDocument) -> Fields:
    fields: Fields = {
        "CALL": contact.worked.call,
        "QSO_DATE": f"{contact.at:%Y%m%d}",
        "TIME_ON": f"{contact.at:%H%M%S}",
        "BAND": BANDS[contact.band].adif_name,
        "FREQ": contact.frequency_mhz,
        **_MODES.get(contact.mode, {"MODE": contact.mode}),
        **_position(contact.worked, ""),
        "STATION_CALLSIGN": contact.station.call,
        **_position(contact.station, "MY_"),
        "DISTANCE": contact.distance_km,
        "PROP_MODE": contact.declared_propagation,
        "TX_PWR": contact.power_w,
        "RST_SENT": contact.report_sent,
        "RST_RCVD": contact.report_received,
        "COMMENT": contact.comment,
        "APP_SONDECAST_MECHANISM": contact.mechanism,
        "APP_SONDECAST_CONFIDENCE": contact.confidence,
        "APP_SONDECAST_WEATHER_IS_SYNTHETIC": "Y" if contact.is_synthetic else None,
        "APP_SONDECAST_IN_BOTH_LOGS": "Y" if contact.twin_id else None,
    }
    for source, finding in (contact.findings or {}).items():
        fields[f"APP_SONDECAST_{source.upper()}_STATE"] = finding.state
        fields[f"APP_SONDECAST_{source.upper()}_DETAIL"] = printable(finding.detail)
    return fields


def _position(end: ContactEnd, prefix: str) -> Fields:
    locator = end.locator or ""
    fields: Fields = {"GRIDSQUARE": locator[:8], "GRIDSQUARE_EXT": locator[8:]}
    if end.has_coordinates and end.latitude is not None and end.longitude is not None:
        fields |= {"LAT": _location(end.latitude, "NS"), "LON": _location(end.longitude, "EW")}
    fields["ALTITUDE"] = end.altitude_m
    return {prefix + name: value for name, value in fields.items()}


def _location(degrees: float, hemispheres: str) -> str:
    whole, thousandths = divmod(round(abs(degrees) * 60_000), 60_000)
    return f"{hemispheres[degrees < 0]}{whole:03} {thousandths / 1000:06.3f}"


def _line(fields: Fields, end: str) -> bytes:
    texts = {name: _text(value) for name, value in fields.items() if value not in (None, "")}
    written = (f"<{name}:{len(text.encode())}>{text} " for name, text in texts.items())
    return f"{''.join(written)}<{end}>\n".encode()


def _text(value: str | float | None) -> str:
    return f"{value:f}".rstrip("0").rstrip(".") if isinstance(value, float) else str(value)
