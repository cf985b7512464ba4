"""A published tree in a local folder."""

import logging
import tempfile
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import TypeVar

import msgspec

from sondecast.contract.manifest import Manifest
from sondecast.contract.profile import ProfileHead
from sondecast.contract.versions import Version
from sondecast.errors import InputError
from sondecast.store import write_together

log = logging.getLogger(__name__)

Document = TypeVar("Document")


class Tree:
    def __init__(self, root: Path) -> None:
        self.root = root

    def site_path(self, model: str, site: str) -> Path:
        return self.root / model / "sites" / f"{site}.json"

    def manifest_path(self, model: str) -> Path:
        return self.root / model / "manifest.json"

    def check_writable(self, model: str) -> None:
        """Find out now, and not after gigabytes of downloads. Leaves nothing behind."""
        sites = self.site_path(model, "any").parent
        try:
            for folder in (sites, sites.parent):
                nearest = next(p for p in (folder, *folder.parents) if p.exists() or p.is_symlink())
                if not nearest.is_dir():
                    raise InputError(f"cannot write to {self.root}: {nearest} is not a folder")
                tempfile.TemporaryFile(dir=nearest).close()
        except OSError as error:
            raise InputError(
                f"cannot write to {self.root} ({error.strerror}); choose another --output"
            ) from error

    def manifest(self, model: str) -> Manifest | None:
        path = self.manifest_path(model)
        manifest = _read(path, Manifest)
        if manifest is None and path.exists():
            log.warning("%s is damaged, and will be written anew", path)
        return manifest

    def profile_head(self, model: str, site: str) -> ProfileHead | None:
        return self.site_document(model, site, ProfileHead)

    def site_document(self, model: str, site: str, kind: type[Document]) -> Document | None:
        """``None`` when it is absent, damaged or of another kind."""
        return _read(self.site_path(model, site), kind)

    def contract(self) -> Version | None:
        """The version of the profiles that are here, going by the one written last."""
        paths = sorted(self.root.glob("*/sites/*.json"), key=lambda path: -path.stat().st_mtime)
        heads = (_read(path, ProfileHead) for path in paths)
        return next((head.schema_version for head in heads if head), None)

    def refresh(self, name: str, content: bytes) -> None:
        """Write a file of the tree's root, unless it is already so."""
        path = self.root / name
        if not path.exists() or path.read_bytes() != content:
            write_together([(path, content)])

    def publish(self, manifest: Manifest, documents: Iterable[tuple[str, bytes]]) -> None:
        """Put every site's document in place, and then the manifest that vouches for them."""
        model = manifest.model
        sites = ((self.site_path(model, site), content) for site, content in documents)
        write_together(chain(sites, [(self.manifest_path(model), manifest.encode())]))


def _read(path: Path, kind: type[Document]) -> Document | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except (FileNotFoundError, UnicodeError, msgspec.DecodeError):
        return None
