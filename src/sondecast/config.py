"""``sondecast.toml``. Every key is optional, and paths are relative to the file."""

import tomllib
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any

import msgspec

from sondecast.errors import InputError
from sondecast.store import read_input

FILE_NAME = "sondecast.toml"
_LIMIT_BYTES = 2**20


class Table(msgspec.Struct, frozen=True):
    pass


class Soaring(Table, frozen=True):
    models: tuple[str, ...] | None = None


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
        inner = fields[key]
        if isinstance(value, dict) and isinstance(inner, type) and issubclass(inner, Table):
            _refuse_unknown_keys(value, inner, f"{prefix}{key}.")
