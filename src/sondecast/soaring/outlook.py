"""Gather the findings for some launches and days. ``today --json`` prints the ``Outlook``."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta

from sondecast.clock import parse_day
from sondecast.contract.profile import Profile
from sondecast.day.steps import local_days
from sondecast.day.values import JsonStruct
from sondecast.errors import InputError
from sondecast.language import date_text, tr, trc
from sondecast.sharing import sharing
from sondecast.sites import Site
from sondecast.soaring.findings import (
    FindingOptions,
    LaunchDay,
    ModelFacts,
    RunAge,
    covered_days,
    launch_day,
    run_age,
)
from sondecast.soaring.findings.launch import DayDistance, coming_distances, farthest
from sondecast.soaring.tree import TreeForecasts, is_sound, launch_site
from sondecast.text import printable, suggestion

_MOST_SLUGS_NAMED = 12


@dataclass(frozen=True)
class OutlookRequest:
    """The launches and days to report on. No ``slugs`` means every launch."""

    first_day: str
    """A date, or a word that goes by each launch's own today."""
    days: int
    slugs: tuple[str, ...]
    options: FindingOptions
    now: datetime
    with_week: bool = True
    """Whether to judge the coming week too, for each launch's ``distances``."""
    brief: bool = False
    """Leaves out what an overview does not show: some findings, and distances that are beaten."""


class LaunchOutlook(JsonStruct, frozen=True, kw_only=True):
    slug: str
    name: str
    time_zone: str | None = None
    launch_height_m: float | None = None
    today: date | None = None
    days: list[LaunchDay] = []  # noqa: RUF012
    missing_days: list[date] = []  # noqa: RUF012
    """Asked for, and not covered."""
    covered_days: list[date] = []  # noqa: RUF012
    """All that the tree has for this launch, whether asked for or not."""
    distances: list[DayDistance] = []  # noqa: RUF012
    """For the coming week, whichever days were asked for."""
    torn_models: list[str] = []  # noqa: RUF012
    """Those whose profile is of another run than their manifest names."""


class Outlook(JsonStruct, frozen=True, kw_only=True):
    now: datetime
    runs: list[RunAge]
    launches: list[LaunchOutlook]
    problems: list[str]


def gather(published: TreeForecasts, listed: list[Site], request: OutlookRequest) -> Outlook:
    """Return the findings for each launch and day of the request.

    Raises ``InputError`` when there is nothing to show, and says what the tree has instead.
    """
    launches = launch_outlooks(published, listed, request)
    runs = [
        run_age(
            model, each.reference_time, request.now, published.catalogue.get(model, ModelFacts())
        )
        for model, each in published.manifests.items()
    ]
    if not any(launch.days for launch in launches):
        raise InputError(_nothing_to_show(launches, runs))
    now = request.now.replace(microsecond=0)
    return Outlook(now=now, runs=runs, launches=launches, problems=[*map(str, published.problems)])


def launch_outlooks(
    published: TreeForecasts, listed: list[Site], request: OutlookRequest
) -> list[LaunchOutlook]:
    """Judge the launches of a request. Raise ``InputError`` for one that is not known."""
    sites = {site.slug: site for site in listed}
    names = {slug: site.name for slug, site in sites.items()}
    names |= {slug: name for slug, name in published.names().items() if slug not in sites}
    for slug in request.slugs:
        if slug not in names:
            raise InputError(f"there is no launch {slug!r}; {_suggestion(slug, list(names))}")
    launches: list[LaunchOutlook] = []
    best: list[DayDistance] = []
    for slug in dict.fromkeys(request.slugs or names):
        launches.append(_launch(published, slug, names[slug], sites.get(slug), request, best))
        if request.brief:
            best = farthest([best, launches[-1].distances])
    return launches


def date_range(days: list[date]) -> str:
    """Write sorted days as "first to last" if none is missing between them, else as a list."""
    if len(days) > 1 and (days[-1] - days[0]).days == len(days) - 1:
        return f"{days[0]} to {days[-1]}"
    return ", ".join(map(str, days))


def how_to_see(days: list[date]) -> str:
    """Write the flags that show the first unbroken stretch of these sorted days."""
    count = sum((day - days[0]).days == ahead for ahead, day in enumerate(days))
    return f"See it with --day {days[0]}{f' --days {count}' * (count > 1)}"


def describe_run(run: RunAge) -> str:
    """Write a run's model, time and age, and say if it is overdue or stale."""
    at, hours = run.reference_time, int(run.age_hours)
    said = [
        run.model,
        tr("run {date} {time} UTC", date=date_text(at, "d MMM"), time=f"{at:%H:%M}"),
        trc("of a model's run", "{hours} h old", hours=hours)
        if hours < 48
        else trc("of a model's run", "{days} days old", days=hours // 24),
    ]
    state = {"delayed": [tr("a newer run is overdue")], "stale": [trc("of a model's run", "STALE")]}
    return ", ".join(said + state.get(run.freshness, []))


@sharing()
def _launch(
    published: TreeForecasts,
    slug: str,
    name: str,
    site: Site | None,
    request: OutlookRequest,
    to_beat: list[DayDistance],
) -> LaunchOutlook:
    profiles = published.profiles(slug, skim=request.brief)
    if not profiles:
        return LaunchOutlook(slug=slug, name=printable(name) or slug)
    site = launch_site(published, name, site, profiles)
    try:
        return _judged(published, profiles, site, request, to_beat)
    except InputError:
        sound = [each for each in profiles if is_sound(published, each, site)]
        if not sound:
            return LaunchOutlook(slug=slug, name=site.name)
        return _judged(published, sound, site, request, to_beat)


def _judged(
    published: TreeForecasts,
    profiles: list[Profile],
    site: Site,
    request: OutlookRequest,
    to_beat: list[DayDistance],
) -> LaunchOutlook:
    calendar = local_days(profiles[0], site)
    today = calendar.day_of(request.now)
    first = parse_day(request.first_day, today)
    days = {
        day: launch_day(
            profiles,
            day,
            request.now,
            site,
            request.options,
            published.catalogue,
            brief=request.brief,
        )
        for day in (first + timedelta(days=ahead) for ahead in range(request.days))
    }
    return LaunchOutlook(
        slug=site.slug,
        name=site.name,
        time_zone=str(calendar.zone) if calendar.zone else None,
        launch_height_m=site.launch_height_m,
        today=today,
        days=[found for found in days.values() if found],
        missing_days=[day for day, found in days.items() if not found],
        covered_days=sorted({day for each in profiles for day in covered_days(each, site)}),
        distances=coming_distances(
            profiles, request.now, site, request.options, published.catalogue, to_beat
        )
        if request.with_week
        else [],
        torn_models=[each.model for each in profiles if (each.model, site.slug) in published.torn],
    )


def _suggestion(wrong: str, slugs: list[str]) -> str:
    more = " and more; --json lists them all" * (len(slugs) > _MOST_SLUGS_NAMED)
    choices = f"choose from {', '.join(slugs[:_MOST_SLUGS_NAMED]) or 'none'}{more}"
    return suggestion(wrong.lower(), slugs, choices)


def _nothing_to_show(launches: list[LaunchOutlook], runs: list[RunAge]) -> str:
    asked = sorted({day for launch in launches for day in launch.missing_days})
    covered = sorted({day for launch in launches for day in launch.covered_days})
    if not asked:
        which = launches[0].slug if len(launches) == 1 else "any launch"
        return f"there is no usable forecast for {which}; run `sondecast build`"
    lines = [f"no forecast covers the daytime of {date_range(asked)}"]
    lines += [f"  {describe_run(run)}" for run in runs]
    if covered:
        lines.append(f"The data covers {date_range(covered)}. {how_to_see(covered)}")
    else:
        lines.append("It has no step between 09:00 and 18:00; `sondecast chart` draws the others.")
    if not covered or covered[-1] < asked[0]:
        lines.append("For a newer forecast, run `sondecast build`.")
    return "\n".join(lines)
