"""Judges every launch on one day, for the board."""

from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from datetime import UTC, date, datetime, timedelta
from functools import partial
from typing import NamedTuple

import msgspec

from sondecast.language import speaking
from sondecast.reader import ReadError
from sondecast.sharing import sharing
from sondecast.soaring import findings as found
from sondecast.soaring.findings import launch_day
from sondecast.soaring.findings.launch import DayDistance, coming_distances, farthest
from sondecast.web.backend import Backend
from sondecast.web.soaring.documents import (
    Board,
    BoardIndex,
    BoardRow,
    Choices,
    DayIndex,
    Distances,
)
from sondecast.web.soaring.outlines import (
    launch_of,
    model_label,
    outline_of,
    run_of,
    second_opinions,
)
from sondecast.web.soaring.snapshot import Forecasts, LaunchForecasts, Snapshot, SnapshotCache

_REASONS = (
    found.ThermalWindow,
    found.QuietDay,
    found.BestHours,
    found.CrossCountry,
    found.WindSummary,
    found.WindLimits,
    found.WindExceedance,
    found.HiddenHazard,
    found.Rain,
    found.TerrainMismatch,
)
# From this hour on the pages open on tomorrow, as ``soaring/days.js`` has it.
_EVENING_HOUR = 19
_DAYS_KEPT_WARM = 3


class BoardLine(NamedTuple):
    """A launch's ``BoardRow``, encoded at once, as that takes a fraction of the memory."""

    json: bytes
    is_synthetic: bool


def board_index(snapshot: Snapshot, now: datetime) -> BoardIndex:
    """Return the board's days and runs, which are found once an hour for each snapshot."""
    index = snapshot.indexes.get(clock_hour(now), lambda: _index(snapshot, now))
    return msgspec.structs.replace(index, problems=snapshot.shown_problems())


def _index(snapshot: Snapshot, now: datetime) -> BoardIndex:
    # Launches that share a time zone and models share their days, so one of each kind is read.
    manifests = snapshot.published.manifests if snapshot.published else {}
    zones = {slug: site.time_zone for slug, site in snapshot.listed.items()}
    with suppress(ReadError):
        zones = {site.slug: site.time_zone for site in snapshot.reader.sites().sites} | zones
    built = [{site.slug for site in each.sites} for each in manifests.values()]
    kinds = {slug: (zones.get(slug), *(slug in its for its in built)) for slug in snapshot.names}
    samples: dict[object, LaunchForecasts] = {}
    for slug, kind in kinds.items():
        if kind not in samples and (sample := snapshot.forecasts(slug)):
            samples[kind] = sample
    usual = next(
        (samples[k] for k, _ in Counter(kinds.values()).most_common() if k in samples), None
    )
    return BoardIndex(
        days=sorted({day for each in samples.values() for day in each.days}),
        utc_offset_minutes=usual.utc_offset_minutes(now) if usual else 0,
        craft=snapshot.craft,
        synthetic=any(each.is_synthetic for each in samples.values()),
        problems=[],
        runs=[run_of(m, each.reference_time, snapshot.facts(m)) for m, each in manifests.items()],
    )


def local_time(index: DayIndex, now: datetime) -> datetime:
    """Return ``now`` with its fields moved to the launches' clock."""
    return now.astimezone(UTC) + timedelta(minutes=index.utc_offset_minutes)


def board_json(snapshot: Snapshot, day: date, choices: Choices, now: datetime) -> bytes:
    """Return a day's board as JSON. It is judged again each hour, as the lead model may change."""
    return _judge_boards(snapshot, day, [choices], now)


def distances_json(snapshot: Forecasts, slug: str, choices: Choices, now: datetime) -> bytes:
    """Return a launch's distances of the coming days, as JSON."""

    def make() -> bytes:
        days = launch_distances(snapshot, snapshot.forecasts(slug), choices, now)
        return msgspec.json.encode(Distances(days=days))

    key = "distances", slug, choices.for_findings.pilot, clock_hour(now)
    return snapshot.answers.get(key, make)


def greatest_distances_json(snapshot: Snapshot, choices: Choices, now: datetime) -> bytes:
    """Return the greatest distance of each coming day at any launch, as JSON."""

    def make() -> bytes:
        days: list[DayDistance] = []
        for forecasts in map(snapshot.skim, snapshot.names):
            at = partial(launch_distances, snapshot, choices=choices, now=now, to_beat=days)
            days = farthest([days, snapshot.judged(forecasts, at)])
        return msgspec.json.encode(Distances(days=days))

    return snapshot.boards.get(("distances", choices.for_findings.pilot, clock_hour(now)), make)


def launch_distances(
    snapshot: Forecasts,
    forecasts: LaunchForecasts | None,
    choices: Choices,
    now: datetime,
    to_beat: Sequence[DayDistance] = (),
) -> list[DayDistance]:
    if forecasts is None:
        return []
    profiles, options = forecasts.profiles, choices.for_findings
    return coming_distances(profiles, now, forecasts.site, options, snapshot.catalogue, to_beat)


def warm_board(backend: Backend) -> None:
    """Judge the next days' boards ahead of time, as hundreds of launches take seconds."""
    now, cache = backend.now(), backend.part(SnapshotCache)
    snapshot = cache.current()
    index = board_index(snapshot, now)
    first = (local_time(index, now) + timedelta(hours=24 - _EVENING_HOUR)).date()
    for day in [day for day in index.days if day >= first][:_DAYS_KEPT_WARM]:
        hour = clock_hour(now)
        if cold := [it for it in cache.choices_in_use if not snapshot.boards.has((day, it, hour))]:
            _judge_boards(snapshot, day, cold, now)


def clock_hour(now: datetime) -> datetime:
    return now.replace(minute=0, second=0, microsecond=0)


def _judge_boards(snapshot: Snapshot, day: date, wanted: list[Choices], now: datetime) -> bytes:
    """Return the first of these boards, and keep them all. Each launch is read only once."""

    def make() -> bytes:
        lines: dict[Choices, list[BoardLine]] = {choices: [] for choices in wanted}
        for slug in snapshot.names:
            forecasts = snapshot.skim(slug)
            with sharing() if len(wanted) > 1 else nullcontext():
                for choices, its in lines.items():
                    with speaking(choices.language):
                        line = board_line(snapshot, slug, forecasts, day, choices, now, brief=True)
                    its.append(line)
        for other in wanted[1:]:
            key = day, other, clock_hour(now)
            snapshot.boards.get(key, partial(joined, snapshot, day, other, lines.pop(other)))
        return joined(snapshot, day, wanted[0], lines[wanted[0]])

    return snapshot.boards.get((day, wanted[0], clock_hour(now)), make)


def board_line(
    snapshot: Snapshot,
    slug: str,
    forecasts: LaunchForecasts | None,
    day: date,
    choices: Choices,
    now: datetime,
    *,
    brief: bool,
) -> BoardLine:
    """Judge a launch, in the language spoken.

    ``brief`` saves work, unless every model's findings are made anyway.
    """
    row = snapshot.judged(forecasts, lambda it: _row(snapshot, slug, it, day, choices, now, brief))
    return BoardLine(msgspec.json.encode(row), bool(forecasts and forecasts.is_synthetic))


def joined(snapshot: Snapshot, day: date, choices: Choices, lines: list[BoardLine]) -> bytes:
    """Return the board that these launches make, as JSON."""
    is_synthetic = any(it.is_synthetic for it in lines)
    with speaking(choices.language):
        board = Board(day=day, rows=[], synthetic=is_synthetic, problems=snapshot.shown_problems())
    rows = [msgspec.Raw(it.json) for it in lines]
    return msgspec.json.encode(msgspec.structs.replace(board, rows=rows))


def _row(
    snapshot: Snapshot,
    slug: str,
    forecasts: LaunchForecasts | None,
    day: date,
    choices: Choices,
    now: datetime,
    brief: bool,
) -> BoardRow:
    if forecasts is None:
        return BoardRow(launch=snapshot.bare_launch(slug), reasons=snapshot.own_problems(slug))
    site, profiles = forecasts.site, forecasts.profiles
    judged = launch_day(
        profiles,
        day,
        now,
        site,
        choices.for_findings,
        snapshot.catalogue,
        model_label,
        brief=brief,
    )
    if judged is None:
        return BoardRow(launch=launch_of(site))
    lead = judged.lead
    said = [each.reason for each in lead.findings if isinstance(each, _REASONS)]
    if lead.convection and lead.convection.risk:
        said.append(lead.convection.reason)
    return BoardRow(
        launch=launch_of(site),
        outline=outline_of(lead, forecasts.zone, choices.words, judged),
        run=run_of(lead.model, lead.reference_time, snapshot.facts(lead.model)),
        second_opinions=second_opinions(lead, judged),
        reasons=[*said, judged.agreement.reason],
        is_torn=snapshot.is_torn(lead.model, slug),
    )
