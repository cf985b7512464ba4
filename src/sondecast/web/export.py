"""The site as plain files, for a host that runs nothing."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from sondecast.bucket import is_bucket
from sondecast.errors import InputError
from sondecast.store import locked, write_atomically
from sondecast.web import assets
from sondecast.web.app import SECTIONS, pages_of
from sondecast.web.backend import Backend
from sondecast.web.changes import manifest_tags
from sondecast.web.shell import render_page

_MARK = ".sondecast-site"
_OWN_FOLDERS = ("api", "charts", "data", "static")


@dataclass(frozen=True)
class Exported:
    files: int
    size_bytes: int


def export_site(backend: Backend, folder: Path) -> Exported:
    """Brings an earlier export up to date. Files of the owner's, such as CNAME, stay."""
    _check_places(backend, folder)
    sizes: dict[Path, int] = {}
    with locked(folder):
        write_atomically(folder / _MARK, b"`sondecast export-site` may replace this site.\n")
        for name, content in _files(backend):
            path = folder / name
            sizes[path] = len(content)
            # An untouched file is one that rsync need not send.
            if not (path.is_file() and path.read_bytes() == content):
                write_atomically(path, content)
        for own in _OWN_FOLDERS:
            for path in sorted((folder / own).rglob("*"), reverse=True):
                if path.is_file() and path not in sizes:
                    path.unlink()
                elif path.is_dir() and not path.is_symlink() and not any(path.iterdir()):
                    path.rmdir()
    return Exported(len(sizes), sum(sizes.values()))


def _files(backend: Backend) -> Iterator[tuple[str, bytes]]:
    """What a file refers to comes before it."""
    for name, content in assets.contents().items():
        if not name.endswith(".html"):
            yield assets.address(name), content
    for export in filter(None, (section.export for section in SECTIONS)):
        yield from export(backend)
    pages = pages_of(SECTIONS)
    # A copy with no map will never gain one, so nothing leads there.
    tabs = [it for it in pages if it.name != "map" or "propagation" in manifest_tags(backend)]
    for page in pages:
        if not page.needs_server:
            html = render_page(page, tabs, backend.config, has_server=False)
            yield f"{page.path}index.html", html


def _check_places(backend: Backend, folder: Path) -> None:
    if not manifest_tags(backend):
        raise InputError(
            f"there is no forecast in {backend.output}; run `sondecast build`, "
            "or name the tree that it wrote with --output"
        )
    if not is_bucket(backend.output):
        tree, site = Path(backend.output).resolve(), folder.resolve()
        if site.is_relative_to(tree) or tree.is_relative_to(site):
            raise InputError(f"{folder} and the tree {backend.output} overlap; choose another --to")
    if not folder.exists():
        return
    is_ours = folder.is_dir() and (
        (folder / _MARK).exists() or all(path.name[0] == "." for path in folder.iterdir())
    )
    # Clearing out a linked folder would delete someone else's files.
    if not is_ours or any((folder / own).is_symlink() for own in _OWN_FOLDERS):
        raise InputError(f"{folder} holds other files; give --to a new or empty folder")
