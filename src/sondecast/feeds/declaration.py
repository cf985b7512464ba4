"""The shape of a feed's declaration."""

from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto
from typing import Literal

from sondecast.feeds.parameters import Parameter


class Window(Enum):
    """How a field relates to time. Where a window begins is read from each message."""

    INSTANT = auto()
    AVERAGE = auto()
    TOTAL = auto()
    HOUR_MAXIMUM = auto()
    """ECCC's gust: the maximum over the last hour, whatever interval its message states."""


@dataclass(frozen=True)
class Row:
    """One field of a feed."""

    parameter: Parameter
    name: str
    """``VAR:level`` in an index, or its part of a file name. ``{hpa}`` is filled in aloft."""
    window: Window = Window.INSTANT
    optional: bool = False
    confirmed: bool = True
    """False when no real message has shown us its codes, so that unknown ones only warn."""
    markers: tuple[float, ...] = ()
    """Numbers that stand for "no value"."""
    only_hpa: tuple[int, ...] = ()
    """The levels that have it, when not all do."""


@dataclass(frozen=True, kw_only=True)
class Feed:
    slug: str
    label: str
    url: str
    """A format string of ``run`` (a datetime), ``hour``, and ``name`` if each field is a file."""
    gate: int
    """How many requests the host may have at once."""
    run_hours: tuple[int, ...]
    forecast_hours: tuple[int, ...]
    grid: Literal["lat-lon", "rotated lat-lon", "Lambert", "polar stereographic"]
    terrain: Row
    terrain_hour: int | None = None
    """The hour that holds the terrain, when it is not the first forecast hour."""
    surface: tuple[Row, ...]
    """The first row is also the file that shows whether an hour has arrived."""
    levels_hpa: tuple[int, ...]
    aloft: tuple[Row, ...]
    smoke: Literal["radiativelyCoupled", "passive"] | None = None

    @property
    def host(self) -> str:
        return self.url.split("/")[2]

    @property
    def is_indexed(self) -> bool:
        """Whether an hour is one large file with an ``.idx``, rather than a file per field."""
        return "{name}" not in self.url

    def runs_at(self, instant: datetime) -> bool:
        return instant.hour in self.run_hours and not instant.timestamp() % 3600

    def hour_before(self, hour: int) -> int:
        """The previous step of the schedule; 0 before the first."""
        return max((earlier for earlier in self.forecast_hours if earlier < hour), default=0)

    def file_url(self, run: datetime, hour: int, name: str = "") -> str:
        return self.url.format(run=run, hour=hour, name=name)

    def probe_url(self, run: datetime, hour: int) -> str:
        url = self.file_url(run, hour, self.surface[0].name)
        return f"{url}.idx" if self.is_indexed else url
