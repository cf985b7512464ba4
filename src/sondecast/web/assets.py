"""The files under ``static/``, at addresses that change with their content."""

import mimetypes
import posixpath
import re
from functools import cache
from hashlib import blake2b
from pathlib import Path

from sondecast.web.files import is_public

_FOLDER = Path(__file__).parent / "static"
_IMPORT = re.compile(rb"""^(?:import|export)\s(?:[^;"']*?\sfrom\s)?["'](\.[^"']+)["']""", re.M)
# The host's own table may lack these, or have them wrong.
_MEDIA_TYPES = {
    ".js": "text/javascript",
    ".css": "text/css",
    ".json": "application/json",
    ".gz": "application/gzip",
    ".svg": "image/svg+xml",
    ".png": "image/png",
}


def media_type(path: str) -> str:
    known = _MEDIA_TYPES.get(posixpath.splitext(path)[1]) or mimetypes.guess_type(path)[0]
    return known or "application/octet-stream"


@cache
def contents() -> dict[str, bytes]:
    found = {p.relative_to(_FOLDER).as_posix(): p for p in sorted(_FOLDER.rglob("*"))}
    return {name: p.read_bytes() for name, p in found.items() if p.is_file() and is_public(name)}


@cache
def version() -> str:
    digest = blake2b(digest_size=5)
    for name, content in contents().items():
        digest.update(name.encode() + content)
    return digest.hexdigest()


def address(name: str) -> str:
    """From the site's root."""
    return f"static/{version()}/{name}"


def modules(entry: str) -> list[str]:
    """All that a script imports. Asked for together, they cost one round trip and not several."""
    found = [entry]
    for name in found:
        for relative in _IMPORT.findall(contents().get(name, b"")):
            imported = posixpath.normpath(f"{posixpath.dirname(name)}/{relative.decode()}")
            if imported not in found and imported in contents():
                found.append(imported)
    return found
