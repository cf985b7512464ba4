"""Text that is written once, and then put into any language, units and clock.

While a draft is being written, ``tr`` and its kin return a mark in place of their words, and times
and quantities come in both of their forms. Such text may be joined, compared and passed to other
messages. Whatever reads its letters, to measure or to capitalise them, must be put off with
``later``. Marks are control characters, which ``printable`` keeps out of people's names.
"""

import re
from collections.abc import Callable, Hashable, Sequence
from contextlib import AbstractContextManager

from sondecast.language import (
    DECIMAL_MARK,
    ENGLISH,
    THOUSANDS_MARK,
    Language,
    speaking,
    spoken,
    with_own_marks,
)
from sondecast.sharing import once

Piece = str | tuple[str, ...]
"""A stretch of text that all languages share, or its wording in each."""

_OPENS = "\x80"
_MARK = re.compile("(\x80[\\d.,]*\x81)")
CUT, _POINT, _COMMA = "\x80\x81", "\x80.\x81", "\x80,\x81"
"""``CUT`` stands for nothing, and only ends a piece."""
# ``shared/bundles.js`` reads these two.
_EITHER_CLOCK = re.compile("\x91([^\x92]*)\x92([^\x93]*)\x93")
_EITHER_UNITS = re.compile("\x94([^\x95]*)\x95([^\x96]*)\x96")

_Call = tuple[Callable[..., str], tuple[Hashable, ...]]


class _Words(dict[str, str]):
    """One language's wording of any text of a draft. That language must be spoken to read it."""

    def __init__(self, calls: dict[str, _Call]) -> None:
        self._calls = calls
        self.update({CUT: "", _POINT: with_own_marks("."), _COMMA: with_own_marks(",")})

    def __missing__(self, text: str) -> str:
        if call := self._calls.get(text):
            words = call[0](*[self[it] if type(it) is str else it for it in call[1]])
        elif _OPENS in text and text not in (parts := _parts(text)):
            parts[1::2] = map(self.__getitem__, parts[1::2])
            words = "".join(parts)
        else:
            words = text.replace(DECIMAL_MARK, self[_POINT]).replace(THOUSANDS_MARK, self[_COMMA])
        self[text] = words
        return words


class Draft:
    """The meaning of some marks. Each is worded at most once in a language."""

    def __init__(self) -> None:
        self._marks: dict[_Call, str] = {}
        self._calls: dict[str, _Call] = {}
        self._words: dict[Language, _Words] = {}

    def writing(self) -> AbstractContextManager[None]:
        """Write marks of this draft in place of words, until the block ends."""
        return speaking(self._mark)

    def worded(self, text: str) -> str:
        """Return text in the language spoken, still with both clocks and both units."""
        return self._spoken_words()[text]

    def in_english(self, text: str) -> str:
        """Return text to be measured, for a layout that every language shares."""
        if not has_words(text):
            return text
        with speaking(ENGLISH):
            return self.worded(text)

    def pieces(
        self, text: str, languages: Sequence[Language], escape: Callable[[str], str] = str
    ) -> list[Piece]:
        """Cut text at its marks, and word each in these languages."""
        parts = _parts(text)
        known: dict[str, Piece] = once(self, (escape, *languages), dict)
        if new := [*{*parts[1::2]}.difference(known)]:
            wordings = []
            for language in languages:
                with speaking(language):
                    wordings.append(map(escape, [*map(self._spoken_words().__getitem__, new)]))
            for mark, each in zip(new, zip(*wordings, strict=True), strict=True):
                known[mark] = each if len({*each}) > 1 else each[0]
        pieces: list[Piece] = [*parts]
        pieces[1::2] = map(known.__getitem__, parts[1::2])
        return [*filter(None, pieces)]

    def _mark(self, write: Callable[..., str], values: tuple[Hashable, ...]) -> str:
        if (mark := self._marks.get(call := (write, values))) is None:
            mark = self._marks[call] = f"\x80{len(self._marks)}\x81"
            self._calls[mark] = call
        return mark

    def _spoken_words(self) -> _Words:
        if (words := self._words.get(spoken())) is None:
            words = self._words[spoken()] = _Words(self._calls)
        return words


def shared_draft() -> Draft:
    """Return the draft of this ``sharing`` block, as all that it keeps may hold marks."""
    return once(Draft, None, Draft)


def has_words(text: str) -> bool:
    """Return whether text has a mark that stands for words, and not only those of numbers."""
    return _OPENS in text


def either_clock(local: str, utc: str) -> str:
    """Return text that holds both, until one is ``chosen``."""
    return local if local == utc else f"\x91{local}\x92{utc}\x93"


def either_units(metric: str, imperial: str) -> str:
    """Return text that holds both, until one is ``chosen``."""
    return metric if metric == imperial else f"\x94{metric}\x95{imperial}\x96"


def chosen(text: str, *, imperial: bool, in_utc: bool) -> str:
    """Return text with only one clock and one system of units."""
    for opens, either, is_second in (
        ("\x91", _EITHER_CLOCK, in_utc),
        ("\x94", _EITHER_UNITS, imperial),
    ):
        if opens in text:
            parts = either.split(text)
            del parts[1 if is_second else 2 :: 3]
            text = "".join(parts)
    return text


def with_capital(words: str) -> str:
    """Give worded text a capital, in whichever units are chosen."""
    if words[:1] == "\x94" and (both := _EITHER_UNITS.match(words)):
        return either_units(*map(with_capital, both.groups())) + words[both.end() :]
    return words[:1].upper() + words[1:]


def wording_of(pieces: Sequence[Piece], language_index: int) -> str:
    """Join pieces in one of the languages that they were worded in."""
    return "".join([it if type(it) is str else it[language_index] for it in pieces])


def _parts(text: str) -> list[str]:
    """Return plain text and marks by turns."""
    return _MARK.split(text.replace(DECIMAL_MARK, _POINT).replace(THOUSANDS_MARK, _COMMA))
