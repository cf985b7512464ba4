"""Turns launches, runs and findings into the API's types. No weather is worked out here."""

from datetime import UTC, datetime, tzinfo

import msgspec

from sondecast.chart.captions import model_name
from sondecast.day.steps import DAYTIME_ENDS, DAYTIME_STARTS
from sondecast.day.values import known, overdue_times
from sondecast.day.wording import Words, whose_limits
from sondecast.feeds import FEEDS
from sondecast.language import tr
from sondecast.sites import Site
from sondecast.soaring import findings as found
from sondecast.soaring.findings import DayFindings, ModelFacts, notes
from sondecast.web.soaring.documents import (
    LaunchDetails,
    Outline,
    OutlineNote,
    OutlineStep,
    RunDetails,
)


def launch_of(site: Site) -> LaunchDetails:
    return LaunchDetails(
        slug=site.slug,
        name=site.name,
        latitude=site.latitude,
        longitude=site.longitude,
        time_zone=site.time_zone or None,
        height_m=site.launch_height_m,
        wind_sectors=site.wind_sectors,
        max_wind_mps=site.max_wind_mps and known(site.max_wind_mps),
        max_gust_mps=site.max_gust_mps and known(site.max_gust_mps),
        max_wind_aloft_mps=site.max_wind_aloft_mps and known(site.max_wind_aloft_mps),
    )


def run_of(model: str, reference_time: datetime, facts: ModelFacts) -> RunDetails:
    reference_time = reference_time.astimezone(UTC)
    delayed_at, stale_at = overdue_times(reference_time, facts)
    return RunDetails(
        model=model,
        label=model_name(model),
        reference_time=reference_time,
        delayed_at=delayed_at,
        stale_at=stale_at,
    )


def model_label(model: str) -> str:
    """Return the name of a model in a page's sentences. One that is no feed keeps its slug."""
    return model_name(model) if model in FEEDS else model


def second_opinions(report: DayFindings, day: found.LaunchDay) -> list[str]:
    """Return the hazards that only the other models see, in words."""
    return notes.second_opinions(report, day, model_name)


def _notes(report: DayFindings, words: Words, day: found.LaunchDay | None) -> list[OutlineNote]:
    whose = whose_limits(report.limits)
    is_within = notes.is_within_limits(report, day.models if day else [])
    limits = (
        tr("wind within {whose} limits", whose=whose)
        if is_within
        else tr("{whose} limits", whose=whose)
    )
    # Green beside a storm, or beside cloud on the launch, would only reassure.
    is_good = is_within and not report.hazards and not (day and notes.seen_by_others(report, day))
    return [
        *(OutlineNote(tone="bad", text=words.hazard(hazard)) for hazard in report.hazards),
        *(
            OutlineNote(tone="warn", text=text)
            for text in (second_opinions(report, day) if day else ())
        ),
        *(OutlineNote(tone="warn", text=text) for text in notes.cautions(report)),
        OutlineNote(tone="good" if is_good else "plain", text=limits),
        *(OutlineNote(tone="plain", text=text) for text in notes.remarks(report, words, None)),
    ]


def outline_of(
    report: DayFindings, zone: tzinfo, words: Words, day: found.LaunchDay | None = None
) -> Outline:
    """Return one model's day in brief. ``day`` holds the other models that are shown beside it."""
    start, end = (
        datetime.combine(report.day, clock, zone).astimezone(report.steps[0].at.tzinfo)
        for clock in (DAYTIME_STARTS, DAYTIME_ENDS)
    )
    windows, best = report.every(found.ThermalWindow), report.first(found.BestHours)
    highest = max(report.every(found.LiftCeiling), key=lambda it: it.top_m.value, default=None)
    wind, limits = report.first(found.WindSummary), report.first(found.WindLimits)
    wind_mps = wind.wind_mps.value if wind and wind.wind_mps else None
    gust_mps = wind.gust_mps.value if wind and wind.gust_mps else None
    return Outline(
        model=report.model,
        reference_time=report.reference_time,
        has_thermals=report.has_thermals,
        windows=[window.span for window in windows],
        may_start_earlier=bool(windows) and windows[0].open_start,
        may_end_later=bool(windows) and windows[-1].open_end,
        best=best.span if best else None,
        good_hours=report.good_hours,
        distance_km=report.distance_km,
        whole_day=report.whole_day,
        thermal_mps=max((window.thermal_mps.value for window in windows), default=None),
        top_m=highest.top_m.value if highest else None,
        top_limit=highest.limit if highest else None,
        is_blue=bool(highest and highest.is_blue),
        wind_mps=wind_mps,
        wind_from_deg=wind.wind_from_deg if wind else None,
        wind_is_at_launch_height=bool(wind and wind.at_launch_height),
        gust_mps=gust_mps,
        sink_mps=report.sink_mps,
        limits=report.limits,
        limits_within=limits.within if limits else [],
        limits_exceeded=limits.exceeded if limits else [],
        limits_unchecked=limits.unchecked if limits else [],
        hazards=[*map(words.hazard, report.hazards), *notes.cautions(report)],
        remarks=[*notes.remarks(report, words, None)],
        notes=_notes(report, words, day),
        model_ground_m=report.model_ground_m,
        daytime=found.Span(start=start, end=end),
        step_hours=report.step_hours,
        steps=msgspec.convert(report.steps, list[OutlineStep], from_attributes=True),
    )
