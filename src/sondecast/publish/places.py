"""Where a command writes, where that is uploaded to, and where the published state is read."""

import hashlib
import os
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from sondecast.config import Publish, is_remote, refuse_state_inside
from sondecast.errors import InputError, plain_address
from sondecast.publish.fallible import FallibleDataset
from sondecast.publish.published import Published
from sondecast.publish.target import BucketTarget, FolderTarget, Target
from sondecast.publish.tree import Tree
from sondecast.storage import is_bucket
from sondecast.storage.bucket import endpoint

_PLAIN_PATH = re.compile(r"\w[\w.-]*(/\w[\w.-]*)*", re.ASCII)


@dataclass(frozen=True)
class Places:
    """Make one for each command or job: a target remembers what it has read."""

    tree: Tree
    target: Target | None
    dataset: Published | None
    is_outbox: bool
    """The output is a bucket: the tree only gathers what is then uploaded."""

    @cached_property
    def dataset_for_builds(self) -> Published | None:
        """Where the output is a forecast in itself, a failing target does not stop it."""
        if self.target and self.dataset is self.target and not self.is_outbox:
            return FallibleDataset(self.target, self.tree)
        return self.dataset

    @property
    def target_failure(self) -> Exception | None:
        """What the builds went on in spite of."""
        dataset = self.dataset_for_builds
        return dataset.failure if isinstance(dataset, FallibleDataset) else None

    @classmethod
    def of(cls, output: str, state: Path, settings: Publish) -> "Places":
        target: Target | None
        if is_outbox := is_bucket(output):
            key = hashlib.sha256(f"{endpoint()} {output}".encode()).hexdigest()[:16]
            tree, target = Tree(state / "outbox" / key), _target(output, state, Publish())
        elif is_remote(output):
            raise InputError(
                "the output must be a folder or s3://bucket/prefix; "
                "for git, build in a folder and use `sondecast publish`"
            )
        else:
            tree, to = Tree(Path(output).expanduser()), settings.to or _bucket_in_environment()
            target = _target(to, state, settings) if to else None
        if isinstance(target, FolderTarget) and target.tree.root.resolve() == tree.root.resolve():
            raise InputError(f"{tree} is both the output and the place to publish it; change one")
        if not (base := os.environ.get("METEO_DATA_BASE")):
            return cls(tree, target, target, is_outbox)
        from sondecast.publish.web_dataset import WebDataset

        if not re.match(r"(?i)https?://", base):
            raise InputError(
                f"the data base {plain_address(base)!r} is not an address like https://host/data"
            )
        return cls(tree, target, WebDataset(base), is_outbox)


def _bucket_in_environment() -> str | None:
    if name := os.environ.get("METEO_R2_BUCKET"):
        return f"s3://{name}"
    if os.environ.get("METEO_S3_ENDPOINT") and not os.environ.get("METEO_DATA_BASE"):
        raise InputError("METEO_S3_ENDPOINT is set, so set METEO_R2_BUCKET to the bucket's name")
    return None


def _target(to: str, state: Path, settings: Publish) -> Target:
    folder = (settings.folder or "").removeprefix("./").strip("/")
    folder = "" if folder == "." else folder
    for what, text in (("branch", settings.branch), ("folder", folder)):
        if text and (not _PLAIN_PATH.fullmatch(text) or ".." in text):
            raise InputError(f"the {what} {text!r} must be a plain name, like forecasts")
    path = None if is_remote(to) else Path(to).expanduser()
    is_folder = path and path.suffix != ".git" and not (path / "HEAD").is_file()
    if settings.branch and (is_folder or is_bucket(to)):
        raise InputError(
            f"{plain_address(to)} is not a bare git repository, so it has no branch to take"
        )
    if path and is_folder:
        refuse_state_inside(str(path / folder), state)
        return FolderTarget(path / folder)
    if is_bucket(to):
        return BucketTarget(f"{to.rstrip('/')}/{folder}")
    from sondecast.publish.git_target import GitTarget

    return GitTarget(str(path.absolute()) if path else to, state, settings.branch, folder)
