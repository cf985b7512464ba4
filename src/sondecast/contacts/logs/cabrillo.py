"""Read Cabrillo logs: ``KEY: value`` lines, of which each ``QSO:`` is a contact."""

import io
import re
from collections.abc import Iterator

from sondecast.contacts.logs.record import QsoRecord
from sondecast.text import DASHES, printable

MARK = re.compile(r"(?:^|(?<=\r))[^\S\r\n]{0,80}(?:START-OF-LOG|QSO)[ \t]?:", re.I | re.M)

_CONTACT = re.compile(r"QSO(?: ?:| (?=[0-9]))(.*)")
_USED_KEYS = ("CATEGORY", "CATEGORY-STATION", "GRID-LOCATOR", "END-OF-LOG")
_NOT_CONTACTS = ("X-", "SOAPBOX", "OFFTIME", "QTC", "CREATED-BY", "#")
_LIKE_A_CONTACT = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2} [0-9]{4} ")
_LIKE_A_CALL = re.compile(r"[A-Z][0-9Ø]+[A-Z]")
_LIKE_A_LOCATOR = re.compile(r"[A-Z]{2}[0-9Ø]{2}(?:[A-Z]{2}(?:[0-9]{2}(?:[A-Z]{2})?)?)?")
_LIKE_A_MISTYPED_LOCATOR = re.compile(r"[A-Z]{2}[0-9O][A-Z0-9]*")
_REPORT = re.compile(r"[1-5][1-9N][1-9NAS]?|R?[-+][0-9]{1,2}")
_LONGEST_LINE = 500
_EXAMPLE = "QSO: BAND MODE DATE TIME MYCALL MYLOCATOR CALL LOCATOR"


def records(text: str) -> Iterator[QsoRecord]:
    """Yield a record for each line that is, or looks like, a contact."""
    header: dict[str, str] = {}
    record: QsoRecord | None = None
    for number, whole in enumerate(io.StringIO(text, newline=None), 1):
        if whole.isspace():
            continue
        line = printable(whole[:_LONGEST_LINE]).upper().translate(DASHES)
        key, _, value = (part.strip() for part in line.partition(":"))
        contact = _CONTACT.fullmatch(line)
        if contact or (_LIKE_A_CONTACT.search(line) and not key.startswith(_NOT_CONTACTS)):
            if record:
                yield record
            record = QsoRecord(number, fault=None if contact else "it does not begin with QSO:")
            if contact:
                _fill(record, contact[1].split(), header)
        elif key == "START-OF-LOG":
            header = {key: value}
        elif key in _USED_KEYS:
            header[key] = value
    if record:
        if "START-OF-LOG" in header and "END-OF-LOG" not in header:
            record.doubts.append("no END-OF-LOG: follows; is the file cut short?")
            record.is_cut_short = True
        yield record


def _fill(record: QsoRecord, words: list[str], header: dict[str, str]) -> None:
    if words[1:2] in (["GHZ"], ["MHZ"], ["G"]):
        words[:2] = ["".join(words[:2])]
    calls_and_exchanges = words[4:]
    worked = _index_of_worked_call(calls_and_exchanges)
    if worked is None or "QSO:" in words:
        record.fault = f"it is not like {_EXAMPLE}"
        return
    station, *sent = calls_and_exchanges[:worked]
    call, *received = calls_and_exchanges[worked:]
    record.fields = dict(zip(("BAND", "MODE", "QSO_DATE", "TIME_ON"), words, strict=False)) | {
        "FREQ": f"{int(words[0]) / 1000}" if words[0].isdecimal() and len(words[0]) < 12 else "",
        "STATION_CALLSIGN": station,
        "MY_GRIDSQUARE": _own_locator(_locator(sent), station, header),
        "RST_SENT": _report(sent),
        "CALL": call,
        "GRIDSQUARE": _locator(received),
        "RST_RCVD": _report(received),
    }


def _index_of_worked_call(words: list[str]) -> int | None:
    """Find the worked call. Each contest has its own exchange, and parts may be missing."""
    middle = len(words) // 2
    calls = [
        index
        for index, word in enumerate(words)
        if index and _LIKE_A_CALL.search(word) and not _LIKE_A_LOCATOR.fullmatch(word)
    ]
    if calls:
        return min(calls, key=lambda index: (abs(index - len(words) / 2), -index))
    # Some special-event calls are also locators, and only their place tells.
    return middle if _locator(words[1:middle]) and _locator(words[middle + 1 :]) else None


def _locator(exchange: list[str]) -> str:
    for pattern in (_LIKE_A_LOCATOR, _LIKE_A_MISTYPED_LOCATOR):
        if found := next(filter(pattern.fullmatch, exchange), None):
            return found
    return ""


def _own_locator(sent: str, station: str, header: dict[str, str]) -> str:
    """Return the locator that was sent, or the header's if more exact and not a rover's."""
    category = header.get("CATEGORY-STATION", "") + header.get("CATEGORY", "")
    home = header.get("GRID-LOCATOR", "")
    is_rover = station.endswith("/R") or "ROVER" in category
    is_more_exact = home.startswith(sent) and _LIKE_A_LOCATOR.fullmatch(home)
    return home if is_more_exact and not is_rover else sent


def _report(exchange: list[str]) -> str:
    return exchange[0] if exchange and _REPORT.fullmatch(exchange[0]) else ""
