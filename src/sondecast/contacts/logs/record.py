"""Make a contact from one record of a log, held under ADIF's field names."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from sondecast.contacts import positions
from sondecast.contacts.adif_spec import adif_mode
from sondecast.contacts.bands import LoggedBand, band_holding, band_named
from sondecast.contacts.contact import Contact, other_fields_text
from sondecast.contacts.logs import values
from sondecast.errors import InputError
from sondecast.sites.locators import Place, locator_of
from sondecast.text import is_blank, printable, quoted

Value = TypeVar("Value")

_LONGEST_WORD, _LONGEST_COMMENT = 20, 500
_POSITION = ("GRIDSQUARE", "GRIDSQUARE_EXT", "VUCC_GRIDS", "LAT", "LON", "ALTITUDE")
# These have columns of their own, or are worked out afresh, or belong to a file's header.
_NOT_CARRIED = {
    *("CALL", "STATION_CALLSIGN", "QSO_DATE", "TIME_ON", "BAND", "FREQ", "MODE", "SUBMODE"),
    *("PROP_MODE", "TX_PWR", "RST_SENT", "RST_RCVD", "COMMENT", "COMMENT_INTL", "DISTANCE"),
    *(prefix + name for prefix in ("", "MY_") for name in _POSITION),
    *("ADIF_VER", "CREATED_TIMESTAMP", "PROGRAMID", "PROGRAMVERSION"),
}
_UNWRITABLE = re.compile(r"[\x00-\x09\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff]")

AS_LOGGED = "APP_SONDECAST_LOGGED_"
"""Before the name of a field that would not be valid ADIF as it was logged."""


class OwnStation(NamedTuple):
    """The call sign and place to use for records that do not say who kept the log, or where."""

    call: str | None = None
    place: Place | None = None


@dataclass
class QsoRecord:
    """The fields of one contact in a log, still as text."""

    line: int
    fields: dict[str, str] = field(default_factory=dict)
    fault: str | None = None
    """Why it cannot be a contact."""
    doubts: list[str] = field(default_factory=list)
    """What is wrong with it, short of that."""
    is_cut_short: bool = False
    """Whether the file seems to end too soon after it."""

    def first(self, *names: str) -> str | None:
        """Return the first of these fields that is not blank."""
        for name in names:
            if (text := self.fields.get(name)) and not is_blank(text := printable(text)):
                return text
        return None

    def required(self, what: str, *names: str) -> str:
        """Return the first of these fields, or raise ``InputError`` naming ``what``."""
        if text := self.first(*names):
            return text
        raise InputError(f"it has no {what}")

    def optional(self, parse: Callable[[str], Value], *names: str) -> Value | None:
        """Parse the first of these fields. A bad value adds a doubt, and gives ``None``."""
        text = self.first(*names)
        try:
            return parse(text) if text else None
        except InputError as error:
            self.doubts.append(f"{error}; the contact is kept without it")
            return None

    def word(self, *names: str) -> str | None:
        """Return the first of these fields in capitals, cut to a word's length."""
        text = self.first(*names)
        return text and text.upper()[:_LONGEST_WORD].rstrip()


def contact_of(record: QsoRecord, log_name: str, own: OwnStation) -> Contact:
    """Make a contact from a record, to whose doubts any lesser fault is added.

    Raises ``InputError`` if it lacks a call, a time or a band.
    """
    if record.fault:
        raise InputError(record.fault)
    call = values.call_sign(record.required("call sign", "CALL"))
    is_timed_at_start = record.first("TIME_ON") is not None
    dates = ("QSO_DATE",) if is_timed_at_start else ("QSO_DATE_OFF", "QSO_DATE")
    day_s = values.day_s(record.required("date", *dates))
    at_s = day_s + values.time_of_day_s(record.required("time", "TIME_ON", "TIME_OFF"))
    band, frequency_mhz = _band_and_frequency(record)
    station = record.optional(values.call_sign, "STATION_CALLSIGN", "OPERATOR", "OWNER_CALLSIGN")
    comment = record.first("COMMENT_INTL", "COMMENT")
    contact = Contact(
        at_s=at_s,
        band=band.name,
        frequency_mhz=frequency_mhz,
        mode=(mode := _mode(record)),
        submode=adif_mode(mode, record.word("SUBMODE"))[1] if mode else None,
        station=station or own.call,
        station_altitude_m=record.optional(values.altitude_m, "MY_ALTITUDE"),
        call=call,
        altitude_m=record.optional(values.altitude_m, "ALTITUDE"),
        declared_propagation=record.word("PROP_MODE") or (record.first("SAT_NAME") and "SAT"),
        power_w=record.optional(values.power_w, "TX_PWR"),
        report_sent=record.word("RST_SENT"),
        report_received=record.word("RST_RCVD"),
        comment=comment and comment[:_LONGEST_COMMENT].rstrip(),
        other_fields=other_fields_text(_other_fields(record)),
        log_name=log_name,
        log_line=record.line,
    )
    here, contact.station_grids = _end(record, "MY_")
    there, contact.grids = _end(record, "")
    positions.set_ends(contact, positions.more_exact(here, own.place), there)
    return contact


def _band_and_frequency(record: QsoRecord) -> tuple[LoggedBand, float | None]:
    written = values.number(record.first("FREQ") or "")
    # ADIF asks for MHz, and some loggers write kHz or Hz.
    readings_mhz = [round(written / factor, 6) for factor in (1, 1e3, 1e6)] if written else []
    if name := record.first("BAND"):
        band = band_named(name)
    elif found := [*filter(None, map(band_holding, readings_mhz))]:
        # 144174 is far more often 2 m in kHz than the 2 mm band in MHz.
        band = found[-1] if found[0].name == "134G" else found[0]
    else:
        frequency = record.required("band or frequency", "FREQ")
        raise InputError(f"{quoted(frequency)} MHz is in no amateur band")
    # With a transverter, the frequency is often that of the radio behind it.
    return band, next(filter(band.holds, readings_mhz), None)


def _mode(record: QsoRecord) -> str | None:
    mode = record.word("APP_SONDECAST_MODE", "MODE")
    # ADIF files FT4, Q65 and other unlike modes under MFSK.
    return (record.word("SUBMODE") or mode) if mode in (None, "MFSK") else mode


def _other_fields(record: QsoRecord) -> dict[str, str]:
    return {
        name: text
        for name, value in record.fields.items()
        if name not in _NOT_CARRIED
        and not name.startswith("APP_SONDECAST_")
        and (text := _UNWRITABLE.sub(" ", value).strip())
    }


def _end(record: QsoRecord, prefix: str) -> tuple[Place | None, str | None]:
    """Return where a station was, and the squares on whose line or corner that is."""

    def extended(locator: str) -> Place | None:
        more = record.first(f"{prefix}GRIDSQUARE_EXT") if len(locator) == 8 else None
        return values.square(locator + (more or "")[:2])

    square = record.optional(extended, f"{prefix}GRIDSQUARE")
    grids = record.optional(values.grids, f"{prefix}VUCC_GRIDS")
    locators = grids.split(",") if grids else []
    if locators and (square is None or square.locator in locators):
        locators.sort(key=lambda it: not square or it != square.locator)
        square = positions.meeting_place(locators) or positions.centre_of(locators[0])
    return _place(record, prefix, square), grids if len(locators) > 1 else None


def _place(record: QsoRecord, prefix: str, square: Place | None) -> Place | None:
    latitude = record.optional(values.latitude, f"{prefix}LAT")
    longitude = record.optional(values.longitude, f"{prefix}LON")
    if latitude is None or longitude is None or latitude == longitude == 0:
        return square
    exact = Place(
        latitude, longitude, square.locator if square else locator_of(latitude, longitude)
    )
    # Loggers look up a home address, which is not where a portable station was.
    return exact if positions.is_in_square(exact, exact.locator) else square
