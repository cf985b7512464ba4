"""Puts the scores into words and cells, the same in the terminal and on the pages."""

from collections.abc import Callable, Iterator, Mapping

from sondecast.chart.captions import model_name
from sondecast.day.values import JsonStruct
from sondecast.day.wording import Words
from sondecast.flights.scores import FEWEST_DAYS, Errors, Estimate, Score, Skill
from sondecast.flights.skill import NEAR_KM
from sondecast.language import labelled, listed, tr, trc, with_own_marks
from sondecast.units import Unit


class ScoreCell(JsonStruct, frozen=True):
    text: str = ""
    interval: str | None = None
    """The 95 % interval of the figure in ``text``."""

    def __str__(self) -> str:
        return f"{self.text} ({self.interval})" if self.interval else self.text


class ScoreTable(JsonStruct, frozen=True, kw_only=True):
    title: str
    headings: list[str]
    rows: list[list[ScoreCell]]


class SkillReport(JsonStruct, frozen=True, kw_only=True):
    """The scores, ready to show."""

    summary: list[str]
    tables: list[ScoreTable]
    key: list[str]


def report_of(skill: Skill, names: Mapping[str, str], words: Words) -> SkillReport:
    """Write the scores. ``names`` has the launches' names by slug."""
    summary = [tr("The forecasts are SYNTHETIC, so these figures mean nothing.")] * skill.synthetic
    summary.append(_scored(skill))
    if not any(it.is_enough for it in skill.by_model):
        summary.append(
            tr(
                "There are too few flights to judge by: it takes {days} flown days.",
                days=FEWEST_DAYS,
            )
        )
    for score in skill.by_launch:
        name = names.get(slug := score.launch or "", slug)
        summary += [labelled(name, said) for said in clear_biases(score, words)]
    scores = [*skill.by_model, *skill.by_lead, *skill.by_launch]

    def table(
        title: str, headings: list[str], cells: Callable[[Score], list[ScoreCell]]
    ) -> ScoreTable:
        rows = [
            [ScoreCell(model_name(it.model)), ScoreCell(_scope(it, names)), *cells(it)]
            for it in scores
        ]
        first = [tr("Model"), trc("heading: which launch or lead time", "For"), tr("Days")]
        return ScoreTable(title=title, headings=[*first, *headings], rows=rows)

    height, climb = words.height_unit, words.climb_unit
    errors = [trc("statistics", "Bias"), trc("statistics", "Error"), tr("Usual day")]
    misses = [tr("Flights"), tr("Share, %"), tr("Hazard"), tr("No thermals")]
    tops = tr("Top of lift, {unit}", unit=height.symbol)
    climbs = tr("Climb, {unit}", unit=climb.symbol)
    tables = [
        table(tops, errors, lambda it: _cells(it, it.top_m, height)),
        table(climbs, errors, lambda it: _cells(it, it.climb_mps, climb)),
        table(tr("Flown, but called bad"), misses, _called_bad),
    ]
    key = [
        tr(
            "Bias is the forecast less what was flown, and error is its mean size. Usual day is "
            "the error of always expecting that launch's mean, which a forecast should beat. "
            "Brackets hold the 95 % interval. Hours are from the run to the first take-off, and "
            "the other rows take the last run before it."
        ),
        tr(skill.caution),
    ]
    if not any(it.climb_mps or it.called_bad for it in scores):
        tables, key = [], [tr(skill.caution)] * bool(scores)
    return SkillReport(summary=summary, tables=tables, key=key)


def clear_biases(score: Score, words: Words) -> Iterator[str]:
    """Yield a sentence for each of a launch's biases that is beyond doubt."""
    for errors, text, say in (
        (score.top_m, words.height, _top_bias),
        (score.climb_mps, words.climb, _climb_bias),
    ):
        if errors and errors.is_clear:
            low, high = sorted(abs(it or 0) for it in (errors.bias.low, errors.bias.high))
            yield say(
                errors.bias.value > 0,
                days=str(errors.days),
                model=model_name(score.model),
                bias=text(abs(errors.bias.value)),
                interval=_interval(text(low), text(high)),
            )


def _top_bias(is_over: bool, **values: str) -> str:
    if is_over:
        return tr(
            "On {days} flown days, {model}’s top of lift was about {bias} above what pilots "
            "reached ({interval}).",
            **values,
        )
    return tr(
        "On {days} flown days, {model}’s top of lift was about {bias} below what pilots "
        "reached ({interval}).",
        **values,
    )


def _climb_bias(is_over: bool, **values: str) -> str:
    if is_over:
        return tr(
            "On {days} flown days, {model}’s climb was about {bias} more than what pilots "
            "reached ({interval}).",
            **values,
        )
    return tr(
        "On {days} flown days, {model}’s climb was about {bias} less than what pilots "
        "reached ({interval}).",
        **values,
    )


def _scored(skill: Skill) -> str:
    """Say how many flights were scored, and why the others were not."""
    scored = _count(skill.flights - sum(skill.unscored.values()))
    said = tr("Flights scored: {some} of {total}.", some=scored, total=_count(skill.flights))
    if not skill.unscored:
        return said
    left_out = [_unscored(why, _count(flights)) for why, flights in skill.unscored.items()]
    return f"{said} {tr('Left out are {flights}.', flights=listed(left_out))}"


def _unscored(why: str, flights: str) -> str:
    return {
        "noLaunch": trc("flights left out", "{number} from no listed launch", number=flights),
        "noClimb": trc(
            "flights left out",
            "{number} with no climb of 100 m within {km} km",
            number=flights,
            km=NEAR_KM,
        ),
        "noForecast": trc(
            "flights left out", "{number} on days that the history lacks", number=flights
        ),
    }[why]


def _count(number: int) -> str:
    return with_own_marks(f"{number:,}")


def _interval(low: str, high: str) -> str:
    return tr("{low} to {high}", low=low, high=high)


def _scope(score: Score, names: Mapping[str, str]) -> str:
    if score.launch:
        return names.get(score.launch, score.launch)
    if score.lead_hours is None:
        return trc("launches and lead times", "all")
    start_h, end_h = score.lead_hours
    if end_h:
        return tr("{hours} h ahead", hours=f"{start_h}–{end_h}")
    return tr("over {hours} h ahead", hours=start_h)


def _days(days: int) -> str:
    return trc("flown days", "{days}, too few", days=days) if days < FEWEST_DAYS else _count(days)


def _cells(score: Score, errors: Errors | None, unit: Unit) -> list[ScoreCell]:
    if errors is None:
        days = trc("flown days", "too few") if score.is_enough else _days(score.days)
        return [ScoreCell(days), *[ScoreCell()] * 3]
    sign = "+" * (unit.rounded(errors.bias.value) > 0)
    sizes = (_estimate(it, unit) for it in (errors.error, errors.baseline_error))
    return [ScoreCell(_days(errors.days)), _estimate(errors.bias, unit, sign), *sizes]


def _called_bad(score: Score) -> list[ScoreCell]:
    counts = [ScoreCell(_days(score.days)), ScoreCell(_count(score.flights))]
    if not (bad := score.called_bad):
        return [*counts, *[ScoreCell()] * 3]
    causes = (
        ScoreCell(tr("{some} of {total}", some=it, total=bad.of))
        for it in (bad.for_hazards, bad.for_no_thermals)
    )
    return [*counts, _estimate(bad.share, Unit("%", 100)), *causes]


def _estimate(found: Estimate | None, unit: Unit, sign: str = "") -> ScoreCell:
    if found is None:
        return ScoreCell()
    figure = sign + unit.digits(found.value)
    if found.low is None or found.high is None:
        return ScoreCell(figure)
    return ScoreCell(figure, _interval(unit.digits(found.low), unit.digits(found.high)))
