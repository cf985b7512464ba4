"""Write contacts as CSV, JSON or ADIF 3.1, a piece at a time, in UTF-8.

What ADIF has no field for goes in fields named ``APP_SONDECAST_…``.
"""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from operator import attrgetter
from pathlib import Path

import msgspec

from sondecast import __version__
from sondecast.clock import utc_text
from sondecast.contacts.adif_spec import adif_mode, is_valid
from sondecast.contacts.bands import BANDS
from sondecast.contacts.contact import SOURCES, FindingSource
from sondecast.contacts.documents import ContactDocument, ContactEnd
from sondecast.contacts.logs.record import AS_LOGGED
from sondecast.contacts.positions import meeting_place
from sondecast.storage.outputs import FileKind, beginning_with
from sondecast.text import printable

_CellOf = Callable[[ContactDocument], object]
_AdifFields = dict[str, str | float | None]

# A spreadsheet that is set to split at semicolons begins a cell after each, quoted or not.
_FORMULA_START = re.compile(r"^(?=\s*[-+=@＝＋－＠]|[\t\r])|(?<=;)(?=\"*[-+=@])")
_END_COLUMNS = ("locator", "latitude", "longitude", "altitude_m")
_OWN_COLUMNS = (
    *("distance_km", "mechanism", "confidence", "declared_propagation", "power_w"),
    *("report_sent", "report_received", "comment", "twin_id", "log_name", "log_line"),
)

_FIRST_LINE = b"Contacts from Sondecast\n"

_JSON = beginning_with(
    "JSON", rb'\[\n(?:\]\n\Z|\{"id":\d+,"at":"[^"]+","band":"[^"]+","frequencyMhz")'
)


def _of_finding(source: FindingSource, name: str) -> _CellOf:
    return lambda it: getattr((it.findings or {}).get(source), name, None)


_COLUMNS: dict[str, _CellOf] = {
    "id": attrgetter("id"),
    "time_utc": lambda it: utc_text(it.at),
    **{name: attrgetter(name) for name in ("band", "frequency_mhz", "mode")},
    "station": attrgetter("station.call"),
    **{f"station_{name}": attrgetter(f"station.{name}") for name in _END_COLUMNS},
    **{name: attrgetter(f"worked.{name}") for name in ("call", *_END_COLUMNS)},
    **{name: attrgetter(name) for name in _OWN_COLUMNS},
    "weather_is_synthetic": lambda it: "yes" if it.is_synthetic else None,
    **{f"{it}_{name}": _of_finding(it, name) for it in SOURCES for name in ("state", "detail")},
    "submode": attrgetter("submode"),
    "station_grids": lambda it: ",".join(it.station.grids),
    "grids": lambda it: ",".join(it.worked.grids),
}


def _as_csv(documents: Iterable[ContactDocument]) -> Iterator[bytes]:
    yield _csv_line(_COLUMNS)
    for document in documents:
        yield _csv_line(cell(document) for cell in _COLUMNS.values())


def _is_csv_export(path: Path) -> bool:
    """Return whether a file has our columns and no others. Ours are only added at the end."""
    ours = _csv_line(_COLUMNS).rstrip()
    with path.open("rb") as file:
        header = file.readline(2 * len(ours)).rstrip()
    return ours.startswith(header) and b"weather_is_synthetic" in header


def _csv_line(cells: Iterable[object]) -> bytes:
    line = io.StringIO()
    csv.writer(line).writerow(
        _FORMULA_START.sub("'", cell) if isinstance(cell, str) else cell for cell in cells
    )
    return line.getvalue().encode()


def _as_json(documents: Iterable[ContactDocument]) -> Iterator[bytes]:
    """Write an array, with a contact on each line."""
    yield b"["
    for index, document in enumerate(documents):
        yield (b",\n" if index else b"\n") + msgspec.json.encode(document)
    yield b"\n]\n"


def _as_adif(documents: Iterable[ContactDocument]) -> Iterator[bytes]:
    header: _AdifFields = {
        "ADIF_VER": "3.1.6",
        "PROGRAMID": "Sondecast",
        "PROGRAMVERSION": __version__,
    }
    yield _FIRST_LINE + _adif_line(header, "EOH")
    for document in documents:
        yield _adif_line(_adif_fields(document), "EOR")


def _is_adif_export(path: Path) -> bool:
    """Return whether a file is our export, with no contact that a logger has added."""
    with path.open("rb") as file:
        if file.read(len(_FIRST_LINE)) != _FIRST_LINE:
            return False
        records = ours = 0
        for line in file:
            records += b"<EOR>" in line.upper()
            ours += b"<APP_SONDECAST_MECHANISM:" in line
    return records == ours


def _adif_fields(contact: ContactDocument) -> _AdifFields:
    fields: _AdifFields = {
        "CALL": contact.worked.call,
        "QSO_DATE": f"{contact.at:%Y%m%d}",
        "TIME_ON": f"{contact.at:%H%M%S}",
        "BAND": BANDS[contact.band].adif_name,
        "FREQ": contact.frequency_mhz,
        **_mode(contact),
        **_position(contact.worked, ""),
        "STATION_CALLSIGN": contact.station.call,
        **_position(contact.station, "MY_"),
        "DISTANCE": contact.distance_km,
        **_carried({"PROP_MODE": contact.declared_propagation or ""}),
        "TX_PWR": contact.power_w,
        "RST_SENT": contact.report_sent,
        "RST_RCVD": contact.report_received,
        "COMMENT": contact.comment,
        **_carried(contact.other_fields or {}),
        "APP_SONDECAST_MECHANISM": contact.mechanism,
        "APP_SONDECAST_CONFIDENCE": contact.confidence,
        "APP_SONDECAST_WEATHER_IS_SYNTHETIC": "Y" if contact.is_synthetic else None,
        "APP_SONDECAST_IN_BOTH_LOGS": "Y" if contact.twin_id else None,
    }
    for source, finding in (contact.findings or {}).items():
        fields[f"APP_SONDECAST_{source.upper()}_STATE"] = finding.state
        fields[f"APP_SONDECAST_{source.upper()}_DETAIL"] = printable(finding.detail)
    return fields


def _mode(contact: ContactDocument) -> _AdifFields:
    """Return ADIF's mode fields, with the logged mode beside them if that is not ADIF's term."""
    mode, submode = adif_mode(contact.mode, contact.submode) if contact.mode else (None, None)
    is_said = contact.mode == (submode if mode == "MFSK" and submode else mode)
    return {
        "MODE": mode,
        "SUBMODE": submode,
        "APP_SONDECAST_MODE": None if is_said else contact.mode,
    }


def _carried(fields: dict[str, str]) -> _AdifFields:
    """Give a name of ours to each field that would not be valid ADIF as it was logged."""
    return {
        name if is_valid(name, text) else AS_LOGGED + name: text for name, text in fields.items()
    }


def _position(end: ContactEnd, prefix: str) -> _AdifFields:
    locator = end.locator or ""
    fields: _AdifFields = {"VUCC_GRIDS": ",".join(end.grids)}
    # A station on a line is in no one square, unless the log named one.
    if end.grids[:1] != [locator]:
        fields |= {"GRIDSQUARE": locator[:8], "GRIDSQUARE_EXT": locator[8:]}
    met = meeting_place(end.grids) if end.grids else None
    is_at_corner = met and (round(met[0], 6), round(met[1], 6)) == (end.latitude, end.longitude)
    if (
        end.has_coordinates
        and not is_at_corner
        and end.latitude is not None
        and end.longitude is not None
    ):
        fields |= {"LAT": _location(end.latitude, "NS"), "LON": _location(end.longitude, "EW")}
    fields["ALTITUDE"] = end.altitude_m
    return {prefix + name: value for name, value in fields.items()}


def _location(degrees: float, hemispheres: str) -> str:
    whole, thousandths = divmod(round(abs(degrees) * 60_000), 60_000)
    return f"{hemispheres[degrees < 0]}{whole:03} {thousandths / 1000:06.3f}"


def _adif_line(fields: _AdifFields, end: str) -> bytes:
    texts = {name: _text(value) for name, value in fields.items() if value not in (None, "")}
    written = (f"<{name}:{len(text.encode())}>{text} " for name, text in texts.items())
    return f"{''.join(written)}<{end}>\n".encode()


def _text(value: str | float | None) -> str:
    return f"{value:f}".rstrip("0").rstrip(".") if isinstance(value, float) else str(value)


WRITERS: dict[str, Callable[[Iterable[ContactDocument]], Iterator[bytes]]] = {
    "csv": _as_csv,
    "json": _as_json,
    "adif": _as_adif,
}
EXPORT = FileKind(
    "an export as we wrote it",
    lambda path: _is_adif_export(path) or _is_csv_export(path) or _JSON.recognises(path),
)
