"""Collect all the findings of one model for one day at one launch."""

from datetime import UTC, date, datetime
from itertools import compress
from typing import TypeVar

import numpy as np

from sondecast.clock import HOUR
from sondecast.contract.profile import Profile
from sondecast.day.forecast import credit_of, is_synthetic
from sondecast.day.launch import FlyingLimits
from sondecast.day.steps import local_days
from sondecast.day.values import Hazard, HazardKind, JsonStruct, all_known
from sondecast.errors import InputError
from sondecast.sharing import shared
from sondecast.sites import Site
from sondecast.soaring.findings import caveats, hazards, thermals, wind
from sondecast.soaring.findings.hazards import CapTiming, ConvectiveDay
from sondecast.soaring.findings.situation import Finding, FindingOptions, Situation, situation_of

AnyFinding = (
    thermals.ThermalWindow
    | thermals.QuietDay
    | caveats.PercentileCrossing
    | thermals.BestHours
    | thermals.LiftCeiling
    | thermals.CrossCountry
    | wind.WindSummary
    | wind.WindLimits
    | wind.WindExceedance
    | hazards.HiddenHazard
    | wind.WindDirection
    | wind.BandShear
    | CapTiming
    | ConvectiveDay
    | hazards.Rain
    | caveats.TerrainMismatch
    | caveats.ModelCell
    | caveats.SmokeImpact
    | caveats.EnsembleMembership
    | caveats.DataCaveats
)
Kind = TypeVar("Kind", bound=Finding)


class StepValues(JsonStruct, frozen=True, kw_only=True):
    """The numbers that were judged at one step of the daytime."""

    at: datetime
    reach_hours: tuple[float, float]
    """How long before and after ``at`` it stands for. A model's steps may lengthen within a day."""
    in_window: bool
    outside_limits: bool
    """Of the wind alone: at launch, in gusts, aloft, or from the wrong side."""
    hazards: list[HazardKind]
    thermal_mps: float | None
    top_m: float | None
    cloud_base_m: float | None
    wind_mps: float | None
    wind_from_deg: float | None
    gust_mps: float | None
    wind_aloft_mps: float | None
    crest_wind_mps: float | None


class DayFindings(JsonStruct, frozen=True, kw_only=True):
    model: str
    reference_time: datetime
    synthetic: bool
    credit: str | None = None
    """What the provider's licence asks to be shown with these numbers."""
    day: date
    whole_day: bool
    """Whether the run covers all the thermal hours, 09:00 to 18:00."""
    rain_known: bool
    """Whether each of its daytime steps has a value for rain. An ensemble's may have none."""
    step_hours: float
    model_ground_m: float
    launch_height_m: float | None
    crest_m: float
    sink_mps: float
    limits: FlyingLimits
    hazards: list[Hazard]
    findings: list[AnyFinding]
    steps: list[StepValues]

    def every(self, kind: type[Kind]) -> list[Kind]:
        return [finding for finding in self.findings if isinstance(finding, kind)]

    def first(self, kind: type[Kind]) -> Kind | None:
        for finding in self.findings:
            if isinstance(finding, kind):
                return finding
        return None

    @property
    def convection(self) -> CapTiming | ConvectiveDay | None:
        """The finding on showers and storms. ``None`` when the model has no CAPE."""
        return self.first(CapTiming) or self.first(ConvectiveDay)

    @property
    def has_thermals(self) -> bool | None:
        """Whether there is a window. ``None`` if there is too little data to rule one out."""
        quiet = self.first(thermals.QuietDay)
        if quiet is None:
            return True
        return False if self.whole_day and quiet.thermal_mps else None

    @property
    def good_hours(self) -> float:
        """The number of hours with thermals and no hazard."""
        return sum(
            (sum(it.reach_hours) for it in self.steps if it.in_window and not it.hazards), 0.0
        )

    @property
    def distance_km(self) -> float | None:
        """The estimate of a flight out and back. ``None`` if it is not known whether it is 0."""
        if found := self.first(thermals.CrossCountry):
            return found.return_km
        return None if self.has_thermals is None else 0.0

    @property
    def has_storms(self) -> bool | None:
        """Whether storms are possible. ``None`` when the model has no CAPE."""
        return self.convection.risk == "storms" if self.convection else None


def covered_days(profile: Profile, site: Site | None = None) -> list[date]:
    """Return the local days on which the profile has a step between 09:00 and 18:00."""
    return list(local_days(profile, site).steps)


def day_findings(
    profile: Profile, day: date, site: Site | None = None, options: FindingOptions | None = None
) -> DayFindings:
    """Judge one local day of a profile, and return its findings.

    ``site`` adds the launch's height, limits and survey. Raises ``InputError`` for a day that is
    not among ``covered_days``.
    """
    calendar = local_days(profile, site)
    if day not in calendar.steps:
        choices = ", ".join(map(str, calendar.steps))
        hint = f"choose from {choices}" if choices else "build more steps"
        raise InputError(f"the profile has no daytime hours on {day}; {hint}")
    return findings_of(situation_of(profile, day, site, options or FindingOptions()))


@shared
def findings_of(situation: Situation, /) -> DayFindings:
    return _report(situation, _findings(situation), _steps(situation))


def summary_of(situation: Situation) -> DayFindings:
    """Return all but the findings that only a launch's own page shows."""
    return _report(situation, _findings(situation, in_full=False), _steps(situation))


def opinion_of(situation: Situation) -> DayFindings:
    """Return only the hazards and the findings on which models are compared, with no steps."""
    wet = hazards.rain(situation)
    found: list[AnyFinding | None] = [
        *(thermals.thermal_window(situation, run) for run in situation.windows),
        thermals.quiet_day(situation),
        wind.wind_summary(situation, in_full=False),
        wind.wind_limits(situation),
        hazards.convection(situation, wet),
        wet,
    ]
    return _report(situation, found, [])


def _report(
    situation: Situation, found: list[AnyFinding | None], steps: list[StepValues]
) -> DayFindings:
    profile = situation.profile
    return DayFindings(
        model=profile.model,
        reference_time=profile.run.reference_time.astimezone(UTC),
        synthetic=is_synthetic(profile),
        credit=credit_of(profile),
        day=situation.day,
        whole_day=situation.is_whole,
        rain_known=not np.isnan(situation.rain_mm_hr[situation.daytime]).any(),
        step_hours=float(situation.step_hours[situation.daytime].max()),
        model_ground_m=situation.ground_m,
        launch_height_m=situation.launch_m,
        crest_m=round(situation.crest_m, 2),
        sink_mps=situation.sink_mps,
        limits=situation.limits,
        hazards=situation.hazards,
        findings=[finding for finding in found if finding is not None],
        steps=steps,
    )


def _findings(day: Situation, *, in_full: bool = True) -> list[AnyFinding | None]:
    wet = hazards.rain(day)
    return [
        *(thermals.thermal_window(day, run) for run in day.windows),
        thermals.quiet_day(day),
        caveats.percentile_crossing(day),
        thermals.best_hours(day),
        *thermals.lift_ceilings(day),
        thermals.cross_country(day),
        wind.wind_summary(day),
        *([*wind.wind_directions(day), wind.band_shear(day)] if in_full else ()),
        wind.wind_limits(day),
        *wind.wind_exceedances(day),
        *hazards.hidden_hazards(day),
        hazards.convection(day, wet),
        wet,
        caveats.terrain_mismatch(day),
        caveats.model_cell(day) if in_full else None,
        caveats.smoke_impact(day),
        caveats.ensemble_membership(day) if in_full else None,
        caveats.data_caveats(day),
    ]


def _steps(day: Situation) -> list[StepValues]:
    aloft = all_known(day.band_wind_mps, day.crest_wind_mps)
    in_window, outside_limits = day.in_window.tolist(), day.is_outside_limits.tolist()
    return [
        StepValues(
            at=day.at[n],
            reach_hours=(step.before / HOUR / 2, step.after / HOUR / 2),
            in_window=in_window[n],
            outside_limits=outside_limits[n],
            hazards=day.kinds_at(n),
            **day.lift_and_wind[n],
            wind_aloft_mps=aloft[n][0],
            crest_wind_mps=aloft[n][1],
        )
        for n, step in compress(enumerate(day.steps), day.daytime.tolist())
    ]
