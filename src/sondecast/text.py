"""Text from people's files: decoded, and made fit to show, to compare and to quote."""

import math
import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

# Latin letters that Unicode does not split into a plain letter and an accent.
_PLAIN_LETTERS = str.maketrans(
    {"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "ı": "i", "ħ": "h"}
)
DASHES = str.maketrans(dict.fromkeys("‐‑‒–—−", "-"))
_INVISIBLE = re.compile(
    r"\x1b\[[\d;]*m|[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]"
)
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_NO_VALUE = {"", "-", "--", "?", "n/a", "na", "#n/a", "nan", "null", "none", "unknown"}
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
    visible = _CONTROLS.sub(" ", _INVISIBLE.sub("", text))
    return unicodedata.normalize("NFC", " ".join(visible.split()))


def fold(text: str) -> str:
    """Without case, accents or typographic dashes."""
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text).casefold()
    bare = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return bare.translate(_PLAIN_LETTERS).translate(DASHES)


def is_blank(text: str) -> bool:
    return fold(text) in _NO_VALUE


def quoted(text: str) -> str:
    return repr(text if len(text) <= 60 else text[:60] + "…")


def some_of(texts: list[str], most: int = 12) -> str:
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(map(quoted, texts[:most])) + rest
