"""The routes of the soaring API, the charts and the guide."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from datetime import UTC, date, datetime
from functools import lru_cache
from typing import Annotated

import msgspec
from fastapi import APIRouter, Depends, Path, Query, Request, Response

from sondecast.chart import render
from sondecast.chart.theme import ThemeName
from sondecast.clock import parse_day
from sondecast.config import CraftName
from sondecast.contract.profile import read_profile
from sondecast.errors import InputError
from sondecast.soaring.scenarios import profile_bytes, registry
from sondecast.units import UnitSystem
from sondecast.web.backend import Backend, Served
from sondecast.web.concurrency import concurrency_limit
from sondecast.web.responses import SVG, answers, as_json, cached, refusal
from sondecast.web.soaring import board, documents
from sondecast.web.soaring.documents import LEAD_MODEL, Choices, Clock, Guide, Lesson
from sondecast.web.soaring.launch import USUAL_WIDTH_PX, DayAtLaunch, earlier_runs, launch_index
from sondecast.web.soaring.snapshot import Snapshot, SnapshotCache

router = APIRouter(tags=["Soaring"])

_JSON, _SVG = "application/json", "image/svg+xml"
Day = Annotated[str, Path(description="`today`, `tomorrow`, a weekday, or YYYY-MM-DD.")]
Slug = Annotated[str, Path(description="Its slug.")]
Model = Annotated[str, Path(description="Its slug, or `auto` for the one that leads that day.")]
Width = Annotated[int, Query(ge=360, le=2000, description="The width to lay out for, in pixels.")]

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


@router.get("/api/board.json", summary="The days and runs", responses=answers(documents.BoardIndex))
def board_index(request: Request, backend: Served) -> Response:
    snapshot = backend.part(SnapshotCache).current()
    return cached(request, board.index_json(snapshot, backend.now()), _JSON)


@router.get(
    "/api/board/{day}.json",
    summary="Every launch on one day",
    responses=answers(documents.Board),
    dependencies=[concurrency_limit(8)],
)
def board_day(request: Request, backend: Served, day: Day, choices: Chosen) -> Response:
    now = backend.now()
    snapshot = backend.part(SnapshotCache).current()
    index = board.cached_index(snapshot, now)
    wanted = _day(day, board.local_time(index, now).date())
    if wanted not in index.days:
        raise refusal("day", f"there is no forecast for {wanted}", 404)
    backend.part(board.choices_in_use).add(replace(choices, sink_mps=None))
    return cached(request, board.board_json(snapshot, wanted, choices, now), _JSON)


@router.get(
    "/api/launches/{launch}.json",
    summary="A launch, and its days",
    responses=answers(documents.LaunchIndex),
)
def launch_days(request: Request, backend: Served, launch: Slug) -> Response:
    snapshot = backend.part(SnapshotCache).current()
    return as_json(request, launch_index(snapshot, _known(snapshot, launch), backend.now()))


@router.get(
    "/api/launches/{launch}/{day}.json",
    summary="A launch's day in every model, with reasons and soundings",
    responses=answers(documents.LaunchDay),
    dependencies=[concurrency_limit(3)],
)
def launch_day(
    request: Request,
    backend: Served,
    launch: Slug,
    day: Day,
    choices: Chosen,
    run: RunTime,
    model: Annotated[str, Query(description="The model of `run`.")] = LEAD_MODEL,
) -> Response:
    def make(at: DayAtLaunch) -> bytes:
        return msgspec.json.encode(at.document(model, run))

    return cached(request, _answer(backend, launch, day, choices, ("day", model, run), make), _JSON)


@router.get(
    "/api/runs/{launch}/{model}/{day}.json",
    summary="What a model's last six runs made of one day",
    responses=answers(documents.EarlierRuns),
    dependencies=[concurrency_limit(2)],
)
def runs(
    request: Request, backend: Served, launch: Slug, model: Slug, day: Day, choices: Chosen
) -> Response:
    def make(at: DayAtLaunch) -> bytes:
        found = earlier_runs(at.snapshot, at.forecasts, at.published(model), at.day, choices)
        return msgspec.json.encode(found)

    return cached(request, _answer(backend, launch, day, choices, ("runs", model), make), _JSON)


@router.get(
    "/charts/{launch}/{model}/{day}.svg",
    summary="A windgram, to embed",
    response_class=Response,
    responses=SVG,
    dependencies=[concurrency_limit(3)],
)
def windgram(
    request: Request,
    backend: Served,
    launch: Slug,
    model: Model,
    day: Day,
    choices: Chosen,
    run: RunTime,
    width: Width = USUAL_WIDTH_PX,
    theme: ThemeName = "light",
) -> Response:
    """A date that has passed is drawn from the history, so that its address keeps working."""

    def make(at: DayAtLaunch) -> bytes:
        return at.windgram(at.profile(model, run), width, theme)

    picture = _answer(backend, launch, day, choices, ("chart", model, run, width, theme), make)
    return cached(request, picture, _SVG)


@router.get("/api/guide.json", summary="The teaching days", responses=answers(documents.Guide))
def lessons(request: Request) -> Response:
    return as_json(request, guide())


@router.get(
    "/api/guide/{lesson}.svg",
    summary="A teaching day's windgram",
    response_class=Response,
    responses=SVG,
)
def lesson_chart(
    request: Request, lesson: Slug, choices: Chosen, width: Width = USUAL_WIDTH_PX
) -> Response:
    if lesson not in registry():
        raise refusal("lesson", f"choose from {', '.join(registry())}", 404)
    return cached(request, lesson_svg(lesson, choices, width), _SVG)


def _answer(
    backend: Backend,
    launch: str,
    day: str,
    choices: Choices,
    key: Hashable,
    make: Callable[[DayAtLaunch], bytes],
) -> bytes:
    """Return what ``make`` gives for a launch's day, made once an hour for each ``key``."""
    now = backend.now()
    snapshot = backend.part(SnapshotCache).current()
    if (forecasts := snapshot.forecasts(_known(snapshot, launch))) is None:
        raise refusal("launch", f"{launch} has no usable forecast", 404)
    wanted = _day(day, now.astimezone(forecasts.zone).date())
    at = DayAtLaunch(snapshot, forecasts, wanted, choices, now)
    return snapshot.answers.get(
        (launch, wanted, choices, board.clock_hour(now), key), lambda: make(at)
    )


def _known(snapshot: Snapshot, slug: str) -> str:
    if slug not in snapshot.names:
        raise refusal("launch", "there is no such launch", 404)
    return slug


def _day(text: str, today: date) -> date:
    try:
        return parse_day(text, today)
    except InputError as error:
        raise refusal("day", error) from error


def guide() -> Guide:
    """Return the teaching days as lessons."""
    scenarios = [registry()[id] for id in dict.fromkeys((*_ORDER, *registry()))]
    return Guide(
        lessons=[
            Lesson(id=it.id, title=it.title, text=" ".join(it.lesson.split())) for it in scenarios
        ]
    )


@lru_cache(maxsize=32)
def lesson_svg(id: str, choices: Choices, width_px: int) -> bytes:
    """Draw a teaching day's windgram."""
    scenario = registry()[id]
    options = replace(choices.for_chart(width_px), launch_height_m=scenario.launch_m)
    return render(read_profile(profile_bytes(scenario)), options).encode()
