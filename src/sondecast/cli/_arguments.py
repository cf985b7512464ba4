"""Parse the values on a command line, and apply them to the settings.

``--config``, ``--output`` and ``--state`` are not passed to a command. They say which settings it
runs with, and it gets those from ``chosen_config``.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sondecast.errors import InputError

if TYPE_CHECKING:
    from sondecast.config import Config
    from sondecast.jobs.job import Settings


_GRIB_NAME = re.compile(r"\.gri?b[12]?(\.bz2)?$", re.IGNORECASE)


def given(option: str) -> Any:
    """Return what the command line gave for ``config``, ``output`` or ``state``, or ``None``."""
    return click.get_current_context().meta.get(f"sondecast.{option}")


def chosen_config() -> "Config":
    """Load the settings file, and put the command line's choices in place of its own."""
    from msgspec.structs import replace

    from sondecast.config.file import load_config

    config = load_config(given("config"))
    return replace(config, **{key: given(key) for key in ("output", "state") if given(key)})


def service_settings(mirror: str | None = None) -> "Settings":
    """Return the chosen settings as the service uses them, if the state folder is private."""
    from sondecast.jobs.job import Settings

    return Settings.of(chosen_config(), mirror=mirror)


@contextmanager
def parsing(flag: str) -> Iterator[None]:
    """Report an ``InputError`` as a bad value for this flag."""
    try:
        yield
    except InputError as error:
        raise click.BadParameter(str(error), param_hint=flag) from error


def user_path(text: str) -> Path:
    return Path(text).expanduser()


def check_grib_usage(grib: bool, files: tuple[str, ...]) -> None:
    """Refuse ``--grib`` without files, and files without ``--grib``."""
    if grib and not files:
        raise click.UsageError("--grib needs files")
    if files and not grib:
        raise click.UsageError(f"unexpected argument {files[0]!r}")


def refuse_options_among(places: Iterable[str]) -> None:
    """Refuse an unknown option that was taken for a place, as a southern latitude is."""
    for text in places:
        if re.match(r"-[-A-Za-z]", text):
            raise click.NoSuchOption(text)


def grib_paths(files: Iterable[str]) -> list[Path]:
    """Return the files named, and the GRIB files anywhere under the folders named."""
    paths: list[Path] = []
    for path in map(user_path, files):
        found = [path]
        if path.is_dir():
            found = sorted(it for it in path.rglob("[!.]*") if _GRIB_NAME.search(it.name))
            if not found:
                raise InputError(f"the folder {path} has no .grib2 files; name the GRIB files")
        elif not path.is_file():
            raise InputError(f"{path} is not a file; name the GRIB files, or their folder")
        paths += found
    return [*dict.fromkeys(paths)]


def tree_and_file(output: str, usual_name: str) -> tuple[str, str]:
    """Split an ``--output`` into a tree and a file name. It may name either of them."""
    if "://" in output or not output.lower().endswith(".json") or user_path(output).is_dir():
        return output, usual_name
    return str(Path(output).parent), Path(output).name


def utc_instant(ctx: object, param: object, text: str | None) -> datetime | None:
    from sondecast.clock import parse_time

    try:
        return None if text is None else parse_time(text)
    except ValueError:
        raise click.BadParameter(f"{text!r} is not a time like 2026-08-12T18:00Z") from None


def place(ctx: click.Context, param: click.Parameter, text: str) -> tuple[float, float]:
    """Parse LAT,LON in decimal degrees."""
    try:
        latitude, longitude = map(float, re.split(r"\s*[,; ]\s*", text.strip().replace("−", "-")))
    except ValueError:
        raise click.BadParameter(
            f"{text!r} is not LAT,LON in decimal degrees, like 49.29,-117.18"
        ) from None
    if not (-90 <= latitude <= 90 and -180 <= longitude <= 360):
        raise click.BadParameter(f"{text!r} is not on earth; latitude comes first")
    return latitude, longitude


def area(
    ctx: click.Context, param: click.Parameter, text: str | None
) -> tuple[float, float, float, float] | None:
    """Parse W,S,E,N in decimal degrees."""
    if text is None:
        return None
    from sondecast.config import MapSettings

    try:
        west, south, east, north = map(float, text.strip("[] ").replace("−", "-").split(","))
        return MapSettings(bounds=(west, south, east, north)).bounds
    except ValueError:
        raise click.BadParameter(
            f"{text!r} is not west, south, east, north, like -106,25,-88,40"
        ) from None


def circle(
    ctx: click.Context, param: click.Parameter, text: str | None
) -> tuple[float, float, float] | None:
    """Parse LAT,LON,KM. The place may be a locator, and the reach may have another unit."""
    if text is None:
        return None
    from sondecast.config import Soaring
    from sondecast.quantities import DISTANCE_METRES_IN, read_quantity
    from sondecast.sites.locators import parse_place

    centre, _, reach = text.strip("[] ").rpartition(",")
    found = read_quantity(reach.strip())
    with suppress(ValueError, KeyError, InputError):
        if found:
            reach_km = found.value(".") * DISTANCE_METRES_IN[found.unit or "km"] / 1000
            latitude, longitude, _ = parse_place(centre)
            return Soaring(near=(round(latitude, 5), round(longitude, 5), round(reach_km, 3))).near
    raise click.BadParameter(f"{text!r} is not latitude, longitude and km, like 46.68,7.85,40")


def svg_name(ctx: click.Context, param: click.Parameter, text: str | None) -> str | None:
    if text is not None and not text.lower().endswith(".svg"):
        raise click.BadParameter(f"charts are SVG; name a file like {ctx.info_name}.svg")
    return text


def day_name(ctx: click.Context, param: click.Parameter, text: str | None) -> str | None:
    """Check the name of a day, and return it as it is, since each launch has its own today."""
    from sondecast.clock import parse_day

    try:
        if text is not None:
            parse_day(text, datetime.now(UTC).date())
    except InputError as error:
        raise click.BadParameter(f"{text!r} is not a day; {error}") from error
    return text


def hour_name(ctx: click.Context, param: click.Parameter, text: str | None) -> str | None:
    """Check the name of an hour, and return it as it is, since only the forecast can place it."""
    from sondecast.radio.paths.options import asked_hour

    with parsing("--hour"):
        asked_hour(text)
    return text


def remember(ctx: click.Context, param: click.Parameter, text: str | None) -> None:
    """Keep a value for ``given``. A group and its subcommand share what is kept."""
    if text:
        ctx.meta[f"sondecast.{param.name}"] = text
