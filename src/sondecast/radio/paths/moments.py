"""The air along a path at one time, which a drawing or a choice of heights is made for."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from sondecast.clock import HOUR
from sondecast.physics.path.layers import Profiles
from sondecast.physics.radio import Summary
from sondecast.radio.paths.document import PathForecast, PathHour
from sondecast.radio.paths.options import OptionError, asked_hour
from sondecast.radio.reading import Sampled
from sondecast.text import quoted


@dataclass(frozen=True, eq=False)
class Moment:
    """An hour of the forecast, or an ascent."""

    summary: Summary
    valid_at: datetime | None = None
    """Only for an hour of the forecast."""
    measured: Profiles | None = None

    @cached_property
    def profiles(self) -> Profiles:
        return self.measured or Profiles.rebuilt(self.summary)


def hourly_moments(path: PathForecast, samples: Sequence[Sampled]) -> list[Moment]:
    """Return the air of each of the path's hours."""
    by_time = {sample.hour.valid_at: sample.summary for sample in samples}
    return [Moment(by_time[hour.valid_at], hour.valid_at) for hour in path.hours]


def chosen_hour(path: PathForecast, text: str | None) -> PathHour | None:
    """Return the step that holds a time, or by default the best. ``None`` is standard air.

    A bare number is the next such hour in UTC.
    """
    if (asked := asked_hour(text)) is None:
        return next((it for it in path.hours if [it.valid_at] == path.best_hours[:1]), None)
    if isinstance(asked, str):
        return None
    steps = {it.valid_at + n * HOUR: it for it in path.hours for n in range(it.step_hours or 1)}
    if not steps:
        raise OptionError("hour", "no forecast covers this path, so there is no hour to choose")
    if isinstance(asked, int):
        at = next((it for it in steps if it.hour == asked), None)
    else:
        at = asked.replace(minute=0, second=0, microsecond=0)
    if at not in steps:
        named = quoted(str(text).strip())
        first, last = (f"{it:%Y-%m-%dT%H:%MZ}" for it in (min(steps), max(steps)))
        raise OptionError("hour", f"{named} is not among the hours from {first} to {last}")
    return steps[at]
