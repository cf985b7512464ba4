"""Read radiosonde files of any format, recognised by what they hold and not by their suffix."""

import logging
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from sondecast.errors import InputError, naming, refuse_past
from sondecast.observed.soundings.formats import (
    IGRA_HEADER,
    SPC_MARKER,
    launched_in,
    read_iem,
    read_igra,
    read_spc,
)
from sondecast.observed.soundings.sounding import Ascent, Sounding, checked_sounding
from sondecast.observed.soundings.table import read_sounding_table
from sondecast.storage.files import ZIP_START, read_input, unzipped
from sondecast.tables import count_lines, lines_of
from sondecast.text import decoded, first_few

_log = logging.getLogger(__name__)

LIMIT_BYTES = 16 * 2**20
UNPACKED_LIMIT_BYTES = 64 * 2**20
MOST_LINES, MOST_SOUNDINGS, MOST_LEVELS = 200_000, 1_000, 20_000

_SEARCHED_CHARACTERS = 5_000
_JSON = re.compile(r"\s*(?:\{|\[\s*[{\]]|```json|//.*\n\{)")
_refuse_past = partial(refuse_past, advice="split or thin the file")


def read_soundings(path: Path, times: Sequence[str] = ()) -> list[Sounding]:
    """Return a file's soundings, in its order.

    One that cannot be used costs a warning. If none can, ``InputError`` is raised. Of an IGRA
    file, which may hold years, only the launches that begin like each of ``times`` are read.
    """
    content = read_input(path, LIMIT_BYTES)
    with naming(path):
        if content.startswith(ZIP_START):
            content = unzipped(content, _only_member, UNPACKED_LIMIT_BYTES)
        if not (found := decoded(content)):
            raise InputError("it is not text; unpack it, or save the spreadsheet as CSV")
        soundings = _usable(_ascents(found.text, times))
    if doubt := found.doubt(sounding.name for sounding in soundings):
        _log.warning("%s: %s", path, doubt)
    return soundings


def _only_member(names: list[str]) -> str:
    if len(names) != 1:
        raise InputError(
            "it is an archive of several files; unpack it, or save the spreadsheet as CSV"
        )
    return names[0]


def _igra_ascents(text: str, times: Sequence[str]) -> list[Ascent]:
    for time in times:
        if not (text := launched_in(text, time)):
            raise InputError(f"it has no sounding of {time}; write a time like 2026-08-15T12")
    advice = "choose a month or a launch, like --pick 2026-08"
    refuse_past(text.count("#"), MOST_SOUNDINGS, "soundings", advice)
    refuse_past(count_lines(text), MOST_LINES, "lines", advice)
    return read_igra(text.splitlines())


def _ascents(text: str, times: Sequence[str]) -> list[Ascent]:
    if not text.strip():
        raise InputError("it is empty; download it again")
    if IGRA_HEADER.search(text, endpos=_SEARCHED_CHARACTERS):
        return _igra_ascents(text, times)
    if _JSON.match(text):
        _refuse_past(text.count('"profile"'), MOST_SOUNDINGS, "soundings")
        _refuse_past(text.count("{"), MOST_LINES, "levels in all")
        return read_iem(text)
    _refuse_past(count_lines(text), MOST_LINES, "lines")
    lines = lines_of(text)
    return read_spc(lines) if any(map(SPC_MARKER.match, lines)) else read_sounding_table(lines)


def _usable(ascents: list[Ascent]) -> list[Sounding]:
    if not ascents:
        raise InputError("it holds no sounding; most stations launch only at 00 and 12 UTC")
    _refuse_past(len(ascents), MOST_SOUNDINGS, "soundings")
    _refuse_past(max(len(each.levels) for each in ascents), MOST_LEVELS, "levels in a sounding")
    soundings, problems = [], []
    for ascent in ascents:
        try:
            soundings.append(checked_sounding(ascent))
        except InputError as problem:
            problems.append(problem)
    if not soundings:
        raise problems[0]
    for each in problems:
        _log.warning("%s", each)
    return soundings


def pick_soundings(path: Path, picks: Sequence[str]) -> dict[int, Sounding]:
    """Read the soundings that fit every pick, by their numbers in the file, from 1."""
    times = [time for time in map(_as_time, picks) if re.match(r"\d{4}-", time)]
    chosen = dict(enumerate(read_soundings(path, times), start=1))
    for which in picks:
        chosen = _picked(chosen, which)
    return chosen


def _picked(numbered: dict[int, Sounding], which: str) -> dict[int, Sounding]:
    """Keep the soundings that fit ``which`` as a station, else as a number, else as a time."""
    wanted, time = which.strip().upper(), _as_time(which)
    # One archive's KOUN is another's OUN.
    stations = {wanted, f"K{wanted}", wanted.removeprefix("K")} - {""}
    found = (
        [at for at, each in numbered.items() if stations & _station_names(each.station)]
        or [at for at in numbered if str(at) == wanted]
        or [
            at
            for at, each in numbered.items()
            if "-" in time and each.valid_at and each.valid_at.isoformat().startswith(time)
        ]
    )
    if not found:
        choices = listed_choices(numbered)
        raise InputError(f"no sounding fits --pick {which!r}; choose from {choices}")
    return {at: numbered[at] for at in found}


def listed_choices(numbered: dict[int, Sounding]) -> str:
    """Name the first few soundings with their numbers, for a message."""
    return first_few([f"{at} ({each.name})" for at, each in numbered.items()], 5)


def _as_time(which: str) -> str:
    return which.strip().upper().replace(" ", "T").removesuffix("Z")


def _station_names(station: str) -> set[str]:
    """Return the names that a station goes by. IGRA's USM00072558 is the WMO's 72558."""
    return {station.upper(), re.sub(r"^[A-Z]{2}M000(?=\d{5}$)", "", station.upper())}
