"""Runs from the history: to compare with the present one, and for days that have passed."""

from datetime import date, datetime, timedelta

from sondecast.contract.profile import Profile
from sondecast.day.steps import LocalDays
from sondecast.errors import InputError
from sondecast.soaring.findings import day_findings
from sondecast.web.soaring.choices import Choices
from sondecast.web.soaring.documents import EarlierRuns
from sondecast.web.soaring.edition import Edition, Forecasts
from sondecast.web.soaring.outlines import outline_of

_LOOK_BACK = timedelta(hours=72)
_MOST_RUNS = 6


def archived_run(edition: Edition, published: Profile, run: datetime) -> Profile | None:
    if run == published.run.reference_time:
        return published
    return next(iter(_history(edition, published, run, run)), None)


def runs_covering(
    edition: Edition, forecasts: Forecasts, published: Profile, day: date
) -> list[Profile]:
    """Of the published profile's model, newest first."""
    ends = LocalDays(published, forecasts.site).thermal_hours(day)[1]
    until = min(ends, published.run.reference_time)
    runs = _history(edition, published, until - _LOOK_BACK, until)
    by_time = {each.run.reference_time: each for each in (*runs, published)}
    newest_first = (by_time[time] for time in sorted(by_time, reverse=True))
    return [each for each in newest_first if covered_share(each, forecasts, day) is not None]


def last_word_on(
    edition: Edition, forecasts: Forecasts, published: Profile, day: date
) -> Profile | None:
    """The newest of the runs that saw most of a day."""
    runs = runs_covering(edition, forecasts, published, day)
    return max(runs, key=lambda each: covered_share(each, forecasts, day) or 0, default=None)


def earlier_runs(
    edition: Edition, forecasts: Forecasts, published: Profile, day: date, choices: Choices
) -> EarlierRuns:
    outlines = []
    for run in runs_covering(edition, forecasts, published, day)[:_MOST_RUNS]:
        try:
            report = day_findings(run, day, forecasts.site, choices.for_findings)
        except InputError:
            continue  # A damaged run costs only its own line.
        outlines.append(outline_of(report, forecasts.zone, choices.words))
    return EarlierRuns(runs=outlines)


def covered_share(profile: Profile, forecasts: Forecasts, day: date) -> float | None:
    try:
        calendar = LocalDays(profile, forecasts.site)
    except InputError:
        return None
    return calendar.covered_share(day) if day in calendar.steps else None


def _history(
    edition: Edition, published: Profile, since: datetime, until: datetime
) -> list[Profile]:
    history = edition.reader.history(published.model, published.site.id, since=since, until=until)
    return history.profiles
