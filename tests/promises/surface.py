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
from sondecast.config import Config
from sondecast.web.app import create_app
from sondecast.web.backend import Backend

PROMISED = Path(__file__).with_name("surface.txt")
PYTHON = {
    "sondecast.grib": "read read_file Field GribError TruncatedGribError UnsupportedGridError",
    "sondecast.reader": " ".join(import_module("sondecast.reader").__all__),
    "sondecast.chart": "ChartOptions days read_companions render",
    "sondecast.contract.profile": "Profile read_profile",
    "sondecast.errors": "InputError SondecastError",
}


def surface():
    return {*_python(), *_flags(sondecast, "sondecast"), *_keys(Config, "toml "), *_routes()}


def _python():
    for module, names in PYTHON.items():
        for name in names.split():
            yield from _described(f"python {module}.{name}", getattr(import_module(module), name))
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


def _keys(table, prefix):
    for field in msgspec.structs.fields(table):
        yield prefix + field.name
        for kind in (field.type, *typing.get_args(field.type)):
            if inspect.isclass(kind) and issubclass(kind, msgspec.Struct):
                yield from _keys(kind, f"{prefix}{field.name}.")


def _routes():
    with tempfile.TemporaryDirectory() as folder:
        paths = create_app(Backend(Config(), folder)).openapi()["paths"]
    for path, methods in paths.items():
        yield f"route {path}"
        for parameter in methods.get("get", {}).get("parameters", ()):
            yield f"route {path} {parameter['name']}"


if __name__ == "__main__":
    kept = PROMISED.read_text().splitlines() if PROMISED.exists() else []
    PROMISED.write_text("".join(f"{line}\n" for line in sorted({*kept, *surface()})))
