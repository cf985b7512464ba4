"""The public totals at ``/flights/``, and the flights on a launch's page, which need the key."""

from collections import Counter
from datetime import date, datetime, time, timedelta
from itertools import product
from typing import Annotated

from fastapi import Depends, Query, Response
from msgspec.json import encode

from sondecast.chart.selection import Barogram
from sondecast.day.values import JsonStruct
from sondecast.day.wording import Words
from sondecast.flights.flight import BAROGRAM_STEP
from sondecast.flights.scores import Skill
from sondecast.flights.store import FlightStore
from sondecast.flights.wording import SkillReport, clear_biases, report_of
from sondecast.language import marked, speaking, tr
from sondecast.sites import Site
from sondecast.sql import DatabaseError
from sondecast.text import printable
from sondecast.units import UNITS, UnitSystem
from sondecast.web.access import HasKey, require_key
from sondecast.web.backend import Backend, ExportedFiles, Page, Section, Served
from sondecast.web.concurrency import concurrency_limit
from sondecast.web.pages import exported_languages
from sondecast.web.responses import JSON, SVG, Cached, Router, as_json, refusal
from sondecast.web.soaring.documents import Choices
from sondecast.web.soaring.launch import USUAL_WIDTH_PX
from sondecast.web.soaring.routes import Chosen, Day, Model, RunTime, Slug, Width, day_at
from sondecast.web.soaring.snapshot import Snapshot, current_snapshot

router = Router(prefix="/api/flights", tags=["Flights"])

_PRIVATE = "private, no-cache"
_MOST_DRAWN = 60

Units = Annotated[UnitSystem, Query(description="Of the text.")]


class FlightTotals(JsonStruct, frozen=True, kw_only=True):
    """The forecast's scores against flights, as numbers and as text. Both are null without any."""

    skill: Skill | None = None
    report: SkillReport | None = None


class FlownDay(JsonStruct, frozen=True, kw_only=True):
    day: date
    flights: int


class LaunchFlights(JsonStruct, frozen=True, kw_only=True):
    biases: dict[str, list[str]]
    """By model, those that are beyond doubt."""
    days: list[FlownDay] = []  # noqa: RUF012
    """Newest first, and only with the key."""


@router.answers("/skill.json", "How the forecast has done against flights", FlightTotals)
def totals(backend: Served, units: Units = "metric") -> Response:
    return as_json(_totals(_skill(backend), current_snapshot(backend), units))


@router.answers(
    "/launches/{launch}.json",
    "A launch's clear biases and, with the key, its flown days",
    LaunchFlights,
    concurrency_limit(3),
)
def at_launch(backend: Served, launch: Slug, has_key: HasKey, units: Units = "metric") -> Response:
    snapshot, days = current_snapshot(backend), Counter[date]()
    if has_key and launch in snapshot.names and (forecasts := snapshot.forecasts(launch)):
        takeoffs_s = _store(backend).takeoffs_s(_sites(snapshot, forecasts.site), forecasts.site)
        days.update(datetime.fromtimestamp(it, forecasts.zone).date() for it in takeoffs_s)
    flown = [FlownDay(day=day, flights=days[day]) for day in sorted(days, reverse=True)]
    found = LaunchFlights(biases=_biases(_skill(backend), launch, units), days=flown)
    return Cached(encode(found), JSON, _PRIVATE)


@router.answers(
    "/launches/{launch}/{model}/{day}.svg",
    "A windgram with that day's flights over it",
    SVG,
    Depends(require_key),
    concurrency_limit(2),
)
def windgram(
    backend: Served,
    launch: Slug,
    model: Model,
    day: Day,
    choices: Chosen,
    run: RunTime,
    width: Width = USUAL_WIDTH_PX,
) -> Response:
    if launch not in (snapshot := current_snapshot(backend)).names:
        raise refusal("launch", tr("there is no such launch"), 404)
    at = day_at(snapshot, launch, day, choices, backend.now())
    site, zone = at.forecasts.site, at.forecasts.zone
    start, end = (datetime.combine(at.day + timedelta(days=n), time(), zone) for n in (0, 1))
    flights = [*_store(backend).flights(_sites(snapshot, site), site, (start, end))]
    highest = sorted(flights, key=lambda it: -it.top_m)[:_MOST_DRAWN]
    drawn = tuple(Barogram(it.takeoff_at, BAROGRAM_STEP, tuple(it.barogram_m)) for it in highest)
    return Cached(at.windgram(at.profile(model, run), width, flights=drawn), SVG, _PRIVATE)


def export_flights(backend: Backend) -> ExportedFiles:
    """Yield the totals, and nothing of any flight."""
    skill, snapshot = _skill(backend), current_snapshot(backend)
    for language, units in product(exported_languages(backend.config.web), UNITS):
        suffix = Choices(units, language=language).file_suffix(Choices.craft)
        with speaking(language):
            files = {f"skill{suffix}": encode(_totals(skill, snapshot, units))}
            for slug in snapshot.names:
                found = LaunchFlights(biases=_biases(skill, slug, units))
                files[f"launches/{slug}{suffix}"] = encode(found)
        yield from ((f"api/flights/{name}.json", content) for name, content in files.items())


def _store(backend: Backend) -> FlightStore:
    return backend.part(_new_store)


def _new_store(backend: Backend) -> FlightStore:
    return FlightStore(backend.config)


def _skill(backend: Backend) -> Skill | None:
    """Return the public totals. A forecast is whole without them, so an outage only hides them."""
    try:
        skill = _store(backend).skill()
    except DatabaseError:
        return None
    return skill.public() if skill and skill.flights else None


def _totals(skill: Skill | None, snapshot: Snapshot, units: UnitSystem) -> FlightTotals:
    names = {slug: printable(name) for slug, name in snapshot.names.items()}
    report = report_of(skill, names, Words(units)) if skill else None
    return FlightTotals(skill=skill, report=report)


def _biases(skill: Skill | None, launch: str, units: UnitSystem) -> dict[str, list[str]]:
    scores = (it for it in (skill.by_launch if skill else ()) if it.launch == launch)
    said = {it.model: [*clear_biases(it, Words(units))] for it in scores}
    return {model: its for model, its in said.items() if its}


def _sites(snapshot: Snapshot, own: Site) -> list[Site]:
    return [*(snapshot.listed | {own.slug: own}).values()]


SECTION = Section(
    pages=(Page(name="flights", path="flights/", title=marked("Forecast and flights")),),
    router=router,
    export=export_flights,
)
