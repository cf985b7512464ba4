"""Where the scores of contacts' hours fall among those of other hours, and how sure that is."""

import math
from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from statistics import NormalDist, fmean
from typing import NamedTuple

_Z = NormalDist().inv_cdf(0.975)


class Case(NamedTuple):
    """One path, band and hour."""

    day: date
    score: float
    other_scores: Sequence[float]

    @property
    def rank(self) -> float:
        """The share of the other hours that scored lower. A tie counts half."""
        return fmean((1 + _sign(self.score - other)) / 2 for other in self.other_scores)


class Ranking(NamedTuple):
    rank: float
    interval: tuple[float, float]
    score: float
    other_score: float


def rank_cases(cases: Sequence[Case]) -> Ranking:
    """A day's contacts share its weather, so each day counts once, however many it has."""
    by_day = defaultdict(list)
    for case in cases:
        by_day[case.day].append((case.rank, case.score, fmean(case.other_scores)))
    days = [[*map(fmean, zip(*rows, strict=True))] for rows in by_day.values()]
    rank, score, other_score = map(fmean, zip(*days, strict=True))
    return Ranking(rank, wilson_interval(rank, len(days)), score, other_score)


def wilson_interval(share: float, count: int) -> tuple[float, float]:
    """At 95%. No share varies more than a coin does, so for ranks it errs on the wide side."""
    weight = _Z**2 / count
    middle = (share + weight / 2) / (1 + weight)
    reach = math.sqrt(weight * share * (1 - share) + weight**2 / 4) / (1 + weight)
    return max(0, middle - reach), min(1, middle + reach)


def _sign(difference: float) -> int:
    return (difference > 0) - (difference < 0)
