"""``sondecast.toml``. Every key is optional, and paths are relative to the file."""

import tomllib
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, get_args, get_origin

import msgspec

from sondecast.errors import InputError
from sondecast.store import read_input

FILE_NAME = "sondecast.toml"
USUAL_TOP_HPA = 600
_LIMIT_BYTES = 2**20


class Table(msgspec.Struct, frozen=True):
    pass


class Launch(Table, frozen=True):
    """What a launch list does not say of a launch, each value with its unit."""

    height: str | None = None
    wind: str | None = None
    max_wind: str | None = None
    max_gust: str | None = None


class Soaring(Table, frozen=True):
    models: tuple[str, ...] | None = None
    column_top_hpa: Annotated[int, msgspec.Meta(ge=400, le=USUAL_TOP_HPA)] = USUAL_TOP_HPA
    pick: tuple[str, ...] = ()
    styles: tuple[str, ...] = ()


class FeedOverride(Table, frozen=True):
    """For when a provider moves or renames something."""

    base: str | tuple[str, ...] | None = None
    path: str | None = None
    fields: dict[str, str] = {}


class Propagation(Table, frozen=True):
    enabled: bool = True
    last_hour: Annotated[int, msgspec.Meta(ge=0, le=48)] = 18
    every_hours: Annotated[int, msgspec.Meta(ge=1, le=24)] = 1
    bounds: tuple[float, float, float, float] | None = None


class Jobs(Table, frozen=True):
    max_attempts: Annotated[int, msgspec.Meta(ge=1)] = 3
    retry_seconds: Annotated[float, msgspec.Meta(ge=0)] = 30


class Config(Table, frozen=True):
    sites: str = "sites.json"
    output: str = "data"
    state: str = "state"
    database: str | None = None
    soaring: Soaring = Soaring()
    launches: dict[str, Launch] = {}
    feeds: dict[str, FeedOverride] = {}
    propagation: Propagation = Propagation()
    jobs: Jobs = Jobs()


def load_config(path: Path | None = None) -> Config:
    """The given file, else the one in the working directory, else the defaults."""
    if path is None:
        path = Path(FILE_NAME)
        if not path.exists():
            return Config()
    try:
        document = tomllib.loads(read_input(path, _LIMIT_BYTES).decode("utf-8-sig"))
        _refuse_unknown_keys(document, Config)
        config = msgspec.convert(document, Config)
    except (ValueError, msgspec.ValidationError) as error:
        raise InputError(f"{path}: {str(error).replace('`$.', '`')}") from error
    places = {key: _beside(path, getattr(config, key)) for key in ("sites", "output", "state")}
    return msgspec.structs.replace(config, **places)


def _beside(config_path: Path, place: str) -> str:
    return place if "://" in place else str(config_path.parent / Path(place).expanduser())


def _refuse_unknown_keys(document: dict[str, Any], table: type[Table], prefix: str = "") -> None:
    fields = {field.name: field.type for field in msgspec.structs.fields(table)}
    for key, value in document.items():
        if key not in fields:
            close = get_close_matches(key.lower(), fields, n=1)
            hint = f"did you mean {close[0]}?" if close else f"the keys are {', '.join(fields)}"
            raise ValueError(f"unknown key {prefix}{key}; {hint}")
        inner, tables = fields[key], {key: value}
        if get_origin(inner) is dict and isinstance(value, dict):
            inner, tables = get_args(inner)[1], {f"{key}.{k}": v for k, v in value.items()}
        for name, nested in tables.items():
            if isinstance(nested, dict) and isinstance(inner, type) and issubclass(inner, Table):
                _refuse_unknown_keys(nested, inner, f"{prefix}{name}.")
