"""Draw a windgram's frame of reference: hours, heights, the model's ground and the launch."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from sondecast.chart import marks
from sondecast.chart.marks import Pen, px
from sondecast.chart.sheet import HeightScale, Sheet
from sondecast.day.forecast import DayForecast
from sondecast.day.verdict import Verdict
from sondecast.language import tr, trc
from sondecast.units import Unit

GROUND_BAND_PX = 18
_LEAST_DEPTH_M = 800
_HEADROOM = 1.04
_TICK_ROOM_PX = 32
# The ground's label and the launch's may have to share one row.
_GROUND_LABEL_SHARE, _LABEL_GAPS_PX = 0.56, 23


def height_scale(
    verdict: Verdict, top: float, height_px: float, flown_m: Sequence[float] = ()
) -> HeightScale:
    """Return a scale from the model's ground, or a launch below it, to just over all the data."""
    ground_m = verdict.ground_m
    launch_m = ground_m if verdict.launch_m is None else verdict.launch_m
    least_m = np.array([ground_m + _LEAST_DEPTH_M, launch_m, *flown_m])
    drawn_m = [least_m, verdict.column_top_m, verdict.model_layer_top_m]
    for line in (verdict.boundary_layer, verdict.cloud_base, verdict.lift):
        drawn_m += [line.p50_m, line.p75_m]
    lowest_m, highest_m = min(ground_m, launch_m), float(np.nanmax(np.concatenate(drawn_m)))
    # Below sea level, 4 % of the height would leave no room for the top row of barbs.
    headroom_m = (_HEADROOM - 1) * max(highest_m, highest_m - lowest_m)
    return HeightScale(lowest_m, highest_m + headroom_m, top, top + height_px)


def draw_hours(forecast: DayForecast, sheet: Sheet) -> None:
    """Draw a row of times, thinned out where the columns are narrow."""
    y = sheet.advance(19)
    with_minutes = sheet.column_px >= 44 or any(at.minute for at in forecast.clock)
    labels = [f"{at:%H:%M}" if with_minutes else f"{at:%H}" for at in forecast.clock]
    stride = math.ceil((marks.width_px(labels[0], bold=True) + 6) / sheet.column_px)
    shown = zip(sheet.step_x[::stride], labels[::stride], strict=True)
    sheet.draw("hours", [marks.text(x, y, label, bold=True) for x, label in shown], anchor="middle")
    in_utc = forecast.zone is None or forecast.clock[0].tzname() == "UTC"
    title = "UTC" if in_utc else trc("short row label", "Time")
    sheet.draw("clock", [sheet.row_label(y, title, bold=True)])


def draw_heights(sheet: Sheet, scale: HeightScale) -> None:
    """Draw a height axis on each side, each in its own unit. Grid lines follow the left."""
    theme = sheet.theme
    sides: list[tuple[str, Unit, float, marks.Anchor, str | None]] = [
        ("heights", sheet.units.height, sheet.left - 6, "end", None),
        ("other-heights", sheet.units.other_height, sheet.right + 6, "start", theme.muted),
    ]
    for name, unit, x, anchor, colour in sides:
        labels = [marks.text(x, scale.top + 6, unit.symbol, colour, bold=colour is None)]
        rules = ""
        for height_m in _round_heights_m(unit, scale):
            y = scale.y(height_m)
            start, end = (sheet.left - 3, sheet.right) if anchor == "end" else (x - 6, x - 3)
            rules += marks.level_line(start, end, y)
            if y > scale.top + 19:
                labels.append(marks.text(x, y, unit.digits(height_m), colour))
        pen = Pen(theme.ink, 0.6, opacity=0.16 if anchor == "end" else 0.6)
        sheet.draw(name, [marks.path(rules, pen), *labels], anchor=anchor)


def draw_ground(verdict: Verdict, sheet: Sheet, scale: HeightScale) -> None:
    theme, width = sheet.theme, sheet.right - sheet.left
    ground_y, bottom = scale.y(verdict.ground_m), scale.bottom + GROUND_BAND_PX
    label_y = ground_y + GROUND_BAND_PX / 2
    if scale.bottom - ground_y < GROUND_BAND_PX:
        label_y = scale.bottom + GROUND_BAND_PX / 2  # Clear of a launch line just below ground.
    words = tr("Model ground {height}", height=sheet.units.height.text(verdict.ground_m))
    room_px = _GROUND_LABEL_SHARE * (width - _LABEL_GAPS_PX)
    half_width = min(sheet.english_px(words), room_px) / 2
    room_px = min(room_px, 2 * half_width + 4)
    sheet.cover(sheet.left + 6 + half_width, label_y, half_width + 4, GROUND_BAND_PX / 2)
    sheet.draw(
        "ground",
        [
            marks.box(sheet.left, ground_y, width, bottom - ground_y, theme.ground),
            marks.path(marks.level_line(sheet.left, sheet.right, ground_y), Pen(theme.muted)),
            marks.text(sheet.left + 6, label_y, words, room_px=room_px),
        ],
    )
    outline = f"M{sheet.left} {px(scale.top)}H{sheet.right}V{px(bottom)}H{sheet.left}z"
    sheet.draw("frame", [marks.path(outline, Pen(theme.rule))])


def draw_launch(launch_m: float, sheet: Sheet, scale: HeightScale) -> None:
    y, colour = scale.y(launch_m), sheet.theme.launch
    pointers = f"M{sheet.left} {px(y - 4)}l7 4-7 4zM{sheet.right} {px(y - 4)}l-7 4 7 4z"
    line = marks.path(marks.level_line(sheet.left, sheet.right, y), Pen(colour, 1.3))
    sheet.reserve((sheet.left + sheet.right) / 2, y, (sheet.right - sheet.left) / 2, 1)
    sheet.draw("launch", [line, marks.path(pointers, fill=colour)])


def tag_launch(launch_m: float, sheet: Sheet, scale: HeightScale) -> None:
    """Label the launch's line where there is room, or else on the ground."""
    y, colour = scale.y(launch_m), sheet.theme.launch
    words = tr("Launch {height}", height=sheet.units.height.text(launch_m))
    inset = sheet.english_px(words, bold=True) / 2 + 12
    along = np.arange(sheet.left + inset, sheet.right - inset, 4)
    rows = [y + shift for shift in (-8, 8, 0) if y + shift > scale.top + 7]
    places = np.array([np.tile(along, len(rows)), np.repeat(rows, len(along))]).T
    tag = sheet.label(words, colour, places, optional=True, bold=True) if len(places) else []
    if not tag:
        # The wind at launch height matters too much to print over, and the ground has room.
        room_px = (1 - _GROUND_LABEL_SHARE) * (sheet.right - sheet.left - _LABEL_GAPS_PX)
        y = scale.bottom + GROUND_BAND_PX / 2
        start = sheet.right - 2 * min(inset, room_px / 2 + 12) + 17
        room_px = min(room_px, sheet.right - start - 3)
        tag = [
            marks.path(f"M{px(start - 10)} {px(y - 4)}l7 4-7 4z", fill=colour),
            marks.text(start, y, words, colour, bold=True, room_px=room_px),
        ]
    sheet.draw("launch-label", tag)


def _round_heights_m(unit: Unit, scale: HeightScale) -> Iterator[float]:
    lowest, highest = unit.convert(scale.lowest_m), unit.convert(scale.highest_m)
    step = marks.round_step((highest - lowest) * _TICK_ROOM_PX / (scale.bottom - scale.top))
    for index in range(math.ceil(lowest / step), math.floor(highest / step) + 1):
        yield index * step / unit.factor
