"""The totals of forecasts against flights: biases and errors with their intervals."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import date, datetime
from statistics import fmean, stdev
from typing import Literal, NamedTuple, Self

from msgspec.structs import replace

from sondecast.day.values import JsonStruct
from sondecast.language import marked
from sondecast.physics.intervals import wilson_interval

FEWEST_DAYS = 10
"""With fewer, nothing is claimed, and nothing but the count is public."""
CAUTION = marked(
    "Pilots choose their days, and fly the good ones. So this says nothing of days that were "
    "called good and were not. They also leave thermals below the top, and keep under airspace."
)
LEADS_H = (24, 48, 72, 120)
"""Where each class of lead time ends. The last class has no end."""

# A club has many launches, so one in twenty would seem biased at 95 %.
_CLEAR_CONFIDENCE = 0.99
_LEAST_CLEAR = {"top": 100.0, "climb": 0.2}

Quantity = Literal["top", "climb"]


class Pair(NamedTuple):
    """One run's forecast for one flown day at one launch, and what was flown."""

    model: str
    launch: str
    day: date
    lead: int
    """Its class, by ``LEADS_H``."""
    flights: int
    forecast: dict[Quantity, float]
    flown: dict[Quantity, float]
    usual: dict[Quantity, float]
    """The mean of the launch's other flown days, if there are enough."""
    called: Literal["good", "hazard", "noThermals"] | None
    """``None`` if the run covers too little of the day to call it bad."""


class Estimate(JsonStruct, frozen=True, kw_only=True):
    """A value with its 95 % interval, which one day alone cannot give."""

    value: float
    low: float | None = None
    high: float | None = None


class Errors(JsonStruct, frozen=True, kw_only=True):
    """The forecast less what was flown, in metres or m/s."""

    days: int
    bias: Estimate
    error: Estimate
    """The mean of its size."""
    baseline_error: Estimate | None
    """The same, if each day were forecast as the launch's usual day."""
    is_clear: bool
    """Whether the bias is beyond doubt, and large enough to matter."""


class CalledBad(JsonStruct, frozen=True, kw_only=True):
    """Of the days with climbs at a launch, those that had no good hours in the forecast."""

    of: int
    for_hazards: int
    for_no_thermals: int
    share: Estimate


class Score(JsonStruct, frozen=True, kw_only=True):
    """One model's score, at one launch or at all, and at one lead time or the shortest."""

    model: str
    launch: str | None = None
    lead_hours: tuple[int, int | None] | None = None
    days: int
    flights: int
    is_enough: bool
    top_m: Errors | None = None
    climb_mps: Errors | None = None
    called_bad: CalledBad | None = None


class Skill(JsonStruct, frozen=True, kw_only=True):
    """What ``sondecast flights skill --json`` prints."""

    generated_at: datetime
    synthetic: bool
    flights: int
    unscored: dict[Literal["noLaunch", "noClimb", "noForecast"], int]
    """How many flights are left out, by the reason."""
    fewest_days: int = FEWEST_DAYS
    caution: str = CAUTION
    by_model: list[Score]
    by_lead: list[Score]
    by_launch: list[Score]

    def public(self) -> Self:
        """Return the totals without those of so few days that they would show single flights."""

        def shown(scores: list[Score]) -> list[Score]:
            return [
                replace(
                    it,
                    top_m=it.top_m if it.top_m and it.top_m.days >= FEWEST_DAYS else None,
                    climb_mps=it.climb_mps if it.is_enough else None,
                    called_bad=it.called_bad if it.is_enough else None,
                )
                for it in scores
            ]

        tables = {name: shown(getattr(self, name)) for name in ("by_model", "by_lead", "by_launch")}
        return replace(self, **tables)


def score_tables(pairs: Sequence[Pair]) -> tuple[list[Score], list[Score], list[Score]]:
    """Return the scores by model, by lead time and by launch.

    The first and the last take each day's newest forecast.
    """
    furthest_first = sorted(pairs, key=lambda it: -it.lead)
    newest = [*{(it.model, it.launch, it.day): it for it in furthest_first}.values()]
    starts_h, ends_h = (0, *LEADS_H), (*LEADS_H, None)
    return (
        [_score(its) for its in _grouped(newest, lambda it: (it.model,))],
        [
            replace(_score(its), lead_hours=(starts_h[its[0].lead], ends_h[its[0].lead]))
            for its in _grouped(pairs, lambda it: (it.model, it.lead))
        ],
        [
            replace(_score(its), launch=its[0].launch)
            for its in _grouped(newest, lambda it: (it.launch, it.model))
        ],
    )


def _grouped(pairs: Sequence[Pair], key: Callable[[Pair], tuple[object, ...]]) -> list[list[Pair]]:
    groups = defaultdict(list)
    for pair in pairs:
        groups[key(pair)].append(pair)
    return [groups[name] for name in sorted(groups)]


def _score(pairs: Sequence[Pair]) -> Score:
    days = len({it.day for it in pairs})
    return Score(
        model=pairs[0].model,
        days=days,
        flights=sum(it.flights for it in pairs),
        is_enough=days >= FEWEST_DAYS,
        top_m=_errors(pairs, "top"),
        climb_mps=_errors(pairs, "climb"),
        called_bad=_called_bad(pairs),
    )


def _errors(pairs: Sequence[Pair], quantity: Quantity) -> Errors | None:
    """Launches share a day's weather, so each day counts once, with their mean."""
    days = _grouped([it for it in pairs if quantity in it.flown], lambda it: (it.day,))
    if not days:
        return None
    misses = [[it.forecast[quantity] - it.flown[quantity] for it in day] for day in days]
    usual = [
        [abs(it.usual[quantity] - it.flown[quantity]) for it in day if quantity in it.usual]
        for day in days
    ]
    biases, baselines = [*map(fmean, misses)], [fmean(day) for day in usual if day]
    strict = _mean(biases, _CLEAR_CONFIDENCE)
    is_beyond_doubt = len(days) >= FEWEST_DAYS and (strict.low or 0) * (strict.high or 0) > 0
    return Errors(
        days=len(days),
        bias=_mean(biases),
        error=_mean([fmean(map(abs, day)) for day in misses], least=0),
        baseline_error=_mean(baselines, least=0) if baselines else None,
        is_clear=is_beyond_doubt and abs(strict.value) >= _LEAST_CLEAR[quantity],
    )


def _mean(values: Sequence[float], confidence: float = 0.95, least: float = -math.inf) -> Estimate:
    """Return the mean, with Student's interval."""
    from scipy.special import stdtrit

    mean, count = fmean(values), len(values)
    if count < 2:
        return Estimate(value=round(mean, 2))
    reach = float(stdtrit(count - 1, (1 + confidence) / 2)) * stdev(values) / math.sqrt(count)
    low, high = max(least, mean - reach), mean + reach
    return Estimate(value=round(mean, 2), low=round(low, 2), high=round(high, 2))


def _called_bad(pairs: Sequence[Pair]) -> CalledBad | None:
    """Return the share with Wilson's interval, which counts the days and not the launches."""
    calls = [it.called for it in pairs if it.called]
    if not calls:
        return None
    share, days = 1 - calls.count("good") / len(calls), len({it.day for it in pairs if it.called})
    value, low, high = (round(it, 3) for it in (share, *wilson_interval(share, days)))
    return CalledBad(
        of=len(calls),
        for_hazards=calls.count("hazard"),
        for_no_thermals=calls.count("noThermals"),
        share=Estimate(value=value, low=low, high=high),
    )
