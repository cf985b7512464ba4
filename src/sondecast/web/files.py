"""The files of the published tree that the server may show. Nothing outside it can be named."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from sondecast.storage import FileInfo, open_storage
from sondecast.storage.folder import Folder
from sondecast.storage.outputs import digest_of


class PublicFiles:
    """An output, read only. Hidden, ``private`` and unreadable files seem to be absent."""

    def __init__(self, output: str, private: Sequence[Path] = ()) -> None:
        storage = open_storage(output)
        self._root = storage.root.absolute() if isinstance(storage, Folder) else None
        self._storage = Folder(self._root) if self._root else storage
        self._private = tuple(_as_folder(str(each.resolve())) for each in private)

    def stamp(self, path: str) -> FileInfo | None:
        """Return a file's size, time and tag, or ``None`` if it is not a file of the tree."""
        with suppress(OSError):
            if (name := self._public_name(path)) and (info := self._storage.info(name)):
                return _unquoted(info)
        return None

    def read(self, path: str, span: range | None = None) -> tuple[bytes, FileInfo] | None:
        """Return the bytes, with the stamp of the very file that they came from."""
        start, length = (0, None) if span is None else (span.start, len(span))
        with suppress(OSError):
            name = self._public_name(path)
            # Opening a named pipe would wait for ever.
            is_file = name and (not self._root or self._storage.info(name))
            if name and is_file and (found := self._storage.fetch(name, start, length)):
                return found[0], _unquoted(found[1])
        return None

    def names(self, folder: str = "") -> list[str]:
        """List the files and folders directly inside a folder."""
        with suppress(OSError):
            if (name := folder and self._public_name(folder)) is not None:
                return sorted(filter(is_public, self._storage.names(name)))
        return []

    def folder_tag(self, folder: str) -> str:
        """Return a tag that changes whenever a file inside is written, added or removed."""
        files: dict[str, FileInfo] = {}
        with suppress(OSError):
            if name := self._public_name(folder):
                files = self._storage.files_under(name)
        marks = (
            f"{name} {info.tag} {info.modified_at.timestamp()}"
            for name, info in sorted(files.items())
            if "/." not in name
        )
        return digest_of(repr([*marks]).encode())

    def _public_name(self, path: str) -> str | None:
        """Return the name to read. A symbolic link may lead elsewhere in the tree, not out."""
        if not is_public(path):
            return None
        if not self._root:
            return path
        root = os.path.realpath(self._root)
        place = f"{_resolved(root, path)}{os.sep}"
        if not place.startswith(inside := _as_folder(root)) or place.startswith(self._private):
            return None
        return name if is_public(name := place[len(inside) : -1].replace(os.sep, "/")) else None


def _as_folder(path: str) -> str:
    return path.rstrip(os.sep) + os.sep


def _resolved(real_root: str, path: str) -> str:
    """Return where a path leads. A board asks for thousands, and few of them pass a link."""
    place = real_root.rstrip(os.sep)
    for part in path.split("/"):
        if os.path.islink(place := f"{place}{os.sep}{part}"):  # noqa: PTH114
            return os.path.realpath(f"{real_root}{os.sep}{path}")
    return place


def is_public(path: str) -> bool:
    """Tell whether a path may be shown.

    Names that begin with a dot are half-written files, or someone's own, such as ``.git``.
    """
    parts = path.split("/")
    return path.isprintable() and "\\" not in path and all(p and p[0] != "." for p in parts)


def _unquoted(info: FileInfo) -> FileInfo:
    return info._replace(tag=info.tag.strip('"'))
