"""A launch's good hours, with thermals and no hazard, for messages, feeds and calendars."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, tzinfo
from functools import cached_property
from itertools import groupby
from urllib.parse import urlencode

from sondecast.alerts.prospects import Period, Prospect, joined
from sondecast.alerts.rules import Rule
from sondecast.clock import HOUR, time_zone
from sondecast.config import CraftName
from sondecast.day.values import Span
from sondecast.day.wording import Words, compass, sentences
from sondecast.language import clauses, tr
from sondecast.soaring.findings import LaunchDay, notes
from sondecast.soaring.findings.report import StepValues
from sondecast.soaring.outlook import LaunchOutlook

# A day that was promised for its distance is called off only under this share of it.
_NEARLY_FAR_ENOUGH = 0.5


@dataclass(frozen=True)
class GoodHours:
    """One day at one launch, by the model that leads. There may be none."""

    slug: str
    name: str
    judged: LaunchDay

    @cached_property
    def stretches(self) -> list[list[StepValues]]:
        good = [it for it in self.judged.lead.steps if it.in_window and not it.hazards]
        periods = joined(map(_reach, good))
        return [
            [*steps]
            for _, steps in groupby(good, lambda it: sum(it.at > end for _, end in periods))
        ]

    @property
    def spans(self) -> list[Span]:
        """From the first good step of each stretch to its last, as the pages write them."""
        return [Span(start=steps[0].at, end=steps[-1].at) for steps in self.stretches]

    @property
    def periods(self) -> list[Period]:
        """The time that those steps stand for."""
        return [(_reach(steps[0])[0], _reach(steps[-1])[1]) for steps in self.stretches]

    @property
    def is_stale(self) -> bool:
        return self.judged.runs[0].freshness == "stale"

    @property
    def merit(self) -> float:
        """Orders launches: by distance, and then by hours."""
        return (self.judged.lead.distance_km or 0) + self.judged.lead.good_hours / 100

    def link(self, craft: CraftName) -> str:
        return f"launch/?{urlencode({'launch': self.slug, 'day': self.judged.day, 'craft': craft})}"

    def text(self, words: Words) -> str:
        """Write the hours, their figures, and all that the board notes of the day."""
        lead = self.judged.lead
        doubts = notes.second_opinions(lead, self.judged)
        noted = clauses(notes.notes(lead, words, None, doubts))
        if not (steps := [step for stretch in self.stretches for step in stretch]):
            return sentences(tr("no good hours"), noted)
        climb_mps, top_m = (
            max(it.thermal_mps or 0 for it in steps),
            max(it.top_m or 0 for it in steps),
        )
        climb, top = words.climb(climb_mps), words.height(top_m)
        figures = [tr("thermals of {climb} to {height}", climb=climb, height=top)]
        windiest = max(steps, key=lambda it: it.wind_mps or 0)
        if windiest.wind_mps is not None:
            figures.append(_wind_text(words.wind(windiest.wind_mps), windiest.wind_from_deg))
        if gust_mps := max(it.gust_mps or 0 for it in steps):
            figures.append(tr("gusts to {speed}", speed=words.wind(gust_mps)))
        if words.flight_unit.rounded(km := lead.distance_km or 0):
            distance = words.flight_unit.text(km)
            figures.append(tr("XC of about {distance} out and back", distance=distance))
        return sentences(f"{words.hours(*self.spans)}, {', '.join(figures)}", noted)


def launch_prospects(
    rule: Rule, launches: Sequence[LaunchOutlook], craft: CraftName
) -> Iterator[Prospect]:
    """Yield the days that a rule watches, unless their forecast is stale or made up."""
    words = Words(rule.settings.units, with_minutes=True)
    for launch in launches:
        for judged in launch.days:
            hours, lead = GoodHours(launch.slug, launch.name, judged), judged.lead
            if (
                hours.is_stale
                or lead.synthetic
                or not rule.wants(judged.day, launch.today or judged.day)
            ):
                continue
            km = lead.distance_km or 0
            is_enough = km >= rule.least_km and lead.good_hours >= rule.settings.least_hours
            # A day is told only once, so it waits for a run that also sees its afternoon's storms.
            is_enough &= lead.whole_day or judged.day == launch.today
            is_nearly = km >= _NEARLY_FAR_ENOUGH * rule.least_km or not lead.whole_day
            yield Prospect(
                key=f"launch {launch.slug} {craft} {judged.day}",
                name=launch.name,
                day=judged.day,
                covered=(_reach(lead.steps[0])[0], _reach(lead.steps[-1])[1]),
                good=hours.periods if is_enough else [],
                nearly_good=hours.periods if is_nearly else [],
                merit=hours.merit,
                text=hours.text(words),
                has_hours=bool(hours.stretches),
                link=hours.link(craft),
                run=judged.runs[0],
                credit=lead.credit,
            )


def zone_of(launches: Sequence[LaunchOutlook]) -> tzinfo:
    return next((time_zone(it.time_zone) for it in launches if it.time_zone), UTC)


def _reach(step: StepValues) -> Period:
    before, after = step.reach_hours
    return step.at - before * HOUR, step.at + after * HOUR


def _wind_text(speed: str, from_deg: float | None) -> str:
    if from_deg is None:
        return tr("wind up to {speed}", speed=speed)
    return tr("wind up to {compass_point} {speed}", compass_point=compass(from_deg), speed=speed)
