"""Test the band score and the path's loss against a log, by ranking its hours among others."""

import logging
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import chain, islice, zip_longest
from statistics import fmean
from typing import NamedTuple
from zlib import crc32

import msgspec
import sqlalchemy as sa

from sondecast.contacts.backfill.backlog import (
    HAS_SKY_WAVES,
    OUT_OF_SCOPE,
    SKY_WAVE_POSSIBLE_KM,
    SOURCE_TERMS,
)
from sondecast.contacts.backfill.batch import Archives, NothingError, is_outage
from sondecast.contacts.backfill.columns import air_along, download_mib, source_of
from sondecast.contacts.contact import Contact, FindingSource
from sondecast.contacts.database import (
    CONTACTS,
    ContactsDatabase,
    contacts_where,
)
from sondecast.contacts.positions import Route, route_of
from sondecast.contacts.route_losses import RouteLosses
from sondecast.errors import SondecastError, describe
from sondecast.physics.intervals import wilson_interval
from sondecast.physics.radio import Band
from sondecast.sphere import GreatCircle
from sondecast.storage.cache import DiskCache, hashed_name
from sondecast.storage.files import decoded

log = logging.getLogger(__name__)


class Hour(NamedTuple):
    """One download. A route is always read from the same source, so its scores compare."""

    at: datetime
    source: FindingSource

    @property
    def is_archived(self) -> bool:
        since, latest_s = SOURCE_TERMS[self.source].since, time.time() - _READY_AFTER_S
        return (since or self.at) <= self.at and self.at.timestamp() <= latest_s


Hours = dict[Hour, set[Route]]

CAVEATS = (
    "A log holds only successes. It cannot show how often a high score came with no opening, "
    "and so cannot turn the score into a probability.",
    "Nobody may have called at the other hours, and the path may have been open then too. That "
    "pulls the rank towards 50%, as do contests, whose dates ignore the weather.",
    "Operators who watch forecasts get on the air when those look good, which raises the rank "
    "whether or not the forecast was right.",
    "A path's loss is for antennas 10 m up, unless the log gives altitudes, and needs locators of "
    "six characters.",
    "The scores are from the first hours of runs, so this does not test how far ahead they hold.",
)
_FROM_GFS = (
    "Paths outside HRRR are scored from GFS, which misses thin ducts. That pulls the rank towards "
    "50%, and says little of ICON's map, of which there is no archive."
)

# Far enough to leave a contest's weekend and its weather, and near enough to keep the season.
_DAYS_APART, _MOST_DAYS_AWAY = 3, 45
_SCORES_KEPT_S = 30 * 86_400
_READY_AFTER_S = 3 * 3600


class Case(NamedTuple):
    """The score of one path and band at a contact's hour, and at the other hours."""

    at: datetime
    score: float
    other_scores: Sequence[float]

    @property
    def rank(self) -> float:
        """The share of the other hours that scored lower. A tie counts half."""
        return fmean(
            0.5 if other == self.score else other < self.score for other in self.other_scores
        )


@dataclass(frozen=True)
class SkillPlan:
    contact_hours: Hours
    other_hours: dict[Hour, list[Hour]]
    """For each of those, the same time of day on other days."""
    hours_in_log: int
    contacts: dict[Route, Contact]
    """The first on each route."""

    @property
    def downloads(self) -> Hours:
        """Every hour that is needed, with every route that is to be read from it."""
        hours: Hours = defaultdict(set)
        for hour, routes in self.contact_hours.items():
            for each in (hour, *self.other_hours[hour]):
                hours[each] |= routes
        return dict(sorted(hours.items()))

    @property
    def mib(self) -> float:
        return sum(download_mib(hour.source, routes) for hour, routes in self.downloads.items())


class PathSkill(msgspec.Struct, kw_only=True, rename="camel"):
    """The same test of the path's likely loss, for the cases whose ground is known."""

    cases: int
    days: int
    rank: float | None = None
    """The share of the other hours that lost more."""
    interval: tuple[float, float] | None = None
    contact_loss_db: float | None = None
    other_loss_db: float | None = None


class SkillSample(msgspec.Struct, kw_only=True, rename="camel"):
    """The size and result of a test. With synthetic weather, the figures are ``None``."""

    cases: int
    hours: int
    days: int
    comparisons: int
    rank: float | None = None
    interval: tuple[float, float] | None = None
    """The rank's, at 95%."""
    contact_score: float | None = None
    other_score: float | None = None
    path: PathSkill | None = None


class SkillReport(msgspec.Struct, frozen=True, kw_only=True, rename="camel"):
    synthetic: bool
    overall: SkillSample
    bands: dict[str, SkillSample]
    hours_in_log: int
    hours_failed: int
    caveats: tuple[str, ...]


class _Scores(msgspec.Struct):
    """One hour's scores by route, with ``None`` where there is none."""

    by_route: dict[str, float | None] = {}
    gains_db: dict[str, float | None] = {}
    """The losses, negated so that more is better here too."""
    synthetic: bool = False


def rank_cases(cases: Sequence[Case], synthetic: bool) -> SkillSample:
    """Average cases by day and then over the days, because a day's contacts share its weather."""
    by_day = defaultdict(list)
    for case in cases:
        by_day[case.at.date()].append((case.rank, case.score, fmean(case.other_scores)))
    sample = SkillSample(
        cases=len(cases),
        hours=len({case.at for case in cases}),
        days=len(by_day),
        comparisons=sum(len(case.other_scores) for case in cases),
    )
    if not synthetic:
        days = [[*map(fmean, zip(*rows, strict=True))] for rows in by_day.values()]
        rank, score, other_score = map(fmean, zip(*days, strict=True))
        least, most = wilson_interval(rank, len(days))
        sample.rank, sample.interval = round(rank, 3), (round(least, 3), round(most, 3))
        sample.contact_score, sample.other_score = round(score, 1), round(other_score, 1)
    return sample


def _sample(cases: Sequence[Case], gains: Sequence[Case], synthetic: bool) -> SkillSample:
    sample = rank_cases(cases, synthetic)
    if gains:
        it = rank_cases(gains, synthetic)
        sample.path = PathSkill(
            cases=it.cases,
            days=it.days,
            rank=it.rank,
            interval=it.interval,
            contact_loss_db=it.contact_score and -it.contact_score,
            other_loss_db=it.other_score and -it.other_score,
        )
    return sample


def make_plan(
    database: ContactsDatabase, band: str | None, shortest_km: float, most_hours: int, others: int
) -> SkillPlan:
    """Choose up to ``most_hours`` of the log's hours, and ``others`` to compare each with."""
    worked, contacts = _worked_hours(database, band, shortest_km)
    chosen = {hour: worked[hour] for hour in islice(_spread_over_days([*worked]), most_hours)}

    def other_hours(hour: Hour) -> Iterator[Hour]:
        for days in range(_DAYS_APART, _MOST_DAYS_AWAY + 1, _DAYS_APART):
            for other in (hour._replace(at=hour.at + timedelta(it)) for it in (-days, days)):
                if other.is_archived and not worked[hour] & worked.get(other, set()):
                    yield other

    compared = {it: [*islice(other_hours(it), others)] for it in chosen}
    return SkillPlan(chosen, compared, len(worked), contacts)


def measure(archives: Archives, plan: SkillPlan, on_hour: Callable[[], None]) -> SkillReport:
    """Score the plan's hours from the archives, and rank them.

    Scores are kept as they come, so that a second run downloads only what is new.
    """
    kept, failed = DiskCache(archives.state / "skill", kept_s=_SCORES_KEPT_S), 0
    scores: dict[Hour, _Scores] = defaultdict(_Scores)
    losses = RouteLosses(archives, plan.contacts)
    for hour, routes in plan.downloads.items():
        try:
            scores[hour] = _scores_at(archives, kept, hour, routes, losses)
        except SondecastError as error:
            if is_outage(error):
                raise
            failed += 1
            log.warning("%s UTC is left out: %s", f"{hour.at:%F %H:%M}", describe(error))
        on_hour()
    kept.prune()
    by_band = _cases(plan, {hour: it.by_route for hour, it in scores.items()})
    gains = _cases(plan, {hour: it.gains_db for hour, it in scores.items()})
    if not by_band:
        raise SondecastError(
            "the archives gave no score for any contact together with another hour on its path"
        )
    synthetic = any(it.synthetic for it in scores.values())
    is_abroad = any(hour.source == "world" for hour in plan.contact_hours)
    bands = sorted(by_band, key=lambda band: band.frequency_ghz)
    return SkillReport(
        synthetic=synthetic,
        overall=_sample([*chain(*by_band.values())], [*chain(*gains.values())], synthetic),
        bands={band.name: _sample(by_band[band], gains[band], synthetic) for band in bands},
        hours_in_log=plan.hours_in_log,
        hours_failed=failed,
        caveats=(*CAVEATS, *[_FROM_GFS] * is_abroad),
    )


def _cases(plan: SkillPlan, values: dict[Hour, dict[str, float | None]]) -> dict[Band, list[Case]]:
    by_band = defaultdict(list)
    for hour, routes in plan.contact_hours.items():
        for route in routes:
            own, *others = (
                values.get(it, {}).get(_name(route)) for it in (hour, *plan.other_hours[hour])
            )
            if own is not None and (known := [it for it in others if it is not None]):
                by_band[route.band].append(Case(hour.at, own, known))
    return by_band


def _worked_hours(
    database: ContactsDatabase, band: str | None, shortest_km: float
) -> tuple[Hours, dict[Route, Contact]]:
    """Return the routes worked in each hour, and a contact on each. Repeats count once."""
    conditions = (
        ~sa.or_(*(condition for condition, _ in OUT_OF_SCOPE)),
        ~(HAS_SKY_WAVES & (CONTACTS.c.distance_km > SKY_WAVE_POSSIBLE_KM)),
        CONTACTS.c.distance_km >= shortest_km,
        CONTACTS.c.band == band if band else sa.true(),
    )
    hours: Hours = defaultdict(set)
    contacts, taken = dict[Route, Contact](), set[int]()
    with database.transaction() as connection:
        for contact in contacts_where(connection, *conditions):
            if contact.twin_id in taken:
                continue
            taken.add(contact.id)
            circle, its_band = route_of(contact)
            route = Route(GreatCircle(*sorted([circle.start, circle.end])), its_band)
            source = source_of(route)
            contacts.setdefault(route, contact)
            hours[Hour(SOURCE_TERMS[source].moment_of(contact.at_s), source)].add(route)
    return {hour: routes for hour, routes in hours.items() if hour.is_archived}, contacts


def _spread_over_days(hours: Sequence[Hour]) -> Iterator[Hour]:
    """Yield one hour of each day before a second of any, in a fixed order blind to weather."""
    by_day = defaultdict(list)
    for hour in sorted(hours, key=lambda it: crc32(it.at.isoformat().encode())):
        by_day[hour.at.date()].append(hour)
    return (hour for turn in zip_longest(*by_day.values()) for hour in turn if hour)


def _scores_at(
    archives: Archives, kept: DiskCache, hour: Hour, routes: set[Route], losses: RouteLosses
) -> _Scores:
    key = hashed_name(f"{archives.client.mirror} {hour.source} {hour.at}")
    scores = decoded(kept.get(key), _Scores) or _Scores()
    if not (lacking := [route for route in routes if _name(route) not in scores.gains_db]):
        return scores
    with suppress(NothingError):
        along = air_along(lacking, archives.client, hour.source, hour.at)
        for route in lacking:
            scores.by_route[_name(route)] = scores.gains_db[_name(route)] = None
            with suppress(NothingError):
                air = along(route)
                scores.synthetic |= air.synthetic
                # HRRR's pressure levels show fewer ducts, so they do not compare with its own.
                if air.levels == "native" or hour.source == "world":
                    known = (column.score for column in air.columns if column.score is not None)
                    scores.by_route[_name(route)] = round(fmean(known), 2)
                    loss_db = losses.loss_db(route, air)
                    scores.gains_db[_name(route)] = loss_db and -loss_db
                    scores.synthetic |= losses.synthetic
        kept.put(key, msgspec.json.encode(scores), make_room=False)
    return scores


def _name(route: Route) -> str:
    return f"{route.band.name} {route.circle.start} {route.circle.end}"
