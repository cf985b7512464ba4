"""Text as people type it: made fit to compare, to keep and to quote."""

import re
import unicodedata

# Latin letters that Unicode does not split into a plain letter and an accent.
_PLAIN_LETTERS = str.maketrans(
    {"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "ı": "i", "ħ": "h"}
)
DASHES = str.maketrans(dict.fromkeys("‐‑‒–—−", "-"))
_INVISIBLE = re.compile(
    r"\x1b\[[\d;]*m|[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]"
)
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_NO_VALUE = {"", "-", "--", "?", "n/a", "na", "#n/a", "nan", "null", "none", "unknown"}


def tidy(text: str) -> str:
    """One line, with nothing in it that a terminal would obey."""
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
