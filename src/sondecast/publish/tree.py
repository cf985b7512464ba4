"""A published tree in a local folder."""

import tempfile
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from sondecast.contract import catalogue, runs
from sondecast.contract.history import HistoryIndex, index_path
from sondecast.contract.maps import MAP_KINDS
from sondecast.contract.profile import ProfileHead
from sondecast.contract.runs import RunIndex
from sondecast.contract.versions import Version
from sondecast.errors import InputError
from sondecast.publish.archive import Archive
from sondecast.publish.change import Change, changing_alone
from sondecast.publish.published import (
    DatasetError,
    ManifestHead,
    Published,
    catalogue_order,
    decoded,
    latest_stamps,
    manifest_name,
    run_index,
    site_name,
)
from sondecast.storage.folder import Folder
from sondecast.storage.outputs import CATALOGUE, RUN_INDEX, check_output

TRANSFERS_AT_ONCE = 8


class Tree(Published):
    def __init__(self, root: Path) -> None:
        self.root, self._folder = root, Folder(root)

    def __str__(self) -> str:
        return str(self.root)

    def read(self, name: str) -> bytes | None:
        with suppress(NotADirectoryError):
            return self._folder.read(name)
        return None

    def folders(self) -> list[str]:
        return sorted(path.parent.name for path in self.root.glob("*/manifest.json"))

    def models(self) -> list[str]:
        """Those that have a manifest, in the catalogue's order."""
        return catalogue_order(name for name in self.folders() if name not in MAP_KINDS)

    def sizes(self, folder: str) -> dict[str, int]:
        """Of every file below it, by name."""
        return {name: info.size_bytes for name, info in self._folder.files_under(folder).items()}

    def site_path(self, model: str, site: str) -> Path:
        return self.root / site_name(model, site)

    def manifest_path(self, model: str) -> Path:
        return self.root / manifest_name(model)

    def check_writable(self, model: str) -> None:
        """Find out now, and not after gigabytes of downloads. Leaves nothing behind."""
        sites = self.site_path(model, "any").parent
        try:
            for folder in (sites, sites.with_name("history"), sites.parent, self.root):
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

    def changing(self) -> AbstractContextManager[Change]:
        """Other writers wait. Nothing shows until the block ends, and nothing if it raises."""
        return changing_alone(self.root)

    def refresh(self, name: str, content: bytes) -> None:
        """Write a file, unless it is already so."""
        with self.changing() as change:
            change.refresh(name, content)

    def index_runs(self, dataset: Published | None = None) -> None:
        """Rebuild ``runs.json``. It keeps what the dataset has of other models, or later."""
        elsewhere = dataset and dataset.document(runs.FILE_NAME, RunIndex)
        with self.changing() as change:
            stamps = latest_stamps(self.run_stamps(), elsewhere.runs if elsewhere else {})
            change.refresh(runs.FILE_NAME, run_index(stamps))

    def adopt_documents(self, dataset: Published, model: str) -> None:
        """Copy a model's documents if the dataset's are later, for a build that rolls them on."""
        name = manifest_name(model)
        manifest = dataset.read(name)
        if not manifest or not (theirs := decoded(manifest, ManifestHead)):
            return
        with self.changing() as change, ThreadPoolExecutor(TRANSFERS_AT_ONCE, "adopt") as pool:
            if theirs.replaces(self.document(name, ManifestHead)):
                names = [site_name(model, site.slug) for site in theirs.sites]
                for site, document in zip(names, pool.map(dataset.read, names), strict=True):
                    if document:
                        change.put(site, document)
                change.put(name, manifest)

    def adopt_archives(self, dataset: Published, names: Iterable[str]) -> None:
        """Take in what is published of these months, so that ours can be copied over them."""
        with ThreadPoolExecutor(TRANSFERS_AT_ONCE, "adopt") as pool:
            list(pool.map(lambda name: self._adopt_archive(dataset, name), names))

    def _adopt_archive(self, dataset: Published, name: str) -> None:
        index = dataset.read(index_path(name))
        if self._has_members(name, index) or not (content := dataset.read(name)):
            return
        if not content.startswith(b"\x1f\x8b"):
            raise DatasetError(
                f"{dataset}/{name} is not a gzip archive; it must be served as "
                "application/gzip with no Content-Encoding"
            )
        merged = Archive.of(name, content, index)
        with self.changing() as change:
            merged.merge(Archive.of(name, self.read(name), self.read(index_path(name))))
            change.refresh(name, merged.content())
            change.refresh(index_path(name), merged.index())

    def _has_members(self, name: str, index: bytes | None) -> bool:
        """Whether our archive begins with all that another edition's index lists."""
        theirs, ours = decoded(index, HistoryIndex), self.document(index_path(name), HistoryIndex)
        if not (theirs and ours and (self.root / name).exists()):
            return False
        return ours.members[: len(theirs.members)] == theirs.members
