"""``sondecast publish``, ``runs-index`` and ``export-site``, which get forecasts to readers.

Other commands also use this module to upload, and to read the published launch list.
"""

import logging
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sondecast.cli import option
from sondecast.cli._arguments import (
    chosen_config,
    given,
    service_settings,
    tree_and_file,
    user_path,
)
from sondecast.cli._console import Console, counted
from sondecast.errors import InputError

if TYPE_CHECKING:
    from sondecast.config import Publish
    from sondecast.publish.published import Published
    from sondecast.publish.target import Target
    from sondecast.publish.tree import Tree

log = logging.getLogger(__name__)

_PUBLISHED_LIST = "dataset"


# --data and --models are the spellings in scripts that were written for the reference's uploader.
@click.command()
@click.option(
    "--to",
    metavar="TARGET",
    help="Where to upload: a git repository, s3://bucket/prefix or a folder.  [default: `to` "
    "under [publish]]",
)
@option.output("--data", help="The built folder to upload.  [default: data]")
@click.option(
    "--branch", metavar="NAME", help="The git branch to push to.  [default: the repository's own]"
)
@click.option(
    "--folder", metavar="PATH", help="The folder within the target to put the forecasts in."
)
@click.option(
    "--site/--no-site",
    default=None,
    help="Also send the pages, charts and maps.  [default: `site` under [publish]]",
)
@click.option(
    "--site-branch",
    metavar="NAME",
    help="The git branch for those.  [default: --branch, or else gh-pages]",
)
@option.model(help="Upload only this model; may be repeated.")
@click.option(
    "--root-only",
    "--models",
    "no_model",
    is_flag=True,
    help="Upload only the files at the top of the folder, and no model.",
)
@click.option(
    "--cache-live", metavar="V", help="The Cache-Control header on S3 for files that still change."
)
@click.option(
    "--cache-closed-months",
    metavar="V",
    help="The Cache-Control header on S3 for months of history that are complete.",
)
@option.dry_run(help="Say what would be uploaded, and upload nothing.")
@option.state
@option.config
def publish_command(
    models: tuple[str, ...], no_model: bool, is_dry_run: bool, **options: Any
) -> None:
    """Upload every model that finished building, and the history that goes with it.

    Nothing published is ever lost or replaced by something older, so it is safe to repeat, to
    kill, and to run from two machines. With --site, the pages go too, and need no server.

    \b
    Examples:
      sondecast publish --to git@github.com:club/forecasts.git --branch gh-pages
      sondecast publish --to s3://club-forecasts/weather --site
    """
    import msgspec

    from sondecast.config import Publish
    from sondecast.config.file import refuse_state_inside
    from sondecast.feeds import feed_named
    from sondecast.publish.destinations import Destinations, site_target
    from sondecast.publish.target import FolderTarget

    if models and no_model:
        raise click.UsageError("give --model or --root-only, not both")
    config = chosen_config()
    flags = {key: value for key, value in options.items() if value is not None}
    try:
        settings = Publish(**msgspec.structs.asdict(config.publish) | flags)
    except ValueError as error:
        raise click.UsageError(str(error)) from None
    refuse_state_inside(config.output, config.state)
    places = Destinations.of(config.output, config.state_folder, settings)
    if places.target is None:
        raise InputError("say where to publish: give --to, or set `to` under [publish]")
    if places.is_outbox and flags.keys() & {"to", "branch", "folder"} and not settings.site:
        raise InputError(
            f"the output {places.target} is a bucket, and is published only there; "
            "give a built folder with --output"
        )
    if isinstance(places.target, FolderTarget) and user_path(f"{settings.to}/.git").exists():
        click.echo(
            f"warning: {settings.to} is a git checkout, so files are copied but not committed; "
            "to have them committed and pushed, give its remote's address",
            err=True,
        )
    if given("output") and not (places.is_outbox or places.tree.root.exists()):
        click.echo(f"There is no folder {places.tree} yet.", err=True)
    built = places.tree.models()
    chosen = [slug if slug in built else feed_named(slug).slug for slug in models]
    chosen = [] if no_model else list(dict.fromkeys(chosen)) or built
    if settings.site:
        site_target(config.state_folder, settings)  # Its faults are told before any upload.
    upload_and_report(places.tree, places.target, settings, chosen, is_dry_run)
    if settings.site:
        from sondecast.web.site import publish_site

        console, config = Console(), msgspec.structs.replace(config, publish=settings)
        target, changed = publish_site(config, console.progress, is_dry_run)
        verb = "Would publish" if is_dry_run else "Published"
        done = f"{verb} the site to {target}: {counted(changed, 'file', 'files')} changed."
        console.say(done if changed else f"The site at {target} is up to date.")


@click.command()
@option.output(
    metavar="PATH",
    help="The built folder, or the file to write if its name ends in .json.  [default: data]",
)
@option.state
@option.config
def runs_index_command() -> None:
    """Rebuild runs.json from the manifests, those of the published dataset included.

    `build` and `publish` keep it current, so this is for a tree that was changed by other means.

    \b
    Example:
      sondecast runs-index --output data/runs.json
    """
    from sondecast.contract import runs
    from sondecast.publish.destinations import Destinations
    from sondecast.publish.published import latest_stamps, run_index
    from sondecast.storage.outputs import RUN_INDEX, check_output

    config = chosen_config()
    root, name = tree_and_file(config.output, runs.FILE_NAME)
    places = Destinations.of(root, config.state_folder, config.publish)
    tree, dataset = places.tree, places.dataset
    if places.is_outbox and places.target:
        upload_and_report(tree, places.target, config.publish, [])
        return
    if not (dataset or tree.root.is_dir()):
        raise InputError(f"there is no folder {tree}; give a built tree with --output")
    stamps = latest_stamps(tree.run_stamps(), dataset.run_stamps() if dataset else {})
    check_output(tree.root / name, RUN_INDEX)
    tree.refresh(name, run_index(stamps))
    click.echo(f"Indexed {len(stamps)} model(s) in {tree.root / name}.")


@click.command()
@option.config
@option.published
@click.option("--to", default="site", show_default=True, metavar="D", help="The folder to write.")
def export_site_command(to: str) -> None:
    """Write the board, the launches' pages and charts, and the map as static files.

    They work from any folder of any web host. Run it again after each build: it renews its own
    files, and touches no other.

    \b
    Example:
      sondecast export-site --output data --to site
    """
    from sondecast.web.backend import Backend
    from sondecast.web.export import export_site

    if "://" in to or not to.strip():
        raise click.BadParameter("give a folder, and upload that afterwards", param_hint="--to")
    settings = service_settings()
    done = export_site(Backend(settings.config, settings.output), user_path(to))
    click.echo(
        f"Wrote {done.written} files in {to}, which has {done.files} of ours in "
        f"{done.size_bytes / 2**20:.1f} MiB. "
        f"To look at it: python3 -m http.server --bind 127.0.0.1 --directory {to}"
    )


@contextmanager
def launch_list(sites: str, dataset: "Published | None") -> Iterator[Path]:
    """Yield the file that ``--sites`` names. The published list is fetched to a temporary file."""
    from sondecast.contract.site_list import FILE_NAME

    if sites != _PUBLISHED_LIST:
        yield user_path(sites)
        return
    if dataset is None:
        raise InputError("--sites dataset needs METEO_DATA_BASE, or `to` under [publish]")
    if (content := dataset.read(FILE_NAME)) is None:
        raise InputError(f"{dataset} has no {FILE_NAME}; give a file with --sites")
    with tempfile.TemporaryDirectory(prefix="dataset-") as folder:
        path = Path(folder, FILE_NAME)
        path.write_bytes(content)
        yield path


def upload_and_report(
    tree: "Tree",
    target: "Target",
    settings: "Publish",
    models: Sequence[str],
    is_dry_run: bool = False,
) -> None:
    from sondecast.contract import runs
    from sondecast.publish.upload import Upload

    console = Console()
    with console.progress(f"Models to {target}", len(models)) as on_model:
        done = Upload(tree, target, settings, is_dry_run, on_model).run(models)
    verb = "Would publish" if is_dry_run else "Published"
    for model in models:
        count = len(done.files.get(model, ()))
        if flaw := done.unfinished.get(model):
            log.warning("%s is left out until it is built again: %s", model, flaw)
        elif model in done.runs:
            ending = "" if is_dry_run else f"; {runs.FILE_NAME} advanced"
            console.say(f"{verb} {count + 1} objects for {model}{ending}.")
        elif count:
            console.say(f"{verb} {count} history objects for {model}; its published run stays.")
        else:
            console.say(f"No new {model} output to upload.")
    root_files = done.files.get("", set()) - ({runs.FILE_NAME} if done.runs else set())
    if root_files:
        console.say(f"{verb} {', '.join(sorted(root_files))}.")
    elif not models:
        console.say(f"Nothing new in {tree} to upload.")
