"""Writes the site as plain files, for a host that runs nothing."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from secrets import token_hex

from msgspec.structs import replace

import sondecast
from sondecast.config.file import refuse_state_inside
from sondecast.errors import InputError
from sondecast.publish.site import LEDGER, MADE_UP
from sondecast.storage import is_bucket
from sondecast.storage.files import locked
from sondecast.storage.outputs import WrittenFiles, digest_of
from sondecast.web.app import SECTIONS, pages_of
from sondecast.web.backend import Backend, Section
from sondecast.web.changes import manifest_tags
from sondecast.web.languages import messages_script, script_name
from sondecast.web.maps import map_stores
from sondecast.web.pages import exported_languages, render_page, static_address, static_files
from sondecast.web.soaring.board import board_index
from sondecast.web.soaring.snapshot import current_snapshot

# The first release left this mark, and no list. These are the names that it wrote.
_FIRST_MARK = b"`sondecast export-site` may replace this site.\n"
_FIRST_NAMES = re.compile(
    r"(?:(?:launch|map|guide)/)?index\.html|static/[0-9a-f]{10}/.+"
    r"|api/(?:board|guide)\.json|api/(?:board|guide|launches|runs|propagation)/.+\.(?:json|svg)"
    r"|charts/[\w-]+/[\w-]+/(?:[\d-]{10}|today|tomorrow)[.\w]*\.svg"
    r"|data/propagation/(?:hours|radar)/.+\.png"
)


@dataclass(frozen=True)
class Exported:
    """The size of an export, and how many of its files had to be written."""

    files: int
    size_bytes: int
    written: int
    """The rest were already so."""


def export_site(backend: Backend, folder: Path) -> Exported:
    """Write the site to ``folder``, or bring an earlier export there up to date.

    No other file is replaced or deleted.
    """
    _check_places(backend, folder)
    with locked(folder):
        ledger, pages = _ledger_of(folder), dict(_pages(backend))
        for name, html in pages.items():
            ledger.check(name, html)
        # What a file refers to comes before it.
        for name, content in static_files().items():
            if not name.endswith(".html"):
                ledger.put(static_address(name), content)
        for language in exported_languages(backend.config.web)[1:]:
            ledger.put(static_address(script_name(language)), messages_script(language))
        for section in SECTIONS:
            _export_section(backend, section, ledger)
        for name, html in pages.items():
            ledger.put(name, html)
        if is_made_up(backend):
            ledger.put(MADE_UP, b"This site shows made-up weather. It is not a forecast.\n")
        ledger.finish()
    return Exported(len(ledger.sizes), sum(ledger.sizes.values()), ledger.written)


def is_made_up(backend: Backend) -> bool:
    """Return whether all of the weather that the site would show is synthetic."""
    index = board_index(current_snapshot(backend), backend.now())
    maps = (store.manifest() for store in backend.part(map_stores).values())
    return all(it.synthetic for it in (index if index.runs else None, *maps) if it)


def _ledger_of(folder: Path) -> WrittenFiles:
    ledger = WrittenFiles(file := folder / LEDGER)
    if file.is_file() and file.read_bytes() == _FIRST_MARK:
        names = (it.relative_to(folder).as_posix() for it in folder.rglob("*") if it.is_file())
        ledger.adopt(filter(_FIRST_NAMES.fullmatch, names))
    return ledger


def _export_section(backend: Backend, section: Section, ledger: WrittenFiles) -> None:
    if not section.export:
        return
    read = section.export_basis(backend) if section.export_basis else token_hex()
    basis = _digest_with_settings(backend, section.export.__name__, read)
    if not ledger.keep(basis):
        for name, content in section.export(backend):
            ledger.put(name, content, basis)


def _pages(backend: Backend) -> Iterator[tuple[str, bytes]]:
    pages = pages_of(SECTIONS)
    tabs = [it for it in pages if it.map_folder in (None, *manifest_tags(backend))]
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
    refuse_state_inside(str(folder), backend.settings.state)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; give a folder with --to")


def _digest_with_settings(backend: Backend, *basis: object) -> str:
    settings = replace(backend.config, database=None)
    return digest_of(repr((_program(), settings, basis)).encode())


@cache
def _program() -> str:
    """Return a digest of our source, as a checkout keeps its version through changes."""
    sources = sorted(Path(sondecast.__file__).parent.rglob("*.p[yo]"))
    return digest_of(b"".join(path.read_bytes() for path in sources))
