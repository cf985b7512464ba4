"""Draw the rows of numbers above and below the plot, shaded to show the day's shape."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sondecast.chart import marks, wind
from sondecast.chart.captions import CAPE_CLASSES_JKG, CAPPING_CIN_JKG, TRACE_MM_HR
from sondecast.chart.sheet import Sheet
from sondecast.columns import Floats
from sondecast.day.values import HazardKind
from sondecast.day.verdict import Verdict
from sondecast.language import DECIMAL_MARK, marked, trc, with_own_marks
from sondecast.units import Unit

_LEAST_ALOFT_M = 50
_ABSENT = "–"
_WHOLE = Unit("", 1)


@dataclass(frozen=True)
class Strip:
    """One row: a quantity at each step, and how to write and shade it."""

    name: str
    """Of its ``data-part``, in every language."""
    label: str
    unit: str
    values: Floats
    write: Callable[[float], str] | None = _WHOLE.digits
    """``None`` for a row that is only shaded."""
    colour: str | None = None
    strength: Floats | None = None
    """How much of the colour each cell gets, from 0 to 1."""
    peaks_first: bool = False
    """When not every number fits, keep the largest rather than every second one."""
    bold: bool = False
    gap_px: float = 3
    dimmed: tuple[int, ...] = ()
    reversed_out: tuple[int, ...] = ()
    """Steps whose cell is solid, with its number in the paper's colour."""


def draw_sky_strips(verdict: Verdict, sheet: Sheet) -> None:
    """Draw the rows of pressure, cloud, rain, CAPE, smoke and thermals."""
    units, theme, series = sheet.units, sheet.theme, verdict.series
    pressure_hpa = series(lambda hour: hour.surface.sea_level_pressure_hpa)
    label, unit = trc("short row label", "Pressure"), units.pressure
    strips = [Strip("pressure", label, unit.symbol, pressure_hpa, unit.digits, gap_px=12)]
    total = series(lambda hour: hour.surface.cloud_cover_percent)
    label = trc("short row label", "Cloud")
    strips.append(Strip("cloud", label, "%", total, colour=theme.cloud, strength=total / 200))
    for name, label, read in (
        ("high", trc("short row label: cloud", "high"), lambda it: it.surface.high_cloud_percent),
        ("mid", trc("short row label: cloud", "mid"), lambda it: it.surface.mid_cloud_percent),
        ("low", trc("short row label: cloud", "low"), lambda it: it.surface.low_cloud_percent),
    ):
        percent = series(read)
        strips.append(Strip(name, label, "", percent, None, theme.cloud, percent / 200))
    strips += [_rain(verdict, sheet), _cape(verdict, sheet)]

    smoke_ugm3 = series(lambda hour: hour.smoke.surface_ugm3 if hour.smoke else None)
    depth = series(lambda hour: hour.smoke.aot if hour.smoke else None)
    tenths = Unit("", 1, decimals=1).digits
    smoke, haze = trc("short row label", "Smoke"), trc("short row label", "Haze")
    strips += [
        Strip("smoke", smoke, "µg/m³", smoke_ugm3, short, theme.smoke, smoke_ugm3 / 300, True),
        Strip("haze", haze, "AOT", depth, tenths, theme.smoke, depth / 4),
    ]
    label, unit, mps = trc("short row label", "Thermal"), units.climb, verdict.thermal_mps
    strips.append(
        Strip("thermal", label, unit.symbol, mps, unit.digits, theme.heat, mps / 3, bold=True)
    )
    if (members := verdict.members) and verdict.lift_is_published:
        count = verdict.lift_members.astype(float)
        label = trc("short row label: members of an ensemble", "With lift")
        of_all, shade = trc("after a count", "of {total}", total=members), count / members / 2
        strips.append(Strip("with-lift", label, of_all, count, colour=theme.rain, strength=shade))
    for strip in strips:
        draw_strip(sheet, strip)


def draw_hazard_strips(verdict: Verdict, sheet: Sheet) -> None:
    """Draw a row for each hazard of the day, filled at the hours that have it."""
    for hazard in verdict.hazards:
        at_steps = verdict.flags[hazard.kind].astype(float)
        strip = Strip(*_hazard_row(hazard.kind), "", at_steps, None, sheet.theme.strong, at_steps)
        draw_strip(sheet, strip, "hazard")
    if verdict.hazards:
        sample = marks.box(-11, -5, 22, 10, sheet.theme.strong)
        sheet.explain(marked("Hours with a hazard"), sample, rank=0)
        sheet.advance(3)


def draw_surface_strips(verdict: Verdict, sheet: Sheet) -> None:
    """Draw the wind at launch as it was judged, then the wind and temperature at the ground."""
    temperature, southern = sheet.units.temperature, verdict.profile.site.latitude < 0
    y = sheet.advance(wind.BARB_ROOM_PX + 6)
    stride = math.ceil(wind.BARB_ROOM_PX / sheet.column_px)
    _, (from_deg,) = verdict.winds.at(np.full(len(verdict.steps), verdict.base_m))
    winds = zip(sheet.step_x, verdict.wind_mps, from_deg, verdict.flags["wind"], strict=True)
    barbs = [
        (int(is_over), wind.barb(x, y, mps, deg, sheet.units.wind, southern=southern))
        for x, mps, deg, is_over in list(winds)[::stride]
        if math.isfinite(mps)
    ]
    is_at_launch = verdict.base_m == verdict.launch_m
    where = (
        trc("short row label", "At launch") if is_at_launch else trc("short row label", "Surface")
    )
    sheet.draw("surface-wind", [sheet.row_label(y, where), *wind.inked(sheet, barbs)])

    mean, gust, limits = (
        trc("short row label", "Wind"),
        trc("short row label", "Gust"),
        verdict.limits,
    )
    strips = [
        _speeds(sheet, "wind", mean, verdict.wind_mps, limits.wind.mps, bold=True),
        _speeds(sheet, "gust", gust, verdict.gust_mps, limits.gust.mps),
    ]
    if verdict.gap_m >= _LEAST_ALOFT_M:
        ground_mps = verdict.series(lambda hour: hour.surface.wind_speed_mps)
        label = trc("short row label: wind at the ground", "Ground")
        strips.append(_speeds(sheet, "ground", label, ground_mps, math.inf))
    temperature_c = verdict.series(lambda hour: hour.surface.temperature_c)
    label = trc("short row label", "Temp")
    strips.append(Strip("temp", label, temperature.symbol, temperature_c, temperature.digits))
    for strip in strips:
        draw_strip(sheet, strip)


def short(value: float) -> str:
    """Write a whole number, or thousands as in "1.2k"."""
    return _WHOLE.digits(value) if value < 999.5 else with_own_marks(f"{value / 1000:.1f}k")


def draw_strip(sheet: Sheet, strip: Strip, kind: str = "strip") -> None:
    """Draw one row, unless the model does not publish its quantity."""
    present = np.isfinite(strip.values)
    if not present.any():
        return
    theme = sheet.theme
    height = 12 if strip.write is None else 19 if strip.bold else 16
    y = sheet.advance(height)
    top = y - height / 2 + 0.5
    cells = [marks.box(sheet.left, top, sheet.right - sheet.left, height - 1, theme.cell)]

    def fill(step: int, colour: str, opacity: float | None = None) -> None:
        left, right = marks.px(sheet.cell_left[step]), marks.px(sheet.cell_right[step])
        cells.append(marks.box(left, top, right - left, height - 1, colour, opacity=opacity))

    if strip.colour and strip.strength is not None:
        for step in map(int, np.flatnonzero(present & (strip.strength >= 0.01))):
            fill(step, strip.colour, round(min(1.0, float(strip.strength[step])), 2))
    for step in strip.reversed_out:
        fill(step, theme.strong)

    words = [
        (strip.write(value) if strip.write else "") if math.isfinite(value) else _ABSENT
        for value in strip.values.tolist()
    ]
    widths_px = [*map(sheet.english_px, words)]
    x = _middles(sheet, widths_px)
    numbers = []
    for step in _steps_with_room(sheet, strip, widths_px, x):
        quiet = step in strip.dimmed or not words[step].strip("0.," + DECIMAL_MARK + _ABSENT)
        colour, bold = theme.muted if quiet else None, strip.bold and not quiet
        if step in strip.reversed_out:
            colour, bold = theme.paper, True
        numbers.append(marks.text(x[step], y, words[step], colour, bold=bold))
    label_colour = theme.muted if strip.write is None else None
    titles = [sheet.row_label(y, strip.label, label_colour, bold=strip.bold)]
    if strip.unit:
        room_px = sheet.width - sheet.right - 6
        titles.append(marks.text(sheet.right + 6, y, strip.unit, theme.muted, room_px=room_px))
    values = marks.group("values", numbers, anchor="middle")
    sheet.draw(f"{kind}-{strip.name}", [*cells, *titles, values])


def _hazard_row(kind: HazardKind) -> tuple[str, str]:
    """Return the name and the label of a hazard's row."""
    return {
        "wind": ("wind", trc("short row label: hazard", "wind")),
        "gust": ("gusts", trc("short row label: hazard", "gusts")),
        "aloft": ("aloft", trc("short row label: wind aloft", "aloft")),
        "direction": ("cross", trc("short row label: crosswind", "cross")),
        "crest": ("crests", trc("short row label: wind at the crests", "crests")),
        "lee": ("lee", trc("short row label: hazard", "lee")),
        "cloud": ("in-cloud", trc("short row label: hazard", "in cloud")),
        "storms": ("storms", trc("short row label: hazard", "storms")),
        "overdevelopment": ("overdev.", trc("short row label: hazard", "overdev.")),
        "rain": ("rain", trc("short row label: hazard", "rain")),
    }[kind]


def _speeds(
    sheet: Sheet, name: str, label: str, mps: Floats, limit_mps: float, *, bold: bool = False
) -> Strip:
    unit, over = sheet.units.wind, tuple(np.flatnonzero(mps >= limit_mps).tolist())
    return Strip(
        name, label, unit.symbol, mps, unit.digits, peaks_first=True, bold=bold, reversed_out=over
    )


def _rain(verdict: Verdict, sheet: Sheet) -> Strip:
    unit = sheet.units.rain

    def write(rate_mm_hr: float) -> str:
        if rate_mm_hr < TRACE_MM_HR:
            return "0"
        shown, digits = unit.rounded(rate_mm_hr), unit.digits(rate_mm_hr)
        if shown == 0:
            return trc("a trace of rain, in 2 or 3 letters", "tr")
        if shown >= 10:
            return f"{shown:.0f}"
        return digits.removeprefix("0") if unit.decimals > 1 else digits

    rate_mm_hr = verdict.rain_mm_hr
    shade = np.where(rate_mm_hr >= TRACE_MM_HR, 0.25 + rate_mm_hr / 4, 0)
    label = trc("short row label", "Rain")
    return Strip("rain", label, unit.symbol, rate_mm_hr, write, sheet.theme.rain, shade, True)


def _cape(verdict: Verdict, sheet: Sheet) -> Strip:
    cape_jkg = verdict.series(lambda hour: hour.surface.cape_jkg)
    capped = verdict.series(lambda hour: hour.surface.cin_jkg) <= CAPPING_CIN_JKG
    shade = np.digitize(cape_jkg, CAPE_CLASSES_JKG) / 3 * np.where(capped, 0.3, 1)
    dimmed = tuple(map(int, np.flatnonzero(capped)))
    colour = sheet.theme.storm
    return Strip(
        "cape", "CAPE", "J/kg", cape_jkg, short, colour, shade, True, gap_px=9, dimmed=dimmed
    )


def _middles(sheet: Sheet, widths_px: list[float]) -> list[float]:
    """Return each number's middle, moved in from the row's label or unit if it would touch them."""
    halves_px = [it / 2 for it in widths_px]
    steps = zip(sheet.step_x.tolist(), halves_px, strict=True)
    return [min(max(x, sheet.left + half_px), sheet.right - half_px) for x, half_px in steps]


def _steps_with_room(
    sheet: Sheet, strip: Strip, widths_px: list[float], x: list[float]
) -> list[int]:
    # Digits are no wider in bold.
    width_px = max(widths_px)
    order = np.argsort(-strip.values, kind="stable") if strip.peaks_first else range(len(x))
    kept: list[int] = []
    for step in map(int, order):
        if not (widths_px[step] and (strip.peaks_first or abs(x[step] - sheet.step_x[step]) < 1)):
            continue
        if all(abs(x[step] - x[other]) >= width_px + strip.gap_px for other in kept):
            kept.append(step)
    return sorted(kept)
