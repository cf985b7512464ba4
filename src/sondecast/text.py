"""Text from people's files: decoded, and made fit to show, to compare and to quote."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sondecast.language import trn

# Latin letters that Unicode does not split into a plain letter and an accent.
_PLAIN_LETTERS = str.maketrans(
    {"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "ı": "i", "ħ": "h"}
)
DASHES = str.maketrans(dict.fromkeys("‐‑‒–—−", "-"))
_INVISIBLE = re.compile(
    r"\x1b\[[\d;]*m|[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]"
)
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_PLAIN_ASCII = re.compile(rb"[\t\n\r -~]*")
_NO_VALUE = {"", "-", "--", "?", "n/a", "na", "#n/a", "nan", "null", "none", "unknown"}
# A few names cannot tell code pages apart: given more, a detector reads Peñalara as Peńalara.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


class Decoded(NamedTuple):
    """A file's text, and the encoding that it was read in."""

    text: str
    encoding: str

    @property
    def is_unicode(self) -> bool:
        return self.encoding.lower().startswith("utf")

    def doubt(self, names: Iterable[str]) -> str | None:
        """Return a warning if a code page was assumed and one of these names depends on it."""
        if self.is_unicode or not (name := next((it for it in names if not it.isascii()), None)):
            return None
        return (
            f"it is not Unicode, so it was read as {self.encoding}, which gives {quoted(name)}; "
            "if that is wrong, save it as UTF-8"
        )


def decoded(content: bytes) -> Decoded | None:
    """Decode Unicode, or else Windows-1252. Return ``None`` if the content is not text."""
    if _PLAIN_ASCII.fullmatch(content):  # The detector is slow to load.
        return Decoded(content.decode(), "utf-8")
    from chardet import detect

    found = detect(content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS)
    text = content.decode(encoding := found["encoding"] or "utf-8", "replace")
    # Joined files have a byte-order mark at each join, and DOS programs end one with Ctrl-Z.
    return None if "\0" in text else Decoded(text.replace("\ufeff", "").rstrip("\x1a"), encoding)


def printable(text: str) -> str:
    """Return text as one line, without characters that XML forbids or that command a terminal."""
    visible = _CONTROLS.sub(" ", _INVISIBLE.sub("", text))
    return unicodedata.normalize("NFC", " ".join(visible.split()))


def fold(text: str) -> str:
    """Return text without case, accents or typographic dashes, for comparing."""
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text).casefold()
    bare = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return bare.translate(_PLAIN_LETTERS).translate(DASHES)


def is_blank(text: str) -> bool:
    """Tell whether text is empty, or is a common way to write "no value", such as ``n/a``."""
    return fold(text) in _NO_VALUE


def quoted(text: str) -> str:
    """Quote text for a message, cut to 60 characters."""
    return repr(text if len(text) <= 60 else text[:60] + "…")


def first_few(texts: Sequence[str], most: int) -> str:
    """Join the first few texts for a message, and count the rest."""
    shown = ", ".join(texts[:most])
    if (rest := len(texts) - most) <= 0:
        return shown
    return trn("{names} and {count} more", "{names} and {count} more", rest, names=shown)


def some_of(texts: list[str]) -> str:
    """Quote the first few texts for a message, and count the rest."""
    return first_few([quoted(text) for text in texts], 12)


def suggestion(wrong: str, names: Iterable[str], otherwise: str) -> str:
    """Suggest the name that is nearest to a wrong one, or return ``otherwise`` if none is near."""
    from difflib import get_close_matches

    close = get_close_matches(wrong, list(names), n=1)
    return f"did you mean {close[0]}?" if close else otherwise


def capitalised(words: str) -> str:
    return words[:1].upper() + words[1:]
