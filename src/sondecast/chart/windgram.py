"""Put the parts of a windgram together, from the top of the page down and from back to front."""

import json
import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import partial
from html import escape

import numpy as np
import svg

from sondecast.chart import axes, captions, margins, marks, shading, strips
from sondecast.chart.companions import Companion, draw_other_sources
from sondecast.chart.lines import Lines
from sondecast.chart.marks import BODY_PX, FONT_FAMILY, SMALL_PX, px, wrapped
from sondecast.chart.selection import ChartOptions, judge, on_clock
from sondecast.chart.sheet import MARGIN_PX, HeightScale, Rows, Sheet
from sondecast.chart.theme import dark_colours
from sondecast.chart.wind import WindsAloft
from sondecast.clock import time_zone, utc_text
from sondecast.contract.profile import Profile
from sondecast.day.forecast import DayForecast
from sondecast.day.verdict import Verdict
from sondecast.drafts import chosen, either_clock
from sondecast.language import Language, later, marked, speaking, spoken, tr
from sondecast.sharing import once
from sondecast.text import printable

_DEFAULTS = ChartOptions()


def render(
    profile: Profile, options: ChartOptions = _DEFAULTS, companions: Sequence[Companion] = ()
) -> str:
    """Draw one day of ``profile`` as an SVG document, which scales to whatever holds it.

    ``companions`` are drawn beneath it, if they are of the same place and the same hours. Raises
    ``InputError`` if the profile has nothing to draw on that day.
    """
    windgram = Windgram(profile, options, companions)
    with speaking(options.language or spoken()):
        return windgram.whole()


class Windgram:
    """One day in one system of units, drawn once for every language and for both clocks.

    The strips and the plot have the same layout in all of them.
    """

    def __init__(
        self, profile: Profile, options: ChartOptions, companions: Sequence[Companion]
    ) -> None:
        verdict = judge(profile, options)
        self._verdict, self._in_utc = verdict, on_clock(verdict, time_zone("UTC"))
        self._options, self._companions = options, companions
        self._sheet = Sheet(verdict, options)
        self._feet: dict[Language, list[Rows]] = {}
        with self._sheet.draft.writing():
            self._heading = once(
                verdict,
                (captions.Heading, options.now, options.schedule),
                lambda: captions.drafted_heading(verdict, self._in_utc, options),
            )
            name, dates = self._heading.name, self._heading.dates
            title = later(svg.escape, tr("Windgram for {launch}, {date}", launch=name, date=dates))
            description = later(svg.escape, self._heading.description)
            self._names = f"<title>{title}</title><desc>{description}</desc>"
            self._body, self._scale, self._has_stability = self._draw_body()

    def whole(self, *, in_utc: bool = False) -> str:
        """Return the SVG document in the language spoken, on the options' clock or in UTC."""
        sheet, verdict, word = self._sheet, self._verdict, self._sheet.draft.worded
        choose = partial(chosen, imperial=self._options.units == "imperial", in_utc=in_utc)
        heading = self._heading.worded(lambda it: choose(word(it)))
        step = verdict.best_step
        has_lift = step is not None and not verdict.cloud_is_on_the_ground[step]

        def finished(markup: str) -> str:
            return markup if markup.isascii() else marks.in_ascii(choose(markup))

        def draw_heading(blank: Sheet) -> None:
            blank.advance(MARGIN_PX)
            margins.draw_heading(blank, heading, has_lift=has_lift)

        head, _ = sheet.rows_apart(draw_heading)
        blocks = [Rows(word(markup), height_px) for markup, height_px, _ in self._body]
        # Block by block, as few of them have anything to choose or to escape.
        blocks = [Rows(finished(it.markup), it.height_px) for it in (*blocks, *self._foot())]
        start, paper = self._frame(top_px := head.height_px)
        return (
            f"{start}{self._geometry(top_px)}>{finished(word(self._names))}{paper}"
            f"{marks.in_ascii(head.markup)}{_stacked(blocks, top_px)}</svg>\n"
        )

    def for_page(self) -> str:
        """Return the document without its heading, as text of the ``shared_draft``."""
        with self._sheet.draft.writing():
            start, paper = (later(lambda n: self._frame(0)[n], n) for n in range(2))
            # A block's place and its content are apart, as the crafts share only the content.
            foot = "".join(
                f'<g transform="translate(0 {later(self._foot_top, n)})">'
                f"{later(lambda n: self._foot()[n].markup, n)}</g>"
                for n in (0, 2, 4)
            )
        body = _stacked(self._body, 0)
        return f"{start}{self._geometry(0)}>{self._names}{paper}{body}{foot}</svg>"

    def _draw_body(self) -> tuple[list[Rows], HeightScale, bool]:
        """Return the hours, strips and plot, with the plot's scale and whether air is coloured."""
        verdict, sheet, options = self._verdict, self._sheet, self._options
        # Each key says what a block owes to the units, the clock and the craft.
        units, counts_lift = options.units, bool(verdict.members) and verdict.lift_is_published
        lift, limits = np.array(verdict.lift).tobytes(), verdict.limits
        breaches = verdict.flags["wind"].tobytes(), limits.wind.mps, limits.gust.mps

        def rows(
            key: Hashable, draw: Callable[[Verdict, Sheet], None], on: Verdict = verdict
        ) -> Rows:
            return sheet.rows(key, partial(draw, on))[0]

        local, utc = (
            rows(("hours", it.zone), axes.draw_hours, it) for it in (verdict, self._in_utc)
        )
        hours = Rows(either_clock(local.markup, utc.markup), local.height_px)
        above = [
            hours,
            rows(("hazards", options.pilot), strips.draw_hazard_strips),
            rows(("sky", units, counts_lift), strips.draw_sky_strips),
            Rows("", 4),
        ]
        plot, (scale, has_stability) = sheet.rows(
            ("plot", units, lift, counts_lift), partial(_draw_plot, verdict)
        )
        surface = rows(("surface", units, breaches), strips.draw_surface_strips)
        top_px = _height_px(above)
        placed = replace(scale, top=top_px + scale.top, bottom=top_px + scale.bottom)
        return [*above, plot, hours, surface], placed, has_stability

    def _foot(self) -> list[Rows]:
        """Return the other sources, the legend and the notes, laid out for the language spoken."""
        if spoken() not in self._feet:
            self._feet[spoken()] = self._draw_foot()
        return self._feet[spoken()]

    def _draw_foot(self) -> list[Rows]:
        sheet, (others, sources) = self._sheet, self._other_sources()
        keys = {label: it for rows in (*self._body, others) for label, it in rows.keys.items()}
        southern, has_stability = self._verdict.profile.site.latitude < 0, self._has_stability
        legend = sheet.common_rows(
            ("legend", has_stability, southern, *keys),
            partial(
                margins.draw_legend, keys=keys, with_stability=has_stability, southern=southern
            ),
        )
        notes = [*map(sheet.draft.worded, self._drafted_notes(sources))]
        noted = sheet.common_rows(("notes", *notes), partial(margins.draw_notes, notes=notes))
        return [others, Rows("", 10), legend, Rows("", 4), noted]

    def _other_sources(self) -> tuple[Rows, tuple[str, ...]]:
        """Return their rows on either clock, and the models whose real data they show."""
        if not (companions := self._companions):
            return Rows("", 0), ()
        these = once(companions, draw_other_sources, object)
        (local, drawn), (utc, _) = (
            self._sheet.rows(
                ("others", these, it.zone, spoken()),
                partial(draw_other_sources, it, companions=companions),
            )
            for it in (self._verdict, self._in_utc)
        )
        rows = local._replace(markup=either_clock(local.markup, utc.markup))
        return rows, tuple(it.model for it in drawn if not it.synthetic)

    def _drafted_notes(self, sources: tuple[str, ...]) -> list[str]:
        def write() -> list[str]:
            with self._sheet.draft.writing():
                return captions.notes(self._verdict, self._options, [*sources])

        return once(self, sources, write)

    def _foot_top(self, index: int) -> str:
        return str(px(_height_px([*self._body, *self._foot()[:index]])))

    def _frame(self, top_px: float) -> tuple[str, str]:
        """Return the first tag, still open, and the paper, with the body starting at ``top_px``."""
        width, theme = self._sheet.width, self._sheet.theme
        height = math.ceil(top_px + _height_px([*self._body, *self._foot()]) + MARGIN_PX)
        start = (
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" role="img" '
            f'direction="ltr" font-family="{FONT_FAMILY}" font-size="{SMALL_PX}" '
            f'fill="{theme.ink}" stroke-linecap="round" stroke-linejoin="round"{_language()}'
        )
        return start, marks.box(0, 0, width, height, theme.paper).as_str()

    def _geometry(self, top_px: float) -> str:
        """Return any attribute by which a page finds the hours and heights, to make them live."""
        if not self._options.with_geometry:
            return ""
        scale, bottom_px = self._scale, top_px + _height_px(self._body)
        rest = self._sheet.once(
            _steps_and_colours, lambda: _steps_and_colours(self._verdict, self._sheet)
        )
        placed = (
            f'{{"rows":{{"top":{px(top_px)},"bottom":{px(bottom_px)}}},'
            f'"plot":{{"top":{px(top_px + scale.top)},"bottom":{px(top_px + scale.bottom)},'
            f'"highestM":{px(scale.highest_m)},"lowestM":{px(scale.lowest_m)}}},'
        )
        return f' data-geometry="{escape(placed)}{rest}"'


def _height_px(blocks: Sequence[Rows]) -> float:
    return sum([it.height_px for it in blocks])


def _stacked(blocks: Sequence[Rows], top_px: float) -> str:
    parts = []
    for markup, height_px, _ in blocks:
        if markup:
            parts += [f'<g transform="translate(0 {px(top_px)})">', markup, "</g>"]
        top_px += height_px
    return "".join(parts)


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
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {full_px} {height_px}" role="img" '
        f'font-family="{FONT_FAMILY}" font-size="{BODY_PX}" text-anchor="middle"{_language()}>'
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
    isotherms = sheet.add_layer(
        ("isotherms", scale),
        lambda it: shading.draw_isotherms(it, grids, scale.top, scale.y(verdict.ground_m)),
    )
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
    shading.label_isotherms(sheet, isotherms)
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


def _language() -> str:
    return "".join(f' {key}="{it}"' for key, it in marks.language_attributes().items())


def _steps_and_colours(forecast: DayForecast, sheet: Sheet) -> str:
    """Return the end of the geometry, which all of a chart's variants share."""
    cells = zip(forecast.steps, sheet.cell_left, sheet.cell_right, strict=True)
    steps = [{"at": utc_text(it.at), "left": px(a), "right": px(b)} for it, a, b in cells]
    rest = {"steps": steps, "darkColours": dark_colours()}
    return escape(json.dumps(rest, separators=(",", ":")).removeprefix("{"))
