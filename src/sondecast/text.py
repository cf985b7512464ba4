"""Text from a file: decoded, and made fit to show."""

import math
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

# These reorder whatever text follows them.
_DIRECTION_OVERRIDES = {*map(chr, range(0x202A, 0x202F)), *map(chr, range(0x2066, 0x206A))}
# Our files have too few accents to tell code pages apart: given more, the detector reads Peñalara
# as Peńalara, and one added row can change its mind.
_ENCODINGS = ("utf_8", "utf_16", "utf_32", "cp1252")


class Decoded(NamedTuple):
    text: str
    encoding: str


def decoded(content: bytes, also: Sequence[str] = ()) -> Decoded | None:
    """None if it is not text in Unicode, Windows-1252 or one of the encodings in ``also``."""
    from charset_normalizer import from_bytes

    # The detector scores prose, and rows of numbers are not: it can rank valid UTF-8 second.
    matches = from_bytes(content, cp_isolation=[*_ENCODINGS, *also], threshold=math.inf)
    texts = (it for it in matches if "\0" not in str(it))
    match = min(texts, key=lambda it: "utf_8" not in it.could_be_from_charset, default=None)
    if match is None:
        return None
    # Joined files have a byte-order mark at each join, and DOS programs end one with Ctrl-Z.
    return Decoded(str(match).replace("\ufeff", "").rstrip("\x1a"), match.encoding)


def printable(text: str) -> str:
    """One line of text, without the characters that XML forbids or that command a terminal."""
    kept = (
        " " if unicodedata.category(letter) in ("Cc", "Cs") or letter in "\ufffe\uffff" else letter
        for letter in text
        if letter not in _DIRECTION_OVERRIDES
    )
    return " ".join("".join(kept).split())
