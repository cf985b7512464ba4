"""Reads ``sondecast.toml``, explains its mistakes, and checks the places that it names."""

import json
import re
import shlex
import tomllib
from pathlib import Path
from typing import Any, get_args, get_origin

import msgspec
from msgspec.structs import replace

from sondecast.config import FILE_NAME, Config, CraftName, StationBand, Table
from sondecast.errors import InputError
from sondecast.storage.files import read_input
from sondecast.text import printable, suggestion

SETTINGS_HEADING = "# Sondecast's settings. The manual, which is with the source, lists them all."

_LIMIT_BYTES = 2**20
_PLACES = ("sites", "output", "state")
_BACKSLASH_ADVICE = "write a Windows path between single quotes, like 'C:\\club\\data'"
# The usual slips, by what the parser or the validator says of each.
_ADVICE = (
    (r"^Unescaped|^Invalid hex", _BACKSLASH_ADVICE),
    (r"^Invalid value", 'text goes between straight quotes, like "data", after a plain space'),
    (r"^Unclosed array", "close the list with ], and write numbers without a zero before them"),
    (r"^Invalid enum.*craft", f"the crafts are {', '.join(get_args(CraftName))}"),
    (r"^Invalid enum.*\.hours`", 'write "daylight" or "all"'),
    (r"^Invalid enum.*\.fields`", 'write "essential" or "all"'),
    (r"^Expected .*\.runs\b", "write the runs' hours in UTC as a list of numbers, like [6, 18]"),
    (r"^Invalid enum.*\.polarisation`", 'write "horizontal" or "vertical"'),
    (r"^Expected `object`.*`station\.bands", "give each band a table, like [station.bands.144]"),
    (r"^Expected `object`.*`\w+\.schedule", "name the model too, after schedule and a dot"),
    (r"^Expected `array`, got `object`.*`alerts", "write [[alerts]], with two brackets"),
    (r"^Expected `array`, got `str`", 'write a list, like ["one", "another"]'),
    (
        r"^Expected `str`.*`(launches|alerts.*least_distance)",
        'write it with its unit and in quotes, like "25 km/h" or "50 km"',
    ),
    (r"^Expected `(int|float|bool)`, got `str`", "leave the quotes out"),
)


def load_config(path: Path | None = None) -> Config:
    """Read the given file, else the one in the working directory, else return the defaults."""
    if path is None:
        path = Path(FILE_NAME)
        if not path.exists():
            return Config()
    try:
        document = tomllib.loads(read_input(path, _LIMIT_BYTES).decode("utf-8-sig"))
        _refuse_unknown_keys(document, Config)
        config = msgspec.convert(document, Config)
        places = {key: _relative_to_file(path, key, getattr(config, key)) for key in _PLACES}
        to = config.publish.to and _relative_to_file(path, "to", config.publish.to)
        terrain = tuple(_relative_to_file(path, "terrain", place) for place in config.paths.terrain)
    except (ValueError, msgspec.ValidationError, RecursionError) as error:
        raise InputError(f"{path}: {_explained(error)}") from error
    publish, paths = replace(config.publish, to=to), replace(config.paths, terrain=terrain)
    return replace(config, publish=publish, paths=paths, **places)


def is_remote(place: str) -> bool:
    """Return whether a place is a URL or git's ``user@host:path``, and not a local path."""
    return "://" in place or bool(re.match(r"[\w.-]+@[\w.-]+:|[\w.-]{2,}:.*\.git$", place))


def checked_place(key: str, place: str) -> Path:
    """Return a setting as a path, with ``~`` expanded. Raise ``ValueError`` if it is unusable."""
    if not place.strip():
        raise ValueError(f"{key} is empty; give a path, or leave the key out")
    if re.search(r"[\x00-\x1f]", place):
        # Between double quotes, the \n of C:\new is a line break.
        raise ValueError(f"{key} has a control character in {place!r}; {_BACKSLASH_ADVICE}")
    try:
        return Path(place).expanduser()
    except RuntimeError:
        raise ValueError(f"{key} begins with an unknown user's home: {place!r}") from None


def refuse_state_inside(served: str, state: str | Path) -> None:
    """Raise ``InputError`` if the state folder lies inside a folder that is served.

    A web host would otherwise give away the logbook and the key.
    """
    if is_remote(served):
        return
    outer, inner = (Path(place).expanduser().resolve() for place in (served, state))
    if not inner.is_relative_to(outer):
        return
    beside = outer.parent / f"{outer.name}-state"
    if inner == outer:
        move = f"move its *.sqlite* files to {beside}, delete its web.key"
    else:
        move = f"run `mv {shlex.quote(str(inner))} {shlex.quote(str(beside))}` if it exists"
    raise InputError(
        f"the state folder {inner} lies inside {outer}, where a web host would publish your "
        f"logbook; stop Sondecast, {move}, and set state = {toml_value(str(beside))} in "
        f"{FILE_NAME}, or give --state"
    )


def toml_value(value: str | bool | tuple[str, ...] | tuple[float, ...]) -> str:
    """Return a value as TOML that reads back the same, whatever characters it holds."""
    # TOML has all of JSON's escapes, but forbids a bare DEL, and surrogates in any form.
    text = json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
    if re.search(r"[\ud800-\udfff]", text):
        raise InputError(f"{value!a} is not UTF-8, so {FILE_NAME} cannot hold it; rename it")
    return text


def _relative_to_file(config_path: Path, key: str, place: str) -> str:
    return place if is_remote(place) else str(config_path.parent / checked_place(key, place))


def _explained(error: Exception) -> str:
    if isinstance(error, UnicodeError):
        return "it is not UTF-8 text; save it as UTF-8"
    if isinstance(error, RecursionError):
        return "its brackets are nested too deeply; is it the right file?"
    text = str(error).replace("`$.", "`").replace(" | null", "")
    return next((f"{text}; {advice}" for sign, advice in _ADVICE if re.search(sign, text)), text)


def _refuse_unknown_keys(document: dict[str, Any], table: type[Table], prefix: str = "") -> None:
    fields = {field.name: field.type for field in msgspec.structs.fields(table)}
    for key, value in document.items():
        if key not in fields:
            raise ValueError(f"unknown key {printable(prefix + key)}; {_hint(key, fields, prefix)}")
        inner, tables = fields[key], {key: value}
        if get_origin(inner) is dict and isinstance(value, dict):
            inner, tables = get_args(inner)[1], {f"{key}.{k}": v for k, v in value.items()}
        elif get_origin(inner) is tuple and isinstance(value, list):
            inner, tables = get_args(inner)[0], {f"{key}.{n}": v for n, v in enumerate(value, 1)}
        for name, nested in tables.items():
            if isinstance(nested, dict) and isinstance(inner, type) and issubclass(inner, Table):
                _refuse_unknown_keys(nested, inner, f"{prefix}{name}.")


def _hint(key: str, fields: dict[str, Any], prefix: str) -> str:
    if key in _PLACES:
        return "it belongs at the top of the file, before any [table]"
    if (schedule := fields.get("schedule")) and key in get_args(schedule)[1].__struct_fields__:
        return f"it belongs under a model's schedule, such as [{prefix}schedule.SLUG]"
    if prefix.startswith("station.") and re.match(r"\d", key):
        return 'name a band like [station.bands.144], and quote a dot, as in [station.bands."1.2G"]'
    if prefix == "station." and key in StationBand.__struct_fields__:
        return "it belongs under a band, such as [station.bands.144]"
    tables = msgspec.structs.fields(Config)
    if homes := [it.name for it in tables if key in getattr(it.type, "__struct_fields__", ())]:
        return f"it belongs under {' or '.join(f'[{name}]' for name in homes)}"
    return suggestion(key.lower(), [*fields], f"the keys are {', '.join(fields)}")
