"""The published tree in a local folder, and all-or-nothing changes to it.

Made-up weather and real weather are kept out of each other's tree.
"""

import itertools
import logging
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sondecast.contract import catalogue, runs
from sondecast.contract.encoding import Version
from sondecast.contract.history import HistoryIndex, index_path
from sondecast.contract.manifest import manifest_name, site_name
from sondecast.contract.maps import MAP_KINDS
from sondecast.contract.observation import ObservationDocument
from sondecast.contract.profile import ProfileHead
from sondecast.contract.runs import RunIndex
from sondecast.errors import InputError
from sondecast.publish import published
from sondecast.publish.archive import MonthArchive
from sondecast.storage import in_parallel
from sondecast.storage.files import decoded, locked, write_atomically, write_durably
from sondecast.storage.folder import Folder
from sondecast.storage.outputs import CATALOGUE, RUN_INDEX, check_output

_STAGING = ".staging"
ROOT_FILES = ("models.json", "sites.json", "site-context.json")

UNCHECKED = ".contract-unchecked"
"""In a tree that was begun without sight of the target, and so may have another contract."""

log = logging.getLogger(__name__)


class Change:
    """Files that are prepared aside, and then put in place together by ``apply``."""

    def __init__(self, tree: "Tree") -> None:
        self._tree, self._root, self._staging = tree, tree.root, tree.root / _STAGING
        self._renames: list[tuple[Path, Path]] = []
        self._appends: list[tuple[Path, int, bytes]] = []
        self._numbers = itertools.count()

    def put(self, name: str, content: bytes) -> None:
        """Prepare a file. Files appear in the order in which they were put."""
        staged, path = self._staging / str(next(self._numbers)), self._root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        self._staging.mkdir(exist_ok=True)
        write_durably(staged, content)
        self._renames.append((staged, path))

    def refresh(self, name: str, content: bytes) -> None:
        """Prepare a file, unless it already has this content."""
        if self._tree.read(name) != content:
            self.put(name, content)

    def archive(self, name: str, lines: list[bytes]) -> None:
        """Add the lines to that month's archive as one member, unless it has them."""
        path = self._root / name
        if path.exists():
            with path.open("rb", buffering=0) as file:
                archive = MonthArchive(name, file, self._tree.read(index_path(name)))
                archive.add(lines)
            if archive.added or archive.kept_bytes < archive.size:
                self._appends.append((path, archive.kept_bytes, bytes(archive.added)))
        else:
            archive = MonthArchive.of(name, None, None)
            archive.add(lines)
            self.put(name, archive.content())
        self.refresh(index_path(name), archive.index())

    def apply(self) -> None:
        """Append to the archives, and then rename the prepared files into place.

        Only the appends can still find the disk full, so they go first, and are undone if they
        fail.
        """
        for done, (path, offset, content) in enumerate(self._appends, 1):
            try:
                with path.open("ab") as file:
                    file.truncate(offset)
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
            except BaseException:
                for begun, kept_bytes, _ in self._appends[:done]:
                    with suppress(OSError):
                        os.truncate(begun, kept_bytes)
                raise
        for staged, path in self._renames:
            staged.replace(path)


class Tree(published.Published):
    """The output folder that builds write to."""

    def __init__(self, root: Path) -> None:
        self.root, self.location = root, str(root)

    def read(self, name: str) -> bytes | None:
        with suppress(FileNotFoundError, NotADirectoryError):
            return (self.root / name).read_bytes()
        return None

    def month(self, name: str) -> MonthArchive:
        """Read a month's archive, which is empty if it is absent."""
        return MonthArchive.of(name, self.read(name), self.read(index_path(name)))

    def folders(self) -> list[str]:
        return sorted(path.parent.name for path in self.root.glob("*/manifest.json"))

    def models(self) -> list[str]:
        """List the models that have a manifest, in the catalogue's order."""
        return published.catalogue_order(name for name in self.folders() if name not in MAP_KINDS)

    def sizes(self, folder: str) -> dict[str, int]:
        """Return the size of every file below a folder, by name."""
        files = Folder(self.root).files_under(folder)
        return {name: info.size_bytes for name, info in files.items()}

    def check_writable(self, model: str) -> None:
        """Raise ``InputError`` if a model cannot be written, before gigabytes are downloaded."""
        own = self.root / model
        try:
            for folder in (own / "sites", own / "history", own, self.root):
                nearest = next(p for p in (folder, *folder.parents) if p.exists() or p.is_symlink())
                if not nearest.is_dir():
                    raise InputError(f"cannot write to {self.root}: {nearest} is not a folder")
                tempfile.TemporaryFile(dir=nearest).close()
            check_output(self.root / catalogue.FILE_NAME, CATALOGUE)
            check_output(self.root / runs.FILE_NAME, RUN_INDEX)
        except OSError as error:
            raise InputError(
                f"cannot write to {self.root} ({error.strerror}); choose another --output"
            ) from error

    def contract(self) -> Version | None:
        paths = sorted(self.root.glob("*/sites/*.json"), key=lambda path: -path.stat().st_mtime)
        heads = (decoded(path.read_bytes(), ProfileHead) for path in paths)
        return next((head.schema_version for head in heads if head), None)

    @contextmanager
    def changing(self) -> Iterator[Change]:
        """Change the tree while other writers wait.

        Nothing shows until the block ends, and nothing at all if it raises.
        """
        with locked(self.root):
            # What a killed writer left is cleared away.
            shutil.rmtree(self.root / _STAGING, ignore_errors=True)
            try:
                yield (change := Change(self))
                change.apply()
            finally:
                shutil.rmtree(self.root / _STAGING, ignore_errors=True)

    def refresh(self, name: str, content: bytes) -> None:
        """Write a file, unless it already has this content."""
        with self.changing() as change:
            change.refresh(name, content)

    def index_runs(self, dataset: published.Published | None = None) -> None:
        """Rebuild ``runs.json``, keeping the dataset's entries for other models and later runs."""
        elsewhere = dataset and dataset.document(runs.FILE_NAME, RunIndex)
        with self.changing() as change:
            stamps = published.latest_stamps(self.run_stamps(), elsewhere.runs if elsewhere else {})
            change.refresh(runs.FILE_NAME, published.run_index(stamps))

    def adopt_documents(self, dataset: published.Published, model: str) -> None:
        """Copy a model's documents if the dataset's are later, for a build that extends them."""
        name = manifest_name(model)
        manifest = dataset.read(name)
        if not manifest or not (theirs := decoded(manifest, published.ManifestHead)):
            return
        with self.changing() as change:
            if theirs.replaces(self.document(name, published.ManifestHead)):
                names = [site_name(model, site.slug) for site in theirs.sites]
                for site, document in zip(names, in_parallel(dataset.read, names), strict=True):
                    if document:
                        change.put(site, document)
                change.put(name, manifest)

    def adopt_archives(self, dataset: published.Published, names: Iterable[str]) -> None:
        """Merge the published archives of these months into ours, which may then replace them."""
        in_parallel(lambda name: self._adopt_archive(dataset, name), names)

    def _adopt_archive(self, dataset: published.Published, name: str) -> None:
        index = dataset.read(index_path(name))
        if self._has_members(name, index) or not (content := dataset.read(name)):
            return
        if not content.startswith(b"\x1f\x8b"):
            raise published.DatasetError(
                f"{dataset}/{name} is not a gzip archive; it must be served as "
                "application/gzip with no Content-Encoding"
            )
        merged = MonthArchive.of(name, content, index)
        with self.changing() as change:
            merged.merge(self.month(name))
            change.refresh(name, merged.content())
            change.refresh(index_path(name), merged.index())

    def _has_members(self, name: str, index: bytes | None) -> bool:
        """Tell whether our archive begins with all that another copy's index lists."""
        theirs, ours = decoded(index, HistoryIndex), self.document(index_path(name), HistoryIndex)
        if not (theirs and ours and (self.root / name).exists()):
            return False
        return ours.members[: len(theirs.members)] == theirs.members


def admit(tree: Tree, model: str, is_synthetic: bool) -> None:
    """Make the tree ready for a model's weather.

    Real weather deletes any that is made up. Made-up weather raises ``MixingError`` if the tree
    holds real weather.
    """
    held = tree.synthetic_by_model()
    if is_synthetic:
        if reason := published.mixing(tree, held, model, is_synthetic):
            raise published.MixingError(reason)
    elif any(held.values()):
        with tree.changing():
            # Another build may have done it meanwhile.
            rehearsed = [name for name, mark in tree.synthetic_by_model().items() if mark]
            for name in rehearsed:
                _discard(tree, name)
        tree.index_runs()
        if rehearsed:
            log.warning("%s: real weather replaces the made-up %s", tree, ", ".join(rehearsed))


def _discard(tree: Tree, model: str) -> None:
    """Delete a model's made-up weather.

    The manifest goes after the history, so that the next build finishes what is cut short.
    """
    for archive in (tree.root / model).glob("history/*/*.jsonl.gz"):
        _keep_only_real(tree, model, archive)
    (tree.root / manifest_name(model)).unlink()
    for document in (tree.root / model).glob("sites/*.json"):
        if published.is_marked(document.read_bytes()):
            document.unlink()


def _keep_only_real(tree: Tree, model: str, path: Path) -> None:
    """Rewrite an archive with only the real runs from before the rehearsal.

    The first release marked no archived measurement, so a marked document's period is dropped too.
    """
    name = path.relative_to(tree.root).as_posix()
    measured = tree.site_document(model, path.parent.name, ObservationDocument)
    since = measured.observed.first_observed_at if measured and measured.synthetic else None
    real = tree.month(name).without(
        lambda member, lines: (
            any(map(published.is_marked, lines))
            or bool(since and member.first_observed_at and member.first_observed_at >= since)
        )
    )
    # An index that outlived its archive would vouch for the wrong bytes.
    (tree.root / index_path(name)).unlink(missing_ok=True)
    if real.members:
        write_atomically(path, real.content())
        write_atomically(tree.root / index_path(name), real.index())
    else:
        path.unlink()
