"""One launch: its days, one day in every model hour by hour, its windgrams, and earlier runs."""

import dataclasses
from collections.abc import Callable, Hashable
from datetime import UTC, date, datetime, time, timedelta

import numpy as np
from msgspec.structs import replace

from sondecast import chart
from sondecast.chart import captions
from sondecast.chart.selection import Barogram, judge
from sondecast.chart.theme import ThemeName
from sondecast.chart.windgram import Windgram
from sondecast.contract.profile import Profile, Spread, Value
from sondecast.day.forecast import CALM_BELOW_MPS
from sondecast.day.numbers import Percentile, among_all_members, dew_point_c, number
from sondecast.day.steps import local_days, named_zone
from sondecast.day.values import known
from sondecast.day.wording import hazard_name
from sondecast.errors import InputError
from sondecast.language import tr
from sondecast.physics.air import pressure_below_pa
from sondecast.physics.thermals import rising_parcel
from sondecast.sharing import once, shared
from sondecast.sites import Site
from sondecast.soaring import findings as found
from sondecast.soaring.findings import DayFindings, day_findings
from sondecast.soaring.findings.situation import Situation, situation_of
from sondecast.web.responses import refusal
from sondecast.web.soaring import documents
from sondecast.web.soaring.board import clock_hour
from sondecast.web.soaring.outlines import (
    launch_of,
    model_label,
    outline_of,
    run_of,
    second_opinions,
)
from sondecast.web.soaring.snapshot import Forecasts, LaunchForecasts

USUAL_WIDTH_PX = 480

_LOOK_BACK = timedelta(hours=72)
_MOST_RUNS = 6


def launch_index(snapshot: Forecasts, slug: str, now: datetime) -> documents.LaunchIndex:
    forecasts = snapshot.forecasts(slug)
    return documents.LaunchIndex(
        launch=launch_of(forecasts.site) if forecasts else snapshot.bare_launch(slug),
        days=forecasts.days if forecasts else [],
        utc_offset_minutes=forecasts.utc_offset_minutes(now) if forecasts else 0,
        craft=snapshot.craft,
        synthetic=bool(forecasts and forecasts.is_synthetic),
        problems=snapshot.shown_problems(slug),
    )


@dataclasses.dataclass(frozen=True)
class DayAtLaunch:
    """One day at one launch, as a visitor has asked for it.

    Its methods raise a 404 that names the parameter for which there is no forecast.
    """

    snapshot: Forecasts
    forecasts: LaunchForecasts
    day: date
    choices: documents.Choices
    now: datetime

    def choosing(self, choices: documents.Choices) -> "DayAtLaunch":
        return dataclasses.replace(self, choices=choices)

    def kept(self, key: Hashable, make: Callable[[], bytes]) -> bytes:
        """Return what ``make`` gives, made once an hour for each ``key``."""
        asked = self.forecasts.site.slug, self.day, self.choices, clock_hour(self.now)
        return self.snapshot.answers.get((asked, key), make)

    def published(self, model: str) -> Profile:
        """Return a model's profile as it is published now."""
        by_model = {each.model: each for each in self.forecasts.profiles}
        if model not in by_model:
            raise refusal("model", tr("this launch has {models}", models=", ".join(by_model)), 404)
        return by_model[model]

    def profile(self, model: str, run: datetime | None = None) -> Profile:
        """Return the profile to show for a model, or for one of its runs.

        For a day that the published run no longer covers, it is the archived run that covered most.
        """
        if model == documents.LEAD_MODEL:
            if run:
                raise refusal("run", f"name its model in place of {documents.LEAD_MODEL}")
            profiles = self._profiles()
            lead = self._judged(profiles).lead
            return next(each for each in profiles if each.model == lead.model)
        published = self.published(model)
        if run:
            is_published = run == published.run.reference_time
            runs = [published] if is_published else self.snapshot.history(published, run, run)
            if not (runs and self._is_in(runs[0])):
                raise refusal(
                    "run",
                    tr("no such run of {model} is kept for {date}", model=model, date=self.day),
                    404,
                )
            return runs[0]
        profile = published if self._is_in(published) else self._fullest_run(published)
        if profile is None:
            raise refusal(
                "day", tr("{model} has no forecast for {date}", model=model, date=self.day), 404
            )
        return profile

    def document(
        self, model: str = documents.LEAD_MODEL, run: datetime | None = None
    ) -> documents.LaunchDayDocument:
        """Return the day in every model. A ``run`` replaces the published one of ``model``."""
        profiles = {each.model: each for each in self._profiles()}
        if run:
            profiles[model] = self.profile(model, run)
        judged = self._judged([*profiles.values()])
        return documents.LaunchDayDocument(
            day=self.day,
            sink_mps=judged.lead.sink_mps,
            synthetic=any(report.synthetic for report in judged.models),
            models=[self._model_day(profiles[each.model], each, judged) for each in judged.models],
            agreement=judged.agreement,
            second_opinions=second_opinions(judged.lead, judged),
        )

    def windgram(
        self,
        profile: Profile,
        width_px: int,
        theme: ThemeName = "light",
        flights: tuple[Barogram, ...] = (),
    ) -> bytes:
        """Draw a profile as SVG, with any smoke and measurements published for the launch."""
        site = self.forecasts.site
        options = dataclasses.replace(
            self._chart_options(profile, width_px), theme=theme, flights=flights
        )
        beside = self.snapshot.companions(site.slug)
        return chart.render(_as_listed(profile, site), options, beside).encode()

    def drafted_windgram(self, profile: Profile, width_px: int) -> Windgram:
        """Return a profile's windgram for every language and both clocks."""
        site, options = self.forecasts.site, self._chart_options(profile, width_px)
        return Windgram(_as_listed(profile, site), options, self.snapshot.companions(site.slug))

    def earlier_runs(self, model: str) -> documents.EarlierRuns:
        outlines = []
        for run in self._runs_covering(self.published(model))[:_MOST_RUNS]:
            try:
                report = day_findings(run, self.day, self.forecasts.site, self.choices.for_findings)
            except InputError:
                continue  # A damaged run costs only its own line.
            outlines.append(outline_of(report, self.forecasts.zone, self.choices.words))
        return documents.EarlierRuns(runs=outlines)

    def _chart_options(self, profile: Profile, width_px: int) -> chart.ChartOptions:
        return dataclasses.replace(
            self.choices.for_chart(width_px),
            day=self.day,
            launch=self.forecasts.site,
            now=self._judged_at,
            schedule=self.snapshot.facts(profile.model),
        )

    @property
    def _judged_at(self) -> datetime:
        """The time to judge by: now, or the end of a past day, when its runs were not yet stale."""
        ends = datetime.combine(self.day, time.max, self.forecasts.zone).astimezone(UTC)
        return min(self.now, ends)

    def _covered_share(self, profile: Profile) -> float | None:
        """Return the share of the day that a profile covers, or ``None`` with no step in it."""
        try:
            calendar = local_days(profile, self.forecasts.site)
        except InputError:
            return None
        return calendar.covered_share(self.day) if self.day in calendar.steps else None

    def _is_in(self, profile: Profile) -> bool:
        return self._covered_share(profile) is not None

    def _runs_covering(self, published: Profile) -> list[Profile]:
        """Return the recent runs of a profile's model that cover the day, newest first."""
        ends = local_days(published, self.forecasts.site).thermal_hours(self.day)[1]
        until = min(ends, published.run.reference_time)
        runs = self.snapshot.history(published, until - _LOOK_BACK, until)
        by_time = {each.run.reference_time: each for each in (*runs, published)}
        return [*filter(self._is_in, (by_time[time] for time in sorted(by_time, reverse=True)))]

    def _fullest_run(self, published: Profile) -> Profile | None:
        """Return the newest of the runs that cover most of the day."""
        runs = self._runs_covering(published)
        return max(runs, key=lambda each: self._covered_share(each) or 0, default=None)

    def _profiles(self) -> list[Profile]:
        published = self.forecasts.profiles
        covering = [*filter(self._is_in, published)]
        return covering or [*filter(None, map(self._fullest_run, published))]

    def _judged(self, profiles: list[Profile]) -> found.LaunchDay:
        site, options = self.forecasts.site, self.choices.for_findings
        judged = found.launch_day(
            profiles, self.day, self._judged_at, site, options, self.snapshot.catalogue, model_label
        )
        if judged is None:
            raise refusal("day", tr("there is no forecast for {date}", date=self.day), 404)
        return judged

    def _model_day(
        self, profile: Profile, report: DayFindings, judged: found.LaunchDay
    ) -> documents.ModelDay:
        site, model = self.forecasts.site, profile.model
        drawn = judge(_as_listed(profile, site), self._chart_options(profile, USUAL_WIDTH_PX))
        words = self.choices.words
        day = situation_of(profile, self.day, site, self.choices.for_findings)
        shown = {step.at for step in drawn.steps}
        is_earlier = profile.run.reference_time < self.published(model).run.reference_time
        return documents.ModelDay(
            run=run_of(model, profile.run.reference_time, self.snapshot.facts(model)),
            is_torn=not is_earlier and self.snapshot.is_torn(model, site.slug),
            is_earlier_run=is_earlier,
            members=day.members or None,
            headline=captions.headline(drawn, words),
            alert=captions.alert(drawn, words),
            warnings=captions.warnings(drawn, words),
            facts=[
                documents.DayFact(
                    title=it.title, value=it.shown, detail=it.detail, stands_out=it.is_hazard
                )
                for it in captions.day_facts(drawn, words)
            ],
            outline=outline_of(report, self.forecasts.zone, words, judged),
            reasons=[
                documents.FindingText(kind=str(it.__struct_config__.tag), text=it.reason)
                for it in report.findings
            ],
            hours=[_hour_of(day, n) for n, step in enumerate(day.steps) if step.at in shown],
        )


@shared
def _as_listed(profile: Profile, site: Site, /) -> Profile:
    """Return the profile with the launch's name and time zone as the page has them."""
    zone = named_zone(profile, site)
    listed = replace(profile.site, name=site.name, time_zone=str(zone) if zone else None)
    return replace(profile, site=listed)


def _hour_of(day: Situation, step: int) -> documents.HourDetails:
    """Return a step's details, which are worked out once for all units, clocks and languages."""
    found = day.once((_details, step), lambda: _details(day, step))
    return replace(found, at=day.at[step], hazards=[*map(hazard_name, day.kinds_at(step))])


def _details(day: Situation, step: int) -> documents.HourDetails:
    hour = day.hours[step]
    surface = hour.surface
    return documents.HourDetails(
        at=day.at[step],
        **day.lift_and_wind[step],
        is_blue=bool(day.is_blue[step]),
        hazards=[],
        cloud_percent=known(number(surface.cloud_cover_percent)),
        rain_mm_hr=known(number(surface.precipitation_mm_hr)),
        cape_jkg=known(number(surface.cape_jkg)),
        members_with_lift=int(day.lift_members[step]) if day.members else None,
        spreads=_spreads(day, step),
        levels=once(hour, "levels", lambda: _levels(day, step)),
        parcel=once(hour, "parcel", lambda: _parcel(day, step)),
    )


def _parcel(day: Situation, step: int) -> list[tuple[float, float]]:
    """Return the height and temperature of air that rises from the ground, point by point."""
    aloft, base_m = day.soundings[step], day.cloud_base_m[step]
    temperature_c = number(day.hours[step].surface.temperature_c)
    if not (np.isfinite(aloft.top_m + base_m + temperature_c) and (aloft.pressure_hpa > 0).all()):
        return []
    pressures_pa = 100 * aloft.pressure_hpa
    ground_pa = pressure_below_pa(
        pressures_pa[:1], aloft.height_m[:1] - day.ground_m, np.array([temperature_c])
    )
    with np.errstate(all="ignore"):
        path = rising_parcel(
            temperature_c,
            base_m,
            np.append(day.ground_m, aloft.height_m),
            np.append(ground_pa, pressures_pa),
        )
    points = np.column_stack(path).round(2).tolist()
    return [(height_m, celsius) for height_m, celsius in points if np.isfinite(celsius)]


def _spreads(day: Situation, step: int) -> dict[str, documents.Percentiles]:
    """Return an ensemble's percentiles at a step, by quantity.

    Only values that the members had themselves have any: not the lift for a pilot's own sink rate,
    nor the wind between levels.
    """
    hour = day.hours[step]
    values: dict[str, Value | None] = {
        "topM": hour.derived.usable_lift_top_m
        if day.lift_is_published and not day.is_water
        else None,
        "thermalMps": hour.derived.thermal_velocity_mps,
        "cloudBaseM": hour.derived.cloud_base_m,
        "windMps": None if day.launch_is_aloft else hour.surface.wind_speed_mps,
    }

    def at(value: Spread, percentile: Percentile) -> float | None:
        return known(among_all_members(value, day.reported_members[step], percentile))

    return {
        name: (at(value, "p10"), at(value, "p25"), at(value, "p75"), at(value, "p90"))
        for name, value in values.items()
        if isinstance(value, Spread)
    }


def _levels(day: Situation, step: int) -> list[documents.SoundingLevel]:
    """Return the sounding at a step, with the model's ground first."""
    surface, aloft = day.hours[step].surface, day.soundings[step]
    ground = (
        day.ground_m,
        number(surface.temperature_c),
        dew_point_c(surface),
        number(surface.wind_speed_mps),
        surface.wind_direction_deg,
    )
    columns = (
        aloft.height_m,
        aloft.temperature_c,
        aloft.dew_point_c,
        aloft.wind_mps,
        aloft.wind_from_deg,
    )
    return [
        documents.SoundingLevel(
            height_m=round(float(height_m), 2),
            temperature_c=known(temperature_c),
            dew_point_c=known(dew_point_c),
            wind_mps=known(wind_mps),
            wind_from_deg=known(from_deg) if wind_mps >= CALM_BELOW_MPS else None,
        )
        for height_m, temperature_c, dew_point_c, wind_mps, from_deg in (
            ground,
            *np.transpose(columns).tolist(),
        )
    ]
