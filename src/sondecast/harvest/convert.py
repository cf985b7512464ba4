"""Convert readings in the provider's terms to ``Columns`` or ``Air``."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

import numpy as np

from sondecast.clock import HOUR
from sondecast.columns import REQUIRED_ALOFT, Columns, Floats, Quantity
from sondecast.feeds.declaration import Window
from sondecast.feeds.parameters import (
    FieldKey,
    FullLevel,
    HalfLevel,
    ModelLevel,
    Parameter,
    PressureLevel,
    VerticalLevel,
)
from sondecast.harvest.readings import Points, Reading, Readings, Warnings
from sondecast.physics import air, thermals
from sondecast.physics.air import DRY_AIR_GAS_CONSTANT_JKGK, GRAVITY_MPS2, ZERO_CELSIUS_K
from sondecast.physics.radio import Air, refractivity
from sondecast.physics.radio.rain import rain_from_echo_mm_h

# What needs only a factor. Where two give the same quantity, the first wins.
_SCALED = {
    Parameter.HEIGHT: (Quantity.HEIGHT_M, 1),
    Parameter.WIND_SPEED: (Quantity.WIND_SPEED_MPS, 1),
    # ECCC's directions are from true north although its flag says otherwise, so none is turned.
    Parameter.WIND_DIRECTION: (Quantity.WIND_DIRECTION_DEG, 1),
    Parameter.GUST: (Quantity.GUST_MPS, 1),
    Parameter.OMEGA: (Quantity.OMEGA_PA_S, 1),
    Parameter.PRESSURE: (Quantity.PRESSURE_PA, 1),
    Parameter.SEA_LEVEL_PRESSURE: (Quantity.SEA_LEVEL_PRESSURE_PA, 1),
    Parameter.CLOUD: (Quantity.CLOUD_PERCENT, 1),
    Parameter.LOW_CLOUD: (Quantity.LOW_CLOUD_PERCENT, 1),
    Parameter.MID_CLOUD: (Quantity.MID_CLOUD_PERCENT, 1),
    Parameter.HIGH_CLOUD: (Quantity.HIGH_CLOUD_PERCENT, 1),
    Parameter.SENSIBLE_HEAT: (Quantity.SENSIBLE_HEAT_FLUX_WM2, 1),
    Parameter.LATENT_HEAT: (Quantity.LATENT_HEAT_FLUX_WM2, 1),
    Parameter.RAIN_RATE: (Quantity.PRECIPITATION_MM_H, 3600),
    Parameter.RAIN_TOTAL: (Quantity.PRECIPITATION_MM_H, 1),
    Parameter.CAPE: (Quantity.CAPE_JKG, 1),
    Parameter.CIN: (Quantity.CIN_JKG, 1),
    Parameter.PBL_DEPTH: (Quantity.PBL_DEPTH_M, 1),
    Parameter.LAND: (Quantity.LAND_SHARE, 1),
    Parameter.FINE_PARTICLES: (Quantity.FINE_PARTICLES_UGM3, 1e9),
    Parameter.SMOKE_DENSITY: (Quantity.SMOKE_SURFACE_UGM3, 1e9),
    Parameter.SMOKE_COLUMN: (Quantity.SMOKE_COLUMN_MGM2, 1e6),
    Parameter.OPTICAL_THICKNESS: (Quantity.AEROSOL_OPTICAL_THICKNESS, 1),
}
_NIGHT_WM2 = {Parameter.SENSIBLE_HEAT: thermals.NIGHT_SENSIBLE_WM2, Parameter.LATENT_HEAT: 0.0}
_RAIN = (Parameter.RAIN_TOTAL, Parameter.RAIN_RATE)
_GUST_TOLERANCE_MPS = 0.1

MOISTURE_FORMS = (
    Parameter.SPECIFIC_HUMIDITY,
    Parameter.DEW_POINT,
    Parameter.DEPRESSION,
    Parameter.RELATIVE_HUMIDITY,
)
"""The forms of humidity that give refractivity, the most direct first."""

_Layer = dict[Parameter, Floats]
_Earlier = tuple[datetime, Floats]
"""The end and the values of the previous step's window, where it begins with this step's."""


@dataclass
class Converter:
    """Converts a run's steps to ``Columns``, in order of time: a window needs the step before."""

    points: Points
    ground_m: Floats
    land_shares: Floats
    warnings: Warnings
    is_classic: bool = False
    """Whether to leave out the corrections that windgram 0.9 does not make."""
    _previous: dict[tuple[FieldKey, Window, datetime], _Earlier] = field(default_factory=dict)

    def next_step(self, valid_at: datetime, readings: Readings) -> Columns:
        layers: dict[VerticalLevel | None, _Layer] = defaultdict(dict)
        previous, self._previous = self._previous, {}
        for key, reading in readings.items():
            earlier = previous.get(series := (key, reading.window, reading.start))
            if earlier and key.parameter in _RAIN and not self.is_classic:
                reading = _never_dipping(reading, valid_at, earlier)
            self._previous[series] = valid_at, reading.values
            values = _over_last_step(reading, valid_at, earlier)
            if reading.window is Window.TOTAL and key.parameter is not Parameter.RAIN_TOTAL:
                values = values / 3600  # A total of watts is in joules, and came per hour.
            is_mean_flux = key.parameter in _NIGHT_WM2 and reading.window is not Window.INSTANT
            if is_mean_flux and not self.is_classic:
                span = valid_at - (earlier[0] if earlier else reading.start)
                values = self._heating_now_wm2(values, key.parameter, span, valid_at)
            layers[key.level][key.parameter] = values
        _merge_half_levels(layers)
        for level, layer in layers.items():
            _turn_wind(layer, readings.get(FieldKey(Parameter.U_WIND, level)))
            if isinstance(level, PressureLevel):
                layer[Parameter.PRESSURE] = np.full_like(self.ground_m, 100 * level.hpa)
        surface = layers[None] | {Parameter.HEIGHT: self.ground_m, Parameter.LAND: self.land_shares}
        _work_out_pressures(layers, surface)
        _reconcile_gusts(surface, self.warnings)
        levels = [_quantities(layers[level]) for level in _in_order(layers)]
        return Columns(valid_at, _quantities(surface), _stacked(levels, self.ground_m))

    def _heating_now_wm2(
        self, mean_wm2: Floats, parameter: Parameter, span: timedelta, valid_at: datetime
    ) -> Floats:
        """Return the heat flux at ``valid_at``, estimated from its mean by the sun's height.

        A mean over several hours would make the thermals come late, and stay too long.
        """
        if span <= HOUR:
            return mean_wm2
        lats, lons = self.points.latitudes, self.points.longitudes
        ratio = thermals.sunshine_ratio(valid_at, span, lats, lons)
        # Water takes days to warm, so its fluxes do not follow the sun.
        ratio = np.where(self.land_shares > 0, np.resize(ratio, mean_wm2.shape), 1)
        now_wm2 = thermals.flux_at_end_wm2(mean_wm2, ratio, _NIGHT_WM2[parameter])
        return now_wm2.astype(mean_wm2.dtype, copy=False)


def radio_air(readings: Readings, points: slice) -> Air:
    """Return the levels at some of the points as ``Air``, in the readings' own precision.

    Refractivity needs the vapour pressure. Going there through the dew point of ``Columns`` would
    cost a whole grid more than unpacking it does.
    """
    layers: dict[VerticalLevel | None, _Layer] = defaultdict(dict)
    for key, reading in readings.items():
        layers[key.level][key.parameter] = values = reading.values[points]
    _merge_half_levels(layers)
    _work_out_pressures(layers, layers[None])
    levels = _in_order(layers)
    stacks = np.empty((4, len(levels), len(values)), values.dtype)
    for number, level in enumerate(levels):
        layer = layers[level]
        height_m, pressure_hpa, temperature_k, vapour_hpa = stacks[:, number]
        height_m[:], temperature_k[:] = layer[Parameter.HEIGHT], layer[Parameter.TEMPERATURE]
        pressure_hpa[:] = (
            level.hpa if isinstance(level, PressureLevel) else layer[Parameter.PRESSURE] / 100
        )
        vapour_hpa[:] = _vapour_hpa(layer, pressure_hpa)
    return Air(*stacks)


def ground_from_pressure_m(column: Air, surface_pa: Floats) -> Floats:
    """Return the ground's height, hydrostatically down from the first level above it."""
    levels_pa = 100 * column.pressure_hpa
    first = (levels_pa <= surface_pa).argmax(axis=0), np.arange(len(surface_pa))
    scale_height_m = DRY_AIR_GAS_CONSTANT_JKGK * column.temperature_k[first] / GRAVITY_MPS2
    depth_m: Floats = scale_height_m * np.log(surface_pa / levels_pa[first])
    return np.asarray(column.height_m[first] - depth_m)


def rain_mm_h(
    parameter: Parameter, reading: Reading, valid_at: datetime, earlier: _Earlier | None = None
) -> Floats:
    """Return the rain from a rate, from a total less the ``earlier`` one, or from reflectivity."""
    values = _over_last_step(reading, valid_at, earlier)
    if parameter is Parameter.REFLECTIVITY:
        return rain_from_echo_mm_h(values)
    return np.maximum(0, values * _SCALED[parameter][1])


def _in_order(levels: Iterable[VerticalLevel | None]) -> list[VerticalLevel]:
    """Return the levels aloft: from the ground up, but hybrid levels by number."""

    def place(level: VerticalLevel) -> float:
        if isinstance(level, PressureLevel):
            return -level.hpa
        return -level.number if isinstance(level, FullLevel) else level.number

    return sorted(filter(None, levels), key=place)


def _merge_half_levels(layers: dict[VerticalLevel | None, _Layer]) -> None:
    """Give each full level the mean height of its two half levels, and take those out."""
    halves = {it: layers.pop(it) for it in list(layers) if isinstance(it, HalfLevel)}
    for level, layer in layers.items():
        if isinstance(level, FullLevel):
            top_m, bottom_m = (halves[half][Parameter.HEIGHT] for half in level.halves)
            layer[Parameter.HEIGHT] = (top_m + bottom_m) / 2


def _work_out_pressures(layers: dict[VerticalLevel | None, _Layer], surface: _Layer) -> None:
    """Give a pressure to each model level that came without one, from the surface's pressure.

    It goes up level by level, by the hypsometric equation with each layer's mean virtual
    temperature.
    """
    lacking = [
        layer
        for level, layer in layers.items()
        if isinstance(level, ModelLevel) and Parameter.PRESSURE not in layer
    ]
    if not lacking:
        return
    # Models number their levels from either end.
    lacking.sort(key=lambda layer: np.fmax.reduce(layer[Parameter.HEIGHT]))
    pressure_pa, below_m, below_k = surface[Parameter.PRESSURE], surface[Parameter.HEIGHT], None
    for layer in lacking:
        hpa, height_m = pressure_pa / 100, layer[Parameter.HEIGHT]
        vapour_share = _vapour_hpa(layer, hpa) / hpa
        virtual_k = air.virtual_temperature_k(layer[Parameter.TEMPERATURE], vapour_share)
        mean_k = virtual_k if below_k is None else (below_k + virtual_k) / 2
        pressure_pa = air.pressure_below_pa(
            pressure_pa, below_m - height_m, mean_k - ZERO_CELSIUS_K
        )
        layer[Parameter.PRESSURE], below_m, below_k = pressure_pa, height_m, virtual_k


def _vapour_hpa(layer: _Layer, pressure_hpa: Floats) -> Floats:
    if (humidity := layer.get(Parameter.SPECIFIC_HUMIDITY)) is not None:
        return refractivity.vapour_from_specific_humidity_hpa(humidity, pressure_hpa)
    temperature_c = layer[Parameter.TEMPERATURE] - ZERO_CELSIUS_K
    if (humidity := layer.get(Parameter.RELATIVE_HUMIDITY)) is not None:
        return refractivity.vapour_from_relative_humidity_hpa(humidity, temperature_c, pressure_hpa)
    depression_k = _depression_k(layer)
    assert depression_k is not None
    return refractivity.vapour_from_dew_point_hpa(temperature_c - depression_k, pressure_hpa)


def _turn_wind(layer: _Layer, u_reading: Reading | None) -> None:
    """Add the wind's speed and its direction from true north to a layer that has components."""
    if u_reading and Parameter.V_WIND in layer:
        wind = layer[Parameter.U_WIND], layer[Parameter.V_WIND]
        if u_reading.grid_bearings_rad is not None:
            wind = air.earth_wind(*wind, u_reading.grid_bearings_rad)
        speed, direction = air.speed_and_direction(*wind)
        layer |= {Parameter.WIND_SPEED: speed, Parameter.WIND_DIRECTION: direction}


def _reconcile_gusts(surface: _Layer, warnings: Warnings) -> None:
    """Raise the hour's strongest gust to its last one, where that is stronger."""
    if Parameter.GUST in surface and Parameter.GUST_NOW in surface:
        strongest, last = surface[Parameter.GUST], surface[Parameter.GUST_NOW]
        too_weak = strongest < last - _GUST_TOLERANCE_MPS
        if too_weak.any():
            warnings.once(
                "gust", "the hour's maximum gust is below its instant gust; using the higher"
            )
            surface[Parameter.GUST] = np.where(too_weak, last, strongest)


def _quantities(layer: _Layer) -> dict[Quantity, Floats]:
    result: dict[Quantity, Floats] = {}
    for parameter, (quantity, factor) in _SCALED.items():
        if parameter in layer and quantity not in result:
            result[quantity] = layer[parameter] * factor
    if Parameter.TEMPERATURE in layer:
        result[Quantity.TEMPERATURE_C] = layer[Parameter.TEMPERATURE] - ZERO_CELSIUS_K
        if (depression_k := _depression_k(layer)) is not None:
            result[Quantity.DEW_POINT_DEPRESSION_K] = depression_k
        if Parameter.RISING_SPEED in layer and Parameter.OMEGA not in layer:
            result[Quantity.OMEGA_PA_S] = air.omega_pa_s(
                layer[Parameter.RISING_SPEED],
                layer[Parameter.PRESSURE],
                layer[Parameter.TEMPERATURE],
            )
    return result


def _depression_k(layer: _Layer) -> Floats | None:
    temperature_k = layer[Parameter.TEMPERATURE]
    if Parameter.DEW_POINT in layer:
        return temperature_k - layer[Parameter.DEW_POINT]
    if Parameter.DEPRESSION in layer:
        return layer[Parameter.DEPRESSION]
    temperature_c = temperature_k - ZERO_CELSIUS_K
    if Parameter.RELATIVE_HUMIDITY in layer:
        humidity = layer[Parameter.RELATIVE_HUMIDITY]
    elif Parameter.SPECIFIC_HUMIDITY in layer and Parameter.PRESSURE in layer:
        humidity = air.relative_humidity_from_specific(
            temperature_c, layer[Parameter.SPECIFIC_HUMIDITY], layer[Parameter.PRESSURE]
        )
    else:
        return None
    return air.depression_from_relative_humidity(temperature_c, humidity)


def _stacked(levels: list[dict[Quantity, Floats]], ground_m: Floats) -> dict[Quantity, Floats]:
    absent, points = np.full_like(ground_m, np.nan), len(ground_m)
    return {
        quantity: np.array([level.get(quantity, absent) for level in levels]).reshape(-1, points)
        for quantity in {*REQUIRED_ALOFT, *(quantity for level in levels for quantity in level)}
    }


def _over_last_step(reading: Reading, valid_at: datetime, earlier: _Earlier | None) -> Floats:
    """Return the mean since the previous step or, for a total, its amount per hour.

    When both windows begin together, the earlier is taken out of the later. Otherwise the
    message's own window is all that is known, and the mean is over that.
    """
    if not reading.window.is_running:
        return reading.values
    whole_h = (valid_at - reading.start) / HOUR
    if not earlier:
        return reading.values / whole_h if reading.window is Window.TOTAL else reading.values
    earlier_end, earlier_values = earlier
    step_h = (valid_at - earlier_end) / HOUR
    if reading.window is Window.TOTAL:
        return (reading.values - earlier_values) / step_h
    return reading.values * (whole_h / step_h) - earlier_values * ((whole_h - step_h) / step_h)


def _never_dipping(rain: Reading, valid_at: datetime, earlier: _Earlier) -> Reading:
    """Return the rain, raised where its total is under the one before.

    Packing can round a total down, and the next step would then show the difference as rain.
    """
    earlier_end, floor = earlier
    if rain.window is Window.AVERAGE:
        floor = floor * ((earlier_end - rain.start) / (valid_at - rain.start))
    return replace(rain, values=np.where(rain.values < floor, floor, rain.values))
