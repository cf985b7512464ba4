"""Which of a file's waypoints are launches."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from sondecast.errors import InputError
from sondecast.sites.entry import Entry
from sondecast.text import fold, quoted, some_of

# SeeYou's numbers. The first word is the one shown.
_STYLE_WORDS = {
    "0": "unknown",
    "1": "waypoint turnpoint",
    "2": "airfield airport grass",
    "3": "outlanding",
    "4": "gliding airfield airport",
    "5": "airfield airport paved",
    "6": "pass",
    "7": "summit peak mountaintop",
    "8": "mast",
    "9": "vor",
    "10": "ndb",
    "11": "coolingtower",
    "12": "dam",
    "13": "tunnel",
    "14": "bridge",
    "15": "powerplant",
    "16": "castle",
    "17": "intersection",
    "18": "marker",
    "19": "reportingpoint",
    "20": "takeoff launch pgtakeoff",
    "21": "landing lz pglanding",
}


@dataclass(frozen=True)
class Selection:
    """A waypoint must match one of ``names`` and one of ``styles``. Empty matches all."""

    names: tuple[str, ...] = ()
    styles: tuple[str, ...] = ()


def pick(entries: Sequence[Entry], selection: Selection) -> list[Entry]:
    picked = _of_styles(entries, selection.styles) if selection.styles else list(entries)
    if not selection.names:
        return picked
    labels = {entry: _labels(entry) for entry in picked}
    matched: set[Entry] = set()
    for pattern in selection.names:
        plain = fold(pattern.strip())
        found = [entry for entry in picked if any(_matches(it, plain) for it in labels[entry])]
        # Each pattern must count, or one typing slip would drop a launch unnoticed.
        if not found:
            among = "of that style " if selection.styles else ""
            names = some_of([entry.name for entry in picked])
            raise InputError(f"no waypoint {among}matches {quoted(pattern)}; there are {names}")
        matched.update(found)
    return [entry for entry in picked if entry in matched]


def _labels(entry: Entry) -> list[str]:
    roles = ("name", "code", "description", "slug")
    return [fold(entry.text(role)) for role in roles if role in entry.cells]


def _matches(label: str, pattern: str) -> bool:
    return pattern in label or fnmatchcase(label, pattern)


def _of_styles(entries: Sequence[Entry], styles: tuple[str, ...]) -> list[Entry]:
    wanted = {meaning for style in styles for meaning in _meanings(style)}
    counts = Counter(entry.text("style") for entry in entries if "style" in entry.cells)
    matching = {style for style in counts if _meanings(style) & wanted}
    if not matching:
        held = ", ".join(f"{count} of {_shown(style)}" for style, count in counts.most_common(25))
        raise InputError(
            f"no waypoint has the style {' or '.join(map(quoted, styles))}; "
            f"the file has {held or 'no styles'}. You can also pick by name"
        )
    return [entry for entry in entries if entry.text("style") in matching]


def _meanings(style: str) -> set[str]:
    word = re.sub(r"[\W_]", "", fold(style))
    numbers = {
        number
        for number, words in _STYLE_WORDS.items()
        if {word, word.removesuffix("s")} & set(words.split())
    }
    return numbers or {word.lstrip("0")}


def _shown(style: str) -> str:
    if style in _STYLE_WORDS:
        return f"style {style} ({_STYLE_WORDS[style].split()[0]})"
    return f"style {quoted(style)}"
