"""The soaring pages' part of the static export: a file for each answer that they may ask for."""

from collections.abc import Iterator
from datetime import date, datetime, timedelta

from msgspec.json import encode
from msgspec.structs import replace

from sondecast.chart.windgram import render_placard
from sondecast.clock import DAYS_AHEAD
from sondecast.web.backend import Backend
from sondecast.web.soaring import board, guide
from sondecast.web.soaring.choices import EXPORTED_CHOICES, LEAD_MODEL, Choices
from sondecast.web.soaring.earlier import earlier_runs
from sondecast.web.soaring.edition import Edition
from sondecast.web.soaring.editions import Editions
from sondecast.web.soaring.launch import DayAtLaunch, launch_index

Files = Iterator[tuple[str, bytes]]

# One layout serves every screen, so it is a phone's.
_WIDTH_PX = 400


def export_soaring(backend: Backend) -> Files:
    now, count = backend.now(), backend.config.web.export_days
    edition = backend.part(Editions).current()
    index = board.board_index(edition, now)
    today = board.local_time(index, now).date()
    days = [day for day in index.days if day >= today][:count] or index.days[-count:]
    for slug in edition.names:
        yield from _launch(edition, slug, days, now)
    for day in days:
        for choices in EXPORTED_CHOICES:
            name = f"api/board/{day}{choices.file_suffix(edition.craft)}.json"
            yield name, board.board_json(edition, day, choices, now)
    yield "api/board.json", encode(replace(index, days=days))
    for lesson in guide.guide().lessons:
        for choices in (Choices("metric"), Choices("imperial")):
            name = f"api/guide/{lesson.id}{choices.file_suffix(choices.craft)}.svg"
            yield name, guide.lesson_chart(lesson.id, choices, _WIDTH_PX)
    yield "api/guide.json", encode(guide.guide())


def _launch(edition: Edition, slug: str, days: list[date], now: datetime) -> Files:
    index = launch_index(edition, slug, now)
    days = [day for day in days if day in index.days]
    today = board.local_time(index, now).date()
    moving = {today + timedelta(days=ahead): name for name, ahead in DAYS_AHEAD.items()}
    if forecasts := edition.forecasts(slug):
        for day in days:
            for choices in EXPORTED_CHOICES:
                yield from _day(DayAtLaunch(edition, forecasts, day, choices, now), moving.get(day))
    for day in sorted(moving.keys() - days):
        placard = render_placard(f"No forecast is published for {index.launch.name} on {day}.")
        for choices in EXPORTED_CHOICES:
            suffix = choices.file_suffix(edition.craft)
            yield f"charts/{slug}/{LEAD_MODEL}/{moving[day]}{suffix}.svg", placard
    yield f"api/launches/{slug}.json", encode(replace(index, days=days))


def _day(at: DayAtLaunch, other_name: str | None) -> Files:
    slug, document = at.forecasts.site.slug, at.document()
    suffix = at.choices.file_suffix(at.edition.craft)
    for model in (each.run.model for each in document.models):
        picture = at.windgram(at.profile(model), _WIDTH_PX)
        yield f"charts/{slug}/{model}/{at.day}{suffix}.svg", picture
        if other_name and model == document.models[0].run.model:
            yield f"charts/{slug}/{LEAD_MODEL}/{other_name}{suffix}.svg", picture
        if at.choices == Choices(craft=at.choices.craft):
            runs = earlier_runs(at.edition, at.forecasts, at.published(model), at.day, at.choices)
            yield f"api/runs/{slug}/{model}/{at.day}{suffix}.json", encode(runs)
    yield f"api/launches/{slug}/{at.day}{suffix}.json", encode(document)
