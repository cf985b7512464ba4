"""The soaring pages' part of the static export.

A day is written as a draft for each craft. Pages put it into their language, units and clock from
bundles of those drafts. Whole files are for other people's pages and programs.
"""

import re
from collections.abc import Callable, Iterator
from datetime import date, datetime, timedelta
from functools import lru_cache
from itertools import product
from typing import get_args

from msgspec.json import encode
from msgspec.structs import replace

from sondecast.alerts.good_hours import GoodHours
from sondecast.chart.windgram import render_placard
from sondecast.clock import DAYS_AHEAD, utc_text
from sondecast.config import CraftName
from sondecast.day.launch import CRAFTS
from sondecast.drafts import CUT, Piece, chosen, either_clock, shared_draft, wording_of
from sondecast.language import ENGLISH, Language, speaking, spoken, tr
from sondecast.sharing import sharing
from sondecast.soaring.findings.launch import DayDistance, farthest
from sondecast.units import UNITS, UnitSystem
from sondecast.web.backend import Backend, ExportedFiles
from sondecast.web.pages import exported_languages
from sondecast.web.soaring import board
from sondecast.web.soaring.documents import LEAD_MODEL, Choices, Clock, Distances, LaunchDetails
from sondecast.web.soaring.good_hours import coming_hours, feed_and_calendar
from sondecast.web.soaring.launch import DayAtLaunch, launch_index
from sondecast.web.soaring.routes import guide, lesson_svg
from sondecast.web.soaring.snapshot import (
    Snapshot,
    current_snapshot,
    source_stamps,
)

# One layout serves every screen, so it is a phone's.
_WIDTH_PX = 400
_LOCAL_INSTANT = re.compile(r'"(2\d{3}-\d\d-\d\dT[\d:]{8}[+-][\d:]{5})"')
# What the crafts share begins or ends at these.
_DOCUMENT_JOINTS = (',"levels"', '{"at"')
_CHART_JOINTS = ('<g transform="translate(0 ', '<g data-part="wind', '<g data-part="lift')

_Row = tuple[list[Piece], bool]
"""A launch's line on the board, and whether its weather is made up."""


def export_soaring(backend: Backend) -> ExportedFiles:
    """Yield the path and content of all that the soaring pages may ask for."""
    now, count = backend.now(), backend.config.web.export_days
    snapshot = current_snapshot(backend)
    index = board.board_index(snapshot, now)
    today = board.local_time(index, now).date()
    days = [day for day in index.days if day >= today][:count] or index.days[-count:]
    languages = exported_languages(backend.config.web)
    boards: dict[tuple[date, CraftName], list[_Row]] = {it: [] for it in product(days, CRAFTS)}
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
            files += _launch(snapshot, slug, days, now, languages)
            for language in languages:
                with speaking(language):
                    files += _good_hours(backend, snapshot, slug, hours)
            for (day, craft), rows in boards.items():
                rows.append(_row(snapshot, slug, day, craft, now, languages))
        yield from files
    for choices, distances in greatest.items():
        yield _distances(snapshot, None, choices, distances)
    for (day, craft), rows in boards.items():
        yield from _boards(snapshot, day, craft, rows, languages)
    # Nothing is yielded while a language is spoken, as the caller would speak it too.
    with sharing():
        files = []
        for language in languages:
            with speaking(language):
                files += [*_good_hours(backend, snapshot, None, all_hours), *_guide()]
                index = replace(board.board_index(snapshot, now), days=days)
                files.append((f"api/board{_language_suffix()}.json", encode(index)))
    yield from files


def _variants(craft: CraftName, language: Language) -> Iterator[Choices]:
    for units, clock in product(UNITS, get_args(Clock)):
        yield Choices(units, clock, craft=craft, language=language)


def _row(
    snapshot: Snapshot,
    slug: str,
    day: date,
    craft: CraftName,
    now: datetime,
    languages: list[Language],
) -> _Row:
    forecasts, choices = snapshot.forecasts(slug), Choices(craft=craft)
    with (draft := shared_draft()).writing():
        line = board.board_line(snapshot, slug, forecasts, day, choices, now, brief=False)
    return draft.pieces(_with_utc(line.json.decode()), languages, _in_json), line.is_synthetic


def _boards(
    snapshot: Snapshot, day: date, craft: CraftName, rows: list[_Row], languages: list[Language]
) -> ExportedFiles:
    for index, language in enumerate(languages):
        lines = [board.BoardLine(wording_of(it, index).encode(), made_up) for it, made_up in rows]
        text = board.joined(snapshot, day, Choices(language=language), lines).decode()
        for choices in _variants(craft, language):
            name = f"api/board/{day}{choices.file_suffix(snapshot.craft)}.json"
            yield name, _as_chosen(text, choices)


def _bundle(
    texts: dict[CraftName, str],
    usual: CraftName,
    languages: list[Language],
    joints: tuple[str, ...],
    escape: Callable[[str], str] = str,
) -> bytes:
    """Return each craft's draft of an answer, in the pieces that ``shared/bundles.js`` joins."""
    numbers: dict[Piece, int] = {}
    crafts = {}
    for craft, text in texts.items():
        for joint in joints:
            text = text.replace(joint, CUT + joint)
        pieces = shared_draft().pieces(text, languages, escape)
        crafts["" if craft == usual else craft] = [
            numbers.setdefault(it, len(numbers)) for it in pieces
        ]
    return encode({"languages": languages, "pieces": [*numbers], "crafts": crafts})


def _in_json(words: str) -> str:
    return encode(words).decode()[1:-1]


def _in_english(json: str) -> str:
    return wording_of(shared_draft().pieces(json, [ENGLISH], _in_json), 0)


def _with_utc(json: str) -> str:
    """Give each instant in a document its form in UTC too."""
    return _LOCAL_INSTANT.sub(lambda found: _either_instant(found[1]), json)


@lru_cache(maxsize=1024)
def _either_instant(local: str) -> str:
    return f'"{either_clock(local, utc_text(datetime.fromisoformat(local)))}"'


def _as_chosen(text: str, choices: Choices) -> bytes:
    return chosen(
        text, imperial=choices.units == "imperial", in_utc=choices.clock == "utc"
    ).encode()


def _language_suffix() -> str:
    return Choices().file_suffix(Choices.craft)


def _guide() -> ExportedFiles:
    for lesson, choices in product(guide().lessons, map(Choices, UNITS)):
        name = f"api/guide/{lesson.id}{choices.file_suffix(choices.craft)}.svg"
        yield name, lesson_svg(lesson.id, choices, _WIDTH_PX)
    yield f"api/guide{_language_suffix()}.json", encode(guide())


def _launch(
    snapshot: Snapshot, slug: str, days: list[date], now: datetime, languages: list[Language]
) -> ExportedFiles:
    index = launch_index(snapshot, slug, now)
    days = [day for day in days if day in index.days]
    today = board.local_time(index, now).date()
    moving = {today + timedelta(days=ahead): name for name, ahead in DAYS_AHEAD.items()}
    files: list[tuple[str, bytes]] = []
    if forecasts := snapshot.forecasts(slug):
        for day in days:
            at = DayAtLaunch(snapshot, forecasts, day, Choices(), now)
            files += _day(at, languages, moving.get(day))
    for language in languages:
        with speaking(language):
            worded = replace(index, days=days, problems=snapshot.shown_problems(slug))
            files.append((f"api/launches/{slug}{_language_suffix()}.json", encode(worded)))
            for day in sorted(moving.keys() - days):
                files += _placards(snapshot, index.launch, day, moving[day])
    return files


def _placards(snapshot: Snapshot, launch: LaunchDetails, day: date, name: str) -> ExportedFiles:
    placard = render_placard(
        tr("No forecast is published for {launch} on {date}.", launch=launch.name, date=day)
    )
    for craft in CRAFTS:
        for choices in _variants(craft, spoken()):
            suffix = choices.file_suffix(snapshot.craft)
            yield f"charts/{launch.slug}/{LEAD_MODEL}/{name}{suffix}.svg", placard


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


def _day(at: DayAtLaunch, languages: list[Language], other_name: str | None) -> ExportedFiles:
    """Yield a day's documents and charts. ``other_name`` is "today" or the like."""
    slug, usual, draft = at.forecasts.site.slug, at.snapshot.craft, shared_draft()
    documents = {}
    for craft in CRAFTS:
        asked = at.choosing(Choices(craft=craft))
        with draft.writing():
            document = asked.document()
            runs = {it.run.model: asked.earlier_runs(it.run.model) for it in document.models}
        documents[craft] = encode(document).decode()
        for model, its in runs.items():
            name = f"api/runs/{slug}/{model}/{at.day}{asked.choices.file_suffix(usual)}.json"
            yield name, _as_chosen(_in_english(encode(its).decode()), asked.choices)
    # The models and their order are the same for every craft.
    for (rank, model), units in product(enumerate(runs), UNITS):
        yield from _charts(at, model, units, languages, None if rank else other_name)
    stem = f"api/launches/{slug}/{at.day}"
    yield f"{stem}.bundle.json", _bundle(documents, usual, languages, _DOCUMENT_JOINTS, _in_json)
    english = _in_english(_with_utc(documents[usual]))
    for choices in _variants(usual, ENGLISH):
        yield f"{stem}{choices.file_suffix(usual)}.json", _as_chosen(english, choices)


def _charts(
    at: DayAtLaunch,
    model: str,
    units: UnitSystem,
    languages: list[Language],
    other_name: str | None,
) -> ExportedFiles:
    """Yield a model's bundle, and its whole charts.

    Under its date those are in English, for the club's craft. ``other_name`` has every variant.
    """
    folder, usual, profile = (
        f"charts/{at.forecasts.site.slug}",
        at.snapshot.craft,
        at.profile(model),
    )
    dated, for_pages = f"{folder}/{model}/{at.day}", {}
    for craft in CRAFTS:
        windgram = at.choosing(Choices(units, craft=craft)).drafted_windgram(profile, _WIDTH_PX)
        for_pages[craft] = windgram.for_page()
        for language, clock in product(languages, get_args(Clock)):
            stems = [dated] if (craft, language) == (usual, ENGLISH) else []
            if stems := stems + [f"{folder}/{LEAD_MODEL}/{other_name}"] * bool(other_name):
                with speaking(language):
                    picture = windgram.whole(in_utc=clock == "utc").encode()
                suffix = Choices(units, clock, craft=craft, language=language).file_suffix(usual)
                yield from ((f"{it}{suffix}.svg", picture) for it in stems)
    suffix = Choices(units, craft=usual).file_suffix(usual)
    yield f"{dated}{suffix}.bundle.json", _bundle(for_pages, usual, languages, _CHART_JOINTS)


def soaring_basis(backend: Backend) -> object:
    """Return the stamps of all that the export reads.

    The hour is among them, as verdicts say what day it is and how old a run is.
    """
    return source_stamps(backend), f"{backend.now():%F %H}"
