"""Make a scenario's weather hour by hour, and derive its profile as a real forecast's is.

This stands in for a weather model, and does the one thing that a hand-written sounding cannot: it
lets the warming ground mix the air above it. Every scenario has the same place and day.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sondecast.clock import time_zone, utc_text
from sondecast.columns import Columns, Floats, Quantity
from sondecast.contract.encoding import LATEST_VERSION, Version
from sondecast.contract.profile import ProfileHead, ProfileSite, Run, Semantics
from sondecast.physics.air import DRY_LAPSE_K_PER_M, standard_height_m
from sondecast.physics.thermals import Physics
from sondecast.soaring.profiles import derive_ensemble_step, derive_step, encode_profile
from sondecast.soaring.scenarios.recipe import HOURS, Curve, Scenario
from sondecast.soaring.source import columns_of

_MODEL = "synthetic"
# A day long past, so that no change of clock rules moves it and nobody takes it for a forecast.
_RUN = datetime(2000, 6, 21, tzinfo=UTC)
_LATITUDE, _LONGITUDE, _ZONE = 47.0, 8.0, "Europe/Zurich"


_PRESSURES_HPA = range(1000, 575, -25)
_STANDARD_HEIGHTS_M = np.array([standard_height_m(100 * hpa) for hpa in _PRESSURES_HPA])
_STANDARD_HPA, _METRES_PER_HPA = 1013.25, 8.3
# Air at 2 m is warmer than the mixed layer above it, by about 1 K in strong sunshine.
_EXCESS_K_PER_WM2 = 1 / 300
_DEW_POINT_LAPSE_K_PER_M = 0.0018
# A calm evening keeps a residual layer over the cooling ground; a squall sweeps it away.
_WARMTH_KEPT_PER_HOUR_BY_WIND_MPS = {7.0: 0.9, 10.0: 0.0}
_MOISTURE_KEPT_PER_HOUR = 0.5
# Cumulus fills only part of its layer, so thermals alone never saturate a level.
_CUMULUS_DEPRESSION_K = 1.0
_MOISTURE_FULLY_MIXED_K = 1.0


def profile_bytes(
    scenario: Scenario, version: Version = LATEST_VERSION, physics: Physics = "corrected"
) -> bytes:
    """Return the scenario's profile document, marked as synthetic."""
    site = ProfileSite(scenario.id, scenario.title, _LATITUDE, _LONGITUDE, scenario.ground_m, _ZONE)
    run = Run(_RUN, _RUN, scenario.members)
    members = [list(_steps(scenario, share)) for share in np.linspace(0, 1, scenario.members or 1)]
    semantics = Semantics(
        gust="instant" if "windGustMps" in scenario.surface else None,
        precipitation="instantRate",
        # The recipe's heating is what is left under its smoke.
        smoke="radiativelyCoupled" if scenario.smoke else None,
        physics=physics,
        synthetic=True,
    )
    head = ProfileHead(
        schema_version=version, model=_MODEL, run=run, site=site, semantics=semantics
    )
    steps = (
        derive_ensemble_step(_side_by_side(points), scenario.members, physics, version)
        if scenario.members
        else derive_step(points[0], physics, version)
        for points in zip(*members, strict=True)
    )
    return encode_profile(head, steps, 0)


def broken_expectations(scenario: Scenario) -> list[str]:
    """Describe each expectation that the scenario's profile does not meet.

    They are checked on contract 2 with corrected physics, whichever is written.
    """
    hours = dict(zip(HOURS, json.loads(profile_bytes(scenario, 2))["hours"], strict=True))
    return [fault for expected in scenario.expectations if (fault := expected.fault(hours))]


class _MixedLayer:
    """The warmth and moisture that thermals have added to each level so far."""

    def __init__(self) -> None:
        self._warmth_k = self._moisture_k = np.zeros_like(_STANDARD_HEIGHTS_M)

    def stir(
        self, air: dict[str, Floats], surface: Mapping[str, float], above_m: Floats
    ) -> dict[str, Floats]:
        """Advance an hour. Return ``air`` warmed to the ground's dry adiabat, with its moisture."""
        excess_k = _EXCESS_K_PER_WM2 * max(0, surface["sensibleHeatFluxWm2"])
        adiabat_c = surface["temperatureC"] - excess_k - DRY_LAPSE_K_PER_M * above_m
        warming_k = adiabat_c - air["temperatureC"]
        kept = _interpolated("", _WARMTH_KEPT_PER_HOUR_BY_WIND_MPS, surface["windSpeedMps"])
        self._warmth_k = np.maximum(kept * self._warmth_k, warming_k)
        temperature_c = air["temperatureC"] + self._warmth_k

        carried_c = surface["dewPointC"] - excess_k - _DEW_POINT_LAPSE_K_PER_M * above_m
        reached = np.clip(warming_k / _MOISTURE_FULLY_MIXED_K, 0, 1)
        self._moisture_k = np.maximum(
            _MOISTURE_KEPT_PER_HOUR * self._moisture_k, reached * (carried_c - air["dewPointC"])
        )
        room_k = np.maximum(0, temperature_c - _CUMULUS_DEPRESSION_K - air["dewPointC"])
        dew_point_c = air["dewPointC"] + np.minimum(self._moisture_k, room_k)
        return air | {"temperatureC": temperature_c, "dewPointC": dew_point_c}


def _side_by_side(points: Sequence[Columns]) -> Columns:
    """Join the columns of single points into the columns of several."""

    def joined(blocks: list[Mapping[Quantity, Floats]]) -> dict[Quantity, Floats]:
        return {key: np.concatenate([block[key] for block in blocks], -1) for key in blocks[0]}

    return Columns(
        points[0].valid_at, joined([p.surface for p in points]), joined([p.levels for p in points])
    )


def _steps(scenario: Scenario, share: float) -> Iterator[Columns]:
    """Yield a member's weather by hour. ``share`` runs from 0 for the first to 1 for the last."""
    layer = _MixedLayer()
    for hour in HOURS:
        surface = _values_at(scenario.surface, hour)
        for key, last in _values_at(scenario.last_member, hour).items():
            surface[key] = _interpolated(key, {0: surface[key], 1: last}, share)
        heights_m = _STANDARD_HEIGHTS_M + _METRES_PER_HPA * (
            surface["seaLevelPressureHpa"] - _STANDARD_HPA
        )
        air = _unmixed_air(scenario.soundings, hour, heights_m)
        air = layer.stir(air, surface, heights_m - scenario.ground_m)
        levels = [
            _as_source(dict(zip(air, values, strict=True), pressureHpa=hpa, heightM=height_m))
            for hpa, height_m, *values in zip(_PRESSURES_HPA, heights_m, *air.values(), strict=True)
        ]
        smoke = _as_source(_values_at(scenario.smoke, hour))
        valid_at = utc_text(_RUN.replace(hour=hour, tzinfo=time_zone(_ZONE)))
        weather = _as_source(surface) | {"validAt": valid_at, "levels": levels, "smoke": smoke}
        yield columns_of(weather, scenario.ground_m)


def _unmixed_air(
    soundings: Mapping[float, Mapping[str, Curve]], hour: int, heights_m: Floats
) -> dict[str, Floats]:
    by_key: dict[str, dict[float, Floats]] = {}
    for at, sounding in soundings.items():
        for key, values in _values_at(sounding, heights_m).items():
            by_key.setdefault(key, {})[at] = values
    return {
        key: np.array(
            [
                _interpolated(key, dict(zip(by_hour, level, strict=True)), hour)
                for level in zip(*by_hour.values(), strict=True)
            ]
        )
        for key, by_hour in by_key.items()
    }


def _values_at(curves: Mapping[str, Curve], position: ArrayLike) -> dict[str, Any]:
    return {key: _interpolated(key, curve, position) for key, curve in curves.items()}


def _interpolated(key: str, curve: Curve, position: ArrayLike) -> Any:
    values = np.array(list(curve.values()), float)
    if key == "windDirectionDeg":
        values = np.unwrap(values, period=360)
    return np.interp(np.asarray(position, float), list(curve), values)


def _as_source(block: dict[str, Any]) -> dict[str, Any]:
    if "dewPointC" in block:
        block["dewPointDepressionC"] = max(0, block["temperatureC"] - block.pop("dewPointC"))
    # Round recipes land on rounding ties, which a processor's last bit must not decide.
    return {key: round(float(value), 6) for key, value in block.items()}
