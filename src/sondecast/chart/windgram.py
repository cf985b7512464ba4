"""Puts the parts of a windgram in order, from the top of the page down and from back to front."""

import json
import math
from collections.abc import Sequence
from html import escape

import svg

from sondecast.chart import axes, captions, margins, marks, shading, strips
from sondecast.chart.companions import Companion, draw_other_sources
from sondecast.chart.lines import Lines
from sondecast.chart.marks import BODY_PX, FONT_FAMILY, SMALL_PX, px, wrapped
from sondecast.chart.selection import ChartOptions, judge
from sondecast.chart.shading import gridded_air
from sondecast.chart.sheet import MARGIN_PX, HeightScale, Sheet
from sondecast.chart.theme import dark_colours
from sondecast.chart.wind import WindsAloft
from sondecast.clock import utc_text
from sondecast.contract.profile import Profile
from sondecast.day.forecast import DayForecast, is_synthetic
from sondecast.day.verdict import Verdict
from sondecast.text import printable

_DEFAULTS = ChartOptions()


def render(
    profile: Profile, options: ChartOptions = _DEFAULTS, companions: Sequence[Companion] = ()
) -> str:
    """One day of ``profile`` as an SVG document, which scales to whatever holds it.

    ``companions`` are drawn beneath it, if they are of the same place and the same hours.
    Raises ``InputError`` if the profile has nothing to draw on that day.
    """
    forecast = judge(profile, options)
    sheet = Sheet(forecast, options)
    margins.draw_heading(forecast, sheet)
    heading_px = sheet.cursor
    axes.draw_hours(forecast, sheet)
    strips.draw_hazard_strips(forecast, sheet)
    strips.draw_sky_strips(forecast, sheet)
    sheet.advance(4)
    height_px = round(min(370 + 0.15 * sheet.width, 600))
    scale = axes.height_scale(forecast, sheet.cursor, height_px)
    has_stability = _draw_plot(forecast, sheet, scale)
    axes.draw_hours(forecast, sheet)
    strips.draw_surface_strips(forecast, sheet)
    attributes = {}
    if options.with_geometry:
        attributes["data-geometry"] = _describe_geometry(forecast, sheet, scale, heading_px)
    others = draw_other_sources(forecast, sheet, companions)
    sheet.advance(10)
    margins.draw_legend(sheet, with_stability=has_stability, southern=profile.site.latitude < 0)
    sheet.advance(4)
    margins.draw_notes(forecast, sheet, [each.model for each in others if not each.synthetic])
    return _document(forecast, sheet, attributes)


def _draw_plot(forecast: Verdict, sheet: Sheet, scale: HeightScale) -> bool:
    """Returns whether there was any air to colour by its stability."""
    grids = gridded_air(forecast, sheet, scale)
    has_stability = shading.draw_stability(sheet, grids)
    shading.draw_cloud(sheet, grids)
    axes.draw_ground(forecast, sheet, scale)
    axes.draw_heights(sheet, scale)
    isotherms = shading.draw_isotherms(sheet, grids)
    if forecast.launch_m is not None:
        axes.draw_launch(forecast.launch_m, sheet, scale)
    behind_lines = len(sheet.elements)
    lines = Lines(forecast, sheet, scale)
    lines.draw()
    lines.draw_symbols()
    winds = WindsAloft(forecast, sheet, scale)

    # Labels take whatever room is left, and where there is none a barb gives way.
    lines.label_peak()
    if forecast.launch_m is not None:
        axes.tag_launch(forecast.launch_m, sheet, scale)
    shading.label_isotherms(sheet, isotherms, scale.top, scale.y(forecast.ground_m))
    winds.draw(barbs_at=behind_lines)
    sheet.advance(round(scale.bottom - scale.top) + axes.GROUND_BAND_PX + 1)
    return has_stability


def _document(forecast: Verdict, sheet: Sheet, attributes: dict[str, str]) -> str:
    height = math.ceil(sheet.cursor + MARGIN_PX)
    title = f"Windgram for {captions.site_name(forecast.profile)}, {captions.dates(forecast)}"
    found = captions.day_facts(forecast, sheet.words)
    alert = captions.alert(forecast, sheet.words)
    description = [
        *([margins.SYNTHETIC] if is_synthetic(forecast.profile) else []),
        *filter(None, [captions.stale_mark(forecast, sheet.options)]),
        *([f"{alert}."] if alert else []),
        f"{captions.headline(forecast, sheet.units)}.",
        *(fact.sentence for fact in found),
        captions.judged_by(forecast, sheet.words),
        *captions.warnings(forecast, sheet.units),
        f"{captions.model_run(forecast)}.",
        f"{captions.clock_name(forecast)}.",
    ]
    document = svg.SVG(
        viewBox=svg.ViewBoxSpec(0, 0, sheet.width, height),
        elements=[
            svg.Title(text=svg.escape(title)),
            svg.Desc(text=svg.escape(" ".join(description))),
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
    """As an attribute's value, once the sheet has been filled down to its last row of hours."""
    cells = zip(forecast.clock, sheet.cell_left, sheet.cell_right, strict=True)
    geometry = {
        "rows": {"top": px(heading_px), "bottom": px(sheet.cursor)},
        "plot": {
            "top": px(scale.top),
            "bottom": px(scale.bottom),
            "highestM": px(scale.highest_m),
            "lowestM": px(scale.lowest_m),
        },
        "steps": [{"at": utc_text(at), "left": px(a), "right": px(b)} for at, a, b in cells],
        "darkColours": dark_colours(),
    }
    return escape(json.dumps(geometry, separators=(",", ":")))


_PLACARD_WIDTH_PX, _PLACARD_MARGIN_PX, _PLACARD_LINE_PX = 400, 16, 20


def render_placard(reason: str) -> bytes:
    lines = [
        "No windgram",
        *wrapped(printable(reason), _PLACARD_WIDTH_PX - 2 * _PLACARD_MARGIN_PX, BODY_PX),
    ]
    height_px = 2 * _PLACARD_MARGIN_PX + len(lines) * _PLACARD_LINE_PX
    texts = "".join(
        f'<text x="{_PLACARD_WIDTH_PX // 2}" y="{_PLACARD_MARGIN_PX + BODY_PX + n * _PLACARD_LINE_PX}" '
        f'font-weight="{400 if n else 700}">{escape(line)}</text>'
        for n, line in enumerate(lines)
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_PLACARD_WIDTH_PX} {height_px}" role="img" '
        f'font-family="{FONT_FAMILY}" font-size="{BODY_PX}" text-anchor="middle">'
        f'<rect width="100%" height="100%" fill="#e9edf2"/>{texts}</svg>\n'
    ).encode("ascii", "xmlcharrefreplace")
