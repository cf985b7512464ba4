"""``sondecast scenarios``: list, write and check the teaching days."""

import logging
import shlex
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sondecast.cli import option
from sondecast.cli._arguments import user_path
from sondecast.cli._console import counted, table_lines
from sondecast.errors import InputError

if TYPE_CHECKING:
    from sondecast.contract.encoding import Version
    from sondecast.soaring.scenarios import Scenario

log = logging.getLogger(__name__)

_DEFAULT_FOLDER = "scenarios"
_FIGURE_WIDTH_PX = 640

_names_argument = click.argument("names", nargs=-1, metavar="[ID | RECIPE.toml]...")
_output_option = click.option(
    "--output",
    "-o",
    metavar="D",
    help=f"The folder of the scenarios' files.  [default: {_DEFAULT_FOLDER}]",
)


@click.group()
def command() -> None:
    """Teaching days: made-up weather, derived and drawn like a real forecast.

    \b
    Example:
      sondecast scenarios generate --output lessons blue-day cold-front
    """


@command.command("list")
def list_scenarios() -> None:
    """Name the built-in scenarios.

    \b
    Example:
      sondecast scenarios list
    """
    from sondecast.soaring.scenarios import registry

    click.echo("\n".join(table_lines((it.id, it.title) for it in registry().values())))


@command.command()
@_names_argument
@_output_option
@option.contract()
def generate(names: tuple[str, ...], output: str | None, contract: "Version | None") -> None:
    """Write each scenario's profile and windgram, and an index.

    Name built-in scenarios by ID, or give recipes of your own. With no names, it writes
    every built-in scenario.

    \b
    Example:
      sondecast scenarios generate --output lessons good-day sea-breeze.toml
    """
    from sondecast.soaring.scenarios import find
    from sondecast.soaring.scenarios.catalogue import INDEX, planned_files
    from sondecast.storage.outputs import CHART, FORECAST, json_with, write_outputs

    scenarios, folder = find(names), _folder(output)
    # Only a warning, because the figure is how an author sees what went wrong.
    for fault in _faults(scenarios):
        log.warning("%s", fault)
    index = json_with("an index of scenarios", "contract", "scenarios")
    write_outputs(
        (
            path,
            content,
            index if path.name == INDEX else CHART if path.suffix == ".svg" else FORECAST,
        )
        for path, content in planned_files(folder, scenarios, contract, _draw).items()
    )
    click.echo(f"Wrote {counted(len(scenarios), 'synthetic scenario')} to {folder}.")


@command.command()
@_names_argument
@_output_option
@option.contract()
def check(names: tuple[str, ...], output: str | None, contract: "Version | None") -> None:
    """Test each scenario's expectations, and that its generated files are current.

    With no names, it checks every built-in scenario.

    \b
    Example:
      sondecast scenarios check --output lessons
    """
    from sondecast.soaring.scenarios import find
    from sondecast.soaring.scenarios.catalogue import differences, planned_files

    scenarios, folder = find(names), _folder(output)
    problems = _faults(scenarios)
    has_files = output is not None or folder.exists()
    if has_files and (stale := differences(planned_files(folder, scenarios, contract, _draw))):
        options = ["--output", str(folder), *(["--contract", str(contract)] if contract else [])]
        remedy = shlex.join(["sondecast", "scenarios", "generate", *options, *names])
        problems += [*stale, f"To renew the files, run: {remedy}"]
    if problems:
        raise InputError("\n  ".join(["the check failed:", *problems]))
    files = f"the files in {folder} are current" if has_files else "there are no files to compare"
    checked = counted(len(scenarios), "synthetic scenario")
    click.echo(f"Checked {checked}: every expectation holds, and {files}.")


def _folder(output: str | None) -> Path:
    folder = user_path(output or _DEFAULT_FOLDER)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; give a folder with --output")
    return folder


def _faults(scenarios: "list[Scenario]") -> list[str]:
    from sondecast.soaring.scenarios import broken_expectations

    return [f"{each.id}: {fault}" for each in scenarios for fault in broken_expectations(each)]


def _draw(scenario: "Scenario", profile: bytes) -> bytes:
    from sondecast.chart import ChartOptions, render
    from sondecast.contract.profile import read_profile

    options = ChartOptions(launch_height_m=scenario.launch_m, width_px=_FIGURE_WIDTH_PX)
    return render(read_profile(profile), options).encode()
