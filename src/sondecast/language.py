"""Messages, numbers and dates in the reader's language.

A message is its English text, with ``{names}`` for its values. ``locale`` has the translations.
Everything is English outside ``speaking``, so the terminal and all that is stored stay English.
"""

import gettext
import io
import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import date
from functools import cache, lru_cache, reduce
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, get_args

if TYPE_CHECKING:
    from babel.messages import Catalog

Language = Literal["en", "de", "fr", "it", "es"]
LANGUAGES: tuple[Language, ...] = get_args(Language)
ENGLISH: Language = "en"
TRANSLATED = LANGUAGES[1:]

DECIMAL_MARK, THOUSANDS_MARK = "\x82", "\x83"
"""What a draft's numbers have in place of a language's own marks."""

Drafter = Callable[[Callable[..., str], tuple[Hashable, ...]], str]
"""Takes a function and its values, and returns a mark that stands for their words."""

_spoken: ContextVar[Language | Drafter] = ContextVar("spoken", default=ENGLISH)


def spoken() -> Language:
    """Return the language that words are now written in. Whatever keeps words is keyed by it."""
    return language if isinstance(language := _spoken.get(), str) else ENGLISH


def is_drafting() -> bool:
    """Return whether marks are now written in place of words, as ``drafts`` explains."""
    return not isinstance(_spoken.get(), str)


def later(write: Callable[..., str], *values: Hashable) -> str:
    """Return what ``write`` gives for these values, or in a draft, a mark that stands for it."""
    return write(*values) if isinstance(voice := _spoken.get(), str) else voice(write, values)


@contextmanager
def speaking(language: Language | Drafter) -> Iterator[None]:
    """Write in a language until the block ends, in this thread or task."""
    token = _spoken.set(language)
    try:
        yield
    finally:
        _spoken.reset(token)


def first_known(tags: Iterable[str]) -> Language:
    """Return the first language that we have among tags like ``de-CH``, or else English."""
    wanted = (tag.strip().lower().replace("_", "-").partition("-")[0] for tag in tags)
    return next((known for it in wanted for known in LANGUAGES if known == it), ENGLISH)


def tr(message: str, /, **values: object) -> str:
    """Translate a message, and put its values in."""
    if message and (language := _spoken.get()) != ENGLISH:
        if not isinstance(language, str):
            return _drafted(tr, (message,), values)
        message = _translations(language).gettext(message)
    return message.format_map(values) if values else message


def trn(one: str, many: str, count: float, /, **values: object) -> str:
    """Translate a message that depends on a count, which it may show as ``{count}``."""
    if not isinstance(language := _spoken.get(), str):
        return _drafted(trn, (one, many, count), values)
    # gettext takes only whole numbers. French has "1,5 heure", where the others have a plural.
    whole = int(count) if count % 1 == 0 or language == "fr" else 2
    translated = _translations(language).ngettext(one, many, whole)
    return translated.format_map({"count": with_own_marks(f"{count:,.10g}")} | values)


def trc(context: str, message: str, /, **values: object) -> str:
    """Translate a message that is too short to be understood without a context."""
    if not isinstance(language := _spoken.get(), str):
        return _drafted(trc, (context, message), values)
    return _translations(language).pgettext(context, message).format_map(values)


def marked(message: str) -> str:
    """Return a message unchanged, for a table or a document. ``tr`` translates it when shown.

    The pages' catalogue has these messages too.
    """
    return message


class Phrase(NamedTuple):
    """A marked message with its values, for what is kept for readers of any language.

    ``str`` puts it into words. A message that no catalogue has, such as an error, stays as it is.
    """

    message: str
    figures: dict[str, str] = {}  # noqa: RUF012
    """Written in English, like ``1,250.5``."""
    words: dict[str, "Phrase | str"] = {}  # noqa: RUF012

    def __str__(self) -> str:
        figures = {name: with_own_marks(it) for name, it in self.figures.items()}
        return tr(self.message, **figures, **self.words)

    def in_english(self) -> str:
        """Return the words that are stored, whichever language is spoken."""
        with speaking(ENGLISH):
            return str(self)


def tr_later(message: str, /, **values: Phrase | str | float) -> Phrase:
    """Mark a message, and keep it with its values. Numbers are rounded to whole ones."""
    words = {name: it for name, it in values.items() if isinstance(it, Phrase | str)}
    figures = {name: f"{it:z,.0f}" for name, it in values.items() if name not in words}
    return Phrase(message, figures, words)


def joined(*phrases: Phrase | None, between: Literal[" ", ", "] = " ") -> Phrase:
    """Return those of the sentences or clauses that are given, as one."""
    parts: dict[str, Phrase | str] = {f"n{n}": it for n, it in enumerate(phrases) if it}
    return Phrase(between.join(f"{{{name}}}" for name in parts), words=parts)


def with_own_marks(number: str) -> str:
    """Give a number that is written in English, like ``1,250.5``, the language's own marks."""
    if (language := _spoken.get()) == ENGLISH:
        return number
    return number.translate(_marks(language if isinstance(language, str) else None))


def listed(items: Sequence[str], conjunction: Literal["and", "or"] = "and") -> str:
    """Join one or more items, such as "a, b and c"."""
    *others, last = items
    if not others:
        return last
    if conjunction == "or":
        return tr("{others} or {last}", others=", ".join(others), last=last)
    return tr("{others} and {last}", others=", ".join(others), last=last)


def labelled(label: str, text: str) -> str:
    """Write "label: text", with the space that French has before a colon."""
    return tr("{label}: {text}", label=label, text=text)


def clauses(items: Iterable[str]) -> str:
    """Join any number of clauses with semicolons."""
    first, *others = [*items] or [""]
    return reduce(lambda a, b: tr("{first}; {second}", first=a, second=b), others, first)


def date_text(day: date, pattern: str) -> str:
    """Write the parts of a date that a CLDR pattern names, such as ``EEE d MMM``.

    English follows the pattern, and other languages their own order and punctuation.
    """
    if is_drafting():
        return later(date_text, date(day.year, day.month, day.day), pattern)
    return _date_text(date(day.year, day.month, day.day), pattern, spoken())


def catalogue_path(language: Language) -> Path:
    return Path(__file__).with_name("locale") / f"{language}.po"


@cache
def catalogue(language: Language) -> "Catalog":
    from babel.messages.pofile import read_po

    with catalogue_path(language).open("rb") as file:
        return read_po(file, language)


@cache
def _translations(language: Language) -> gettext.NullTranslations:
    if language == ENGLISH:
        return gettext.NullTranslations()
    from babel.messages.mofile import write_mo

    write_mo(compiled := io.BytesIO(), catalogue(language))
    return gettext.GNUTranslations(io.BytesIO(compiled.getvalue()))


def _drafted(
    translate: Callable[..., str], message: tuple[Hashable, ...], values: dict[str, object]
) -> str:
    return later(_translated, translate, message, tuple(values), *map(str, values.values()))


def _translated(
    translate: Callable[..., str], message: tuple[Hashable, ...], names: tuple[str], *values: str
) -> str:
    return translate(*message, **dict(zip(names, values, strict=True)))


@cache
def _marks(language: Language | None) -> dict[int, str]:
    if language is None:
        return str.maketrans({".": DECIMAL_MARK, ",": THOUSANDS_MARK})
    from babel.numbers import get_decimal_symbol

    # A space parts thousands, as in Switzerland and Mexico 1.250 m is a metre and a quarter.
    return str.maketrans({".": get_decimal_symbol(language), ",": "\u00a0"})


@lru_cache(maxsize=1024)
def _date_text(day: date, pattern: str, language: Language) -> str:
    from babel import Locale
    from babel.dates import format_date, match_skeleton

    if language != ENGLISH and " " in pattern:
        own, parts = Locale(language).datetime_skeletons, pattern.split()
        pattern = own[match_skeleton("".join(parts).replace("EEEE", "E"), own)].pattern
        # CLDR gives the order with short names, and leaves it to us to write them out.
        for name in {"EEEE", "MMMM"}.intersection(parts):
            pattern = re.sub(f"{name[0]}+", name, pattern)
    return format_date(day, pattern, locale=language)
