"""The granules that were read for a place and gave nothing: night, cloud, snow.

What a granule did give is in the published documents, so only the blanks are kept here. They are
true whichever tree is being built, and losing them costs only some downloads.
"""

import logging
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import Literal

import msgspec

from sondecast.observed.satellite.listing import Granule
from sondecast.store import write_atomically

log = logging.getLogger(__name__)

Place = tuple[float, float]


class _Blank(msgspec.Struct):
    name: str
    observed_at_s: float
    places: list[int]


class _Stored(msgspec.Struct):
    worst_quality: int
    places: list[Place]
    granules: list[_Blank]
    format_version: Literal[1] = 1


class Blanks:
    """Those since ``since``, under this quality rule. Without a ``path`` nothing is kept."""

    def __init__(self, path: Path | None, worst_quality: int, since: datetime) -> None:
        self._path, self._worst_quality = path, worst_quality
        self._places: dict[tuple[str, float], set[Place]] = defaultdict(set)
        stored = _load(path) if path else None
        # What gave nothing under a stricter rule may give something now.
        if stored and stored.worst_quality >= worst_quality:
            places = dict(enumerate(stored.places))
            for blank in stored.granules:
                if blank.observed_at_s > since.timestamp():
                    its = {places[number] for number in blank.places if number in places}
                    self._places[blank.name, blank.observed_at_s] = its

    def of(self, granule: Granule) -> set[Place]:
        return self._places[granule.name, granule.observed_at.timestamp()]

    def add(self, granule: Granule, places: Iterable[Place]) -> None:
        self.of(granule).update(places)

    def save(self) -> None:
        if self._path is None:
            return
        numbers = {place: n for n, place in enumerate(sorted(set().union(*self._places.values())))}
        granules = [
            _Blank(*key, sorted(numbers[place] for place in places))
            for key, places in self._places.items()
            if places
        ]
        try:
            stored = _Stored(self._worst_quality, list(numbers), granules)
            write_atomically(self._path, msgspec.json.encode(stored))
        except OSError as error:
            log.warning(
                "cannot write %s (%s), so night granules will be read again; make it writable",
                self._path,
                error.strerror,
            )


def _load(path: Path) -> _Stored | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=_Stored)
    except (OSError, ValueError, msgspec.DecodeError):
        return None
