"""NOAA's ``.idx`` inventories: which bytes of a file hold which field. An index is only a hint."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from sondecast.feeds.declaration import Window
from sondecast.wire import ByteRange, ContentError

LIMIT_BYTES = 4 * 2**20
# A round trip costs more than this many unwanted bytes.
_JOIN_GAP_BYTES = 64 * 2**10
# Bounds the memory of each worker, and what one failed request wastes.
_JOIN_LIMIT_BYTES = 6 * 2**20

_LINE = re.compile(r"\d+(?:\.\d+)?:(\d{1,15}):d=(\d{10})\d*:([^:]*:[^:]*):([^:]*)(.*)", re.ASCII)
_FORECAST = re.compile(r"(?:(\d{1,6})-)?(\d{1,6}) (min|hour|day) (?:(ave|acc) )?fcst", re.ASCII)
_UNITS = {"min": timedelta(minutes=1), "hour": timedelta(hours=1), "day": timedelta(days=1)}
_WINDOWS = {None: Window.INSTANT, "ave": Window.AVERAGE, "acc": Window.TOTAL}


@dataclass(frozen=True, slots=True)
class Record:
    offset: int
    next_offset: int | None
    """Where the next message begins; ``None`` for the last."""
    window: Window
    start: timedelta
    end: timedelta


@dataclass(frozen=True)
class Index:
    """Lines by ``VAR:level``, followed by ``:qualifier`` if they have one, in the file's order."""

    lines: dict[str, list[tuple[int, int | None, str]]]

    def find(self, name: str, window: Window, hour: int, previous_hour: int) -> Record | None:
        """The field that ends at ``hour``: the one that spans the step exactly, else the first."""
        records = (_record(*line) for line in self.lines.get(name, ()))
        end, start = timedelta(hours=hour), timedelta(hours=previous_hour)
        matches = [r for r in records if r and r.window is window and r.end == end]
        return min(matches, key=lambda record: record.start != start, default=None)


def parse_index(body: bytes, run: datetime) -> Index:
    """Skip malformed lines. Raises ``ContentError`` when no line of this run is left."""
    matches = [
        m for line in body.decode("latin-1").splitlines() if (m := _LINE.fullmatch(line.strip()))
    ]
    if not matches:
        raise ContentError(f"the index has no usable line; it begins {body[:60]!r}")
    stamp = f"{run:%Y%m%d%H}"
    if all(match[2] != stamp for match in matches):
        raise ContentError(f"the index is of another run, {matches[0][2]}")

    offsets = [int(match[1]) for match in matches]
    lines = defaultdict(list)
    for match, offset, next_offset in zip(matches, offsets, _next_larger(offsets), strict=True):
        if match[2] == stamp:
            lines[match[3] + match[5].rstrip(":")].append((offset, next_offset, match[4]))
    return Index(dict(lines))


def _next_larger(offsets: list[int]) -> list[int | None]:
    """For each line, the first later offset beyond its own: U and V may share one."""
    result: list[int | None] = [None] * len(offsets)
    waiting: list[int] = []
    for position, offset in enumerate(offsets):
        while waiting and offsets[waiting[-1]] < offset:
            result[waiting.pop()] = offset
        waiting.append(position)
    return result


def _record(offset: int, next_offset: int | None, forecast: str) -> Record | None:
    match = _FORECAST.fullmatch("0 hour fcst" if forecast == "anl" else forecast)
    if not match:
        return None
    start, end = (int(count) * _UNITS[match[3]] for count in (match[1] or match[2], match[2]))
    return Record(offset, next_offset, _WINDOWS[match[4]], start, end)


def join_ranges(ranges: Iterable[ByteRange]) -> list[ByteRange]:
    """Fewer requests that cover the same messages, each range lying whole within one."""
    joined: list[ByteRange] = []
    for span in sorted(set(ranges)):
        if joined:
            both = ByteRange(joined[-1].first, max(joined[-1].last, span.last))
            if span.first - joined[-1].last <= _JOIN_GAP_BYTES and both.size <= _JOIN_LIMIT_BYTES:
                joined[-1] = both
                continue
        joined.append(span)
    return joined
