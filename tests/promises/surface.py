"""Everything that a program may depend on, as lines of text.

``python -m tests.promises.surface`` adds what is new to ``surface.txt``. A line is never removed.
"""

import dataclasses
import inspect
import tempfile
import typing
from importlib import import_module
from pathlib import Path

import click
import msgspec

from sondecast.cli import sondecast
from sondecast.cli._windgram import _parser
from sondecast.config import Config
from sondecast.grib.grid import Grid, Placement
from sondecast.grib.product import Product
from sondecast.web.app import SECTIONS, create_app, pages_of
from sondecast.web.backend import Backend

PROMISED = Path(__file__).with_name("surface.txt")
PYTHON = {
    "sondecast.grib": "read read_file Field GribError TruncatedGribError UnsupportedGridError",
    "sondecast.reader": " ".join(import_module("sondecast.reader").__all__),
    "sondecast.chart": "ChartOptions days read_companions render",
    "sondecast.contract.profile": "Profile read_profile",
    "sondecast.contract.site_context": "launch_elevation_m",
    "sondecast.errors": "InputError SondecastError",
}


# Of what a ``Field`` gives, only what the manual shows.
GRIB_MEMBERS = {
    Product: "code level reference_time start valid_at statistic member",
    Grid: "locate winds_follow_grid",
    Placement: "indexes latitudes longitudes distances_km bearings_rad",
}
INTERNAL = (
    *(f"sondecast.grib.Field.{it}" for it in ("checksum", "constant", "local_use", "packing_name")),
    "sondecast.reader.Reader(keyword: source)",
)


def surface():
    commands = *_flags(sondecast, "sondecast"), *_windgram_flags(_parser(), "windgram")
    python = (line for line in _python() if not line.removeprefix("python ").startswith(INTERNAL))
    pages = (f"page /{page.path}" for page in pages_of(SECTIONS))
    return {*python, *commands, *_keys(Config, "toml "), *_routes(), *pages}


def _python():
    for module, names in PYTHON.items():
        for name in names.split():
            yield from _described(f"python {module}.{name}", getattr(import_module(module), name))
    for kind, names in GRIB_MEMBERS.items():
        members = {*dir(kind), *inspect.get_annotations(kind)}.intersection(names.split())
        yield from (f"python sondecast.grib {kind.__name__}.{name}" for name in members)
    # The documents that the reader gives, and the types that they hold.
    reader = import_module("sondecast.reader").Reader
    waiting = [
        typing.get_type_hints(method).get("return")
        for name, method in inspect.getmembers(reader, inspect.isfunction)
        if not name.startswith("_")
    ]
    seen = set()
    while waiting:
        kind = waiting.pop()
        waiting += typing.get_args(kind)
        if inspect.isclass(kind) and issubclass(kind, msgspec.Struct) and kind not in seen:
            seen.add(kind)
            for field in msgspec.structs.fields(kind):
                yield f"python {kind.__module__}.{kind.__name__}.{field.name}"
                waiting.append(field.type)


def _described(label, thing):
    yield label
    if not inspect.isclass(thing):
        yield from _parameters(label, thing)
        return
    if dataclasses.is_dataclass(thing) or thing.__name__ == "Reader":
        yield from _parameters(label, thing)
    yield from (f"{label}.{name}" for name in inspect.get_annotations(thing) if name[0] != "_")
    for name, member in vars(thing).items():
        if not name.startswith("_") and (
            inspect.isfunction(member) or isinstance(member, property)
        ):
            yield f"{label}.{name}"
            yield from _parameters(f"{label}.{name}", member) if callable(member) else ()


def _parameters(label, function):
    """A new required parameter changes the last line, and so breaks the promise too."""
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    for place, parameter in enumerate(parameters):
        by = "keyword" if parameter.kind is parameter.KEYWORD_ONLY else place
        yield f"{label}({by}: {parameter.name})"
    yield f"{label} needs ({', '.join(p.name for p in parameters if p.default is p.empty)})"


def _flags(command, label):
    yield label
    for parameter in command.params:
        if isinstance(parameter, click.Option):
            yield from (f"{label} {flag}" for flag in (*parameter.opts, *parameter.secondary_opts))
    if isinstance(command, click.Group):
        for name in command.list_commands(None):
            yield from _flags(command.get_command(None, name), f"{label} {name}")


def _windgram_flags(parser, label):
    yield label
    for action in parser._actions:
        yield from (f"{label} {flag}" for flag in action.option_strings)
        if isinstance(action.choices, dict):
            for name, command in action.choices.items():
                yield from _windgram_flags(command, f"{label} {name}")


def _keys(table, prefix):
    for field in msgspec.structs.fields(table):
        yield prefix + field.name
        for kind in (field.type, *typing.get_args(field.type)):
            if inspect.isclass(kind) and issubclass(kind, msgspec.Struct):
                yield from _keys(kind, f"{prefix}{field.name}.")


def _routes():
    with tempfile.TemporaryDirectory() as folder:
        described = create_app(Backend(Config(), folder)).openapi()
    for path, methods in described["paths"].items():
        yield f"route {path}"
        for parameter in methods.get("get", {}).get("parameters", ()):
            yield f"route {path} {parameter['name']}"
        content = methods["get"]["responses"]["200"].get("content", {})
        answer = content.get("application/json", {}).get("schema", {})
        yield from _json_keys(answer, described["components"]["schemas"], f"route {path} gives ")


def _json_keys(schema, known, prefix):
    if "$ref" in schema:
        schema = known[schema["$ref"].rpartition("/")[2]]
    for key, inner in schema.get("properties", {}).items():
        yield prefix + key
        yield from _json_keys(inner, known, f"{prefix}{key}.")
    for inner in (*schema.get("anyOf", ()), *map(schema.get, ("items", "additionalProperties"))):
        if isinstance(inner, dict):
            yield from _json_keys(inner, known, prefix)


if __name__ == "__main__":
    kept = PROMISED.read_text().splitlines() if PROMISED.exists() else []
    PROMISED.write_text("".join(f"{line}\n" for line in sorted({*kept, *surface()})))
