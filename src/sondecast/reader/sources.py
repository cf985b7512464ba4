"""The bytes of a tree, wherever it is. Paths are relative, and made of checked slugs."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol
from urllib.parse import urlsplit

from sondecast.errors import InputError, plain_address
from sondecast.reader.errors import AbsentError, InvalidError, UnreachableError
from sondecast.storage import Storage, TooLargeError, is_bucket
from sondecast.storage.bucket import Bucket, BucketError
from sondecast.storage.folder import Folder

# Far beyond a month of any model's history, which is the largest file of a tree.
LIMIT_BYTES = 256 * 2**20
_TOO_LARGE = f"it is over the limit of {LIMIT_BYTES // 2**20} MiB; is this a forecast tree?"
NOT_PUBLISHED = "it is not published; check the names, or build it"


class ByteSource(Protocol):
    """Where a ``Reader`` gets its bytes. Each method raises only ``ReadError``."""

    def address(self, path: str) -> str: ...

    def read(self, path: str, offset: int = 0) -> bytes:
        """Read from ``offset`` to the end. Raise ``InvalidError`` if the file ends before it."""

    def names(self, folder: str) -> list[str] | None:
        """List what a folder holds, or return ``None`` if folders cannot be listed."""

    def close(self) -> None: ...


def open_source(location: str | os.PathLike[str]) -> ByteSource:
    """Open a folder, a ``file://`` or ``http(s)://`` address, or a bucket."""
    text = os.fspath(location)
    if is_bucket(text):
        return StorageSource(Bucket(text))
    if text.lower().startswith(("http://", "https://")):
        from sondecast.reader.web_source import WebSource

        return WebSource(text)
    if text.lower().startswith("file://"):
        from urllib.request import url2pathname

        text = url2pathname(urlsplit(text).path)
    if "://" in text or "\0" in text or not text:
        raise InputError(
            f"{plain_address(text)!r} is not a folder, an http(s):// address or s3://bucket/prefix"
        )
    return StorageSource(Folder(Path(os.path.expanduser(text))))  # noqa: PTH111 (Path's can raise)


def check_span(address: str, offset: int, size: int) -> None:
    """Raise ``InvalidError`` if a file ends before ``offset``, or too much follows it."""
    if size < offset:
        raise InvalidError(address, f"it ends at byte {size}, before byte {offset}")
    if size - offset > LIMIT_BYTES:
        raise InvalidError(address, _TOO_LARGE)


class StorageSource:
    """A tree in a folder or a bucket."""

    def __init__(self, storage: Storage) -> None:
        self._storage = storage

    def address(self, path: str) -> str:
        if isinstance(self._storage, Folder):
            return str(self._storage.root / path)
        return f"{self._storage.location}/{path}"

    def read(self, path: str, offset: int = 0) -> bytes:
        storage, found = self._storage, None
        with self._as_read_errors(path):
            found = storage.fetch(path, offset, limit_bytes=LIMIT_BYTES)
        if found:
            check_span(self.address(path), offset, found[1].size_bytes)
            return found[0]
        if isinstance(storage, Folder) and not storage.root.is_dir():
            raise AbsentError(self.address(path), f"there is no folder {storage.root}")
        raise AbsentError(self.address(path), NOT_PUBLISHED)

    def names(self, folder: str) -> list[str]:
        with self._as_read_errors(folder):
            return self._storage.names(folder)
        return []

    def close(self) -> None:
        pass

    @contextmanager
    def _as_read_errors(self, path: str) -> Iterator[None]:
        try:
            yield
        except NotADirectoryError:
            pass  # A file is where a folder should be, so nothing is inside it.
        except TooLargeError:
            raise InvalidError(self.address(path), _TOO_LARGE) from None
        except BucketError as error:
            raise UnreachableError(self.address(path), str(error)) from error
        except OSError as error:
            reason = (error.strerror or str(error)).lower()
            raise UnreachableError(self.address(path), reason) from error
