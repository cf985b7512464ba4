"""Read ADIF's ``.adi`` files: ``<NAME:length>value``, with ``<EOR>`` after each record."""

import re
from collections.abc import Iterator

from sondecast.contacts.logs.record import AS_LOGGED, QsoRecord

MARK = re.compile(r"<(?:eo[hr]|(?:call|qso_date|adif_ver|programid):[0-9]+(?::\w)?)>", re.I)

_TAG = re.compile(r"< ?([A-Za-z][\w .-]{0,80}?) ?(?:: ?([0-9]{0,9}) ?(?::\w{0,20})?)?>")
_VALUE_END = re.compile(r"\s{0,200}(?:<|//|\Z)")
_REST_OF_WORD = re.compile(r"[\w/]{0,40}")
_LINE_END = re.compile(r"\r\n?|\n")
_ESSENTIALS = {"CALL", "QSO_DATE", "TIME_ON"}
_MOST_FIELDS = 1000
_LONGEST_VALUE = 10_000


def records(text: str) -> Iterator[QsoRecord]:
    """Yield each record after the header. Files may have been joined."""
    record: QsoRecord | None = None
    line, counted_to = 1, 0
    for start, name, value in _fields(text):
        if record and (name == "EOR" or _begins_another(record, name)):
            yield record
            record = None
        if name == "EOH":
            record = None
        elif name != "EOR" and value:
            if record is None:
                line += len(_LINE_END.findall(text, counted_to, start))
                record, counted_to = QsoRecord(line), start
            if len(record.fields) < _MOST_FIELDS:
                record.fields[name.removeprefix(AS_LOGGED)] = value
    if record and _ESSENTIALS & record.fields.keys():
        record.doubts.append("the last record has no <EOR>; is the file cut short?")
        record.is_cut_short = True
        yield record


def _begins_another(record: QsoRecord, name: str) -> bool:
    """Return whether a field starts the next record, where an ``<EOR>`` is missing."""
    fields = record.fields
    return name in fields and name == next(iter(fields)) and fields.keys() >= _ESSENTIALS


def _fields(text: str) -> Iterator[tuple[int, str, str]]:
    """Yield where each tag starts, its name and its value."""
    tag = _TAG.search(text)
    while tag:
        start, following = tag.end(), _TAG.search(text, tag.end())
        gap_end = following.start() if following else len(text)
        if tag[2]:
            end = _value_end(text, start, min(int(tag[2]), _LONGEST_VALUE), gap_end)
        else:
            end = min(gap_end, start + _LONGEST_VALUE)
        yield tag.start(), tag[1].upper(), text[start:end]
        tag = following if end <= gap_end else _TAG.search(text, end)


def _value_end(text: str, start: int, length: int, next_tag: int) -> int:
    """Find where a value ends. Loggers count bytes or characters, and an edit spoils either."""
    value, end = text[start : start + length], start + length
    if not value.isascii():
        in_bytes = start + len(value.encode()[:length].decode(errors="ignore"))
        if _VALUE_END.match(text, in_bytes):
            return in_bytes
    if end <= len(text) and _VALUE_END.match(text, end):
        return end
    if end > next_tag:
        # At the end of the file, what is left of a value could pass for another.
        return next_tag if next_tag < len(text) else start
    rest = _REST_OF_WORD.match(text, end)
    return rest.end() if rest else end
