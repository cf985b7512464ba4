"""Where a command writes, where that is uploaded to, and where the published state is read."""

import hashlib
import os
import re
from dataclasses import dataclass
from pathlib import Path

from sondecast import bucket
from sondecast.config import Publish, is_remote
from sondecast.errors import InputError
from sondecast.publish.published import Published
from sondecast.publish.target import FolderTarget, Target
from sondecast.publish.tree import Tree


@dataclass(frozen=True)
class Places:
    tree: Tree
    target: Target | None
    dataset: Published | None
    is_outbox: bool
    """The output is a bucket: the tree only gathers what is then uploaded."""

    @classmethod
    def of(cls, output: str, state: Path, settings: Publish) -> "Places":
        target: Target | None
        if is_outbox := bucket.is_bucket(output):
            key = hashlib.sha256(f"{bucket.endpoint()} {output}".encode()).hexdigest()[:16]
            tree, target = Tree(state / "outbox" / key), _target(output, state, settings)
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
            raise InputError(f"the data base {base!r} is not an address like https://host/data")
        return cls(tree, target, WebDataset(base), is_outbox)


def _bucket_in_environment() -> str | None:
    if name := os.environ.get("METEO_R2_BUCKET"):
        return f"s3://{name}"
    if os.environ.get("METEO_S3_ENDPOINT") and not os.environ.get("METEO_DATA_BASE"):
        raise InputError("METEO_S3_ENDPOINT is set, so set METEO_R2_BUCKET to the bucket's name")
    return None


def _target(to: str, state: Path, settings: Publish) -> Target:
    if bucket.is_bucket(to):
        from sondecast.publish.bucket_target import BucketTarget

        return BucketTarget(to)
    folder = None if is_remote(to) else Path(to).expanduser()
    if folder and folder.suffix != ".git" and not (folder / "HEAD").is_file():
        if settings.branch:
            raise InputError(f"{to} is not a bare git repository, so it has no branch to take")
        return FolderTarget(folder / (settings.folder or ""))
    from sondecast.publish.git_target import GitTarget

    remote = str(folder.absolute()) if folder else to
    return GitTarget(remote, state, settings.branch, settings.folder)
