"""The soaring pages' part of the static export: a file for each answer that they may ask for."""

from datetime import date, datetime, timedelta
from itertools import product

from msgspec.json import encode
from msgspec.structs import replace

from sondecast.alerts.good_hours import GoodHours
from sondecast.chart.windgram import render_placard
from sondecast.clock import DAYS_AHEAD
from sondecast.day.launch import CRAFTS
from sondecast.language import ENGLISH, Language, speaking, spoken, tr
from sondecast.sharing import sharing
from sondecast.soaring.findings.launch import DayDistance, farthest
from sondecast.web.backend import Backend, ExportedFiles
from sondecast.web.pages import exported_languages
from sondecast.web.soaring import board
from sondecast.web.soaring.documents import EXPORTED_CHOICES, LEAD_MODEL, Choices, Distances
from sondecast.web.soaring.good_hours import coming_hours, feed_and_calendar
from sondecast.web.soaring.launch import DayAtLaunch, launch_index
from sondecast.web.soaring.routes import guide, lesson_svg
from sondecast.web.soaring.snapshot import Snapshot, current_snapshot, source_stamps

# One layout serves every screen, so it is a phone's.
_WIDTH_PX = 400


def export_soaring(backend: Backend) -> ExportedFiles:
    """Yield the path and content of every answer that the soaring pages may ask for."""
    now, count = backend.now(), backend.config.web.export_days
    snapshot = current_snapshot(backend)
    index = board.board_index(snapshot, now)
    today = board.local_time(index, now).date()
    days = [day for day in index.days if day >= today][:count] or index.days[-count:]
    languages = exported_languages(backend.config.web)
    boards: dict[tuple[date, Choices], list[board.BoardLine]]
    boards = {(day, it): [] for day in days for each in languages for it in _choices_in(each)}
    usual, all_hours = Choices(craft=snapshot.craft), []
    greatest: dict[Choices, list[DayDistance]] = {Choices(craft=craft): [] for craft in CRAFTS}
    for slug in snapshot.names:
        # All that concerns a launch is made together, so that each day is judged once for a craft.
        with sharing():
            forecasts, files = snapshot.forecasts(slug), []
            for choices, so_far in greatest.items():
                own = board.launch_distances(snapshot, forecasts, choices, now)
                files.append(_distances(snapshot, slug, choices, own))
                so_far[:] = farthest([so_far, own])
            all_hours += (hours := coming_hours(snapshot, usual, now, forecasts))
            for language in languages:
                with speaking(language):
                    files += _launch(snapshot, slug, days, now)
                    files += _good_hours(backend, snapshot, slug, hours)
            for (day, choices), lines in boards.items():
                lines.append(
                    board.board_line(snapshot, slug, forecasts, day, choices, now, brief=False)
                )
        yield from files
    for choices, distances in greatest.items():
        yield _distances(snapshot, None, choices, distances)
    for (day, choices), lines in boards.items():
        name = f"api/board/{day}{choices.file_suffix(snapshot.craft)}.json"
        yield name, board.joined(snapshot, day, choices, lines)
    # Nothing is yielded while a language is spoken, as the caller would speak it too.
    with sharing():
        files = []
        for language in languages:
            with speaking(language):
                files += [*_good_hours(backend, snapshot, None, all_hours), *_guide()]
                index = replace(board.board_index(snapshot, now), days=days)
                files.append((f"api/board{_language_suffix()}.json", encode(index)))
    yield from files


def _choices_in(language: Language) -> list[Choices]:
    if language == ENGLISH:
        return EXPORTED_CHOICES
    usual = (it for it in EXPORTED_CHOICES if (it.units, it.clock) == ("metric", "local"))
    return [Choices(craft=it.craft, language=language) for it in usual]


def _language_suffix() -> str:
    return Choices().file_suffix(Choices.craft)


def _guide() -> ExportedFiles:
    variants = [Choices("metric"), *[Choices("imperial")] * (spoken() == ENGLISH)]
    for lesson, choices in product(guide().lessons, variants):
        name = f"api/guide/{lesson.id}{choices.file_suffix(choices.craft)}.svg"
        yield name, lesson_svg(lesson.id, choices, _WIDTH_PX)
    yield f"api/guide{_language_suffix()}.json", encode(guide())


def _launch(snapshot: Snapshot, slug: str, days: list[date], now: datetime) -> ExportedFiles:
    index, variants = launch_index(snapshot, slug, now), _choices_in(spoken())
    days = [day for day in days if day in index.days]
    today = board.local_time(index, now).date()
    moving = {today + timedelta(days=ahead): name for name, ahead in DAYS_AHEAD.items()}
    if forecasts := snapshot.forecasts(slug):
        for day, choices in product(days, variants):
            yield from _day(DayAtLaunch(snapshot, forecasts, day, choices, now), moving.get(day))
    for day in sorted(moving.keys() - days):
        placard = render_placard(
            tr(
                "No forecast is published for {launch} on {date}.",
                launch=index.launch.name,
                date=day,
            )
        )
        for choices in variants:
            suffix = choices.file_suffix(snapshot.craft)
            yield f"charts/{slug}/{LEAD_MODEL}/{moving[day]}{suffix}.svg", placard
    yield f"api/launches/{slug}{_language_suffix()}.json", encode(replace(index, days=days))


def _good_hours(
    backend: Backend, snapshot: Snapshot, slug: str | None, hours: list[GoodHours]
) -> ExportedFiles:
    stem = f"good-hours/{slug}" if slug else "good-hours"
    usual = Choices(craft=snapshot.craft)
    files = feed_and_calendar(snapshot, backend.config.web, slug, usual, hours)
    return [(f"{stem}{_language_suffix()}.{form}", content) for form, content in files.items()]


def _distances(
    snapshot: Snapshot, slug: str | None, choices: Choices, days: list[DayDistance]
) -> tuple[str, bytes]:
    stem = f"api/distances/{slug}" if slug else "api/distances"
    return f"{stem}{choices.file_suffix(snapshot.craft)}.json", encode(Distances(days=days))


def _day(at: DayAtLaunch, other_name: str | None) -> ExportedFiles:
    slug, document = at.forecasts.site.slug, at.document()
    suffix = at.choices.file_suffix(at.snapshot.craft)
    for model in (each.run.model for each in document.models):
        picture = at.windgram(at.profile(model), _WIDTH_PX)
        yield f"charts/{slug}/{model}/{at.day}{suffix}.svg", picture
        if other_name and model == document.models[0].run.model:
            yield f"charts/{slug}/{LEAD_MODEL}/{other_name}{suffix}.svg", picture
        if at.choices == Choices(craft=at.choices.craft, language=ENGLISH):
            runs = at.earlier_runs(model)
            yield f"api/runs/{slug}/{model}/{at.day}{suffix}.json", encode(runs)
    yield f"api/launches/{slug}/{at.day}{suffix}.json", encode(document)


def soaring_basis(backend: Backend) -> object:
    """Return the stamps of all that the export reads.

    The hour is among them, as verdicts say what day it is and how old a run is.
    """
    return source_stamps(backend), f"{backend.now():%F %H}"
