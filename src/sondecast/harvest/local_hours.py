"""Hours of air from GRIB files on disk. Headers are read first, and values an hour at a time."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sondecast import grib
from sondecast.clock import utc_text
from sondecast.contract.maps import RainSource
from sondecast.errors import InputError
from sondecast.feeds.declaration import Window
from sondecast.feeds.parameters import HYBRID, ISOBARIC, Parameter
from sondecast.grib import Field, Grid
from sondecast.harvest.convert import MOISTURE_FORMS
from sondecast.harvest.hour import HourOfAir, RainOffer, first_rain
from sondecast.harvest.local import Rank, fields_in, local_reading, rank_of, serves_as
from sondecast.harvest.readings import TERRAIN, Area, Key, Reading, Warnings

_RAIN = (Parameter.RAIN_RATE, Parameter.RAIN_TOTAL, Parameter.REFLECTIVITY)
_ALOFT = (Parameter.PRESSURE, Parameter.HEIGHT, Parameter.TEMPERATURE, *MOISTURE_FORMS)
_HIGHEST_HPA = 400
_LEAST_LEVELS = 3
# Of a model's own levels, the lowest 14 are read, and more if those do not reach this far up.
_NATIVE_LEVELS, _NATIVE_DEPTH_M = 14, 2400


class _Entry(NamedTuple):
    """Where a field is. Keeping the field itself would keep its file open."""

    path: Path
    number: int
    window: Window
    rank: Rank
    grid: Grid
    checksum: int
    middle_value: float


_Entries = dict[Key, _Entry]


@dataclass(frozen=True)
class LocalHour:
    reference_time: datetime
    valid_at: datetime
    _entries: _Entries
    _previous_rate: _Entry | None

    @property
    def checksum(self) -> int:
        """It changes when a field of this hour is added or mended."""
        entries = [*self._entries.values(), *filter(None, [self._previous_rate])]
        return zlib.crc32(repr(sorted(entry.checksum for entry in entries)).encode())

    def read(self, area: Area) -> HourOfAir:
        """Raises ``InputError``, naming what the files lack."""
        levels = _native_levels(self._entries) or _complete_levels(self._entries, native=False)
        if len(levels) < _LEAST_LEVELS:
            raise InputError(
                f"the files lack {_LEAST_LEVELS} levels with height (HGT), temperature (TMP) and "
                "humidity (SPFH, DPT or RH), and on native levels pressure (PRES) too"
            )
        if TERRAIN not in self._entries:
            raise InputError("the files lack the terrain height (HGT at the surface)")
        grid, opened = self._entries[levels[0][0]].grid, _Opener()

        def reading(key: Key, entry: _Entry) -> Reading | None:
            if not area.is_same_on(grid, entry.grid):
                raise InputError(
                    f"{entry.path} has {key} on another grid ({entry.grid}) than the rest "
                    f"({grid}); give each model's files, and each cut of one, on their own"
                )
            return local_reading(opened(entry), key, entry.window, area, entry.path)

        keys = sorted([TERRAIN, *(k for level in levels for k in level)], key=self._file_order)
        readings = {}
        for key in keys:
            if not (found := reading(key, self._entries[key])):
                raise InputError(f"{self._entries[key].path} has no usable {key}")
            readings[key] = found
        rain = first_rain(self._rain_offers(reading), self.valid_at)
        return HourOfAir(self.reference_time, self.valid_at, grid, readings, *rain)

    def _file_order(self, key: Key) -> tuple[Path, int]:
        return self._entries[key][:2]

    def _rain_offers(self, read: Callable[[Key, _Entry], Reading | None]) -> Iterator[RainOffer]:
        rate, total, echo = (self._entries.get(Key(parameter)) for parameter in _RAIN)
        offers: list[tuple[RainSource, Parameter, _Entry | None]] = [
            ("model", Parameter.RAIN_RATE, rate),
            ("model", Parameter.RAIN_TOTAL, total),
            ("previousRun", Parameter.RAIN_RATE, self._previous_rate),
            ("reflectivity", Parameter.REFLECTIVITY, echo),
        ]
        for source, parameter, entry in offers:
            if entry:
                yield source, parameter, partial(read, Key(parameter), entry)


def survey_files(paths: Sequence[Path], on_file: Callable[[], None]) -> list[LocalHour]:
    """Every step that has something aloft, by run and then by hour."""
    steps: dict[tuple[datetime, datetime], _Entries] = defaultdict(dict)
    warnings = Warnings("local")

    def note(path: Path, number: int, field: Field) -> None:
        product = field.product
        for key, window in serves_as(product, _keys_at(*product.level), warnings):
            entries, rank = steps[product.reference_time, product.valid_at], rank_of(product, key)
            is_better = key not in entries or rank < entries[key].rank
            if is_better and not _is_placeholder(field, key):
                is_level_height = key.hybrid and key.parameter is Parameter.HEIGHT
                middle = _middle_value(field) if is_level_height else 0.0
                entries[key] = _Entry(
                    path, number, window, rank, field.grid, field.checksum(), middle
                )

    fields_in(paths, note, on_file)
    terrains = [entries[TERRAIN] for entries in steps.values() if TERRAIN in entries]
    hours = []
    for (run, valid_at), entries in sorted(steps.items()):
        if aloft := next((entry for key, entry in entries.items() if key.is_aloft), None):
            # Some providers give the terrain only once.
            fitting = [it for it in terrains if it.grid.lattice == aloft.grid.lattice]
            shared = {TERRAIN: fitting[0]} if fitting else {}
            previous = (
                steps.get((run - timedelta(hours=1), valid_at), {}) if run == valid_at else {}
            )
            rate = previous.get(Key(Parameter.RAIN_RATE))
            hours.append(LocalHour(run, valid_at, shared | entries, rate))
        elif entries.keys() - {TERRAIN} and (valid_at, valid_at) not in steps:
            warnings.once(valid_at, f"{utc_text(valid_at)} is left out: it has no levels")
    return hours


class _Opener:
    """Keeps the last file's headers, as its fields are asked for together."""

    def __init__(self) -> None:
        self._path: Path | None = None
        self._fields: list[Field] = []

    def __call__(self, entry: _Entry) -> Field:
        if entry.path != self._path:
            self._path, self._fields = entry.path, grib.read_file(entry.path)
        found = self._fields[entry.number : entry.number + 1]
        if not found or found[0].checksum() != entry.checksum:
            raise InputError(f"{entry.path} changed while it was being read; try again")
        return found[0]


def _keys_at(kind: int, value: float) -> list[Key]:
    if kind == ISOBARIC:
        return [Key(p, value / 100) for p in _ALOFT[1:] if value >= 100 * _HIGHEST_HPA]
    if kind == HYBRID:
        return [Key(parameter, hybrid=int(value)) for parameter in _ALOFT if value >= 1]
    return [TERRAIN, *map(Key, _RAIN)]


def _is_placeholder(field: Field, key: Key) -> bool:
    """A model that has not yet taken a step has made no rain, whatever the weather."""
    is_at_start = field.product.valid_at == field.product.reference_time
    return key.parameter is Parameter.RAIN_RATE and is_at_start and field.constant == 0


def _middle_value(field: Field) -> float:
    place = field.grid.located_lattice().middle()
    return float(np.nan_to_num(field.sample(*place)[0]))


def _complete_levels(entries: _Entries, *, native: bool) -> list[list[Key]]:
    """The keys to read of each level that has all it needs, its height first. Lowest first."""
    heights = [key for key in entries if key.parameter is Parameter.HEIGHT and key.is_aloft]
    heights.sort(key=lambda key: (entries[key].middle_value, key.hybrid or -(key.hpa or 0)))
    needs = [(Parameter.HEIGHT,), (Parameter.TEMPERATURE,), MOISTURE_FORMS]
    needs += [(Parameter.PRESSURE,)] * native
    levels = []
    for height in (key for key in heights if bool(key.hybrid) == native):
        choices = ([height._replace(parameter=form) for form in forms] for forms in needs)
        keys = [key for forms in choices for key in [k for k in forms if k in entries][:1]]
        if len(keys) == len(needs):
            levels.append(keys)
    return levels


def _native_levels(entries: _Entries) -> list[list[Key]]:
    levels = _complete_levels(entries, native=True)
    if len(levels) < _LEAST_LEVELS:
        return []
    heights_m = np.array([entries[level[0]].middle_value for level in levels])
    too_low = int((heights_m < heights_m[0] + _NATIVE_DEPTH_M).sum())
    return levels[: max(_NATIVE_LEVELS, too_low + 1)]
