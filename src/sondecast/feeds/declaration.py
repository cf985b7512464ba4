"""The types in which a model's feed is declared: its addresses, schedule, grid and fields."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from enum import Enum, auto
from typing import Literal, NamedTuple

from sondecast.clock import utc_text
from sondecast.feeds.hosts import Limits
from sondecast.feeds.parameters import (
    FieldKey,
    FullLevel,
    HalfLevel,
    ModelLevel,
    Parameter,
    PressureLevel,
    VerticalLevel,
)


class Window(Enum):
    """How a field relates to time. Where a window begins is read from each message."""

    INSTANT = auto()
    AVERAGE = auto()
    TOTAL = auto()
    HOUR_MAXIMUM = auto()
    """The maximum over the last hour, whatever interval its message states."""

    @property
    def is_running(self) -> bool:
        """Whether it may include the steps before, whose share must then be taken out."""
        return self in (Window.AVERAGE, Window.TOTAL)


class Layout(Enum):
    """How a provider puts the fields of one step into files."""

    INDEXED = auto()
    """A large file, with an ``.idx`` beside it that says where each field is."""
    FILE_PER_FIELD = auto()
    INVENTORIED = auto()
    """A ``.grb`` file of modest size. If its ``.inv`` fails, the whole file is fetched."""


class Saving(Enum):
    """Which part of a provider's messages is enough for a few points."""

    PREFIX = auto()
    """Complex packing: all up to the last wanted point."""
    BLOCKS = auto()
    """JPEG 2000: the packets' headers, and some of their code-blocks."""


@dataclass(frozen=True)
class Row:
    """One line of a feed's table of fields. A row aloft stands for a field on every level."""

    parameter: Parameter
    name: str
    """``VAR:level`` in an index, or its part of a file name. Aloft it has ``{hpa}``, or
    ``{hybrid}`` on a model's own levels."""
    window: Window = Window.INSTANT
    since_run: bool = False
    """Whether a total begins with the run, should its message not say."""
    optional: bool = False
    confirmed: bool = True
    """False when no real message has shown us its codes, so that unknown ones only warn."""
    markers: tuple[float, ...] = ()
    """Numbers that stand for "no value"."""
    markers_up_to: float | None = None
    """This number and all below it stand for "no value"."""
    only_hpa: tuple[int, ...] = ()
    """The levels that have it, when not all do."""
    from_hour: int = 0
    """The first forecast hour in which it means anything."""
    short_runs_until: int | None = None
    """The last forecast hour that has it in the feed's short runs, if it ends before they do."""
    part: str = ""
    """Which of an hour's indexed files holds it, when there are several."""
    factor: float = 1.0
    """What corrects a field that is not in the unit, or has not the sign, that we use."""
    factor_until: datetime | None = None
    """The last run that needs ``factor``, if the provider has since changed the unit."""
    aerosol: int | None = None
    """From code table 4.230, where several aerosols share a parameter."""

    def factor_in(self, run: datetime) -> float:
        return 1.0 if self.factor_until and run > self.factor_until else self.factor


class DeclaredField(NamedTuple):
    """A row on one level: a single field that can be asked for."""

    row: Row
    level: VerticalLevel | None = None

    @property
    def key(self) -> FieldKey:
        return FieldKey(self.row.parameter, self.level)

    @property
    def name(self) -> str:
        """The provider's name for the field."""
        if isinstance(self.level, ModelLevel | HalfLevel):
            return self.row.name.format(hybrid=self.level.number)
        return self.row.name.format(hpa=self.level and self.level.hpa)


@dataclass(frozen=True)
class Domain:
    """Where the grid lies, for choosing models offline. A build goes by each message's own."""

    columns: int
    rows: int
    south_west: tuple[float, float]
    step: float
    """In degrees, but in metres on a Lambert grid."""
    south_pole: tuple[float, float] | None = None
    lambert: tuple[float, float] | None = None
    """The standard parallel and the central meridian."""
    is_scanned_southward: bool = False

    @property
    def kind(self) -> str:
        return "Lambert" if self.lambert else "rotated lat-lon" if self.south_pole else "lat-lon"


@dataclass(frozen=True)
class MeshDomain:
    """Where an unstructured mesh has values, roughly. A build goes by its coordinates."""

    outline: tuple[tuple[float, float], ...] = ()
    """The latitudes and longitudes of a polygon just inside its rim; none for the whole earth."""
    kind = "unstructured"


@dataclass(frozen=True)
class Thinning:
    """The hours of a feed that have only a few levels, and lack some fields."""

    hours: tuple[int, ...]
    levels_hpa: tuple[int, ...]
    lacking: tuple[Parameter, ...]


@dataclass(frozen=True)
class ShortRuns:
    """The hour at which a feed's runs end, apart from those at ``long_run_hours``."""

    last_hour: int
    long_run_hours: tuple[int, ...]


@dataclass(frozen=True)
class FeedEnd:
    """The end of a feed that its provider has stopped."""

    last_run: datetime
    successor: str


@dataclass(frozen=True)
class Filter:
    """A script that cuts a box out of an indexed file's fields. It takes the index's names."""

    url: str
    pause_s: int
    """What its provider asks for between requests."""
    kept_days: int
    """It may refuse a run that is older."""
    renamed: tuple[tuple[str, str], ...] = ()
    """The variables that it knows by another name, each with that name."""
    extra_hours: tuple[int, ...] = ()
    """Steps between the feed's own, which only a cut makes cheap enough."""

    @property
    def limits(self) -> Limits:
        return Limits(f"the filter at {self.url.split('/')[2]}", per_minute=60 // self.pause_s)


class Credit(NamedTuple):
    """What a provider's licence asks to be shown wherever its numbers are."""

    text: str
    licence_url: str

    def __str__(self) -> str:
        return f"{self.text} ({self.licence_url})"


@dataclass(frozen=True, kw_only=True)
class Feed:
    """A weather model as its provider publishes it."""

    slug: str
    label: str
    provider: str
    credit: Credit | None = None

    bases: tuple[str, ...]
    """Addresses that hold the same files, the provider's own first."""
    path: str
    """A format string of ``run`` (a datetime), ``hour``, and a row's ``name`` or ``part``."""
    layout: Layout = Layout.INDEXED
    saving: Saving | None = None
    """Without it, messages are fetched whole."""
    filter: Filter | None = None
    gate: int
    """How many requests each host may have at once."""

    run_hours: tuple[int, ...] = (0, 6, 12, 18)
    forecast_hours: tuple[int, ...]
    short_runs: ShortRuns | None = None
    lag_hours: float
    """How long after its reference time a run is usually published."""

    domain: Domain | MeshDomain
    coordinates: tuple[Row, ...] = ()
    """The latitudes and then the longitudes of a mesh's cells, which are in the terrain's hour."""
    grid_km: float
    field_mib: float
    """The usual download for one field of one step, for estimates."""

    terrain: Row | None
    """Without it, a feed makes no windgram, and its ground is found from the surface pressure."""
    terrain_hour: int | None = None
    """The hour that holds the terrain, when it is not the first forecast hour."""
    terrain_check: Row | None = None
    """The surface pressure of that hour, where the terrain's unit cannot be trusted."""
    land_mask: Row | None = None
    """It is read in the terrain's hour."""
    surface: tuple[Row, ...]
    """Where each field is a file, the first also shows whether an hour has arrived."""

    levels_hpa: tuple[int, ...] = ()
    """The pressure levels to read. Those declared here are the ones that windgram 0.9 takes."""
    lower_hpa: tuple[int, ...] = ()
    """The levels between those and the sea, which all physics but ``classic`` adds."""
    higher_hpa: tuple[int, ...] = ()
    """The further levels that a raised column top can take."""
    model_levels: tuple[int, ...] = ()
    """The model's own levels, for a feed that is read on those and not on pressure levels."""
    higher_model_levels: tuple[int, ...] = ()
    """For each of ``higher_hpa``, the model level that is above it even over the lowest ground."""
    half_level_heights: Row | None = None
    """With it, ``model_levels`` lie midway between these. It is read in the terrain's hour."""
    aloft: tuple[Row, ...] = ()
    """On model levels it may leave out the pressure, if ``surface`` has it: it is worked out."""
    thinning: Thinning | None = None

    members: int | None = None
    smoke: Literal["radiativelyCoupled", "passive"] | None = None
    experimental: bool = False
    is_on_request: bool = False
    """Whether it is so large that it is built only when it is named."""
    is_implied: bool = True
    """Whether settings that name no models may take it. They must not gain one by an upgrade."""
    sunset: FeedEnd | None = None

    # No declaration gives the rest. They record what a club's settings have changed.
    skipped_run_hours: tuple[int, ...] = ()
    """The provider's runs that a club's schedule has taken out of ``run_hours``."""
    is_daylight_only: bool = False
    """Whether a club's schedule skips those of ``forecast_hours`` that fall at night."""
    is_essential_only: bool = False
    """Whether a club's schedule has taken out rows that no verdict uses."""
    extra_hours: tuple[int, ...] = ()
    """Those of ``forecast_hours`` that are left out unless the filter gives them."""
    added_hpa: tuple[int, ...] = ()
    """The levels that ``with_levels`` has put among ``levels_hpa``."""

    @property
    def url(self) -> str:
        return self.bases[0] + self.path

    @property
    def provider_run_hours(self) -> tuple[int, ...]:
        return tuple(sorted((*self.run_hours, *self.skipped_run_hours)))

    @property
    def is_indexed(self) -> bool:
        return self.layout is not Layout.FILE_PER_FIELD

    @property
    def levels(self) -> list[VerticalLevel]:
        own = FullLevel if self.half_level_heights else ModelLevel
        return [*map(PressureLevel, self.levels_hpa), *map(own, self.model_levels)]

    @property
    def height_fields(self) -> list[DeclaredField]:
        """The heights of the half levels round each level, which are read once in a run."""
        if not (row := self.half_level_heights):
            return []
        halves = (half for number in self.model_levels for half in FullLevel(number).halves)
        return [DeclaredField(row, half) for half in dict.fromkeys(halves)]

    @property
    def ground_fields(self) -> list[DeclaredField]:
        """The fields that are read once in a run, the terrain first."""
        rows = self.terrain, self.terrain_check, self.land_mask
        return [DeclaredField(row) for row in rows if row]

    @property
    def rows(self) -> list[Row]:
        once = (field.row for field in self.ground_fields + self.height_fields)
        return [*once, *self.coordinates, *self.surface, *self.aloft]

    @property
    def first_read_hour(self) -> int:
        return self.forecast_hours[0] if self.terrain_hour is None else self.terrain_hour

    def why_not(self, run: datetime | None) -> str | None:
        """Return why the feed cannot have this run (a new one, if ``None``), or else ``None``."""
        if self.sunset and not (run and run <= self.sunset.last_run):
            return (
                f"{self.label} ended with its run of {utc_text(self.sunset.last_run)}; use "
                f"{self.sunset.successor}, or replay an earlier run with --reference-time"
            )
        if run and (run.hour not in self.provider_run_hours or run.timestamp() % 3600):
            hours = ", ".join(f"{hour:02}" for hour in self.provider_run_hours)
            return f"{self.label} has no run at {utc_text(run)}; it runs at {hours} UTC"
        return None

    def last_hour(self, run: datetime, row: Row | None = None) -> int:
        """Return the last hour of a run, or the last in which it has ``row``."""
        if self.short_runs and run.hour not in self.short_runs.long_run_hours:
            return (row and row.short_runs_until) or self.short_runs.last_hour
        return self.forecast_hours[-1]

    def hour_before(self, hour: int) -> int:
        """Return the hour of the previous step, or 0 before the first."""
        return max((earlier for earlier in self.forecast_hours if earlier < hour), default=0)

    def fields_at(self, hour: int) -> list[DeclaredField]:
        """Return the fields that a step has: those at the surface, then each level's.

        The fields of an added level are optional, as no real file has confirmed all of them.
        """
        fields = [DeclaredField(row) for row in self.surface]
        for level in self.levels:
            is_added = isinstance(level, PressureLevel) and level.hpa in self.added_hpa
            rows = (replace(row, optional=True) if is_added else row for row in self.aloft)
            fields += [DeclaredField(row, level) for row in rows]
        return [field for field in fields if self._offers(field.row, field.key.hpa, hour)]

    def first_hour_like(self, hour: int) -> int:
        """Return one hour that stands for all with the same fields as this."""
        start = max(row.from_hour for row in (*self.surface, *self.aloft))
        thinned = self.thinning.hours if self.thinning else ()
        alike = (it for it in range(start, hour) if (it in thinned) == (hour in thinned))
        return next(alike, hour)

    def _offers(self, row: Row, hpa: float | None, hour: int) -> bool:
        if hour < row.from_hour or (hpa is not None and row.only_hpa and hpa not in row.only_hpa):
            return False
        thinning = self.thinning
        if thinning and hour in thinning.hours:
            return row.parameter not in thinning.lacking and hpa in (None, *thinning.levels_hpa)
        return True

    def with_levels(self, levels_hpa: Iterable[int]) -> "Feed":
        """Return the feed with these pressure levels too, or the model levels that reach them."""
        if self.model_levels:
            above = dict(zip(self.higher_hpa, self.higher_model_levels, strict=True))
            numbers = *self.model_levels, *(above[hpa] for hpa in levels_hpa)
            return replace(self, model_levels=tuple(dict.fromkeys(numbers)))
        added = {*levels_hpa} - {*self.levels_hpa}
        return replace(
            self,
            levels_hpa=tuple(sorted({*self.levels_hpa, *added}, reverse=True)),
            added_hpa=(*self.added_hpa, *sorted(added)),
        )

    def without_extra_hours(self, from_hour: int = 0) -> "Feed":
        """Return the feed without those of its extra hours that are this one or later."""
        lost = {hour for hour in self.extra_hours if hour >= from_hour}
        return replace(
            self,
            forecast_hours=tuple(hour for hour in self.forecast_hours if hour not in lost),
            extra_hours=tuple(hour for hour in self.extra_hours if hour not in lost),
        )

    def file_url(self, run: datetime, hour: int, name: str = "", part: str = "") -> str:
        return self.url.format(run=run, hour=hour, name=name, part=part)

    def index_url(self, run: datetime, hour: int, part: str = "") -> str:
        url = self.file_url(run, hour, part=part)
        return f"{url[:-3]}inv" if self.layout is Layout.INVENTORIED else f"{url}.idx"

    def probe_urls(self, run: datetime, hour: int) -> list[str]:
        """Return the addresses of the files that show that an hour has arrived."""
        if not self.is_indexed:
            return [self.file_url(run, hour, self.surface[0].name)]
        parts = dict.fromkeys(row.part for row in (*self.surface, *self.aloft))
        return [self.index_url(run, hour, part) for part in parts]
