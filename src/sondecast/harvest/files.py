"""A forecast from GRIB files on disk, taking whatever form of each field they have."""

import logging
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from sondecast import grib
from sondecast.clock import utc_text
from sondecast.columns import Columns
from sondecast.config import USUAL_TOP_HPA
from sondecast.contract.maps import RainSource
from sondecast.errors import InputError
from sondecast.feeds.declaration import Window
from sondecast.feeds.parameters import HYBRID, ISOBARIC, Parameter
from sondecast.grib import Field, Grid, Product, Statistic
from sondecast.harvest.convert import MOISTURE_FORMS, Converter
from sondecast.harvest.forecast import (
    Forecast,
    Omission,
    Step,
    forecast_hour,
    is_synthetic,
    lacking,
    note_gaps,
    semantics_of,
)
from sondecast.harvest.ground import Ground, Launches
from sondecast.harvest.plan import top_hpa_over
from sondecast.harvest.readings import (
    LAND,
    TERRAIN,
    Area,
    ImplausibleError,
    Key,
    Points,
    Reading,
    Readings,
    Warnings,
    Where,
    take_reading,
)
from sondecast.harvest.step import HarvestedStep, RainOffer, first_rain
from sondecast.harvest.verify import WINDOWS, is_field

log = logging.getLogger(__name__)

_TOPS_HPA = range(USUAL_TOP_HPA, 299, -50)
# Files that skip the column's top get the next level up instead, so one more is read.
_HIGHEST_READ_HPA = 250
_HOUR = timedelta(hours=1)
_ALOFT = (
    Parameter.HEIGHT,
    Parameter.TEMPERATURE,
    Parameter.DEW_POINT,
    Parameter.DEPRESSION,
    Parameter.RELATIVE_HUMIDITY,
    Parameter.SPECIFIC_HUMIDITY,
    Parameter.U_WIND,
    Parameter.V_WIND,
    Parameter.WIND_SPEED,
    Parameter.WIND_DIRECTION,
    Parameter.OMEGA,
    Parameter.RISING_SPEED,
    Parameter.CLOUD,
)
_UNUSED = (Parameter.GUST_NOW, Parameter.FINE_PARTICLES, Parameter.REFLECTIVITY, Parameter.LAND)
_AT_SURFACE = tuple(parameter for parameter in Parameter if parameter not in _UNUSED)
_TOTALLED = (Parameter.RAIN_TOTAL, Parameter.SENSIBLE_HEAT, Parameter.LATENT_HEAT)
# With no declaration to go by, every provider's "no value" is taken as one.
_MARKERS = {Parameter.DEW_POINT: (0,), Parameter.CAPE: (-1, 9999), Parameter.CIN: (9999,)}
_ORGANIC_MATTER = 62010

Rank = tuple[bool, timedelta, int]


def harvest_files(
    paths: Sequence[Path],
    launches: Launches,
    digest: Callable[[Columns], Step],
    run: datetime | None = None,
    max_steps: int | None = None,
    on_file: Callable[[], None] = lambda: None,
    top_hpa: int = USUAL_TOP_HPA,
) -> Forecast[Step]:
    """``run`` picks one when the files hold several. An incomplete step is left out, by name."""
    warnings = Warnings("local")
    ground = _read_ground(paths, launches, run)
    points = launches.points_on(ground) if ground else launches.points
    run, steps = _one_run(_read_files(paths, points, run, warnings, on_file), run)
    if ground is None:
        raise InputError("the files have no terrain height (HGT at the surface)")
    covered, sites = set(np.flatnonzero(np.isfinite(ground.heights_m)).tolist()), len(ground.cells)
    if not covered:
        return Forecast.covering_nothing(run, sites)

    if not launches.is_classic:
        top_hpa = min(top_hpa, top_hpa_over(launches.highest_m(ground), _TOPS_HPA))
    steps = {valid_at: _trimmed(steps[valid_at], top_hpa) for valid_at in sorted(steps)}
    kept: dict[datetime, Step] = {}
    unusable: dict[int, Omission] = {}
    converter = Converter(launches, ground, warnings)
    for valid_at, readings in steps.items():
        columns = converter.next_step(valid_at, readings)
        gaps, hour = lacking(columns), forecast_hour(valid_at, run)
        if missing := [name for name, where in gaps.items() if where >= covered]:
            log.warning("hour %d is left out: it lacks %s", hour, "; ".join(missing))
        elif len(kept) != max_steps:
            note_gaps(unusable, gaps, hour, sites)
            kept[valid_at] = digest(columns)
    if not kept:
        raise InputError("no step in the files has every field that a windgram needs")
    used = [steps[valid_at] for valid_at in kept]
    kinds = ((key.parameter, reading.window) for step in used for key, reading in step.items())
    semantics = replace(semantics_of(kinds), synthetic=any(map(is_synthetic, used)))
    return Forecast(run, kept, ground, semantics, unusable)


def _read_ground(paths: Sequence[Path], launches: Launches, run: datetime | None) -> Ground | None:
    """From the first terrain and land mask in the files, before any other field is read."""
    where = launches.points if launches.is_classic else launches.corners
    found: dict[Key, tuple[Reading, Grid]] = {}

    def note(path: Path, _: int, field: Field) -> None:
        product = field.product
        if product.member or run not in (None, product.reference_time):
            return
        for key in {TERRAIN, LAND} - found.keys():
            if is_field(product, key) and (
                reading := local_reading(field, key, Window.INSTANT, where, path)
            ):
                found[key] = reading, field.grid

    for path in paths:
        if len(found) < 2:
            fields_in([path], note, lambda: None)
    if TERRAIN not in found:
        return None
    terrain, grid = found[TERRAIN]
    if launches.is_classic:
        return launches.nearest_ground(terrain.values)
    has_mask = LAND in found and where.is_same_on(found[LAND][1], grid)
    return launches.chosen_ground(grid, terrain.values, found[LAND][0].values if has_mask else None)


def _read_files(
    paths: Sequence[Path],
    points: Points,
    run: datetime | None,
    warnings: Warnings,
    on_file: Callable[[], None],
) -> dict[datetime, dict[datetime, Readings]]:
    """The best reading of each field, by run and valid time. Only one file is open at a time."""
    runs: dict[datetime, dict[datetime, Readings]] = defaultdict(lambda: defaultdict(dict))
    ranks: dict[tuple[datetime, datetime, Key], Rank] = {}

    def note(path: Path, _: int, field: Field) -> None:
        product = field.product
        steps = runs[product.reference_time]
        if run not in (None, product.reference_time):
            return
        for key, window in serves_as(product, _keys_at(*product.level), warnings):
            slot, rank = (product.reference_time, product.valid_at, key), rank_of(product, key)
            if key.parameter is Parameter.RAIN_RATE:  # An instant misses the showers between steps.
                rank = (not rank[0], *rank[1:])
            better = slot not in ranks or rank < ranks[slot]
            if better and (reading := local_reading(field, key, window, points, path)):
                steps[product.valid_at][key], ranks[slot] = reading, rank

    fields_in(paths, note, on_file)
    return runs


def fields_in(
    paths: Sequence[Path], note: Callable[[Path, int, Field], None], on_file: Callable[[], None]
) -> None:
    """Give each field to ``note``, with its file and its number there."""
    for path in paths:
        try:
            for number, field in enumerate(grib.read_file(path)):
                note(path, number, field)
        except grib.GribError as error:
            raise InputError(f"{path}: {error}") from error
        on_file()


def _keys_at(kind: int, value: float) -> list[Key]:
    if kind == ISOBARIC:
        return [Key(p, value / 100) for p in _ALOFT if value >= 100 * _HIGHEST_READ_HPA]
    return [Key(parameter) for parameter in _AT_SURFACE]


def serves_as(
    product: Product, keys: list[Key], warnings: Warnings
) -> Iterator[tuple[Key, Window]]:
    """Which of ``keys`` a field can serve as, if any."""
    if product.member:
        warnings.once("members", "the files hold an ensemble; only its control member is used")
        return
    if product.constituent not in (None, _ORGANIC_MATTER) and product.code[1:] != (20, 102):
        return
    for key in keys:
        if is_field(product, key) and (window := _window(product, key.parameter)):
            if (product.valid_at - product.reference_time) % _HOUR:
                warnings.once("minutes", "steps between whole hours are left out")
            else:
                yield key, window


def _window(product: Product, parameter: Parameter) -> Window | None:
    if parameter is Parameter.GUST and product.statistic is Statistic.MAXIMUM:
        return Window.HOUR_MAXIMUM if product.valid_at - product.start <= _HOUR else None
    window = WINDOWS.get(product.statistic)
    if window is Window.INSTANT:
        return None if parameter is Parameter.RAIN_TOTAL else window
    if product.start >= product.valid_at or (window is Window.TOTAL and parameter not in _TOTALLED):
        return None
    return window


def rank_of(product: Product, key: Key) -> Rank:
    """Lowest wins: an instant, else the shortest window, then the more usual code."""
    windowed = product.statistic is not Statistic.INSTANT
    return windowed, product.valid_at - product.start, key.parameter.codes.index(product.code)


def local_reading(
    field: Field, key: Key, window: Window, points: Where, path: Path
) -> Reading | None:
    try:
        markers = _MARKERS.get(key.parameter, ())
        return take_reading(field, key, points, window, field.product.start, markers)
    except ImplausibleError as error:
        log.warning("%s: %s; it is not used", path, error)
        return None


def _one_run(
    runs: dict[datetime, dict[datetime, Readings]], wanted: datetime | None
) -> tuple[datetime, dict[datetime, Readings]]:
    if wanted in runs or (wanted is None and len(runs) == 1):
        run = wanted or next(iter(runs))
        return run, runs[run]
    names = [utc_text(run) for run in sorted(runs)]
    held = ", ".join(names) if len(names) <= 4 else f"{len(names)} runs, {names[0]} to {names[-1]}"
    problem = f"no field of the run {utc_text(wanted)}" if wanted else "more than one run"
    raise InputError(f"the files hold {problem}; choose with --reference-time from {held}")


def _trimmed(readings: Readings, top_hpa: float) -> Readings:
    """Without the levels above the column's top, or a total of rain that a rate makes needless."""
    levels = {key.hpa for key in readings if key.parameter is Parameter.TEMPERATURE and key.hpa}
    top_hpa = max((hpa for hpa in levels if hpa <= top_hpa), default=0)
    kept = {key: reading for key, reading in readings.items() if (key.hpa or top_hpa) >= top_hpa}
    if Key(Parameter.RAIN_RATE) in kept:
        kept.pop(Key(Parameter.RAIN_TOTAL), None)
    return kept


_RAIN = (Parameter.RAIN_RATE, Parameter.RAIN_TOTAL, Parameter.REFLECTIVITY)
_MAP_ALOFT = (Parameter.PRESSURE, Parameter.HEIGHT, Parameter.TEMPERATURE, *MOISTURE_FORMS)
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
class LocalStep:
    reference_time: datetime
    valid_at: datetime
    _entries: _Entries
    _previous_rate: _Entry | None

    @property
    def checksum(self) -> int:
        """It changes when a field of this hour is added or mended."""
        entries = [*self._entries.values(), *filter(None, [self._previous_rate])]
        return zlib.crc32(repr(sorted(entry.checksum for entry in entries)).encode())

    def read(self, area: Area) -> HarvestedStep:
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
        return HarvestedStep(self.reference_time, self.valid_at, grid, readings, *rain)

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


def survey_files(paths: Sequence[Path], on_file: Callable[[], None]) -> list[LocalStep]:
    """Every step that has something aloft, by run and then by hour."""
    steps: dict[tuple[datetime, datetime], _Entries] = defaultdict(dict)
    warnings = Warnings("local")

    def note(path: Path, number: int, field: Field) -> None:
        product = field.product
        for key, window in serves_as(product, _map_keys_at(*product.level), warnings):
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
            hours.append(LocalStep(run, valid_at, shared | entries, rate))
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


def _map_keys_at(kind: int, value: float) -> list[Key]:
    if kind == ISOBARIC:
        return [Key(p, value / 100) for p in _MAP_ALOFT[1:] if value >= 100 * _HIGHEST_HPA]
    if kind == HYBRID:
        return [Key(parameter, hybrid=int(value)) for parameter in _MAP_ALOFT if value >= 1]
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
