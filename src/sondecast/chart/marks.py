"""Make SVG elements, and fit text into a given width.

Elements carry no ids, classes or style sheet, so charts can share a page. There is no font to
measure, so text widths are Helvetica's, erring on the wide side.
"""

import math
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import svg

FONT_FAMILY = "Helvetica,Arial,Roboto,'Liberation Sans',sans-serif"
SMALL_PX, BODY_PX = 12, 14

_EM_WIDTHS = {
    letter: width
    for width, letters in {
        0.28: " \u00a0.,:;'!|/ijlftI·",
        0.35: '()[]-r"',
        0.40: "°³*",
        0.50: "cksvxyzJ",
        0.56: "0123456789abdeghnopquLµ–?#$_",
        0.59: "−+<>=~",
        0.68: "ABEFKPSTVXYZ&",
        0.78: "CDGHNOQRUw",
        0.89: "Mm%",
    }.items()
    for letter in letters
}
_UNKNOWN_EM, _SYMBOL_EM, _BOLD_WIDENS = 1.02, 1.3, 1.1


Anchor = Literal["start", "middle", "end"]


@dataclass(frozen=True)
class Pen:
    colour: str
    width_px: float = 1
    dashes: str | None = None
    opacity: float | None = None


def width_px(text: str, size_px: float = SMALL_PX, *, bold: bool = False) -> float:
    """Estimate how wide the text is when drawn."""
    return sum(map(_width_em, text)) * size_px * (_BOLD_WIDENS if bold else 1)


def wrapped(
    text: str, room_px: float, size_px: float = SMALL_PX, *, bold: bool = False
) -> list[str]:
    """Break text into lines at spaces, and inside a word only when it is longer than a line."""
    lines, line, used_px = [], "", 0.0
    for letter in text:
        line += letter
        used_px += width_px(letter, size_px, bold=bold)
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
    rounded = [(px(x), px(y)) for x, y in points]
    moves = (f"{px(x1 - x0)} {px(y1 - y0)}" for (x0, y0), (x1, y1) in pairwise(rounded))
    return f"M{rounded[0][0]} {rounded[0][1]}l{' '.join(moves)}".replace(" -", "-")


def level_line(left: float, right: float, y: float) -> str:
    return f"M{px(left)} {px(y)}H{px(right)}"


def circle(x: float, y: float, radius: float) -> str:
    arc = f"a{radius} {radius} 0 1 0"
    return f"M{px(x - radius)} {px(y)}{arc} {px(2 * radius)} 0{arc} {px(-2 * radius)} 0z"


def path(
    data: str, pen: Pen | None = None, *, fill: str = "none", opacity: float | None = None
) -> svg.Element:
    """Return an element for path data. ``opacity`` is the fill's, when there is no pen."""
    # svg.py's own path commands are several times slower and longer than text.
    extra = {"d": data}
    if pen is None:
        return svg.Path(fill=fill, fill_opacity=opacity, extra=extra)
    if pen.dashes:
        extra["stroke-dasharray"] = pen.dashes
    return svg.Path(
        fill=fill,
        stroke=pen.colour,
        stroke_width=pen.width_px,
        stroke_opacity=pen.opacity,
        extra=extra,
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
    return svg.Rect(
        x=px(x),
        y=px(y),
        width=px(width),
        height=px(height),
        rx=radius,
        fill=fill,
        fill_opacity=opacity,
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
) -> svg.Element:
    """Return text centred on ``middle_y``. Colour and anchor are the group's unless given."""
    return svg.Text(
        x=px(x),
        y=px(middle_y + 0.35 * size_px),
        text=svg.escape(words),  # svg.py writes text as it is.
        fill=colour,
        text_anchor=anchor,
        font_size=None if size_px == SMALL_PX else size_px,
        font_weight="bold" if bold else None,
    )


def group(
    name: str, elements: Iterable[svg.Element], *, anchor: Anchor | None = None
) -> svg.Element:
    """Return a named group, which a page or a test can find by ``data-part``."""
    return svg.G(
        elements=list(elements),
        data={"part": name},
        extra={"text-anchor": anchor} if anchor else None,
    )


def moved(x: float, y: float, elements: Iterable[svg.Element]) -> svg.Element:
    return svg.G(elements=list(elements), transform=[svg.Translate(px(x), px(y))])


def document_text(document: svg.SVG) -> str:
    """Return the document as ASCII, which reads the same whatever encoding a page declares."""
    return f"{document}\n".encode("ascii", "xmlcharrefreplace").decode("ascii")


def _width_em(letter: str) -> float:
    if letter in _EM_WIDTHS:
        return _EM_WIDTHS[letter]
    if unicodedata.category(letter) == "So":
        return _SYMBOL_EM
    unaccented = unicodedata.normalize("NFD", letter)[0]
    return _EM_WIDTHS.get(unaccented, _UNKNOWN_EM)
