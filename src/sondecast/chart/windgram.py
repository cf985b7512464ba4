"""Put the parts of a windgram together, from the top of the page down and from back to front."""

import json
import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from html import escape

import numpy as np
import svg

from sondecast.chart import axes, captions, margins, marks, shading, strips
from sondecast.chart.companions import Companion, draw_other_sources
from sondecast.chart.lines import Lines
from sondecast.chart.marks import BODY_PX, FONT_FAMILY, SMALL_PX, px, wrapped
from sondecast.chart.selection import ChartOptions, judge
from sondecast.chart.sheet import MARGIN_PX, HeightScale, Sheet
from sondecast.chart.theme import dark_colours
from sondecast.chart.wind import WindsAloft
from sondecast.clock import utc_text
from sondecast.contract.profile import Profile
from sondecast.day.forecast import DayForecast
from sondecast.day.verdict import Verdict
from sondecast.language import marked, speaking, spoken, tr
from sondecast.text import printable

_DEFAULTS = ChartOptions()


def render(
    profile: Profile, options: ChartOptions = _DEFAULTS, companions: Sequence[Companion] = ()
) -> str:
    """Draw one day of ``profile`` as an SVG document, which scales to whatever holds it.

    ``companions`` are drawn beneath it, if they are of the same place and the same hours. Raises
    ``InputError`` if the profile has nothing to draw on that day.
    """
    verdict = judge(profile, options)
    with speaking(options.language or spoken()):
        return _draw(verdict, options, companions)


def _draw(verdict: Verdict, options: ChartOptions, companions: Sequence[Companion]) -> str:
    sheet = Sheet(verdict, options)
    description = margins.draw_heading(verdict, sheet)
    heading_px = sheet.cursor
    # Each key says what a block owes to the units, the clock and the craft.
    units, counts_lift = options.units, bool(verdict.members) and verdict.lift_is_published
    lift, limits = np.array(verdict.lift).tobytes(), verdict.limits
    breaches = verdict.flags["wind"].tobytes(), limits.wind.mps, limits.gust.mps
    hours = ("hours", verdict.zone), partial(axes.draw_hours, verdict)
    sheet.add_rows(*hours)
    sheet.add_rows(("hazards", options.pilot), partial(strips.draw_hazard_strips, verdict))
    sheet.add_rows(("sky", units, counts_lift), partial(strips.draw_sky_strips, verdict))
    sheet.advance(4)
    plot_px = sheet.cursor
    plot = ("plot", units, lift, counts_lift), partial(_draw_plot, verdict)
    scale, has_stability = sheet.add_rows(*plot)
    sheet.add_rows(*hours)
    sheet.add_rows(("surface", units, breaches), partial(strips.draw_surface_strips, verdict))
    attributes = {}
    if options.with_geometry:
        placed = replace(scale, top=plot_px + scale.top, bottom=plot_px + scale.bottom)
        attributes["data-geometry"] = _describe_geometry(verdict, sheet, placed, heading_px)
    others = draw_other_sources(verdict, sheet, companions)
    sheet.advance(10)
    legend = partial(
        margins.draw_legend,
        keys=sheet.keys,
        with_stability=has_stability,
        southern=verdict.profile.site.latitude < 0,
    )
    sheet.add_rows(("legend", units, *sheet.keys), legend)
    sheet.advance(4)
    margins.draw_notes(verdict, sheet, [each.model for each in others if not each.synthetic])
    return _document(verdict, sheet, description, attributes)


def render_placard(reason: str) -> bytes:
    """Draw words in place of a windgram, so that a page that embeds one has no broken picture."""
    full_px, margin_px, line_px = 400, 16, 20
    lines = [tr("No windgram"), *wrapped(printable(reason), full_px - 2 * margin_px, BODY_PX)]
    height_px = 2 * margin_px + len(lines) * line_px
    texts = "".join(
        f'<text x="{full_px // 2}" y="{margin_px + BODY_PX + n * line_px}" '
        f'font-weight="{400 if n else 700}">{escape(line)}</text>'
        for n, line in enumerate(lines)
    )
    language = "".join(f' {key}="{it}"' for key, it in marks.language_attributes().items())
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {full_px} {height_px}" role="img" '
        f'font-family="{FONT_FAMILY}" font-size="{BODY_PX}" text-anchor="middle"{language}>'
        f'<rect width="100%" height="100%" fill="#e9edf2"/>{texts}</svg>\n'
    ).encode("ascii", "xmlcharrefreplace")


def _draw_plot(verdict: Verdict, sheet: Sheet) -> tuple[HeightScale, bool]:
    """Draw the plot of time and height. Return its scale, and whether any air is coloured."""
    height_px = round(min(370 + 0.15 * sheet.width, 600))
    flown_m = [max(flight.heights_m) for flight in sheet.options.flights]
    scale = axes.height_scale(verdict, sheet.cursor, height_px, flown_m)
    grids = sheet.once(("air", scale), lambda: shading.gridded_air(verdict, sheet, scale))
    has_stability = sheet.add_layer(
        ("stability", scale), lambda it: shading.draw_stability(it, grids)
    )
    sheet.add_layer(("cloud", scale), lambda it: shading.draw_cloud(it, grids))
    axes.draw_ground(verdict, sheet, scale)
    sheet.add_layer(("heights", scale, sheet.units), lambda it: axes.draw_heights(it, scale))
    isotherms = sheet.add_layer(("isotherms", scale), lambda it: shading.draw_isotherms(it, grids))
    if verdict.launch_m is not None:
        axes.draw_launch(verdict.launch_m, sheet, scale)
    behind_lines = len(sheet.elements)
    lines = sheet.add_layer(("lines", verdict.sink_mps), partial(_draw_lines, verdict, scale))
    _draw_flights(verdict, sheet, scale)
    winds = WindsAloft(verdict, sheet, scale)

    # Labels take whatever room is left, and where there is none a barb gives way.
    lines.label_peak(sheet)
    if verdict.launch_m is not None:
        axes.tag_launch(verdict.launch_m, sheet, scale)
    shading.label_isotherms(sheet, isotherms, scale.top, scale.y(verdict.ground_m))
    winds.draw(barbs_at=behind_lines)
    sheet.advance(round(scale.bottom - scale.top) + axes.GROUND_BAND_PX + 1)
    return scale, has_stability


def _draw_lines(verdict: Verdict, scale: HeightScale, sheet: Sheet) -> Lines:
    lines = Lines(verdict, sheet, scale)
    lines.draw()
    lines.draw_symbols()
    return lines


def _draw_flights(verdict: Verdict, sheet: Sheet, scale: HeightScale) -> None:
    """Draw each flight where it is in the plot. A valley is often under the model's ground."""
    pen, paths = marks.Pen(sheet.theme.flight, 1.2, opacity=0.85), []
    span_s = verdict.starts_s[0], verdict.ends_s[-1]
    for start, step, heights_m in sheet.options.flights:
        start_s = (start - verdict.steps[0].at).total_seconds()
        at_s = start_s + step.seconds * np.arange(len(heights_m))
        x = np.interp(at_s, span_s, (sheet.left, sheet.right))
        y = scale.y(np.array(heights_m, float))
        is_shown = (span_s[0] <= at_s) & (at_s <= span_s[1]) & (y <= scale.bottom)
        moves = np.where(np.append(False, is_shown[:-1]), "L", "M")
        points = zip(moves[is_shown], x[is_shown], y[is_shown], strict=True)
        if outline := "".join(f"{move}{px(a)} {px(b)}" for move, a, b in points):
            paths.append(marks.path(outline, pen))
    sheet.draw("flights", paths)
    if paths:
        sheet.explain(marked("Flights"), marks.path("M-10 3l6-7 4 6 6-7 5 7", pen), rank=0)


def _document(verdict: Verdict, sheet: Sheet, description: str, attributes: dict[str, str]) -> str:
    height = math.ceil(sheet.cursor + MARGIN_PX)
    name, dates = captions.site_name(verdict.profile), captions.dates(verdict)
    title = tr("Windgram for {launch}, {date}", launch=name, date=dates)
    document = svg.SVG(
        viewBox=svg.ViewBoxSpec(0, 0, sheet.width, height),
        elements=[
            svg.Title(text=svg.escape(title)),
            svg.Desc(text=svg.escape(description)),
            marks.box(0, 0, sheet.width, height, sheet.theme.paper),
            *sheet.elements,
        ],
        extra={
            "role": "img",
            "direction": "ltr",
            "font-family": FONT_FAMILY,
            "font-size": str(SMALL_PX),
            "fill": sheet.theme.ink,
            "stroke-linecap": "round",
            "stroke-linejoin": "round",
            **attributes,
        },
    )
    return marks.document_text(document)


def _describe_geometry(
    forecast: DayForecast, sheet: Sheet, scale: HeightScale, heading_px: float
) -> str:
    """Return where the hours and heights lie, as an attribute for a page that makes them live.

    Call it once the sheet has been filled down to its last row of hours.
    """
    cells = zip(forecast.steps, sheet.cell_left, sheet.cell_right, strict=True)
    steps = sheet.once(
        _describe_geometry,
        lambda: [{"at": utc_text(it.at), "left": px(a), "right": px(b)} for it, a, b in cells],
    )
    geometry = {
        "rows": {"top": px(heading_px), "bottom": px(sheet.cursor)},
        "plot": {
            "top": px(scale.top),
            "bottom": px(scale.bottom),
            "highestM": px(scale.highest_m),
            "lowestM": px(scale.lowest_m),
        },
        "steps": steps,
        "darkColours": dark_colours(),
    }
    return escape(json.dumps(geometry, separators=(",", ":")))
