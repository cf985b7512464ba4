"""Fitting text without a font to measure. Widths are Helvetica's, erring on the wide side."""

import unicodedata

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


def width_px(text: str, size_px: float = SMALL_PX, *, bold: bool = False) -> float:
    return sum(map(_width_em, text)) * size_px * (_BOLD_WIDENS if bold else 1)


def wrapped(
    text: str, room_px: float, size_px: float = SMALL_PX, *, bold: bool = False
) -> list[str]:
    """Break at spaces, and inside a word only when it is longer than a line."""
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


def _width_em(letter: str) -> float:
    if letter in _EM_WIDTHS:
        return _EM_WIDTHS[letter]
    if unicodedata.category(letter) == "So":
        return _SYMBOL_EM
    unaccented = unicodedata.normalize("NFD", letter)[0]
    return _EM_WIDTHS.get(unaccented, _UNKNOWN_EM)
