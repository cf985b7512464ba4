"""Where a command writes, where it uploads, and where it reads what is already published."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from sondecast.config import Publish
from sondecast.config.file import is_remote, refuse_state_inside
from sondecast.contract.manifest import manifest_name
from sondecast.errors import InputError, plain_address
from sondecast.feeds import FEEDS
from sondecast.publish.published import DatasetError, MixingError, Published
from sondecast.publish.target import BucketTarget, FolderTarget, RemoteTarget, Target
from sondecast.publish.tree import ROOT_FILES, UNCHECKED, Tree
from sondecast.storage import is_bucket
from sondecast.storage.bucket import BucketError, endpoint
from sondecast.storage.cache import hashed_name

_PLAIN_PATH = re.compile(r"\w[\w.-]*(/\w[\w.-]*)*", re.ASCII)
_PAGES_BRANCH = "gh-pages"

Answer = TypeVar("Answer")


@dataclass(frozen=True)
class Destinations:
    """A command's local ``tree``, the ``target`` of its uploads, and the ``dataset`` to consult.

    Make one for each command or job, as a target remembers what it has read.
    """

    tree: Tree
    target: Target | None
    dataset: Published | None
    is_outbox: bool
    """The output is a bucket: the tree only gathers what is then uploaded."""

    @cached_property
    def dataset_for_builds(self) -> Published | None:
        """The dataset, made harmless if it fails, unless the output itself is a bucket.

        A folder's forecast is useful by itself, so a failing target must not stop it.
        """
        if self.target and self.dataset is self.target and not self.is_outbox:
            return _FallibleDataset(self.target, self.tree)
        return self.dataset

    @property
    def target_failure(self) -> Exception | None:
        """The target's error, if the builds went on without it."""
        dataset = self.dataset_for_builds
        return dataset.failure if isinstance(dataset, _FallibleDataset) else None

    @classmethod
    def of(cls, output: str, state: Path, settings: Publish) -> "Destinations":
        """Work out the destinations from the output, the settings and the environment."""
        target: Target | None
        if is_outbox := is_bucket(output):
            key = hashed_name(f"{endpoint()} {output}")[:16]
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
        if not re.match(r"(?i)https?://", base):
            raise InputError(
                f"the data base {plain_address(base)!r} is not an address like https://host/data"
            )
        return cls(tree, target, _WebDataset(base), is_outbox)


class _FallibleDataset(Published):
    """A target as a build consults it. If it fails, it reads as empty from then on.

    That loses nothing, since an upload merges history.
    """

    def __init__(self, target: Published, tree: Tree) -> None:
        self._target, self._tree, self.location = target, tree, target.location
        self.failure: Exception | None = None

    def read(self, name: str) -> bytes | None:
        return self._ask(lambda: self._target.read(name))

    def folders(self) -> list[str]:
        return self._ask(self._target.folders) or []

    def lends_history(self, model: str, is_synthetic: bool) -> bool:
        with suppress(MixingError):
            return super().lends_history(model, is_synthetic)
        return False

    def _ask(self, question: Callable[[], Answer]) -> Answer | None:
        if self.failure:
            return None
        try:
            return question()
        except (DatasetError, BucketError, OSError) as error:
            self.failure = error
        if not self._tree.models():
            self._tree.refresh(UNCHECKED, b"")
        return None


class _WebDataset(Published):
    def __init__(self, base: str) -> None:
        from sondecast.reader.sources import open_source

        self.location, self._source = base.rstrip("/"), open_source(base)
        self._is_readable = False

    def read(self, name: str) -> bytes | None:
        """Return a file, or ``None`` if the host lacks it.

        A public bucket that may not be listed answers 403 for such a file. So does a private one
        for every file, and to take that for an empty dataset would lose its history.
        """
        with suppress(PermissionError):
            return self._answer(name)
        for other in (*ROOT_FILES, *map(manifest_name, FEEDS)):
            if self._is_readable:
                break
            with suppress(PermissionError):
                self._answer(other)
        if not self._is_readable:
            raise DatasetError(
                f"{self} answers 403 for every file; make it readable or, if nothing is "
                "published there yet, build once without its address"
            )
        return None

    def _answer(self, name: str) -> bytes | None:
        from sondecast.reader import AbsentError, ReadError
        from sondecast.wire import FetchError

        try:
            content = self._source.read(name)
        except ReadError as error:
            answer = error.__context__ if isinstance(error.__context__, FetchError) else None
            if answer and answer.headers.get("cf-mitigated") == "challenge":
                raise DatasetError(
                    f"{self} answers with Cloudflare's challenge; let this machine past it"
                ) from error
            if answer and answer.status == 403:
                raise PermissionError(name) from error
            if isinstance(error, AbsentError):
                return None
            raise DatasetError(f"cannot read the published dataset: {error}") from error
        if content.lstrip().startswith(b"<"):
            raise DatasetError(
                f"{self}/{name} is a web page; check the address, "
                "and have the host answer 404 for a file that it lacks"
            )
        self._is_readable = True
        return content


def _bucket_in_environment() -> str | None:
    if name := os.environ.get("METEO_R2_BUCKET"):
        return f"s3://{name}"
    if os.environ.get("METEO_S3_ENDPOINT") and not os.environ.get("METEO_DATA_BASE"):
        raise InputError("METEO_S3_ENDPOINT is set, so set METEO_R2_BUCKET to the bucket's name")
    return None


def site_target(state: Path, settings: Publish) -> FolderTarget | RemoteTarget:
    """Return where the site goes: beside the documents, or in git to a branch of its own."""
    if not (to := settings.to or _bucket_in_environment()):
        raise InputError("say where the site goes: give --to, or set `to` under [publish]")
    beside = _target(to, state, settings)
    branch = settings.site_branch or settings.branch or _PAGES_BRANCH
    is_git = not isinstance(beside, FolderTarget | BucketTarget)
    if branch == settings.branch or not (is_git or settings.site_branch):
        return beside
    # With a cache of its own, as each upload clears away all but its own branch.
    own = _target(to, state / "site", Publish(branch=branch), keeps_history=False)
    own.location += f", branch {branch}"
    return own


def _target(
    to: str, state: Path, settings: Publish, keeps_history: bool = True
) -> FolderTarget | RemoteTarget:
    """Return the target that ``to`` names: a folder, a bucket or a git repository."""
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
    from sondecast.publish.git import GitTarget

    return GitTarget(
        str(path.absolute()) if path else to, state, settings.branch, folder, keeps_history
    )
