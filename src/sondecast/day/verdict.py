"""Judge some steps of one model at one launch: the thermals, the wind and every hazard."""

from copy import copy
from datetime import UTC, datetime, timezone, tzinfo
from functools import cached_property, lru_cache, reduce
from itertools import compress
from math import isfinite
from typing import Self

import numpy as np

from sondecast.columns import Floats
from sondecast.contract.profile import Profile
from sondecast.day.forecast import (
    RAIN_MM_HR,
    STORM_CAPE_JKG,
    DayForecast,
    Flags,
    Winds,
    off_sectors_deg,
)
from sondecast.day.launch import CRAFTS, Craft, Pilot, limits_for
from sondecast.day.levels import Column
from sondecast.day.numbers import number
from sondecast.day.steps import DAYTIME_ENDS, DAYTIME_STARTS, Step, StepTimes
from sondecast.day.values import LIMIT_KINDS, Distance, Hazard, HazardKind, Peak, Span
from sondecast.physics import cross_country
from sondecast.sites import Site
from sondecast.units import MISMATCH_M

THERMAL_FLOOR_MPS = 0.9
GAIN_FLOOR_M = 300
RIDGE_BAND_M = 300
"""How far over launch a pilot soars without thermals."""
UNSURVEYED_CREST_M = 1500
SHOWER_CAPE_JKG = 200
BROKEN_CAP_JKG = 25

# A launch this far under the crest, with less than this share of its wind, is sheltered.
_SHELTERING_M, SHELTERED_SHARE = 100, 0.6
_FACING_AWAY_DEG = 90
SATURATED_K, DAMP_K, _DENSE_CLOUD_PERCENT = 0.5, 2, 85
# Cloud base is not known more closely.
CLOUD_WITHIN_M = 100
# Cumulus keeps growing where the air over its base has a humidity of about 70 % or more.
TOWER_HEIGHTS_M, TOWERING_DEPRESSION_K = (500, 1000, 1500, 2000), 5


class Verdict(DayForecast):
    """A day's forecast, judged for one launch and pilot.

    ``zone`` is the clock to show, and ``day_zone`` is the one that tells day from night.
    """

    def __init__(
        self,
        profile: Profile,
        steps: list[Step],
        zone: tzinfo | None,
        day_zone: tzinfo,
        site: Site,
        pilot: Pilot,
    ) -> None:
        self.craft = CRAFTS[pilot.craft]
        sink_mps = pilot.sink_mps or self.craft.sink_mps
        super().__init__(profile, steps, zone, sink_mps, _is_water(profile, site))
        self.site, self.launch_m = site, site.launch_height_m
        # A gust of unknown meaning may be an instant's.
        self.limits = limits_for(pilot, site, has_instant_gusts=profile.semantics.gust != "hourMax")

        self.gap_m = 0.0 if self.launch_m is None else self.launch_m - self.ground_m
        self.has_terrain_mismatch = abs(self.gap_m) >= MISMATCH_M
        self.base_m = self.ground_m + max(0.0, self.gap_m)
        """Where the flight begins. The model has no air below its ground."""
        self.crest_m = (
            max(self.base_m, site.survey.crest_m)
            if site.survey
            else max(self.base_m, self.ground_m + self.gap_m + UNSURVEYED_CREST_M)
        )
        self.top_m: Floats = np.where(self.cloud_is_on_the_ground, np.nan, self.lift_m)
        self.in_window = self.clears_floors(self.thermal_mps, self.top_m)
        self.daytime: Flags = _by_day(self.times, day_zone) | self.in_window

        self.winds = winds = self.for_any_pilot(Winds, lambda: Winds(self))
        base_m = np.full(len(steps), self.base_m)
        band_top_m = np.fmax(self.top_m, base_m + RIDGE_BAND_M)
        # Where the data ends under the crest, its highest level is the best guess.
        self.crest_height_m = np.minimum(self.crest_m, np.maximum(winds.top_m, base_m))
        speeds_mps, from_deg = winds.at(base_m, band_top_m, self.crest_height_m)
        self.wind_mps, self.wind_from_deg = speeds_mps[0], from_deg[0]
        self.gust_mps = winds.gust_mps(self.wind_mps)
        self.band_wind_mps, self.band_wind_height_m = winds.strongest(
            base_m, band_top_m, speeds_mps[:2]
        )
        self.band_is_seen: Flags = winds.top_m >= base_m + RIDGE_BAND_M
        self.crest_wind_mps, self.crest_from_deg = speeds_mps[2], from_deg[2]
        if self.members:  # One direction says nothing of how far the members differ.
            self.wind_from_deg = self.crest_from_deg = np.full(len(steps), np.nan)

        cape_jkg = _bridged(self.series(lambda hour: hour.surface.cape_jkg))
        self.cape_jkg: Floats = np.where(self.daytime, cape_jkg, np.nan)
        self.cin_jkg: Floats = np.abs(self.series(lambda hour: hour.surface.cin_jkg))
        self.cap_is_broken: Flags = (self.cin_jkg <= BROKEN_CAP_JKG) & (
            self.cape_jkg >= SHOWER_CAPE_JKG
        )
        # Once the cap has gone, a storm outlives its return. A missing CIN proves no cap, and
        # nor does an ensemble's median, which does not pair with its CAPE.
        is_open = np.logical_or.accumulate(self.cap_is_broken)
        is_open |= np.isnan(self.cin_jkg) | bool(self.members)
        self.free_cape_jkg: Floats = np.where(is_open, self.cape_jkg, np.nan)
        self.can_shower: Flags = self.free_cape_jkg >= SHOWER_CAPE_JKG

        self.is_wet: Flags = self._is_wet()

        flags = self._wind_flags() | self._sky_flags()
        table: Flags = np.array([*flags.values()]) & self.daytime
        self.flags: dict[HazardKind, Flags] = dict(zip(flags, table, strict=True))
        """For each kind of hazard, the steps of the daytime that have it."""
        self.kinds: list[HazardKind] = [*compress(flags, np.logical_or.reduce(table, axis=1))]
        """Those that any step has."""
        self.is_spoiled: Flags = np.logical_or.reduce(table)

    @cached_property
    def is_outside_limits(self) -> Flags:
        return reduce(np.logical_or, [self.flags[kind] for kind in LIMIT_KINDS])

    @cached_property
    def is_blue(self) -> Flags:
        """Where the model itself has rain or showers, no clear sky is promised."""
        return self.ends_under_cloud & ~self.is_wet & ~self.can_shower

    def on_clock(self, zone: tzinfo | None) -> Self:
        """Return a copy that shows its times in another zone, without judging the day again."""
        other = copy(self)
        other.zone = zone
        for with_times in ("at", "clock", "hazards"):
            vars(other).pop(with_times, None)
        return other

    @cached_property
    def at(self) -> list[datetime]:
        """Each step's time, as ``local`` gives it."""
        return [self.local(step.at) for step in self.steps]

    @cached_property
    def hazards(self) -> list[Hazard]:
        """The hazards of the daytime, one for each kind that occurs."""
        found = (self.hazard(kind, self.daytime) for kind in self.kinds)
        return [hazard for hazard in found if hazard]

    @cached_property
    def distance(self) -> Distance:
        """How far the craft could fly, in the steps that have thermals and no hazard."""
        if not np.count_nonzero(is_flown := self.in_window & ~self.is_spoiled):
            return Distance(return_km=0.0, downwind_km=0.0, hours=0.0)
        speed_mps = _still_air_mps(self, self.top_m, self.craft)
        wind_m = np.minimum(self.ground_m + cross_country.WIND_HEIGHT_M, self.winds.top_m)
        wind_mps = self.winds.at(wind_m)[0][0]
        flown_s = (self.ends_s - self.starts_s) * is_flown
        return Distance(
            return_km=_km(cross_country.return_speed_mps(speed_mps, wind_mps), flown_s),
            downwind_km=_km(cross_country.downwind_speed_mps(speed_mps, wind_mps), flown_s),
            hours=float(flown_s[speed_mps > 0].sum()) / 3600,
        )

    def hazard(self, kind: HazardKind, among: Flags) -> Hazard | None:
        """Return one kind of hazard over these steps, or ``None`` if none of them has it."""
        if kind not in self.kinds or not (
            count := np.count_nonzero(flagged := self.flags[kind] & among)
        ):
            return None
        crest = self.crest_wind_mps, self.crest_height_m
        winds: dict[HazardKind, tuple[Floats, Floats | None]] = {
            "wind": (self.wind_mps, None),
            "gust": (np.fmax(self.gust_mps, self.wind_mps), None),
            "aloft": (self.band_wind_mps, self.band_wind_height_m),
            "direction": (self.wind_mps, None),
            "crest": crest,
            "lee": crest,
        }
        speeds_mps, heights_m = winds.get(kind, (None, None))
        peak = None if speeds_mps is None else self.peak(speeds_mps, flagged)
        height_m = None
        if peak and heights_m is not None:
            height_m = round(float(heights_m[self.at.index(peak.at)]), 2)
        return Hazard(
            kind=kind,
            spans=self.spans(flagged),
            throughout=bool(count == np.count_nonzero(among)),
            peak_mps=peak,
            height_m=height_m,
        )

    def kinds_at(self, step: int) -> list[HazardKind]:
        return [kind for kind in self.kinds if self.flags[kind][step]]

    def _wind_flags(self) -> dict[HazardKind, Flags]:
        limits, sectors = self.limits, self.site.wind_sectors
        too_strong = self.wind_mps >= limits.wind.mps
        at_crest = self.crest_wind_mps >= limits.aloft.mps
        from_deg = np.array([self.wind_from_deg, self.crest_from_deg])
        off_wind_deg, off_crest_wind_deg = off_sectors_deg(from_deg, sectors)
        is_sheltered = (
            (self.crest_m - self.base_m >= _SHELTERING_M)
            & (self.wind_mps < SHELTERED_SHARE * self.crest_wind_mps)
            & ~too_strong
            & (off_crest_wind_deg != 0)  # A slope that faces that wind is not in its lee.
        ) | (off_crest_wind_deg >= _FACING_AWAY_DEG)
        return {
            "wind": too_strong,
            # A model without gusts still breaks their limit when its steady wind does.
            "gust": np.fmax(_bridged(self.gust_mps), self.wind_mps) >= limits.gust.mps,
            "aloft": self.band_wind_mps >= limits.aloft.mps,
            "direction": off_wind_deg > 0,
            "crest": at_crest & ~is_sheltered & ~too_strong,
            "lee": at_crest & is_sheltered,
        }

    def _sky_flags(self) -> dict[HazardKind, Flags]:
        base_m, cloud_m = self.base_m, self.cloud_base_m
        dampness = [it.dampness_at(base_m) for it in self.columns]
        depression_k, cloud_percent = np.array(dampness).T
        # A launch over the condensation level is clear if it stands in dry air above valley fog.
        is_reached = (depression_k <= DAMP_K) | (self.layer_top_m >= base_m)
        in_cloud = (
            ((cloud_m < base_m + CLOUD_WITHIN_M) & is_reached)
            | (depression_k <= SATURATED_K)
            | (cloud_percent >= _DENSE_CLOUD_PERCENT)
        )

        storms = overdevelops = self.can_shower
        if np.count_nonzero(self.can_shower):
            storms = storms & np.logical_or.accumulate(self.free_cape_jkg >= STORM_CAPE_JKG)
            can_tower = np.array([*map(_can_tower, self.columns, cloud_m.tolist())])
            overdevelops = self.can_shower & ~storms & (can_tower | self.is_wet)
        return {
            "cloud": in_cloud,
            "storms": storms,
            "overdevelopment": overdevelops,
            "rain": self.is_wet,
        }

    def _is_wet(self) -> Flags:
        is_wet = self.rain_mm_hr >= RAIN_MM_HR
        if self.rain_is_mean:  # The next step's mean may all have fallen just after this one.
            later = (step.next_hour or step.hour for step in self.steps)
            is_wet |= [number(hour.surface.precipitation_mm_hr) >= RAIN_MM_HR for hour in later]
        return is_wet

    def clears_floors(self, thermal_mps: Floats, top_m: Floats) -> Flags:
        """Return where thermals are strong enough, and go high enough, to count."""
        return (thermal_mps >= THERMAL_FLOOR_MPS) & (self.gain_m(top_m) >= GAIN_FLOOR_M)

    def gain_m(self, top_m: Floats) -> Floats:
        """Return each height above the start of the flight."""
        # Rounded, so that a climb of exactly the floor is not lost to binary fractions.
        return (top_m - self.base_m).round(3)

    def local(self, instant: datetime) -> datetime:
        """Return an instant on the clock to show, with a fixed offset.

        Times in one named zone compare wrongly when its clocks change.
        """
        return _with_fixed_offset(instant, self.zone or UTC)

    def span(self, run: slice) -> Span:
        return Span(start=self.at[run.start], end=self.at[run.stop - 1])

    def spans(self, flags: Flags) -> list[Span]:
        """Return a span for each unbroken stretch of flagged steps."""
        return [self.span(run) for run in self.runs(flags)]

    def peak_step(self, values: Floats, among: Flags) -> int | None:
        """Return which of these steps has the greatest value, or ``None`` if none has a value."""
        # For a day's few steps, lists are quicker than arrays.
        listed = values.tolist()
        steps = [n for n in compress(range(len(listed)), among.tolist()) if isfinite(listed[n])]
        return max(steps, key=listed.__getitem__, default=None)

    def peak(self, values: Floats, among: Flags) -> Peak | None:
        """Return the greatest value at these steps and its time, or ``None`` if there is none."""
        step = self.peak_step(values, among)
        return None if step is None else Peak(value=round(float(values[step]), 2), at=self.at[step])


def _can_tower(column: Column, cloud_base_m: float) -> bool:
    """Return whether the air over cloud base is moist, on average over the heights that it has."""
    depressions_k = (column.dampness_at(cloud_base_m + it)[0] for it in TOWER_HEIGHTS_M)
    return sum(it - TOWERING_DEPRESSION_K for it in depressions_k if isfinite(it)) < 0


@lru_cache(maxsize=1024)
def _with_fixed_offset(instant: datetime, zone: tzinfo) -> datetime:
    offset = instant.astimezone(zone).utcoffset()
    return instant.astimezone(timezone(offset) if offset else UTC)


@lru_cache(maxsize=256)
def _by_day(times: StepTimes, zone: tzinfo) -> Flags:
    """Return the steps that are in the daytime, or all of them if none is."""
    clocks = (at.astimezone(zone).time() for at, _, _ in times)
    by_day = np.array([DAYTIME_STARTS <= clock <= DAYTIME_ENDS for clock in clocks])
    return by_day if by_day.any() else ~by_day


def distance_at_most_km(profile: Profile, steps: list[Step], pilot: Pilot) -> float:
    """Return the distance with no wind and no hazard, which is far quicker to find."""
    craft = CRAFTS[pilot.craft]
    day = DayForecast(profile, steps, None, pilot.sink_mps or craft.sink_mps, is_water=False)
    speed_mps = _still_air_mps(day, day.lift_m, craft)
    return _km(speed_mps, day.ends_s - day.starts_s)


def _still_air_mps(day: DayForecast, top_m: Floats, craft: Craft) -> Floats:
    working_m = top_m - day.ground_m - craft.lowest_glide_m
    climb_mps = cross_country.mean_climb_mps(day.thermal_mps, day.sink_mps, working_m)
    return cross_country.still_air_speed_mps(craft.polar, climb_mps)


def _km(speeds_mps: Floats, durations_s: Floats) -> float:
    return round(float(speeds_mps @ durations_s) / 1000, 1)


def _is_water(profile: Profile, site: Site) -> bool:
    """Return whether the model's cell is water: by its land mask, or else by the site's survey."""
    if (cell := profile.site.cell) and cell.water is not None:
        return cell.water
    return site.is_on_water_in(profile.model, profile.site.model_elevation_m)


def _bridged(values: Floats) -> Floats:
    """Fill a step that lacks a value with the lesser of its neighbours, so a hazard has no lull."""
    if np.count_nonzero(is_absent := np.isnan(values)) in (0, len(values)):
        return values
    around = np.concatenate([[np.nan], values, [np.nan]])
    return np.where(is_absent, np.minimum(around[:-2], around[2:]), values)
