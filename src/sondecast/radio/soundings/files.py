"""Any sounding file, recognised by what it holds and not by its suffix."""

import logging
import re
from pathlib import Path

from sondecast.errors import InputError
from sondecast.radio.soundings import spc
from sondecast.radio.soundings.ascent import Ascent
from sondecast.radio.soundings.iem import read_iem
from sondecast.radio.soundings.sounding import Sounding, checked
from sondecast.radio.soundings.table import read_table
from sondecast.store import read_input
from sondecast.text import decoded

_log = logging.getLogger(__name__)

LIMIT_BYTES = 16 * 2**20
MOST_LINES, MOST_SOUNDINGS, MOST_LEVELS = 200_000, 1_000, 20_000

_JSON = re.compile(r"\s*(?:\{|\[\s*[{\]]|```json|//.*\n\{)")


def read_soundings(path: Path) -> list[Sounding]:
    """In the file's order. One that cannot be used costs a warning; none at all, ``InputError``."""
    content = read_input(path, LIMIT_BYTES)
    try:
        return _usable(_ascents(content))
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _ascents(content: bytes) -> list[Ascent]:
    if not (found := decoded(content)):
        raise InputError("it is not text; unpack it, or save the spreadsheet as CSV")
    text = found.text
    if not text.strip():
        raise InputError("it is empty; download it again")
    if _JSON.match(text):
        _refuse_past(text.count('"profile"'), MOST_SOUNDINGS, "soundings")
        _refuse_past(text.count("{"), MOST_LINES, "levels in all")
        return read_iem(text)
    _refuse_past(max(text.count("\n"), text.count("\r")), MOST_LINES, "lines")
    lines = text.splitlines()
    return spc.read_spc(lines) if any(map(spc.MARKER.match, lines)) else read_table(lines)


def _usable(ascents: list[Ascent]) -> list[Sounding]:
    if not ascents:
        raise InputError("it holds no sounding; most stations launch only at 00 and 12 UTC")
    _refuse_past(len(ascents), MOST_SOUNDINGS, "soundings")
    _refuse_past(max(len(each.levels) for each in ascents), MOST_LEVELS, "levels in a sounding")
    soundings, problems = [], []
    for ascent in ascents:
        try:
            soundings.append(checked(ascent))
        except InputError as problem:
            problems.append(problem)
    if not soundings:
        raise problems[0]
    for each in problems:
        _log.warning("%s", each)
    return soundings


def _refuse_past(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(f"it is over the limit of {limit:,} {what}; split or thin the file")
