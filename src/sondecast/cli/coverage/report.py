"""Write a station's coverage as text: its usual reach, each hour's openings, and new squares."""

import textwrap
from collections.abc import Iterator, Sequence

import click
import numpy as np

from sondecast.cli._console import counted, table_lines
from sondecast.language import tr, trc, with_own_marks
from sondecast.radio.coverage.document import (
    Coverage,
    CoverageEnd,
    CoverageHour,
    NewSquare,
    Opening,
)
from sondecast.radio.coverage.reach import OPENING_DB
from sondecast.terrain.ground import sources_note

_WIDTH = 96
_POINTS = ("N", "NE", "E", "SE", "S", "SW", "W", "NW")
_MOST_OPENINGS, _MOST_SQUARES = 4, 20


def heading(coverage: Coverage) -> str:
    polarisations = {
        "horizontal": trc("polarisation", "horizontal"),
        "vertical": trc("polarisation", "vertical"),
    }
    return tr(
        "Coverage from {locator} · {mhz} MHz, {polarisation} · to {km} km",
        locator=coverage.locator,
        mhz=with_own_marks(f"{coverage.frequency_mhz:,.9g}"),
        polarisation=polarisations[coverage.polarisation],
        km=with_own_marks(f"{coverage.ranges_km[-1]:,.0f}"),
    )


def equipment_text(coverage: Coverage) -> str:
    def end(it: CoverageEnd) -> str:
        watts, dbi, metres = (
            with_own_marks(f"{each:g}") for each in (it.power_w, it.gain_dbi, it.antenna_m)
        )
        return f"{watts} W, {dbi} dBi, " + tr("{height} up", height=f"{metres} m")

    return tr(
        "Here: {here}, on ground at {height} m. There: {there}. {mode} bears a loss of {loss} dB.",
        here=end(coverage.here),
        height=with_own_marks(f"{coverage.ground_m:,.0f}"),
        there=end(coverage.there),
        mode=coverage.mode,
        loss=f"{coverage.greatest_loss_db:.0f}",
    )


def warnings(coverage: Coverage) -> Iterator[str]:
    if any(hour.synthetic for hour in coverage.hours):
        yield tr("SYNTHETIC WEATHER: this is made up, and is not a forecast.")
    if coverage.synthetic_ground:
        yield tr("SYNTHETIC GROUND: these hills are made up.")


def small_print(coverage: Coverage) -> Iterator[str]:
    yield from coverage.notes
    yield tr(
        "The margins are estimates, and have not been tested against real signals. They leave out "
        "rain scatter. For one station's own site, use `sondecast path --mode {mode}`.",
        mode=coverage.mode,
    )
    if coverage.sources:
        yield sources_note(coverage.sources, coverage.credits)


def report_lines(coverage: Coverage) -> Iterator[str]:
    yield from (heading(coverage), *warnings(coverage), *_wrapped(equipment_text(coverage)), "")
    yield from _standard(coverage)
    if coverage.hours:
        yield from ("", *_hours(coverage), "", *_best_hours(coverage), *_new_squares(coverage))
    yield ""
    for sentence in small_print(coverage):
        yield from _wrapped(sentence)


def _wrapped(text: str) -> list[str]:
    return textwrap.wrap(text, _WIDTH)


def _standard(coverage: Coverage) -> Iterator[str]:
    standard, sectors = coverage.standard, np.rint(np.divide(coverage.bearings_deg, 45)) % 8
    radials = [np.flatnonzero(sectors == sector).tolist() for sector in range(8)]
    ranked = [
        sorted((km, at) for at in its if (km := standard.reach_km[at]) is not None)
        for its in radials
    ]
    rows = [
        ("", *_POINTS),
        ("Usual", *(_reach(coverage, *its[len(its) // 2]) if its else "?" for its in ranked)),
        ("Furthest", *(_reach(coverage, *its[-1]) if its else "?" for its in ranked)),
    ]
    yield "In a standard atmosphere, the reach in km:"
    yield from table_lines(rows, right=range(1, 9), indent="  ")
    if any(cell.endswith("+") for cell in rows[-1]):
        yield "  With +, the signal goes on past --range, or past what is known."
    names = f": {' '.join(standard.squares)}" if standard.squares else ""
    yield from _wrapped(f"{counted(len(standard.squares), 'square')} in reach{names}.")


def _reach(coverage: Coverage, km: float, radial: int) -> str:
    pairs = zip(coverage.ranges_km, coverage.standard.margin_db[radial], strict=True)
    is_cut = all(db is None for range_km, db in pairs if range_km > km + 0.1)
    return f"{km:,.0f}{'+' * is_cut}"


def _hours(coverage: Coverage) -> Iterator[str]:
    rows = [("UTC", "Squares", "New", "Bearings", "To km", "Gain", "By")]
    is_best = [False]
    for hour in coverage.hours:
        first = (_when(hour), f"{len(hour.squares)}", f"{len(hour.new_squares) or '–'}")
        shown = [_opening(coverage, it) for it in hour.openings[:_MOST_OPENINGS]]
        if more := len(hour.openings) - len(shown):
            shown.append((f"and {more} more", "", "", ""))
        unknown = "; ducts unknown" + " in places" * (len(hour.models) > 1)
        quiet = "no opening" + unknown * (not hour.ducts_known)
        for number, cells in enumerate(shown or [(quiet, "", "", "")]):
            rows.append((*(("",) * 3 if number else first), *cells))
            is_best.append(hour.valid_at in coverage.best_hours)
    labels = ", ".join(model.label for model in coverage.models)
    yield from _wrapped(f"Openings of {OPENING_DB:.0f} dB or more over standard air · {labels}")
    for line, bold in zip(table_lines(rows, right=(1, 2, 4, 5)), is_best, strict=True):
        yield click.style(line, bold=True) if bold else line


def _opening(coverage: Coverage, it: Opening) -> tuple[str, str, str, str]:
    edge = "+" * (it.reach_km >= round(coverage.ranges_km[-1], 1))
    way = it.mechanism.replace("-", " ")
    return _bearings(coverage, it), f"{it.reach_km:,.0f}{edge}", f"{it.gain_db:+.0f} dB", way


def _bearings(coverage: Coverage, it: Opening) -> str:
    if (it.from_deg, it.to_deg) == (coverage.bearings_deg[0], coverage.bearings_deg[-1]):
        return "all round"
    return "–".join(dict.fromkeys(f"{deg:03.0f}" for deg in (it.from_deg, it.to_deg))) + "°"


def _best_hours(coverage: Coverage) -> Iterator[str]:
    by_time = {hour.valid_at: hour for hour in coverage.hours}
    best = [by_time[valid_at] for valid_at in coverage.best_hours]
    if best:
        listed = (
            f"{it.valid_at:%a %H} UTC"
            + f" ({counted(len(it.new_squares), 'new square')})" * bool(it.new_squares)
            for it in best
        )
        yield f"Best hours: {', '.join(listed)}."
    else:
        yield "No hour to come is much better than standard air."


def _new_squares(coverage: Coverage) -> Iterator[str]:
    found: dict[str, list[tuple[CoverageHour, NewSquare]]] = {}
    for hour in coverage.hours:
        for square in hour.new_squares:
            found.setdefault(square.name, []).append((hour, square))
    if not found:
        return
    best = [max((it for _, it in its), key=lambda it: it.margin_db) for its in found.values()]
    best.sort(key=lambda it: -it.margin_db)
    rows = [
        (
            *(
                it.name,
                f"{it.bearing_deg:03.0f}°",
                f"{it.range_km:,.0f}",
                f"{it.margin_db:+.0f} dB",
            ),
            _spans([hour for hour, _ in found[it.name]]),
        )
        for it in sorted(best[:_MOST_SQUARES], key=lambda it: (it.bearing_deg, it.range_km))
    ]
    yield from ("", "Squares that come into reach:")
    yield from table_lines([("Square", "Bearing", "km", "At best", "UTC"), *rows], right=(1, 2, 3))
    if weaker := sorted(it.name for it in best[_MOST_SQUARES:]):
        yield from _wrapped(f"And more weakly: {' '.join(weaker)}.")


def _spans(hours: Sequence[CoverageHour]) -> str:
    """Write hours as stretches from their start to their end, like "Sat 22–03"."""
    spans: list[list[CoverageHour]] = []
    for hour in hours:
        if spans and hour.valid_at <= spans[-1][-1].ends_at:
            spans[-1].append(hour)
        else:
            spans.append([hour])

    def text(span: Sequence[CoverageHour]) -> str:
        start, end = span[0].valid_at, span[-1].ends_at
        return f"{start:%a %H}–{end:%a %H}" if (end - start).days else f"{start:%a %H}–{end:%H}"

    return ", ".join(map(text, spans))


def _when(hour: CoverageHour) -> str:
    if hour.hours_from_now < 0:
        return f"{hour.valid_at:%Y-%m-%d %H} (past)"
    return f"{hour.valid_at:%a %H} ({'now' if hour.is_now else f'+{hour.hours_from_now} h'})"
