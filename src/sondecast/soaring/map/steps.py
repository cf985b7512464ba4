"""Works out, from a step's table, all of the layers and the verdict that the step alone decides.

It starts from the numbers as they are stored, so that the verdict of a place's profile agrees.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sondecast.columns import Floats
from sondecast.day import verdict
from sondecast.day.forecast import AT_COLUMN_TOP_WITHIN_M, FOG_WITHIN_M, Flags
from sondecast.day.launch import CRAFTS, Pilot, limits_for
from sondecast.day.values import HazardKind
from sondecast.maps.variables import ABSENT_BYTE, Variable
from sondecast.physics import airflow, cross_country
from sondecast.physics.thermals import DEFAULT_SINK_MPS
from sondecast.sites import Site
from sondecast.soaring.map import variables
from sondecast.soaring.map.kernels import air
from sondecast.soaring.map.packing import lift_top_m
from sondecast.soaring.map.table import Table, head_values
from sondecast.soaring.map.variables import ARROW_FROM, ARROW_HEIGHTS_M, ARROW_SPEED, hazard_bits

ANY_PLACE = Site("point", "", 0, 0, "")
"""What a cell is judged as: a launch with no height, limits or survey of its own."""

# What the rules of a day need of a step, besides its measures.
GUST = Variable("gust", 0.01, None, "the gust, if the model has one")
CAPE = Variable("cape", 1, None, "CAPE")
CIN = Variable("cin", 1, None, "the size of CIN")
SPEED = Variable("speed", 0.002, None, "m/s out and back, or 0 outside the window of thermals")
FLAGS = Variable("flags", 1, None, "the step's own hazards, and then the three bits below")
IN_WINDOW, ENDS_UNDER_CLOUD, CAN_TOWER = (1 << len(variables.HAZARD_KINDS) + n for n in range(3))
ROWS = (*variables.MEASURES, GUST, CAPE, CIN, SPEED, FLAGS)


@dataclass(frozen=True)
class MeasuredStep:
    rows: Table
    """The stored integers of each of ``ROWS``."""
    arrows: bytes


class StepMeasurer:
    """Measures the steps of one run.

    ``centres`` are ``[row, column]``. ``arrow_cells`` has the cell of each arrow, or −1.
    """

    def __init__(
        self,
        centres: tuple[Floats, Floats],
        ground_m: Floats,
        arrow_cells: NDArray[np.int32],
        pilot: Pilot,
    ) -> None:
        self._ground_m, self._craft = ground_m, CRAFTS[pilot.craft]
        self._sink_mps = pilot.sink_mps or self._craft.sink_mps
        self._limits = limits_for(pilot, ANY_PLACE, has_instant_gusts=False)
        self._shape = centres[0].shape
        self._divergence = airflow.Divergence(*centres)
        self._arrow_cells, self._arrowed = arrow_cells, np.unique(arrow_cells[arrow_cells >= 0])
        self._slots = np.full(len(ground_m), -1, np.int32)
        self._slots[self._arrowed] = range(len(self._arrowed))

    def measure(self, table: Table) -> MeasuredStep:
        ground_m = self._ground_m
        thermal_mps, base_m, layer_top_m, wind_mps = (
            head_values(table, key)
            for key in ("thermalVelocityMps", "cloudBaseM", "boundaryLayerTopM", "windSpeedMps")
        )
        depth_m = np.nan_to_num(layer_top_m - ground_m)
        top_m = self._lift_m(table, depth_m, thermal_mps, base_m)
        top_m = np.where(top_m > layer_top_m, layer_top_m, top_m)
        top_m[base_m < ground_m + FOG_WITHIN_M] = np.nan
        found = np.full((air.FOUND_ROWS, len(top_m)), np.nan)
        aloft = np.full((3, len(ARROW_HEIGHTS_M), len(self._arrowed)), np.nan)
        air.read_air_into(found, aloft, table, ground_m, top_m, self._slots, air.work_space(table))

        gain_m = (top_m - ground_m).round(3)
        in_window = (thermal_mps >= verdict.THERMAL_FLOOR_MPS) & (gain_m >= verdict.GAIN_FLOOR_M)
        is_cut_off = layer_top_m >= found[air.COLUMN_TOP] - AT_COLUMN_TOP_WITHIN_M
        flags = (
            IN_WINDOW * in_window
            + ENDS_UNDER_CLOUD * ((base_m > layer_top_m) & ~is_cut_off)
            + CAN_TOWER * (found[air.TOWER_K] < 0)
            + hazard_bits("cloud") * _is_in_cloud(table, ground_m, base_m, layer_top_m)
            + sum(hazard_bits(it) * at for it, at in self._wind_flags(wind_mps, found).items())
        )
        east_mps, north_mps = found[air.MEAN_EAST], found[air.MEAN_NORTH]
        ratio = airflow.buoyancy_shear_ratio(thermal_mps, np.sqrt(east_mps**2 + north_mps**2))
        # These parts point into the wind, so their divergence is the wind's convergence.
        per_s = self._divergence.per_s(
            east_mps.reshape(self._shape), north_mps.reshape(self._shape)
        )
        values = {
            variables.THERMAL: thermal_mps,
            variables.TOP: top_m,
            variables.HEIGHT: gain_m,
            variables.CUMULUS: np.where(np.isnan(top_m), np.nan, base_m),
            variables.CLOUD: head_values(table, "cloudCoverPercent"),
            variables.RAIN: head_values(table, "precipitationMmHr"),
            variables.SHEAR: np.where(np.isnan(top_m), np.nan, ratio),
            variables.CONVERGENCE: per_s.ravel() * depth_m.clip(airflow.SHALLOWEST_FLOW_M),
            variables.WIND: wind_mps,
            variables.WIND_FROM: head_values(table, "windDirectionDeg"),
            variables.CLIMB_WIND: found[air.BAND],
            variables.CLIMB_WIND_FROM: _from_deg(found[air.BAND_EAST], found[air.BAND_NORTH]),
            GUST: np.maximum(head_values(table, "windGustMps"), wind_mps),
            CAPE: head_values(table, "capeJkg"),
            CIN: np.abs(head_values(table, "cinJkg")),
            SPEED: in_window * self._speed_mps(thermal_mps, gain_m, found[air.GLIDE].round(2)),
            FLAGS: flags.astype(np.int16),
        }
        values[variables.CONVERGENCE][np.isnan(base_m)] = np.nan
        rows = np.array([variable.stored(values[variable]) for variable in ROWS])
        return MeasuredStep(rows, self._arrows(values, aloft))

    def _lift_m(self, table: Table, depth_m: Floats, thermal_mps: Floats, base_m: Floats) -> Floats:
        """Return the top of lift for the pilot's sink, as ``DayForecast`` finds it."""
        if self._sink_mps == DEFAULT_SINK_MPS:
            return head_values(table, "usableLiftTopM")
        return lift_top_m(self._ground_m, depth_m, thermal_mps, base_m, self._sink_mps).round(2)

    def _wind_flags(self, wind_mps: Floats, found: Floats) -> dict[HazardKind, Flags]:
        limits, crest_mps = self._limits, found[air.CREST].round(2)
        too_strong = wind_mps >= limits.wind.mps
        at_crest = (crest_mps >= limits.aloft.mps) & ~too_strong
        is_sheltered = wind_mps < verdict.SHELTERED_SHARE * crest_mps
        return {
            "wind": too_strong,
            "aloft": found[air.BAND] >= limits.aloft.mps,
            "crest": at_crest & ~is_sheltered,
            "lee": at_crest & is_sheltered,
        }

    def _speed_mps(self, thermal_mps: Floats, gain_m: Floats, wind_mps: Floats) -> Floats:
        working_m = gain_m - self._craft.lowest_glide_m
        climb_mps = cross_country.mean_climb_mps(thermal_mps, self._sink_mps, working_m)
        still_mps = cross_country.still_air_speed_mps(self._craft.polar, climb_mps)
        return cross_country.return_speed_mps(still_mps, wind_mps)

    def _arrows(self, values: dict[Variable, Floats], aloft: Floats) -> bytes:
        def at_arrows(*each: Variable) -> list[Floats]:
            return [values[it][self._arrowed] for it in each]

        speeds_mps = np.vstack([*at_arrows(variables.WIND, variables.CLIMB_WIND), aloft[0]])
        from_deg = np.vstack(
            [*at_arrows(variables.WIND_FROM, variables.CLIMB_WIND_FROM), _from_deg(*aloft[1:])]
        )
        from_deg[from_deg == 359] = 0
        planes = np.stack([ARROW_SPEED.stored(speeds_mps), ARROW_FROM.stored(from_deg)], axis=1)
        arrows = np.full((*planes.shape[:2], len(self._arrow_cells)), ABSENT_BYTE, np.uint8)
        is_on_grid = self._arrow_cells >= 0
        arrows[..., is_on_grid] = planes[..., self._slots[self._arrow_cells[is_on_grid]]]
        return arrows.tobytes()


def _is_in_cloud(table: Table, ground_m: Floats, base_m: Floats, layer_top_m: Floats) -> Flags:
    depression_k = head_values(table, "temperatureC") - head_values(table, "dewPointC")
    is_reached = (depression_k <= verdict.DAMP_K) | (layer_top_m >= ground_m)
    is_low = base_m < ground_m + verdict.CLOUD_WITHIN_M
    return np.asarray((is_low & is_reached) | (depression_k <= verdict.SATURATED_K))


def _from_deg(east_mps: Floats, north_mps: Floats) -> Floats:
    from_deg = np.degrees(np.arctan2(east_mps, north_mps)).round()
    return np.asarray(from_deg + 360 * (from_deg < 0))
