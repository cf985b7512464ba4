"""The ``sondecast`` command, with a module or a folder for each subcommand or small family of them.

A subcommand is imported only when it is needed, and defers its own heavy imports, so that
``--help`` is quick. ``option`` and the modules that begin with an underscore hold no subcommand.
"""

import atexit
import gc
import os
import pkgutil
import sys
from typing import Any

import click

from sondecast import __version__
from sondecast.cli._console import reporting_errors

# The sections of --help. Each command's value is where it is defined, as module:name.
_SECTIONS = {
    "Getting started": {
        "demo": "service:demo_command",
        "init": "init:command",
        "run": "service:run_command",
        "today": "today:command",
        "conditions": "conditions:command",
    },
    "For pilots": {
        "build": "build:command",
        "chart": "chart:command",
        "point": "point:command",
        "flights": "flights:command",
        "sites": "sites:sites_command",
        "terrain": "sites:terrain_command",
        "scenarios": "scenarios:command",
    },
    "For radio amateurs": {
        "propagation": "propagation:command",
        "path": "path:command",
        "coverage": "coverage:command",
        "sounding": "sounding:command",
        "contacts": "contacts:command",
    },
    "For a club's webmaster": {
        "serve": "service:serve_command",
        "export-site": "publish:export_site_command",
        "publish": "publish:publish_command",
        "alerts": "alerts:command",
        "runs-index": "publish:runs_index_command",
    },
    "For whoever runs the service": {
        "status": "status:command",
        "doctor": "doctor:command",
        "jobs": "jobs:command",
        "worker": "service:worker_command",
        "standin": "service:standin_command",
    },
    "For programmers": {
        "history": "history:command",
        "schema": "documents:schema_command",
        "catalogue": "documents:catalogue_command",
        "sample": "sample:command",
        "derive": "documents:derive_command",
    },
}
_COMMANDS = {name: place for section in _SECTIONS.values() for name, place in section.items()}


class _Commands(click.Group):
    """A group that imports each command when it is needed, and lists them in sections."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = pkgutil.resolve_name(f"{__name__}.{_COMMANDS[cmd_name]}")
        command.name = cmd_name
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.list_commands(ctx)))
        for title, names in _SECTIONS.items():
            commands = filter(None, (self.get_command(ctx, name) for name in names))
            with formatter.section(title):
                formatter.write_dl(
                    [(f"{each.name:{width}}", each.get_short_help_str(200)) for each in commands]
                )

    def invoke(self, ctx: click.Context) -> Any:
        with reporting_errors():
            return super().invoke(ctx)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="sondecast")
def sondecast() -> None:
    """Two forecasts straight from public weather models: windgrams for soaring pilots, and
    propagation from 50 MHz to 241 GHz for radio amateurs.

    \b
    Examples:
      sondecast demo                                 # both, on made-up weather
      sondecast init launches.cup && sondecast run   # your club's forecast
      sondecast propagation && sondecast conditions EM13qc
    """


def prepare_process() -> None:
    """Set up the process for a command. Call it before NumPy is imported."""
    # Nothing here multiplies large matrices, and OpenBLAS's idle threads spin when it loads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A console that cannot show "…" or a launch's name must not end a build.
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    # By default, Python would look for garbage hundreds of times while the libraries load.
    gc.set_threshold(20_000)
    gc.freeze()  # It restarts the count, which spares a short command a second look at them all.
    # Looking for garbage among the libraries' objects would add a fifth of a second to every exit.
    atexit.register(gc.freeze)


def main() -> None:
    prepare_process()
    sondecast(prog_name="sondecast")
