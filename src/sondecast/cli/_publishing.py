"""What the commands that upload have in common."""

import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING

from sondecast.cli._console import Console

if TYPE_CHECKING:
    from sondecast.config import Publish
    from sondecast.publish import Tree
    from sondecast.publish.target import Target

log = logging.getLogger(__name__)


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
