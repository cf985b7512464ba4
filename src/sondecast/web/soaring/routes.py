"""The routes of the soaring API, the charts and the guide."""

from dataclasses import replace
from datetime import UTC, datetime
from functools import cache, lru_cache
from typing import Annotated, Literal

from fastapi import Depends, Path, Query, Response
from msgspec import structs
from msgspec.json import encode

from sondecast.chart import render
from sondecast.chart.theme import ThemeName
from sondecast.clock import parse_day
from sondecast.config import CraftName
from sondecast.contract.profile import Profile, read_profile
from sondecast.language import tr
from sondecast.soaring.scenarios import profile_bytes, registry
from sondecast.storage import media_type
from sondecast.units import UnitSystem
from sondecast.web.backend import Backend, Served
from sondecast.web.concurrency import concurrency_limit
from sondecast.web.responses import JSON, SVG, Cached, Router, as_json, blaming, refusal
from sondecast.web.soaring import board, documents
from sondecast.web.soaring.documents import LEAD_MODEL, Choices, Clock, Guide, Lesson
from sondecast.web.soaring.good_hours import good_hours_files
from sondecast.web.soaring.launch import USUAL_WIDTH_PX, DayAtLaunch, launch_index
from sondecast.web.soaring.places import MapPlaces, is_place
from sondecast.web.soaring.snapshot import Forecasts, SnapshotCache, current_snapshot

router = Router(tags=["Soaring"])

Day = Annotated[str, Path(description="`today`, `tomorrow`, a weekday, or YYYY-MM-DD.")]
Slug = Annotated[str, Path(description="Its slug.")]
Launch = Annotated[str, Path(description="Its slug, or `LAT,LON` on the soaring map.")]
Model = Annotated[str, Path(description="Its slug, or `auto` for the one that leads that day.")]
Form = Annotated[Literal["atom", "ics"], Path(description="An Atom feed, or a calendar.")]
Width = Annotated[int, Query(ge=360, le=2000, description="The width to lay out for, in pixels.")]

_ATOM = media_type("good-hours.atom")
# From the simplest on. A scenario that is not named here follows these.
_ORDER = ("good-day", "blue-day", "cloud-capped", "morning-inversion", "wind-aloft")


async def _choices(
    backend: Served,
    units: Annotated[UnitSystem, Query(description="Of text and charts.")] = "metric",
    clock: Annotated[Clock, Query(description="The launch's own, or UTC.")] = "local",
    sink: Annotated[
        float | None, Query(gt=0, le=10, description="Your sink rate in m/s; else the craft's.")
    ] = None,
    craft: Annotated[
        CraftName | None, Query(description="Whose sink rate and limits; else the club's.")
    ] = None,
) -> Choices:
    return Choices(units, clock, sink, craft or backend.config.soaring.craft)


async def _run(
    run: Annotated[datetime | None, Query(description="An earlier run's `referenceTime`.")] = None,
) -> datetime | None:
    if run and not 1900 < run.year < 3000:
        raise refusal("run", "give a time like 2026-08-12T18:00:00Z")
    return run and (run if run.tzinfo else run.replace(tzinfo=UTC))


Chosen = Annotated[Choices, Depends(_choices)]
RunTime = Annotated[datetime | None, Depends(_run)]


@router.answers("/api/board.json", "The days and runs", documents.BoardIndex)
def board_index(backend: Served) -> Response:
    return as_json(board.board_index(current_snapshot(backend), backend.now()))


@router.answers(
    "/api/board/{day}.json", "Every launch on one day", documents.Board, concurrency_limit(8)
)
def board_day(backend: Served, day: Day, choices: Chosen) -> Response:
    now, snapshot = backend.now(), current_snapshot(backend)
    index = board.board_index(snapshot, now)
    with blaming("day"):
        wanted = parse_day(day, board.local_time(index, now).date())
    if wanted not in index.days:
        raise refusal("day", tr("there is no forecast for {date}", date=wanted), 404)
    backend.part(SnapshotCache).note_in_use(replace(choices, sink_mps=None))
    return Cached(board.board_json(snapshot, wanted, choices, now), JSON)


@router.answers(
    "/api/distances.json",
    "The coming days' greatest distances, as rough estimates",
    documents.Distances,
    concurrency_limit(1),
)
def greatest_distances(backend: Served, choices: Chosen) -> Response:
    snapshot, usual = current_snapshot(backend), replace(choices, sink_mps=None)
    return Cached(board.greatest_distances_json(snapshot, usual, backend.now()), JSON)


@router.answers(
    "/api/distances/{launch}.json",
    "The coming days' distances at one launch",
    documents.Distances,
    concurrency_limit(3),
)
def distances(backend: Served, launch: Launch, choices: Chosen) -> Response:
    snapshot = _snapshot_with(backend, launch)
    return Cached(board.distances_json(snapshot, launch, choices, backend.now()), JSON)


@router.answers(
    "/api/launches/{launch}.json",
    "A launch, and its days",
    documents.LaunchIndex,
    concurrency_limit(3),
)
def launch_days(backend: Served, launch: Launch) -> Response:
    return as_json(launch_index(_snapshot_with(backend, launch), launch, backend.now()))


@router.answers(
    "/api/launches/{launch}/{day}.json",
    "A launch's day in every model, with reasons and soundings",
    documents.LaunchDayDocument,
    concurrency_limit(3),
)
def launch_day(
    backend: Served,
    launch: Launch,
    day: Day,
    choices: Chosen,
    run: RunTime,
    model: Annotated[str, Query(description="The model of `run`.")] = LEAD_MODEL,
) -> Response:
    at = day_at(_snapshot_with(backend, launch), launch, day, choices, backend.now())
    return Cached(at.kept(("day", model, run), lambda: encode(at.document(model, run))), JSON)


@router.answers(
    "/api/runs/{launch}/{model}/{day}.json",
    "What a model's last six runs made of one day",
    documents.EarlierRuns,
    concurrency_limit(2),
)
def runs(backend: Served, launch: Launch, model: Slug, day: Day, choices: Chosen) -> Response:
    at = day_at(_snapshot_with(backend, launch, model), launch, day, choices, backend.now())
    return Cached(at.kept(("runs", model), lambda: encode(at.earlier_runs(model))), JSON)


@router.answers(
    "/charts/{launch}/{model}/{day}.svg", "A windgram, to embed", SVG, concurrency_limit(3)
)
def windgram(
    backend: Served,
    launch: Launch,
    model: Model,
    day: Day,
    choices: Chosen,
    run: RunTime,
    width: Width = USUAL_WIDTH_PX,
    theme: ThemeName = "light",
) -> Response:
    """A date that has passed is drawn from the history, so that its address keeps working."""
    at = day_at(_snapshot_with(backend, launch, model), launch, day, choices, backend.now())
    key = ("chart", model, run, width, theme)
    return Cached(at.kept(key, lambda: at.windgram(at.profile(model, run), width, theme)), SVG)


@router.answers("/good-hours.{form}", "The club's good hours", _ATOM, concurrency_limit(1))
def club_hours(backend: Served, form: Form, choices: Chosen) -> Response:
    return _good_hours(backend, None, form, replace(choices, sink_mps=None))


@router.answers("/good-hours/{launch}.{form}", "A launch's good hours", _ATOM, concurrency_limit(3))
def launch_hours(backend: Served, launch: Slug, form: Form, choices: Chosen) -> Response:
    return _good_hours(backend, launch, form, choices)


@router.answers("/api/guide.json", "The teaching days", Guide)
def lessons() -> Response:
    return as_json(guide())


@router.answers("/api/guide/{lesson}.svg", "A teaching day's windgram", SVG)
def lesson_chart(lesson: Slug, choices: Chosen, width: Width = USUAL_WIDTH_PX) -> Response:
    if lesson not in registry():
        raise refusal("lesson", f"choose from {', '.join(registry())}", 404)
    return Cached(lesson_svg(lesson, choices, width), SVG)


def _good_hours(backend: Backend, slug: str | None, form: str, choices: Choices) -> Response:
    snapshot, web = current_snapshot(backend), backend.config.web
    if slug and slug not in snapshot.names:
        raise refusal("launch", tr("there is no such launch"), 404)
    files = good_hours_files(snapshot, web, slug, choices, backend.now())
    return Cached(files[form], media_type(f"good-hours.{form}"))


def day_at(
    snapshot: Forecasts, launch: str, day: str, choices: Choices, now: datetime
) -> DayAtLaunch:
    if (forecasts := snapshot.forecasts(launch)) is None:
        raise refusal("launch", tr("{launch} has no usable forecast", launch=launch), 404)
    with blaming("day"):
        wanted = parse_day(day, now.astimezone(forecasts.zone).date())
    return DayAtLaunch(snapshot, forecasts, wanted, choices, now)


def _snapshot_with(backend: Backend, launch: str, model: str = LEAD_MODEL) -> Forecasts:
    """Return the snapshot that has a launch or a place. A place is read only from ``model``."""
    if is_place(launch):
        only = None if model == LEAD_MODEL else model
        return backend.part(MapPlaces).snapshot("launch", launch, only)
    if launch not in (snapshot := current_snapshot(backend)).names:
        raise refusal("launch", tr("there is no such launch"), 404)
    return snapshot


def guide() -> Guide:
    scenarios = [registry()[id] for id in dict.fromkeys((*_ORDER, *registry()))]
    return Guide(
        lessons=[
            Lesson(id=it.id, title=tr(it.title), text=tr(" ".join(it.lesson.split())))
            for it in scenarios
        ]
    )


@lru_cache(maxsize=32)
def lesson_svg(id: str, choices: Choices, width_px: int) -> bytes:
    scenario = registry()[id]
    options = replace(choices.for_chart(width_px), launch_height_m=scenario.launch_m)
    profile = _lesson_profile(id)
    site = structs.replace(profile.site, name=tr(scenario.title))
    return render(structs.replace(profile, site=site), options).encode()


@cache
def _lesson_profile(id: str) -> Profile:
    return read_profile(profile_bytes(registry()[id]))
