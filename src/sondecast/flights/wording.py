"""Puts the scores into words and cells, the same in the terminal and on the pages."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from sondecast.chart.captions import model_name
from sondecast.day.values import JsonStruct
from sondecast.day.wording import Words
from sondecast.flights.scores import FEWEST_DAYS, Errors, Estimate, Score, Skill
from sondecast.flights.skill import NEAR_KM
from sondecast.language import listed
from sondecast.units import Unit

_UNSCORED = {
    "noLaunch": "from no listed launch",
    "noClimb": f"with no climb of 100 m within {NEAR_KM} km",
    "noForecast": "on days that the history lacks",
}


class ScoreTable(JsonStruct, frozen=True, kw_only=True):
    title: str
    headings: list[str]
    rows: list[list[str]]


class SkillReport(JsonStruct, frozen=True, kw_only=True):
    """The scores, ready to show."""

    summary: list[str]
    tables: list[ScoreTable]
    key: list[str]


def report_of(skill: Skill, names: Mapping[str, str], words: Words) -> SkillReport:
    """Write the scores. ``names`` has the launches' names by slug."""
    left_out = [f"{count:,} {_UNSCORED[why]}" for why, count in skill.unscored.items()]
    summary = ["The forecasts are SYNTHETIC, so these figures mean nothing."] * skill.synthetic
    summary.append(
        f"Flights scored: {skill.flights - sum(skill.unscored.values()):,} of {skill.flights:,}."
        + (f" Left out are {listed(left_out)}." if left_out else "")
    )
    if not any(it.is_enough for it in skill.by_model):
        summary.append(f"There are too few flights to judge by: it takes {FEWEST_DAYS} flown days.")
    for score in skill.by_launch:
        name = names.get(score.launch or "", score.launch)
        summary += [f"{name}: {said}" for said in clear_biases(score, words)]
    scores = [*skill.by_model, *skill.by_lead, *skill.by_launch]

    def table(title: str, headings: list[str], cells: Callable[[Score], list[str]]) -> ScoreTable:
        rows = [[model_name(it.model), _scope(it, names), *cells(it)] for it in scores]
        return ScoreTable(title=title, headings=["Model", "For", "Days", *headings], rows=rows)

    height, climb, errors = words.height_unit, words.climb_unit, ["Bias", "Error", "Usual day"]
    tables = [
        table(f"Top of lift, {height.symbol}", errors, lambda it: _cells(it, it.top_m, height)),
        table(f"Climb, {climb.symbol}", errors, lambda it: _cells(it, it.climb_mps, climb)),
        table(
            "Flown, but called bad", ["Flights", "Share, %", "Hazard", "No thermals"], _called_bad
        ),
    ]
    key = [
        "Bias is the forecast less what was flown, and error is its mean size. Usual day is the "
        "error of always expecting that launch's mean, which a forecast should beat. Brackets hold "
        "the 95 % interval. Hours are from the run to the first take-off, and the other rows take "
        "the last run before it.",
        skill.caution,
    ]
    if not any(it.climb_mps or it.called_bad for it in scores):
        tables, key = [], [skill.caution] * bool(scores)
    return SkillReport(summary=summary, tables=tables, key=key)


def clear_biases(score: Score, words: Words) -> Iterator[str]:
    """Yield a sentence for each of a launch's biases that is beyond doubt."""
    for errors, what, (more, less), text in (
        (score.top_m, "top of lift", ("above", "below"), words.height),
        (score.climb_mps, "climb", ("more than", "less than"), words.climb),
    ):
        if errors and errors.is_clear:
            low, high = sorted(abs(it or 0) for it in (errors.bias.low, errors.bias.high))
            yield (
                f"On {errors.days} flown days, {model_name(score.model)}’s {what} was about "
                f"{text(abs(errors.bias.value))} {more if errors.bias.value > 0 else less} what "
                f"pilots reached ({text(low)} to {text(high)})."
            )


def _scope(score: Score, names: Mapping[str, str]) -> str:
    if score.launch:
        return names.get(score.launch, score.launch)
    if score.lead_hours is None:
        return "all"
    start_h, end_h = score.lead_hours
    return f"{start_h}–{end_h} h ahead" if end_h else f"over {start_h} h ahead"


def _days(days: int) -> str:
    return f"{days}, too few" if days < FEWEST_DAYS else f"{days:,}"


def _cells(score: Score, errors: Errors | None, unit: Unit) -> list[str]:
    if errors is None:
        return [_days(score.days) if not score.is_enough else "too few", "", "", ""]
    sign = "+" * (unit.rounded(errors.bias.value) > 0)
    values: Sequence[Estimate | None] = errors.bias, errors.error, errors.baseline_error
    bias, *sizes = (_estimate(it, unit) for it in values)
    return [_days(errors.days), sign + bias, *sizes]


def _called_bad(score: Score) -> list[str]:
    counts = [_days(score.days), f"{score.flights:,}"]
    if not (bad := score.called_bad):
        return [*counts, "", "", ""]
    causes = (f"{count} of {bad.of}" for count in (bad.for_hazards, bad.for_no_thermals))
    return [*counts, _estimate(bad.share, Unit("%", 100)), *causes]


def _estimate(found: Estimate | None, unit: Unit) -> str:
    if found is None:
        return ""
    if found.low is None or found.high is None:
        return unit.digits(found.value)
    return f"{unit.digits(found.value)} ({unit.digits(found.low)} to {unit.digits(found.high)})"
