"""A radio rule's prospects: the hours in which a band opens at a place, or along a path."""

from collections.abc import Iterator, Sequence
from datetime import datetime, tzinfo
from itertools import groupby
from typing import NamedTuple
from urllib.parse import urlencode

from sondecast.alerts.prospects import Period, Prospect, joined
from sondecast.alerts.rules import Rule
from sondecast.chart.radio_words import by_mechanism, tier_name
from sondecast.clock import HOUR, time_zone, zone_at
from sondecast.config import Config
from sondecast.contract.maps import MapManifest, credit_notes
from sondecast.day.values import ModelFacts, RunAge, Span, run_age
from sondecast.day.wording import Words, hhmm, sentences
from sondecast.errors import InputError
from sondecast.language import clauses, date_text, tr, with_own_marks
from sondecast.maps.plan import plans_of
from sondecast.maps.store import MapStore
from sondecast.physics.radio import TIERS, band, tier
from sondecast.radio.conditions import conditions_at
from sondecast.radio.map_kind import PROPAGATION
from sondecast.radio.paths.forecast import forecast_path, wanted_hours, weather_along
from sondecast.radio.paths.stations import Stations, circle_between, ground_and_ends, own_end
from sondecast.radio.station import own_place
from sondecast.sites.locators import Place, parse_place
from sondecast.terrain.profiles import ElevationData
from sondecast.terrain.radials import near_ground
from sondecast.wire import Client

# How far under its bar an hour still counts for a promise, in points of score or in dB.
_NEARLY_POINTS, _NEARLY_DB = 10, 6
# A path that always works is news only when it is this much better than usual.
_OPENING_DB = 10


class _Hour(NamedTuple):
    period: Period
    model: str
    is_synthetic: bool
    value: float
    """The score, or the margin in dB."""
    figures: str


class _Watched(NamedTuple):
    key: str
    """What the ledger knows it by, so it must never change."""
    name: str
    link: dict[str, str]
    page: str
    hours: list[_Hour]
    least: float
    slack: float


def radio_prospects(
    rule: Rule, config: Config, now: datetime, mirror: str | None
) -> tuple[list[Prospect], tzinfo]:
    """Return the days that a rule watches, and the zone whose days they are."""
    places = _places(rule, config)
    zone = rule.zone or time_zone(zone_at(*places[0][:2]))
    store = MapStore(PROPAGATION, config.output, lambda: now)
    manifest = store.manifest()
    if not (manifest and manifest.hours):
        return [], zone
    if rule.settings.path:
        watched = _path(rule, config, store, places, mirror)
    else:
        watched = _band(rule, store, places[0])
    return [*_days(rule, watched, manifest, _run_ages(config, manifest, now), zone, now)], zone


def _places(rule: Rule, config: Config) -> list[Place]:
    path, place = rule.settings.path, rule.settings.place
    named = [parse_place(it) for it in ((path,) if isinstance(path, str) else path or ())]
    if path and len(named) > 2:
        raise InputError('a path is the other station\'s place, or two, like ["JO62qm", "JN48"]')
    if len(named) == 2:
        return named
    return [parse_place(place) if place else own_place(config), *named]


def _band(rule: Rule, store: MapStore, place: Place) -> _Watched:
    chosen, hours = band(rule.settings.band or ""), []
    for hour in conditions_at(store, place).hours:
        if (found := hour.bands[chosen.name]).score is not None:
            score = tr(
                "score {score}, {tier}", score=found.score, tier=tier_name(tier(found.score))
            )
            figures = clauses([score, *found.reasons[:1]])
            period = hour.valid_at, hour.valid_at + (hour.step_hours or 1) * HOUR
            hours.append(_Hour(period, hour.model, hour.synthetic, found.score, figures))
    least = rule.settings.least_score
    return _Watched(
        key=f"{chosen.label} at {place.locator}",
        name=tr("{band} at {locator}", band=with_own_marks(chosen.label), locator=place.locator),
        link={"band": chosen.name, "at": place.locator},
        page="map/",
        hours=hours,
        least=TIERS["strong"] if least is None else least,
        slack=_NEARLY_POINTS,
    )


def _path(
    rule: Rule, config: Config, store: MapStore, places: Sequence[Place], mirror: str | None
) -> _Watched:
    now, stations = (
        store.now(),
        Stations.parse(band=rule.settings.band, own=own_end(config, places)),
    )
    relief = ElevationData.of(config, Client(mirror), [])
    ground, ends = ground_and_ends(relief, places, None)
    weather = weather_along(
        store,
        wanted_hours(store.manifest(), now),
        circle_between(ends),
        now,
        near_ground(relief, config),
    )
    found, hours = forecast_path(ground, stations, now, ends, weather), []
    for hour in found.hours:
        low_db, high_db = hour.margin_range_db
        margin = f"{hour.margin_db:+.0f} dB"
        if round(low_db) < round(high_db):
            spread = tr("{low} to {high}", low=f"{low_db:+.0f}", high=f"{high_db:+.0f}")
            margin += f" ({spread})"
        figures = f"{tr('margin {margin}', margin=margin)}, {by_mechanism(hour.mechanism)}"
        period = hour.valid_at, hour.valid_at + (hour.step_hours or 1) * HOUR
        is_synthetic = hour.synthetic or ground.synthetic
        hours.append(_Hour(period, hour.model, is_synthetic, hour.margin_db, figures))
    least_db = rule.settings.least_margin_db
    if least_db is None:
        least_db = found.margin_db + _OPENING_DB if found.margin_db >= 0 else 0
    first, last, chosen = *(it.locator for it in places), band(found.band or "")
    return _Watched(
        key=f"{chosen.label} from {first} to {last}",
        name=tr(
            "{band} from {locator} to {other}",
            band=with_own_marks(chosen.label),
            locator=first,
            other=last,
        ),
        link={"from": first, "to": last, "band": chosen.name},
        page="path/",
        hours=hours,
        least=least_db,
        slack=_NEARLY_DB,
    )


def _run_ages(config: Config, manifest: MapManifest, now: datetime) -> dict[str, RunAge]:
    """Judge the newest run of each of the map's models, by the runs that the map takes."""
    facts = {
        plan.model: ModelFacts(
            run_interval_hours=plan.between_runs / HOUR,
            typical_publication_lag_hours=plan.feed.lag_hours,
        )
        for plan in plans_of(PROPAGATION, config)
    }
    runs = sorted((it.reference_time, it.model) for hour in manifest.hours for it in hour.layers)
    return {model: run_age(model, run, now, facts.get(model, ModelFacts())) for run, model in runs}


def _days(
    rule: Rule,
    watched: _Watched,
    manifest: MapManifest,
    ages: dict[str, RunAge],
    zone: tzinfo,
    now: datetime,
) -> Iterator[Prospect]:
    usable = [
        it for it in watched.hours if not it.is_synthetic and ages[it.model].freshness != "stale"
    ]
    words, today = Words(rule.settings.units, with_minutes=True), now.astimezone(zone).date()
    for day, its in groupby(usable, lambda it: it.period[0].astimezone(zone).date()):
        if not rule.wants(day, today):
            continue
        hours = [*its]
        best = max(hours, key=lambda it: (it.period[1] > now, it.value))
        good = joined(it.period for it in hours if it.value >= watched.least and it.period[1] > now)
        when = _hours_text(good, zone, words) if good else tr("no opening")
        is_long = sum((end - start) / HOUR for start, end in good) >= rule.settings.least_hours
        query = watched.link | {"time": f"{best.period[0]:%Y-%m-%dT%H:%MZ}"}
        yield Prospect(
            key=f"radio {watched.key} {day}",
            name=watched.name,
            day=day,
            covered=(hours[0].period[0], hours[-1].period[1]),
            good=good if is_long else [],
            nearly_good=joined(
                it.period for it in hours if it.value >= watched.least - watched.slack
            ),
            merit=best.value,
            text=sentences(
                tr("{when}, at best {figures}", when=when, figures=best.figures.rstrip("."))
            ),
            has_hours=bool(good),
            link=f"{watched.page}?{urlencode(query)}",
            run=ages[best.model],
            credit=" ".join(credit_notes(it for it in manifest.models if it.slug == best.model)),
        )


def _hours_text(periods: Sequence[Period], zone: tzinfo, words: Words) -> str:
    """Write a day's openings. Its last step may reach into the next day."""
    spans = [Span(start=start.astimezone(zone), end=end.astimezone(zone)) for start, end in periods]
    texts = (
        words.hours(it)
        if it.start.date() == it.end.date()
        else tr(
            "{start} until {weekday} {end}",
            start=hhmm(it.start),
            weekday=date_text(it.end, "EEEE"),
            end=hhmm(it.end),
        )
        for it in spans
    )
    return f"{', '.join(texts)} {spans[-1].end:%Z}"
