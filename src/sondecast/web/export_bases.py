"""What the parts of the static export are made from. While that stands, they are not made again."""

from collections.abc import Hashable
from functools import cache
from pathlib import Path

from msgspec.structs import replace

import sondecast
from sondecast.contract import catalogue, site_context
from sondecast.storage.outputs import digest_of
from sondecast.web.backend import Backend
from sondecast.web.changes import DocumentWatch, manifest_tags

_MAP_FOLDER = "propagation"


def digest_with_settings(backend: Backend, *basis: object) -> str:
    settings = replace(backend.config, database=None)
    return digest_of(repr((_program(), settings, basis)).encode())


def map_basis(backend: Backend) -> Hashable:
    """A layer never changes, so the manifest says all."""
    return backend.files.stamp(f"{_MAP_FOLDER}/manifest.json")


def soaring_basis(backend: Backend) -> Hashable:
    """With the hour, as verdicts say what day it is and how old a run is."""
    tags = backend.part(DocumentWatch).tags(manifest_tags(backend))
    stamps = map(backend.files.stamp, (catalogue.FILE_NAME, site_context.FILE_NAME))
    launches = Path(backend.config.sites).expanduser()
    listed = launches.stat().st_mtime_ns if launches.is_file() else None
    return (*tags.items(), *stamps, listed, f"{backend.now():%F %H}")


@cache
def _program() -> str:
    """Not the version, which a checkout keeps through its changes."""
    sources = sorted(Path(sondecast.__file__).parent.rglob("*.py"))
    return digest_of(b"".join(path.read_bytes() for path in sources))
