"""The ``sondecast`` command. Each subcommand's module is imported only when it is needed."""

import os
import pkgutil
import sys
from importlib import import_module
from typing import Any

import click

from sondecast import __version__
from sondecast.cli._console import reporting_errors

_GROUPS = {
    "Getting started": ("demo", "init", "doctor", "run"),
    "Soaring": ("build", "today", "chart", "sites", "terrain", "scenarios"),
    "Radio": ("propagation", "conditions", "path", "sounding", "contacts"),
    "Publishing": ("serve", "export-site", "publish", "runs-index"),
    "Operating": ("status", "jobs", "worker", "standin"),
    "Data": ("history", "schema", "catalogue", "sample", "derive"),
}


class _Commands(click.Group):
    """Every public module here is a command, which it holds as ``command``."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        names = (module.name for module in pkgutil.iter_modules(__path__))
        return [name.replace("_", "-") for name in names if not name.startswith("_")]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f".{cmd_name.replace('-', '_')}", __name__).command
        command.name = cmd_name
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.list_commands(ctx)))
        for title, names in _GROUPS.items():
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
    propagation from 144 MHz to 241 GHz for radio amateurs.

    \b
    Examples:
      sondecast demo                                 # both, on made-up weather
      sondecast init launches.cup && sondecast run   # your club's forecast
      sondecast propagation && sondecast conditions EM13qc
    """


def prepare_process() -> None:
    # Nothing here multiplies large matrices, and OpenBLAS's idle threads spin when it loads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A console that cannot show "…" or a launch's name must not end a build.
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]


def main() -> None:
    prepare_process()
    sondecast(prog_name="sondecast")
