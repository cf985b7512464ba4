"""The addresses of the soaring API and of the charts."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from datetime import UTC, date, datetime
from typing import Annotated

import msgspec
from fastapi import APIRouter, Depends, Path, Query, Request, Response

from sondecast.chart.theme import ThemeName
from sondecast.clock import parse_day
from sondecast.config import CraftName
from sondecast.errors import InputError
from sondecast.soaring.scenarios import registry
from sondecast.units import UnitSystem
from sondecast.web.backend import Backend, Served
from sondecast.web.openapi import SVG, answers
from sondecast.web.responses import as_json, cached, refusal
from sondecast.web.soaring import board, documents, guide
from sondecast.web.soaring.choices import LEAD_MODEL, Choices, Clock
from sondecast.web.soaring.earlier import earlier_runs
from sondecast.web.soaring.edition import Edition
from sondecast.web.soaring.editions import Editions
from sondecast.web.soaring.launch import USUAL_WIDTH_PX, DayAtLaunch, launch_index
from sondecast.web.turns import at_most

router = APIRouter(tags=["Soaring"])

_JSON, _SVG = "application/json", "image/svg+xml"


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
Day = Annotated[str, Path(description="`today`, `tomorrow`, a weekday, or YYYY-MM-DD.")]
Slug = Annotated[str, Path(description="Its slug.")]
Model = Annotated[str, Path(description="Its slug, or `auto` for the one that leads that day.")]
Width = Annotated[int, Query(ge=360, le=2000, description="The width to lay out for, in pixels.")]


@router.get("/api/board.json", summary="The days and runs", responses=answers(documents.BoardIndex))
def board_index(request: Request, backend: Served) -> Response:
    edition = backend.part(Editions).current()
    return cached(request, board.index_json(edition, backend.now()), _JSON)


@router.get(
    "/api/board/{day}.json",
    summary="Every launch on one day",
    responses=answers(documents.Board),
    dependencies=[at_most(8)],
)
def board_day(request: Request, backend: Served, day: Day, choices: Chosen) -> Response:
    now = backend.now()
    edition = backend.part(Editions).current()
    index = board.kept_index(edition, now)
    wanted = _day(day, board.local_time(index, now).date())
    if wanted not in index.days:
        raise refusal("day", f"there is no forecast for {wanted}", 404)
    backend.part(board.choices_in_use).add(replace(choices, sink_mps=None))
    return cached(request, board.board_json(edition, wanted, choices, now), _JSON)


@router.get(
    "/api/launches/{launch}.json",
    summary="A launch, and its days",
    responses=answers(documents.LaunchIndex),
)
def launch_days(request: Request, backend: Served, launch: Slug) -> Response:
    edition = backend.part(Editions).current()
    return as_json(request, launch_index(edition, _known(edition, launch), backend.now()))


@router.get(
    "/api/launches/{launch}/{day}.json",
    summary="A launch's day in every model, with reasons and soundings",
    responses=answers(documents.LaunchDay),
    dependencies=[at_most(3)],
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
    dependencies=[at_most(2)],
)
def runs(
    request: Request, backend: Served, launch: Slug, model: Slug, day: Day, choices: Chosen
) -> Response:
    def make(at: DayAtLaunch) -> bytes:
        found = earlier_runs(at.edition, at.forecasts, at.published(model), at.day, choices)
        return msgspec.json.encode(found)

    return cached(request, _answer(backend, launch, day, choices, ("runs", model), make), _JSON)


@router.get(
    "/charts/{launch}/{model}/{day}.svg",
    summary="A windgram, to embed",
    response_class=Response,
    responses=SVG,
    dependencies=[at_most(3)],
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
    return as_json(request, guide.guide())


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
    return cached(request, guide.lesson_chart(lesson, choices, width), _SVG)


def _answer(
    backend: Backend,
    launch: str,
    day: str,
    choices: Choices,
    key: Hashable,
    make: Callable[[DayAtLaunch], bytes],
) -> bytes:
    now = backend.now()
    edition = backend.part(Editions).current()
    if (forecasts := edition.forecasts(_known(edition, launch))) is None:
        raise refusal("launch", f"{launch} has no usable forecast", 404)
    wanted = _day(day, now.astimezone(forecasts.zone).date())
    at = DayAtLaunch(edition, forecasts, wanted, choices, now)
    return edition.answers.get(
        (launch, wanted, choices, board.clock_hour(now), key), lambda: make(at)
    )


def _known(edition: Edition, slug: str) -> str:
    if slug not in edition.names:
        raise refusal("launch", "there is no such launch", 404)
    return slug


def _day(text: str, today: date) -> date:
    try:
        return parse_day(text, today)
    except InputError as error:
        raise refusal("day", error) from error
