"""What the commands that use the published dataset have in common."""

import logging
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from sondecast.cli._console import Console
from sondecast.cli._options import user_path
from sondecast.errors import InputError

if TYPE_CHECKING:
    from sondecast.config import Publish
    from sondecast.publish import Published, Tree
    from sondecast.publish.target import Target

log = logging.getLogger(__name__)

_PUBLISHED_LIST = "dataset"


@contextmanager
def launch_list(sites: str, dataset: "Published | None") -> Iterator[Path]:
    """The file that ``--sites`` names."""
    from sondecast.contract.site_list import FILE_NAME

    if sites != _PUBLISHED_LIST:
        yield user_path(sites)
        return
    if dataset is None:
        raise InputError("--sites dataset needs METEO_DATA_BASE, or `to` under [publish]")
    if (content := dataset.read(FILE_NAME)) is None:
        raise InputError(f"{dataset} has no {FILE_NAME}; give a file with --sites")
    with scratch_file(FILE_NAME, content) as path:
        yield path


@contextmanager
def scratch_file(name: str, content: bytes) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="dataset-") as folder:
        path = Path(folder, name)
        path.write_bytes(content)
        yield path


def upload_aloud(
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
