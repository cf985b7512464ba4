"""Draw what stands above and below a windgram: its heading, key facts, legend and notes."""

from functools import partial

import svg

from sondecast.chart import marks, wind
from sondecast.chart.captions import Heading, HeadingFact
from sondecast.chart.marks import BODY_PX, SMALL_PX
from sondecast.chart.sheet import MARGIN_PX, LegendKeys, Sheet
from sondecast.language import tr, trc

_TITLE_PX, _LONG_TITLE_PX = 22, 16
_TITLE_LINES = 2
_PADDING_PX = 7


_TILE_HEIGHT_PX, _TILE_GAP_PX = 54, 5
_TILE_VALUE_PX = 17


_SAMPLE_PX, _LEGEND_ROW_PX = 29, 18
_WIDEST_SCALE_PX = 460


def draw_heading(sheet: Sheet, heading: Heading, *, has_lift: bool) -> None:
    """Draw the title, the run, the hazards, the headline, the key facts and any warnings."""
    theme, alert = sheet.theme, heading.alert
    _draw_title(sheet, heading.name, heading.dates)
    together, apart = f"{heading.run} · {heading.clock}", [heading.run, heading.clock]
    for words in [together] if marks.width_px(together) <= sheet.room_px else apart:
        sheet.draw("source", paragraph(sheet, words, theme.muted))
    sheet.advance(4)
    if heading.stale:
        _draw_notice(sheet, "stale", heading.stale, bold=True, is_grave=True)
        sheet.advance(4)
    if alert:
        sheet.draw("alert", paragraph(sheet, alert, theme.strong, BODY_PX, bold=True))
    # On a rough day the height of the lift is not what matters most.
    colour = theme.lift if has_lift and not alert else theme.ink
    sheet.draw("headline", paragraph(sheet, heading.headline, colour, BODY_PX, bold=not alert))
    _draw_tiles(sheet, heading.facts)
    sheet.advance(3)
    sheet.draw("limits", paragraph(sheet, heading.limits, theme.muted))
    if heading.synthetic:
        _draw_notice(sheet, "synthetic", heading.synthetic, bold=True)
    for warning in heading.warnings:
        _draw_notice(sheet, "warning", warning)
    sheet.advance(5)


def draw_notes(sheet: Sheet, *, notes: list[str]) -> None:
    for note in notes:
        sheet.draw("note", paragraph(sheet, note, sheet.theme.muted))


def paragraph(
    sheet: Sheet,
    words: str,
    colour: str | None,
    size_px: float = SMALL_PX,
    *,
    bold: bool = False,
    inset_px: float = 0,
) -> list[svg.Element]:
    """Wrap text to the sheet's width, claim its rows, and return its lines."""
    x = MARGIN_PX + inset_px
    return [
        marks.text(x, sheet.advance(size_px + 4), line, colour, size_px=size_px, bold=bold)
        for line in marks.wrapped(words, sheet.room_px - 2 * inset_px, size_px, bold=bold)
    ]


def draw_legend(sheet: Sheet, *, keys: LegendKeys, with_stability: bool, southern: bool) -> None:
    """Draw the legend, of what this chart shows and nothing else."""
    elements = [*_keys(sheet, keys), *_barbs(sheet, southern), *_strengths(sheet)]
    if with_stability:
        elements += _stability_scale(sheet)
    sheet.draw("legend", elements)


def _draw_title(sheet: Sheet, name: str, dates: str) -> None:
    """Draw the name and the date, on one line if they fit. A long name shrinks, wraps, is cut."""
    name_px = marks.width_px(name, _TITLE_PX, bold=True)
    if name_px + marks.width_px(dates, BODY_PX, bold=True) + 16 <= sheet.room_px:
        y = sheet.advance(28)
        sheet.draw("site", [marks.text(MARGIN_PX, y, name, size_px=_TITLE_PX, bold=True)])
        right = sheet.width - MARGIN_PX
        date = marks.text(right, y + 2.8, dates, anchor="end", size_px=BODY_PX, bold=True)
        sheet.draw("date", [date])
        return
    size_px = _TITLE_PX if name_px <= sheet.room_px else _LONG_TITLE_PX
    lines = marks.wrapped(name, sheet.room_px, size_px, bold=True)
    if len(lines) > _TITLE_LINES:
        lines = [*lines[: _TITLE_LINES - 1], lines[_TITLE_LINES - 1][:-3] + "…"]
    rows = [(sheet.advance(size_px + 5), line) for line in lines]
    sheet.draw("site", [marks.text(MARGIN_PX, *row, size_px=size_px, bold=True) for row in rows])
    sheet.draw("date", paragraph(sheet, dates, None, BODY_PX, bold=True))


def _draw_notice(
    sheet: Sheet, name: str, words: str, *, bold: bool = False, is_grave: bool = False
) -> None:
    sheet.advance(4)
    top = sheet.cursor
    sheet.advance(3)
    theme = sheet.theme
    ink, fill = (theme.paper, theme.strong) if is_grave else (None, theme.notice)
    lines = paragraph(sheet, words, ink, bold=bold, inset_px=_PADDING_PX)
    sheet.advance(3)
    card = marks.box(MARGIN_PX, top, sheet.room_px, sheet.cursor - top, fill, radius=4)
    sheet.draw(name, [card, *lines])


def _draw_tiles(sheet: Sheet, facts: list[HeadingFact]) -> None:
    """Draw the four key facts, always in the same order, in two rows if one is too tight."""
    room = sheet.room_px + _TILE_GAP_PX
    widest = max(
        *(marks.width_px(fact.shown, _TILE_VALUE_PX, bold=True) for fact in facts),
        *(marks.width_px(words) for fact in facts for words in (fact.title, fact.detail)),
    )
    fits = len(facts) * (widest + _PADDING_PX + _TILE_GAP_PX) <= room
    across = len(facts) if fits else len(facts) // 2
    for index, fact in enumerate(facts):
        if index % across == 0:
            sheet.advance(_TILE_GAP_PX)
            y = sheet.advance(_TILE_HEIGHT_PX)
        _draw_tile(sheet, fact, MARGIN_PX + index % across * room / across, y, room / across)


def _draw_tile(sheet: Sheet, fact: HeadingFact, left: float, y: float, pitch_px: float) -> None:
    theme = sheet.theme
    fill, opacity, ink, small = theme.cell, None, theme.ink, theme.muted
    if fact.is_hazard:
        fill = {"rain": theme.rain, "storm": theme.storm}.get(fact.kind, theme.strong_wash)
        opacity, small = 0.5, theme.ink
    top, x = y - _TILE_HEIGHT_PX / 2, left + _PADDING_PX
    line = partial(marks.text, x, room_px=pitch_px - _TILE_GAP_PX - _PADDING_PX)
    elements = [
        marks.box(
            left, top, pitch_px - _TILE_GAP_PX, _TILE_HEIGHT_PX, fill, opacity=opacity, radius=4
        ),
        line(y - 16, fact.title, small),
        line(y, fact.shown, ink, size_px=_TILE_VALUE_PX, bold=True)
        if fact.value
        else line(y, fact.shown, small),
    ]
    if fact.detail:
        elements.append(line(y + 16, fact.detail, small))
    sheet.draw(f"fact-{fact.kind}", elements)


def _keys(sheet: Sheet, keys: LegendKeys) -> list[svg.Element]:
    if not keys:
        return []
    widest_px = max(marks.width_px(tr(label)) for label in keys)
    # Two columns of slightly smaller words are easier to take in than one long one.
    columns = max(2, int(sheet.room_px // (widest_px + _SAMPLE_PX + 6)))
    room_px = sheet.room_px / columns - _SAMPLE_PX - 4
    by_rank = sorted(keys.items(), key=lambda key: key[1][0])
    elements = []
    for index, (label, (_, sample)) in enumerate(by_rank):
        if index % columns == 0:
            y = sheet.advance(_LEGEND_ROW_PX)
        x = MARGIN_PX + index % columns * sheet.room_px / columns
        words = marks.text(x + _SAMPLE_PX, y, tr(label), room_px=room_px)
        elements += [marks.moved(x + 12, y, sample), words]
    return elements


def _barbs(sheet: Sheet, southern: bool) -> list[svg.Element]:
    y = sheet.advance(_LEGEND_ROW_PX + 4) + 1
    x: float = MARGIN_PX
    barbs, labels = [], []
    unit = sheet.units.wind
    fastest = f"50 {unit.symbol}"
    calm, west = trc("no wind", "Calm"), tr("{speed}, from the west", speed=fastest)
    for speed, label in ((0, calm), (5, "5"), (10, "10"), (25, "25"), (50, west)):
        if speed == 50 and x + _SAMPLE_PX + marks.width_px(label) > sheet.width - MARGIN_PX:
            label = fastest
        barbs.append((0, wind.barb(x + 12, y, speed / unit.factor, 270, unit, southern=southern)))
        labels.append(marks.text(x + _SAMPLE_PX - (3 if speed else 0), y, label))
        x += _SAMPLE_PX + marks.width_px(label) + 8
    return [*wind.inked(sheet, barbs), *labels]


def _strengths(sheet: Sheet) -> list[svg.Element]:
    y, unit = sheet.advance(_LEGEND_ROW_PX), sheet.units.wind.symbol
    x: float = MARGIN_PX
    samples, labels = list[svg.Element](), []
    strong, very_strong = wind.STRENGTH_BOUNDS[unit]
    for grade, least, label in (
        (wind.STRONG, strong, trc("after a wind speed", "{unit} or more: strong", unit=unit)),
        (wind.VERY_STRONG, very_strong, trc("after a wind speed", "or more: very strong")),
    ):
        if samples and x + _SAMPLE_PX - 4 + marks.width_px(label) > sheet.width - MARGIN_PX:
            x, y = MARGIN_PX, sheet.advance(_LEGEND_ROW_PX)
        samples += wind.speed_label(sheet, x + 12, y, str(least), grade)
        labels.append(marks.text(x + _SAMPLE_PX - 4, y, label))
        x += _SAMPLE_PX + marks.width_px(label) + 8
    return [marks.group("strengths", samples, anchor="middle"), *labels]


def _stability_scale(sheet: Sheet) -> list[svg.Element]:
    y = sheet.advance(_LEGEND_ROW_PX + 6)
    colours = sheet.theme.stability
    each = min(sheet.room_px, _WIDEST_SCALE_PX) / len(colours)
    elements = [
        marks.box(MARGIN_PX + index * each, y - 9, each, 18, colour)
        for index, colour in enumerate(colours)
    ]
    x: float = MARGIN_PX
    for name, classes in (
        (trc("stability of air, short", "Unstable"), 2),
        (trc("stability of air, short", "Conditional"), 2),
        (trc("stability of air, short", "Neutral"), 1),
        (trc("stability of air, short", "Stable"), 1),
        (trc("stability of air, short", "Inversion"), 2),
    ):
        wide_px = classes * each
        elements.append(marks.text(x + wide_px / 2, y, name, anchor="middle", room_px=wide_px - 2))
        x += wide_px
    return elements
