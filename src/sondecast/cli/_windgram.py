"""The ``windgram`` command, which accepts the arguments and variables of windgram 0.9."""

import argparse
import os
import sys
from pathlib import Path

import click

from sondecast.cli import prepare_process
from sondecast.cli._arguments import user_path, utc_instant
from sondecast.cli._console import reporting_errors
from sondecast.errors import InputError

_VARIABLES = ("DATA_BASE", "DATAMART_BASE", "GOES_BACKFILL_HOURS", "R2_BUCKET")
_S3_VARIABLES = ("R2_ENDPOINT", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
_USUAL_BUCKET = "meteo-data"
# Its own checkout has a scenarios/index.json of another shape.
_SCENARIO_FOLDER = "scenarios/sondecast"


def main() -> None:
    prepare_process()
    arguments = _parser().parse_args()
    _translate_variables()
    try:
        with reporting_errors():
            arguments.run(arguments)
    except click.exceptions.Exit as ending:
        sys.exit(ending.exit_code)
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:
        # As after `| head`. Python flushes once more as it ends.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)


def _translate_variables() -> None:
    """Copy windgram's environment variables to the names that Sondecast reads."""
    if all(map(os.environ.get, _S3_VARIABLES)):
        os.environ.setdefault("METEO_R2_BUCKET", _USUAL_BUCKET)
    for name in _VARIABLES:
        if value := os.environ.get(f"WINDGRAM_{name}"):
            os.environ[f"METEO_{name}"] = value


def _build(arguments: argparse.Namespace) -> None:
    from msgspec.structs import replace

    from sondecast.cli.build.run import run_build
    from sondecast.config import FILE_NAME
    from sondecast.config.file import load_config
    from sondecast.feeds import WINDGRAM_SLUGS

    config = replace(load_config(), output=str(arguments.output))
    if not Path(FILE_NAME).exists():
        # Outside the working directory, which is often committed whole to a repository.
        state = Path(os.environ.get("XDG_STATE_HOME") or "~/.local/state", "sondecast")
        config = replace(config, state=str(state))
    run_build(
        config,
        str(arguments.sites),
        WINDGRAM_SLUGS if arguments.all else [arguments.model],
        skips_ended=arguments.all,
        reference_time=arguments.reference_time,
        max_steps=arguments.max_steps,
        is_dry_run=arguments.dry_run,
        mirror=arguments.mirror,
        contract=arguments.contract,
        new_tree_contract=1,
        physics=arguments.physics,
    )


def _terrain(arguments: argparse.Namespace) -> None:
    from sondecast.cli.sites import measure_ground
    from sondecast.config.file import load_config
    from sondecast.publish.tree import Tree
    from sondecast.sites.configured import configured_sites

    path = arguments.output
    if path.is_dir() or path == arguments.sites:
        raise InputError(f"{path} cannot be the context document; choose another --output")
    launches = configured_sites(load_config(), arguments.sites)
    version = arguments.contract or Tree(path.parent).contract() or 1
    measure_ground(launches, path, version, arguments.mirror)


def _scenarios(arguments: argparse.Namespace) -> None:
    from sondecast.cli.scenarios import command

    is_foreign = Path("scenarios").exists() and not Path("scenarios/good-day.svg").exists()
    output = ["--output", _SCENARIO_FOLDER] if is_foreign else []
    command.main([arguments.action, "--contract", "1", *output], standalone_mode=False)


def _repack(_: argparse.Namespace) -> None:
    raise InputError("repack is not provided; run it once with windgram 0.9 before you switch")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="windgram",
        description="Sondecast, with the commands of windgram 0.9, and contract 1.",
        epilog="Example: windgram build --model hrrr-conus",
    )
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, purpose: str, example: str) -> argparse.ArgumentParser:
        epilog = f"Example: windgram {name} {example}"
        return commands.add_parser(name, help=purpose, description=purpose, epilog=epilog)

    build = command("build", "Build one model, or all.", "--model gfs --output data")
    build.set_defaults(run=_build)
    which = build.add_mutually_exclusive_group(required=True)
    which.add_argument("--model", metavar="SLUG", help="the model to build")
    which.add_argument("--all", action="store_true", help="every live model")
    terrain = command("terrain", "Measure the ground at each site.", "--sites sites.json")
    terrain.set_defaults(run=_terrain)
    for each, output in ((build, "data"), (terrain, "site-context.json")):
        each.add_argument(
            "--sites", type=_path, default="sites.json", help="the launch list; default: sites.json"
        )
        each.add_argument(
            "--output", type=_path, default=output, help=f"where to write; default: {output}"
        )
        each.add_argument(
            "--mirror", help="download from here: https://HOST/PATH becomes MIRROR/HOST/PATH"
        )
        each.add_argument(
            "--contract",
            type=int,
            choices=(1, 2),
            help="the documents' version; default: the tree's, or 1",
        )
    build.add_argument("--max-steps", type=_positive, metavar="N", help="only the first N steps")
    build.add_argument("--dry-run", action="store_true", help="fetch and write nothing")
    build.add_argument(
        "--reference-time", type=_instant, metavar="T", help="this run, not the newest"
    )
    build.add_argument(
        "--physics",
        choices=("classic", "corrected"),
        default="corrected",
        help="default: corrected; classic gives the numbers of windgram 0.9, faults included",
    )

    scenarios = command("scenarios", "Write or check the teaching days.", "generate")
    scenarios.set_defaults(run=_scenarios)
    scenarios.add_argument(
        "action", choices=("generate", "check"), help="write the files, or check them"
    )
    # No argument is an option to it, so any that is given reaches the explanation.
    repack = commands.add_parser("repack", help="Not provided.", prefix_chars="\0", add_help=False)
    repack.set_defaults(run=_repack)
    repack.add_argument("ignored", nargs="*")
    return parser


def _path(text: str) -> Path:
    return user_path(text).resolve()


def _positive(text: str) -> int:
    if not text.strip().isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("must be a positive integer")
    return int(text)


def _instant(text: str) -> object:
    try:
        return utc_instant(None, None, text)
    except click.BadParameter as error:
        raise argparse.ArgumentTypeError(error.message) from None
