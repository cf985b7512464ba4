"""Compare the models on one day at one launch: which one leads, and whether the rest agree."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime, timedelta
from itertools import chain
from typing import Literal

from msgspec.structs import replace

from sondecast.contract.profile import Profile
from sondecast.day.forecast import is_synthetic
from sondecast.day.steps import LocalDays, local_days
from sondecast.day.values import JsonStruct, ModelFacts, RunAge, run_age
from sondecast.day.verdict import distance_at_most_km
from sondecast.day.wording import Words, hhmm, sentences, words_in
from sondecast.language import listed, marked, tr, trc
from sondecast.sites import Site
from sondecast.soaring.findings.hazards import Rain
from sondecast.soaring.findings.report import DayFindings, findings_of, opinion_of, summary_of
from sondecast.soaring.findings.situation import Finding, FindingOptions, situation_of
from sondecast.soaring.findings.thermals import ThermalWindow
from sondecast.soaring.findings.wind import WindLimits, WindSummary

_SAME_TOP_WITHIN_M = 500
_SAME_WIND_WITHIN_MPS = 3
_SAME_START_WITHIN_H = 2

Topic = Literal["thermals", "top", "timing", "wind", "limits", "rain", "storms"]
_DIFFERENCES: dict[Topic, str] = {
    "thermals": marked("The models differ on thermals: a window in {models}, but not in {others}"),
    "top": marked("The models differ on top: {low} in {low_model}, {high} in {high_model}"),
    "timing": marked(
        "The models differ on timing: thermals from {early} in {early_model}, "
        "{late} in {late_model}"
    ),
    "wind": marked("The models differ on wind: {low} in {low_model}, {high} in {high_model}"),
    "limits": marked(
        "The models differ on limits: wind outside them in {models}, but not in {others}"
    ),
    "rain": marked("The models differ on rain: daytime rain in {models}, but not in {others}"),
    "storms": marked("The models differ on storms: a risk in {models}, but not in {others}"),
}
_Comparison = tuple[Topic, str | None]
"""A sentence on how the models differ, or ``None`` where they agree."""


# A run may miss an hour at one end of the day and still lead.
_COVERS_THE_DAY = 0.8
_COMING_DAYS = 7


class ModelAgreement(Finding, frozen=True, kw_only=True):
    verdict: Literal["alone", "agree", "differ"]
    models: list[str]
    agree_on: list[Topic]
    differ_on: list[Topic]


class LaunchDay(JsonStruct, frozen=True, kw_only=True):
    """Every model's findings for one day at one launch, and how far they agree."""

    day: date
    models: list[DayFindings]
    """The lead model first."""
    runs: list[RunAge]
    """In the same order."""
    agreement: ModelAgreement

    @property
    def lead(self) -> DayFindings:
        return self.models[0]


class DayDistance(JsonStruct, frozen=True, kw_only=True):
    """The estimate of a flight out and back on one day."""

    day: date
    return_km: float
    whole_day: bool
    """If not, the run covers only a part of the thermal hours, and the distance is that part's."""


def launch_day(
    profiles: Sequence[Profile],
    day: date,
    now: datetime,
    site: Site | None = None,
    options: FindingOptions | None = None,
    catalogue: Mapping[str, ModelFacts] | None = None,
    name_of: Callable[[str], str] = str,
    *,
    brief: bool = False,
) -> LaunchDay | None:
    """Judge the day in one profile from each model, rank the models, and compare them.

    The finest real and recent run that covers the day leads. Returns ``None`` when no profile
    covers any of the day. ``name_of`` gives the name of a model in the sentence on agreement.
    With ``brief``, the lead has what an overview shows, and the others what they are compared on.
    """
    options = options or FindingOptions()
    calendars = [(profile, local_days(profile, site)) for profile in profiles]
    judged: list[tuple[RunAge, DayFindings]] = []
    for profile, age in _ranked(calendars, day, now, catalogue or {}):
        report_on = (opinion_of if judged else summary_of) if brief else findings_of
        judged.append((age, report_on(situation_of(profile, day, site, options))))
    if not judged:
        return None
    lead_age, lead = judged[0]
    # Made-up weather, or a run long since overtaken, is no second opinion.
    peers = [
        report
        for age, report in judged
        if report.synthetic == lead.synthetic
        and (age.freshness != "stale" or lead_age.freshness == "stale")
    ]
    return LaunchDay(
        day=day,
        models=[report for _, report in judged],
        runs=[age for age, _ in judged],
        agreement=_model_agreement(peers, words_in(options.units), name_of),
    )


def coming_distances(
    profiles: Sequence[Profile],
    now: datetime,
    site: Site,
    options: FindingOptions,
    catalogue: Mapping[str, ModelFacts],
    to_beat: Sequence[DayDistance] = (),
) -> list[DayDistance]:
    """Return the lead model's distance for today and the rest of a week, where one covers it.

    Days that cannot reach the distance that ``to_beat`` has for them are left out, unjudged.
    """
    least_km = {it.day: it.return_km for it in to_beat}
    calendars = [(profile, local_days(profile, site)) for profile in profiles]
    today, found = calendars[0][1].day_of(now), []
    for day in (today + timedelta(days=ahead) for ahead in range(_COMING_DAYS)):
        for profile, _ in _ranked(calendars, day, now, catalogue)[:1]:
            steps = next(its.steps[day] for each, its in calendars if each is profile)
            if least_km.get(day) and distance_at_most_km(profile, steps, options) < least_km[day]:
                continue
            judged = situation_of(profile, day, site, options)
            if (km := judged.distance.return_km) or judged.is_whole:
                found.append(DayDistance(day=day, return_km=km, whole_day=judged.is_whole))
    return found


def farthest(launches: Iterable[Sequence[DayDistance]]) -> list[DayDistance]:
    """Return, for each day, the greatest of several launches' distances."""
    rising = sorted(chain.from_iterable(launches), key=lambda it: (it.day, it.return_km))
    return [*{it.day: it for it in rising}.values()]


def _ranked(
    calendars: Sequence[tuple[Profile, LocalDays]],
    day: date,
    now: datetime,
    catalogue: Mapping[str, ModelFacts],
) -> list[tuple[Profile, RunAge]]:
    """Return the profiles that cover any of a day, with the one that should lead first."""
    ranked = []
    for profile, calendar in calendars:
        if day not in calendar.steps:
            continue
        facts = catalogue.get(profile.model, ModelFacts())
        age = run_age(profile.model, profile.run.reference_time, now, facts)
        rank = (
            is_synthetic(profile),
            -min(_COVERS_THE_DAY, calendar.covered_share(day, now)),
            age.freshness == "stale",
            facts.grid_km or math.inf,
            profile.run.members is not None,
            # Without a catalogue, the model with the shorter step is nearly always the finer.
            min(step.after for step in calendar.steps[day]),
            age.age_hours,
            profile.model,
        )
        ranked.append((rank, (profile, age)))
    return [entry for _, entry in sorted(ranked, key=lambda pair: pair[0])]


def _model_agreement(
    reports: Sequence[DayFindings], words: Words, name_of: Callable[[str], str] = str
) -> ModelAgreement:
    """Compare the models on each topic.

    A run that covers part of the day counts for what it saw, but never for an absence.
    """
    models = [report.model for report in reports]
    named = [replace(report, model=name_of(report.model)) for report in reports]
    compared = dict(_comparisons(named, words))
    agree_on = [topic for topic, difference in compared.items() if difference is None]
    differences = {topic: said for topic, said in compared.items() if said}
    agreed = _questions(agree_on) if agree_on else ""
    verdict: Literal["alone", "agree", "differ"]
    if differences:
        verdict = "differ"
        said = [*differences.values(), tr("They agree on {topics}", topics=agreed) * bool(agreed)]
    elif "thermals" in agree_on:
        verdict, names = "agree", ", ".join(report.model for report in named)
        said = [tr("The models ({models}) agree on {topics}", models=names, topics=agreed)]
    else:
        verdict, said = "alone", [tr("No second run is recent and complete enough to compare")]
    return ModelAgreement(
        verdict=verdict,
        models=models,
        agree_on=agree_on,
        differ_on=list(differences),
        reason=sentences(*said),
    )


def _questions(topics: Sequence[Topic]) -> str:
    names: dict[Topic, str] = {
        "thermals": trc("{topics} that models agree on", "whether there are thermals"),
        "top": trc("{topics} that models agree on", "the top of lift"),
        "timing": trc("{topics} that models agree on", "when thermals start"),
        "wind": trc("{topics} that models agree on", "the wind speed"),
        "limits": trc("{topics} that models agree on", "whether the wind keeps to the limits"),
        "rain": trc("{topics} that models agree on", "whether it rains"),
        "storms": trc("{topics} that models agree on", "the risk of storms"),
    }
    return listed([names[topic] for topic in topics])


def _comparisons(reports: Sequence[DayFindings], words: Words) -> Iterator[_Comparison]:
    windows = {report.model: report.every(ThermalWindow) for report in reports}
    whole = [report for report in reports if report.whole_day]

    yield from _vote("thermals", reports, lambda report: report.has_thermals)
    tops_m = {r.model: max(w.top_m.value for w in its) for r in whole if (its := windows[r.model])}
    yield from _range("top", tops_m, _SAME_TOP_WITHIN_M, words.height)

    firsts = {model: its[0] for model, its in windows.items() if its and not its[0].open_start}
    if len(firsts) > 1:
        by_start = sorted(firsts, key=lambda model: firsts[model].span.start)
        early, late = firsts[by_start[0]], firsts[by_start[-1]]
        # A coarse model's thermals may have begun at any time since its step before.
        slack = timedelta(hours=_SAME_START_WITHIN_H + late.step_hours - 1)
        said = tr(
            _DIFFERENCES["timing"],
            early=hhmm(early.span.start),
            early_model=by_start[0],
            late=hhmm(late.span.start),
            late_model=by_start[-1],
        )
        yield "timing", said if late.span.start - early.span.start > slack else None

    winds_mps = {
        report.model: summary.wind_mps.value
        for report in whole
        if (summary := report.first(WindSummary)) and summary.wind_mps
    }
    yield from _range("wind", winds_mps, _SAME_WIND_WITHIN_MPS, words.wind)
    yield from _vote("limits", reports, _exceeds_limits)
    yield from _vote("rain", reports, _rains)
    yield from _vote("storms", reports, lambda report: report.has_storms)


def _vote(
    topic: Topic,
    reports: Sequence[DayFindings],
    ask: Callable[[DayFindings], bool | None],
) -> Iterator[_Comparison]:
    ayes = [report.model for report in reports if ask(report)]
    noes = [report.model for report in reports if ask(report) is False and report.whole_day]
    if ayes and noes:
        yield topic, tr(_DIFFERENCES[topic], models=listed(ayes), others=listed(noes, "or"))
    elif len(ayes + noes) > 1:
        yield topic, None


def _range(
    topic: Topic, values: dict[str, float], tolerance: float, text: Callable[[float], str]
) -> Iterator[_Comparison]:
    if len(values) > 1:
        low, *_, high = sorted(values, key=values.__getitem__)
        said = tr(
            _DIFFERENCES[topic],
            low=text(values[low]),
            low_model=low,
            high=text(values[high]),
            high_model=high,
        )
        yield topic, said if values[high] - values[low] > tolerance else None


def _exceeds_limits(report: DayFindings) -> bool | None:
    limits = report.first(WindLimits)
    if limits and limits.exceeded:
        return True
    return False if limits and limits.within and not limits.unchecked else None


def _rains(report: DayFindings) -> bool | None:
    rain = report.first(Rain)
    if rain and rain.daytime_start:
        return True
    return False if report.rain_known else None
