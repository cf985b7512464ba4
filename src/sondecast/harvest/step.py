"""Harvest one step of a run, at points or over an area, for a map or a contact's weather."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import numpy as np

from sondecast.clock import HOUR, utc_text
from sondecast.columns import Columns, Floats, Quantity
from sondecast.contract.maps import RainSource
from sondecast.errors import InputError
from sondecast.feeds.declaration import DeclaredField, Feed
from sondecast.feeds.parameters import TERRAIN, FieldKey, ModelLevel, Parameter
from sondecast.grib import Grid
from sondecast.harvest.convert import Converter, ground_from_pressure_m, radio_air, rain_mm_h
from sondecast.harvest.download import NotPublishedError, downloading
from sondecast.harvest.readings import Readings, StepReader, Warnings, Where, any_synthetic
from sondecast.physics.radio import Air
from sondecast.wire import CutShortError, FetchError, Session
from sondecast.wire.errors import StoppedError

log = logging.getLogger(__name__)

RAIN_FORMS = (Parameter.RAIN_RATE, Parameter.RAIN_TOTAL, Parameter.REFLECTIVITY)

# Beyond a feed's usual lag, this is how long an hour may still be expected.
_PATIENCE = timedelta(hours=1.5)


@dataclass(frozen=True)
class HarvestedStep:
    """The verified fields of one step, which can be taken as ``Air`` or as ``Columns``."""

    reference_time: datetime
    valid_at: datetime
    grid: Grid
    where: Where
    readings: Readings
    """Every field but the rain."""
    rain_mm_h: Floats | None
    rain_source: RainSource

    @property
    def ground_m(self) -> Floats:
        if TERRAIN in self.readings:
            return self.readings[TERRAIN].values
        surface_pa = self.readings[FieldKey(Parameter.PRESSURE)].values
        return ground_from_pressure_m(self.air(), surface_pa)

    @property
    def is_on_native_levels(self) -> bool:
        return any(isinstance(key.level, ModelLevel) for key in self.readings)

    @property
    def is_synthetic(self) -> bool:
        return any_synthetic(self.readings)

    def air(self, points: slice = slice(None)) -> Air:
        """Return the levels for radio. Take a large area in parts, to hold it in memory once."""
        return radio_air(self.readings, points)

    def columns(self) -> Columns:
        """Return the surface and the levels as a windgram has them.

        With no earlier step to subtract, an average is the mean over its message's whole window.
        """
        ground_m, points = self.ground_m, self.where.points_on(self.grid)
        converter = Converter(points, ground_m, np.ones_like(ground_m), Warnings("map"))
        columns = converter.next_step(self.valid_at, self.readings)
        rain = {} if self.rain_mm_h is None else {Quantity.PRECIPITATION_MM_H: self.rain_mm_h}
        return replace(columns, surface={**columns.surface, **rain})


def harvest_step(
    feed: Feed, run: datetime, hour: int, where: Where, session: Session
) -> HarvestedStep:
    """Download one step of a feed.

    Raises ``NotPublishedError`` when waiting may help, and other errors when the step is broken.
    """
    if reason := feed.why_not(run):
        raise InputError(reason)
    if hour not in feed.forecast_hours or hour > feed.last_hour(run):
        raise InputError(
            f"the {feed.label} run of {utc_text(run)} has no hour {hour}; "
            f"it ends with hour {feed.last_hour(run)}"
        )
    try:
        with downloading(feed, run, session, Warnings(feed.slug)) as download:
            reader, earlier_rain = download.step(hour), None
            ground = reader if feed.terrain_hour is None else download.step(feed.terrain_hour)
            # Read alone and first, the terrain sets the grid, and loads the decoder for the rest.
            terrain = ground.read(feed.ground_fields[:1], where)
            for row in feed.surface:
                if row.parameter is Parameter.RAIN_RATE and hour < row.from_hour:
                    earlier = replace(download, run=run - row.from_hour * HOUR)
                    earlier_rain = earlier.step(hour + row.from_hour), DeclaredField(row)
            return read_step(reader, run, hour, feed.fields_at(hour), where, terrain, earlier_rain)
    except FetchError as error:
        if _is_absence(error):
            deadline = run + feed.lag_hours * HOUR + _PATIENCE
            raise NotPublishedError(f"it is not published: {error}", deadline) from error
        raise


def read_step(
    reader: StepReader,
    run: datetime,
    hour: int,
    fields: Sequence[DeclaredField],
    where: Where,
    terrain: Readings,
    earlier_rain: tuple[StepReader, DeclaredField] | None,
) -> HarvestedStep:
    """Read a step's fields, and the best form of its rain that can be had.

    ``earlier_rain`` is the rate at the same instant in an earlier run, for a step that has none.
    """
    rain = {it.row.parameter: (reader, it) for it in fields if it.row.parameter in RAIN_FORMS}
    readings = terrain | reader.read([it for it in fields if it.row.parameter not in rain], where)
    valid_at = run + hour * HOUR
    forms: list[tuple[RainSource, tuple[StepReader, DeclaredField] | None]] = [
        ("model", rain.get(Parameter.RAIN_RATE)),
        ("model", rain.get(Parameter.RAIN_TOTAL)),
        ("previousRun", earlier_rain),
        ("reflectivity", rain.get(Parameter.REFLECTIVITY)),
    ]
    offered = ((source, *form) for source, form in forms if form)
    assert reader.grid
    return HarvestedStep(
        run, valid_at, reader.grid, where, readings, *_first_rain(offered, where, valid_at)
    )


def _first_rain(
    offered: Iterator[tuple[RainSource, StepReader, DeclaredField]],
    where: Where,
    valid_at: datetime,
) -> tuple[Floats | None, RainSource]:
    """Return the first rain that can be read. A step without rain is better than no step."""
    for source, reader, field in offered:
        try:
            if reading := reader.read([field], where).get(field.key):
                return rain_mm_h(field.row.parameter, reading, valid_at), source
        except StoppedError:
            raise
        except FetchError as error:
            if source != "previousRun" or not _is_absence(error):
                log.warning("going on without %s: %s", field.row.parameter.label, error)
    return None, "unknown"


def _is_absence(error: FetchError) -> bool:
    return error.is_absence or isinstance(error, CutShortError)
