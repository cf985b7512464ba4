"""A profile's values as plain numbers. An ensemble gives a percentile, and absence is NaN."""

import math
from typing import Any, Literal, get_args

import numpy as np

from sondecast.contract.profile import Level, Spread, Surface, Value
from sondecast.errors import InputError
from sondecast.physics.ensembles import PERCENTILES

Percentile = Literal["p10", "p25", "p50", "p75", "p90"]

_BEYOND_ANY_WEATHER = 1e5


def number(value: Value | None, percentile: Percentile = "p50") -> float:
    """Return a plain value, or one of an ensemble's percentiles. NaN if there is none."""
    if type(value) is float and -_BEYOND_ANY_WEATHER <= value <= _BEYOND_ANY_WEATHER:
        return value
    plain: float | None = getattr(value, percentile) if isinstance(value, Spread) else value
    if plain is None:
        return math.nan
    if abs(plain) > _BEYOND_ANY_WEATHER:
        raise _impossible(plain)
    return plain


def numbers(values: list[Any]) -> list[float]:
    """Return ``number`` of each, which for many values is quicker."""
    try:
        # One sum of squares shows that all are plain and possible.
        if math.hypot(*values) <= _BEYOND_ANY_WEATHER:
            return values
    except TypeError:
        medians = [it.p50 if type(it) is Spread else it for it in values]
        return numbers([math.nan if it is None else it for it in medians])
    for value in values:
        if abs(value) > _BEYOND_ANY_WEATHER:
            raise _impossible(value)
    return values


def member_count(value: Value | None, plain: int = 0) -> int:
    return value.members if isinstance(value, Spread) else plain


def dew_point_c(air: Surface | Level) -> float:
    """Return the dew point, held at or under the temperature: a classic profile's can be higher."""
    return min(number(air.dew_point_c), number(air.temperature_c))


def among_all_members(value: Value | None, members: int, percentile: Percentile) -> float:
    """Return a height's percentile, with the members that have no such height ranked lowest.

    It is NaN if the percentile falls among those members. Documents rank only the members that have
    a height, so 3 of 21 can make the published median.
    """
    if not isinstance(value, Spread) or value.members >= members:
        return number(value, percentile)
    rank = int(percentile[1:]) / 100 * (members - 1) - (members - value.members)
    if rank < 0:
        return math.nan
    published = [number(value, each) for each in get_args(Percentile)]
    return float(np.interp(100 * rank / max(1, value.members - 1), PERCENTILES, published))


def _impossible(value: float) -> InputError:
    return InputError(f"the profile holds the impossible value {value:g}; build it again")
