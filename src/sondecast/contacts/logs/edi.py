"""Read EDI (REG1TEST), IARU Region 1's contest log: a header for one band, then the contacts."""

import io
import re
from collections.abc import Iterator

from sondecast.contacts.logs.record import QsoRecord
from sondecast.text import printable

# One logger writes an I for the 1.
MARK = re.compile(r"(?:^|(?<=\r))[^\S\r\n]{0,80}\"?\[ ?(?:REG[1I]TEST|QSORecords)", re.I | re.M)

_SECTION = re.compile(r"\"?\[ ?(REG[1I]TEST|REMARKS|QSORECORDS|END)\b(?: ?; ?([0-9]{1,9}))?", re.I)
# Codes 3 and 4 are cross-mode contacts, and this is what was sent. 7 serves for any digital mode.
_MODES = dict(
    zip("123456789", ("SSB", "CW", "SSB", "CW", "AM", "FM", "RY", "SSTV", "ATV"), strict=True)
)
# Bands that the standard names by a frequency that is outside them, or that means another.
_BANDS = {
    "144GHZ": "134G",
    "145GHZ": "134G",
    "1,3": "1.2G",
    "1.3": "1.2G",
    "3,4": "3.4G",
    "3.4": "3.4G",
}
_LOCATOR = re.compile(r"\b[A-R]{2}[0-9]{2}[A-Z]{2}\b", re.I)
_POWER = re.compile(
    r"([0-9]{1,6}(?:[.,][0-9]{1,2}|[.,][0-9]{4,6})?|0[.,][0-9]{3}) ?(|m|k)(?:w|watts?)?", re.I
)
_WATTS_IN = {"": 1, "m": 1e-3, "k": 1e3}
_LONGEST_LINE = 500
_FIELDS = 10
_EXAMPLE = "DATE;TIME;CALL;MODE;REPORT;NUMBER;REPORT;NUMBER;EXCHANGE;LOCATOR"


def records(text: str) -> Iterator[QsoRecord]:
    """Yield a record for each line of each ``[QSORecords]`` section."""
    header: dict[str, str] = {}
    section, last, owed = "", None, 0
    for number, whole in enumerate(io.StringIO(text, newline=None), 1):
        line = printable(whole[:_LONGEST_LINE])
        if begun := _SECTION.match(line):
            section = begun[1].upper().replace("REGI", "REG1")
            header = {} if section == "REG1TEST" else header
            owed = int(begun[2] or 0) if section == "QSORECORDS" else 0
        elif section in ("", "REG1TEST"):
            key, _, value = line.strip('"').partition("=")
            header.setdefault(key.strip().upper(), value.strip())
        elif section == "QSORECORDS" and line:
            owed -= 1
            cells = [cell.strip('" ') for cell in line.split(";")]
            # ERROR stands for a serial number that was spoilt.
            is_spoilt = [*map(str.upper, cells[2:3])] == ["ERROR"]
            if any(cells) and not line.startswith("#") and not is_spoilt:
                if last:
                    yield last
                last = _record(number, cells, header)
    if last:
        if owed > 0:
            last.doubts.append(f"the log counts {owed:,} more after this; is the file cut short?")
            last.is_cut_short = True
        yield last


def _record(line: int, cells: list[str], header: dict[str, str]) -> QsoRecord:
    if len(cells) < _FIELDS:
        return QsoRecord(line, fault=f"it is not like {_EXAMPLE}")
    if not (band := header.get("PBAND", "")):
        return QsoRecord(line, fault="the header has no band; add a line like PBand=144 MHz")
    day, time, call, code, *exchange, locator = cells[:_FIELDS]
    mode = _MODES.get(code, code if code.isalpha() else "")
    report_sent, number_sent = _report_and_number(exchange[0], exchange[1], mode)
    report_received, number_received = _report_and_number(exchange[2], exchange[3], mode)
    # It may have been typed after the number.
    if not locator and (misplaced := _LOCATOR.search(" ".join(exchange[3:]))):
        locator = misplaced[0]
    fields = {
        "QSO_DATE": _date(day, header.get("TDATE", "")),
        "TIME_ON": time,
        "CALL": call,
        "BAND": _BANDS.get(band.upper().replace(" ", ""), band),
        "MODE": mode,
        "STATION_CALLSIGN": header.get("PCALL", ""),
        "MY_GRIDSQUARE": header.get("PWWLO", ""),
        "GRIDSQUARE": locator,
        "RST_SENT": report_sent,
        "RST_RCVD": report_received,
        "STX": number_sent,
        "SRX": number_received,
        "STX_STRING": header.get("PEXCH", ""),
        "SRX_STRING": exchange[4],
        "CONTEST_ID": header.get("TNAME", ""),
        "MY_ANTENNA": header.get("SANTE", ""),
        "TX_PWR": _power_w(header.get("SPOWE", "")),
    }
    # The format is ASCII. Other letters are in a code page that the file does not name.
    for name in ("CONTEST_ID", "MY_ANTENNA"):
        fields[name] *= fields[name].isascii()
    return QsoRecord(line, fields)


def _date(day: str, contest_days: str) -> str:
    """Add the contest's century to a date, or else the likelier one for a format of the 1990s."""
    if not re.fullmatch(r"[0-9]{6}", day):
        return day
    years = re.findall(r"\b(?:19|20)[0-9]{2}", contest_days)
    stated = next((year[:2] for year in years if year[2:] == day[:2]), None)
    return (stated or ("19" if day >= "80" else "20")) + day


def _report_and_number(report: str, number: str, mode: str) -> tuple[str, str]:
    """Separate a report from its serial number, which some loggers join, as in ``59001``."""
    if not number and re.fullmatch(r"[0-9]{5,7}", report):
        digits = 3 if mode == "CW" and len(report) > 5 else 2
        report, number = report[:digits], report[digits:]
    counted = re.match(r"[0-9]{1,6}", number)
    return report, str(int(counted[0])) if counted else ""


def _power_w(text: str) -> str:
    """Return the watts of a free-text field, or nothing if it is not plainly one power."""
    if not (written := _POWER.fullmatch(text)):
        return ""
    return f"{float(written[1].replace(',', '.')) * _WATTS_IN[written[2].lower()]:f}"
