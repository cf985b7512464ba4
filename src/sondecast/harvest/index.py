"""NOAA's indexes, which say which bytes of a file hold which field. An index is only a hint."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache

from sondecast.clock import HOUR
from sondecast.feeds.declaration import Window
from sondecast.wire import ByteRange, ContentError
from sondecast.wire.parts import ROUND_TRIP_BYTES, join_ranges

LIMIT_BYTES = 4 * 2**20
# Bounds the memory of each worker, and what one failed request wastes.
_JOIN_LIMIT_BYTES = 6 * 2**20

_LINE = re.compile(r"\d+(?:\.\d+)?:(\d{1,15}):d=(\d{10})\d*:([^:]*:[^:]*):([^:]*)(.*)", re.ASCII)
# Edition 1 has wgrib's lines. The short form names the level; the long form gives its numbers.
_WGRIB_LINE = re.compile(
    r"\d+:(\d{1,15}):[dD]=(\d{8}|\d{10}):([^:]+):"
    r"(?:kpds5=\d+:kpds6=(\d+):kpds7=(\d+)|([^:]*))(.*)",
    re.ASCII,
)
_FORECAST = re.compile(r"(?:(\d{1,6})-)?(\d{1,6}) (min|hour|day) (?:(ave|acc) )?fcst", re.ASCII)
_UNITS = {"min": timedelta(minutes=1), "hour": timedelta(hours=1), "day": timedelta(days=1)}
_WINDOWS = {None: Window.INSTANT, "ave": Window.AVERAGE, "acc": Window.TOTAL}


@dataclass(frozen=True, slots=True)
class IndexEntry:
    """Where a field lies in its file, and the time after the run that it covers."""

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

    def find(self, name: str, window: Window, hour: int, previous_hour: int) -> IndexEntry | None:
        """Return the field that ends at ``hour``: one that spans just the step, else the first."""
        matches = [
            IndexEntry(offset, next_offset, *covered)
            for offset, next_offset, forecast in self.lines.get(name, ())
            if (covered := _covered(forecast)) and covered[::2] == (window, hour * HOUR)
        ]
        return min(matches, key=lambda entry: entry.start != previous_hour * HOUR, default=None)


def parse_index(body: bytes, run: datetime, is_wgrib: bool = False) -> Index:
    """Read an index, skipping malformed lines. Raises ``ContentError`` if none is of this run."""
    texts = [line.strip() for line in body.decode("latin-1").splitlines()]
    if is_wgrib:
        texts = [_from_wgrib(match, run) for match in map(_WGRIB_LINE.match, texts) if match]
    matches = [match for match in map(_LINE.fullmatch, texts) if match]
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


def _from_wgrib(match: re.Match[str], run: datetime) -> str:
    """Rewrite a line in the form of edition 2. Only analyses can then be found."""
    offset, stamp, name, kind, value, level, rest = match.groups()
    level = level or {"1": "sfc", "100": f"{value} mb"}.get(kind, "")
    century = f"{run:%Y}"[: 10 - len(stamp)]
    return f"0:{offset}:d={century}{stamp}:{name}:{level}:{'' if 'hr ' in rest else 'anl'}:"


def _next_larger(offsets: list[int]) -> list[int | None]:
    """Return for each line the first later offset beyond its own. U and V may share one."""
    result: list[int | None] = [None] * len(offsets)
    waiting: list[int] = []
    for position, offset in enumerate(offsets):
        while waiting and offsets[waiting[-1]] < offset:
            result[waiting.pop()] = offset
        waiting.append(position)
    return result


@lru_cache(maxsize=256)
def _covered(forecast: str) -> tuple[Window, timedelta, timedelta] | None:
    """Return the window, start and end that a line states. Most of an index's state the same."""
    match = _FORECAST.fullmatch("0 hour fcst" if forecast == "anl" else forecast)
    if not match:
        return None
    start, end = (int(count) * _UNITS[match[3]] for count in (match[1] or match[2], match[2]))
    return _WINDOWS[match[4]], start, end


def requests_for(ranges: Iterable[ByteRange]) -> list[ByteRange]:
    """Join neighbouring ranges into fewer requests. Each range lies whole within one of them."""
    return join_ranges(ranges, ROUND_TRIP_BYTES, _JOIN_LIMIT_BYTES)
