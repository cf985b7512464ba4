"""Make SVG elements, and fit text into a given width.

Elements carry no ids, classes or style sheet, so charts can share a page. There is no font to
measure, so text widths are Helvetica's, erring on the wide side.
"""

import math
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Literal

import svg

from sondecast.drafts import has_words
from sondecast.language import DECIMAL_MARK, ENGLISH, THOUSANDS_MARK, later, spoken

FONT_FAMILY = "Helvetica,Arial,Roboto,'Liberation Sans',sans-serif"
SMALL_PX, BODY_PX = 12, 14

_EM_WIDTHS = {
    letter: width
    for width, letters in {
        0.28: " \u00a0\u202f.,:;'!|/ijlftI·" + DECIMAL_MARK + THOUSANDS_MARK,
        0.35: '()[]-r"„“”¡',
        0.40: "°²³*ºª",
        0.50: "cksvxyzJ",
        0.56: "0123456789abdeghnopquLµ–?#$_«»",
        0.59: "−+<>=~",
        0.68: "ABEFKPSTVXYZ&ß¿",
        0.78: "CDGHNOQRUw",
        0.89: "Mm%",
    }.items()
    for letter in letters
}
_UNKNOWN_EM, _SYMBOL_EM, _BOLD_WIDENS = 1.02, 1.3, 1.1
_LEAST_SHRUNK = 0.8


Anchor = Literal["start", "middle", "end"]


@dataclass(frozen=True)
class Pen:
    colour: str
    width_px: float = 1
    dashes: str | None = None
    opacity: float | None = None


class Markup(svg.Element):
    """An element that is already written. svg.py's own take ten times as long to make and write."""

    def __init__(self, markup: str) -> None:
        self._markup = markup

    def as_str(self) -> str:
        return self._markup


@lru_cache(maxsize=4096)
def width_px(text: str, size_px: float = SMALL_PX, *, bold: bool = False) -> float:
    """Estimate how wide the text is when drawn."""
    return sum(map(_width_em, text)) * size_px * (_BOLD_WIDENS if bold else 1)


def wrapped(
    text: str, room_px: float, size_px: float = SMALL_PX, *, bold: bool = False
) -> list[str]:
    """Break text into lines at spaces, and inside a word only when it is longer than a line."""
    if text and width_px(text, size_px, bold=bold) < room_px:
        return [text]
    return [*_broken(text, room_px, size_px, bold)]


@lru_cache(maxsize=256)
def _broken(text: str, room_px: float, size_px: float, bold: bool) -> list[str]:
    lines, line, used_px, widens = [], "", 0.0, _BOLD_WIDENS if bold else 1
    for letter in text:
        line += letter
        used_px += _width_em(letter) * size_px * widens
        if used_px > room_px:
            full, space, line = line.rpartition(" ")
            if not space:
                full, line = line[:-1], letter
            lines.append(full)
            used_px = width_px(line, size_px, bold=bold)
    return [*lines, line] if line else lines


def round_step(least: float) -> float:
    """Return the smallest step between ticks that is 1, 2 or 5 times a power of ten."""
    decade = 10.0 ** math.floor(math.log10(least))
    return next(decade * multiple for multiple in (1, 2, 5, 10) if decade * multiple >= least)


def px(value: float) -> float:
    """Round to a tenth of a pixel, so that it is written without a needless ``.0``."""
    tenths = round(float(value) * 10)
    return tenths / 10 if tenths % 10 else tenths // 10


def polyline(points: Iterable[Sequence[float]]) -> str:
    """Return path data in relative moves, which are about half as long as absolute ones."""
    tenths = [(round(float(x) * 10), round(float(y) * 10)) for x, y in points]
    moves = [f"{_in_px(x1 - x0)} {_in_px(y1 - y0)}" for (x0, y0), (x1, y1) in pairwise(tenths)]
    return f"M{_in_px(tenths[0][0])} {_in_px(tenths[0][1])}l{' '.join(moves)}".replace(" -", "-")


def level_line(left: float, right: float, y: float) -> str:
    return f"M{px(left)} {px(y)}H{px(right)}"


def circle(x: float, y: float, radius: float) -> str:
    arc = f"a{radius} {radius} 0 1 0"
    return f"M{px(x - radius)} {px(y)}{arc} {px(2 * radius)} 0{arc} {px(-2 * radius)} 0z"


def path(
    data: str, pen: Pen | None = None, *, fill: str = "none", opacity: float | None = None
) -> svg.Element:
    """Return an element for path data. ``opacity`` is the fill's, when there is no pen."""
    if pen is None:
        return Markup(f'<path{_given("fill-opacity", opacity)} fill="{fill}" d="{data}"/>')
    return Markup(
        f'<path stroke="{pen.colour}"{_given("stroke-opacity", pen.opacity)} '
        f'stroke-width="{pen.width_px}" fill="{fill}" d="{data}"'
        f"{_given('stroke-dasharray', pen.dashes or None)}/>"
    )


def box(
    x: float,
    y: float,
    width: float,
    height: float,
    fill: str,
    *,
    opacity: float | None = None,
    radius: float | None = None,
) -> svg.Element:
    return _box(float(x), float(y), float(width), float(height), fill, opacity, radius)


@lru_cache(maxsize=1024, typed=True)
def _box(
    x: float,
    y: float,
    width: float,
    height: float,
    fill: str,
    opacity: float | None,
    radius: float | None,
) -> svg.Element:
    return Markup(
        f'<rect x="{px(x)}" y="{px(y)}" width="{px(width)}" height="{px(height)}"'
        f'{_given("rx", radius)}{_given("fill-opacity", opacity)} fill="{fill}"/>'
    )


def text(
    x: float,
    middle_y: float,
    words: str,
    colour: str | None = None,
    *,
    anchor: Anchor | None = None,
    size_px: float = SMALL_PX,
    bold: bool = False,
    room_px: float | None = None,
) -> svg.Element:
    """Return text centred on ``middle_y``. Colour and anchor are the group's unless given.

    Text that is wider than ``room_px`` is set a little smaller, and then narrower.
    """
    values = float(x), float(middle_y), words, colour, anchor, size_px, bold, room_px
    return Markup(later(_text, *values) if has_words(words) else _text(*values))


# Most of a chart's words stand in the same place in its other variants.
@lru_cache(maxsize=2048, typed=True)
def _text(
    x: float,
    middle_y: float,
    words: str,
    colour: str | None,
    anchor: Anchor | None,
    size_px: float,
    bold: bool,
    room_px: float | None,
) -> str:
    narrowed = ""
    if room_px and (share := room_px / width_px(words or " ", size_px, bold=bold)) < 1:
        size_px = px(size_px * max(share, _LEAST_SHRUNK) - 0.05)
        if share < _LEAST_SHRUNK:
            narrowed = f' textLength="{px(room_px)}" lengthAdjust="spacingAndGlyphs"'
    style = _text_style(colour, anchor, size_px, bold) + narrowed
    start = f'<text{style} x="{px(x)}" y="{px(middle_y + 0.35 * size_px)}"'
    return f"{start}>{svg.escape(words)}</text>" if words else f"{start}/>"


def group(
    name: str, elements: Iterable[svg.Element], *, anchor: Anchor | None = None
) -> svg.Element:
    """Return a named group, which a page or a test can find by ``data-part``."""
    return grouped(f'data-part="{name}"{_given("text-anchor", anchor)}', elements)


def moved(x: float, y: float, elements: Iterable[svg.Element]) -> svg.Element:
    return grouped(f'transform="translate({px(x)} {px(y)})"', elements)


def grouped(attributes: str, elements: Iterable[svg.Element]) -> svg.Element:
    """Return a group with these attributes, which must be markup of our own."""
    inside = "".join([each.as_str() for each in elements])
    return Markup(f"<g {attributes}>{inside}</g>" if inside else f"<g {attributes}/>")


def language_attributes() -> dict[str, str]:
    """Return what tells a screen reader the document's language, unless that is English."""
    return {} if spoken() == ENGLISH else {"lang": spoken(), "xml:lang": spoken()}


def document_text(document: svg.SVG) -> str:
    """Return the document as ASCII, which reads the same whatever encoding a page declares."""
    document.extra = {**(document.extra or {}), **language_attributes()}
    return in_ascii(f"{document}\n")


def in_ascii(markup: str) -> str:
    return markup.encode("ascii", "xmlcharrefreplace").decode("ascii")


@lru_cache(maxsize=4096)
def _in_px(tenths: int) -> str:
    return str(px(tenths / 10))


def _given(attribute: str, value: object) -> str:
    return "" if value is None else f' {attribute}="{value}"'


@lru_cache(maxsize=256, typed=True)
def _text_style(colour: str | None, anchor: Anchor | None, size_px: float, bold: bool) -> str:
    size = _given("font-size", None if size_px == SMALL_PX else size_px)
    weight = _given("font-weight", "bold" if bold else None)
    return f"{_given('text-anchor', anchor)}{size}{weight}{_given('fill', colour)}"


@lru_cache(maxsize=1024)
def _width_em(letter: str) -> float:
    if letter in _EM_WIDTHS:
        return _EM_WIDTHS[letter]
    if unicodedata.category(letter) == "So":
        return _SYMBOL_EM
    unaccented = unicodedata.normalize("NFD", letter)[0]
    return _EM_WIDTHS.get(unaccented, _UNKNOWN_EM)
