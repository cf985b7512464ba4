"""Single files on this machine: read within a limit, and never seen half-written."""

import fcntl
import io
import os
import secrets
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from sondecast.errors import InputError

if TYPE_CHECKING:
    from zipfile import ZipFile, ZipInfo

Document = TypeVar("Document")
Content = bytes | Iterator[bytes]

ZIP_START, _ZIP_DIRECTORY_RECORD = b"PK\x03\x04", b"PK\x01\x02"
MOST_ZIP_MEMBERS = 5_000


def read_input(path: Path, limit_bytes: int) -> bytes:
    """Return a user's file. Raise ``InputError`` if it is over the limit."""
    with path.open("rb") as file:
        content = file.read(limit_bytes + 1)
    if len(content) > limit_bytes:
        raise InputError(
            f"{path} is over the limit of {limit_bytes // 2**20} MiB; is it the right file?"
        )
    return content


def decoded(content: bytes | None, kind: type[Document]) -> Document | None:
    """Decode a document. Return ``None`` if it is absent, damaged or of another kind."""
    import msgspec

    try:
        return None if content is None else msgspec.json.decode(content, type=kind)
    except (UnicodeError, msgspec.DecodeError, RecursionError):
        return None


def read_document(path: Path, kind: type[Document]) -> Document | None:
    """Return the document in a file, or ``None`` if it is missing or damaged."""
    try:
        return decoded(path.read_bytes(), kind)
    except (FileNotFoundError, NotADirectoryError):
        return None


def read_remembered(path: Path | None, kind: type[Document]) -> Document | None:
    """Return what an earlier run saved, or ``None`` if it cannot be read for any reason."""
    try:
        return decoded(path.read_bytes(), kind) if path else None
    except OSError:
        return None


def with_checksum(content: bytes) -> bytes:
    """Return the content behind its CRC, for ``if_undamaged``."""
    return zlib.crc32(content).to_bytes(4) + content


def if_undamaged(stored: bytes) -> bytes | None:
    """Return what was given to ``with_checksum``, or ``None`` if it has changed."""
    content = stored[4:]
    return content if stored[:4] == zlib.crc32(content).to_bytes(4) else None


def unzipped(content: bytes, choose: Callable[[list[str]], str], limit_bytes: int) -> bytes:
    """Return the member of a user's ZIP archive that ``choose`` picks from its files' names."""
    import zipfile

    # Counted first, since opening an archive builds an object for every member.
    if content.count(_ZIP_DIRECTORY_RECORD) > MOST_ZIP_MEMBERS:
        raise InputError(f"it is over the limit of {MOST_ZIP_MEMBERS:,} files in one archive")
    with explaining_zip(), zipfile.ZipFile(io.BytesIO(content)) as archive:
        names = [it for it in archive.namelist() if "__MACOSX/" not in it and it[-1:] != "/"]
        return zip_member(archive, archive.getinfo(choose(names)), limit_bytes)


def zip_member(archive: "ZipFile", member: "ZipInfo", limit_bytes: int) -> bytes:
    """Return one file of a user's ZIP archive. Raise ``InputError`` if it is over the limit."""
    import zipfile

    # zipfile bounds the output of these two methods only.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError("it is not compressed as a KMZ or a ZIP usually is; unpack it")
    if member.file_size > limit_bytes:
        raise InputError(f"it is over the limit of {limit_bytes:,} bytes when unpacked")
    with archive.open(member) as file:
        # The stated size may lie, and a read without a size inflates all there is.
        return file.read(limit_bytes)


@contextmanager
def explaining_zip() -> Iterator[None]:
    """Turn the many errors of a bad archive into one ``InputError``."""
    import zipfile

    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError):
        raise InputError("the archive is damaged or has a password; export it again") from None


def write_atomically(path: Path, content: Content) -> None:
    """Replace one file whole, or leave it as it was."""
    write_together([(path, content)])


def write_unsynced(path: Path, content: bytes) -> None:
    """Replace one file whole, without waiting for the disk. A power cut may leave it blank."""
    beside = _beside(path)
    try:
        try:
            beside.write_bytes(content)
        except FileNotFoundError:
            path.parent.mkdir(parents=True, exist_ok=True)
            beside.write_bytes(content)
        beside.replace(path)
    except BaseException:
        with suppress(OSError):
            beside.unlink()
        raise


def _beside(path: Path) -> Path:
    return path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp")


def write_together(files: Iterable[tuple[Path, Content]]) -> None:
    """Write every file beside its place, and only then rename them, in the order given.

    A failure while producing or writing any of them, such as a full disk, changes nothing.
    """
    staged: list[tuple[Path, Path]] = []
    try:
        for path, content in files:
            path.parent.mkdir(parents=True, exist_ok=True)
            staged.append((beside := _beside(path), path))
            write_durably(beside, content)
        for beside, path in staged:
            beside.replace(path)
    except BaseException:
        for beside, _ in staged:
            beside.unlink(missing_ok=True)
        raise


def write_durably(path: Path, content: Content) -> None:
    """Write a file in place, and wait until it is on the disk."""
    with path.open("wb") as file:
        file.writelines(content if isinstance(content, Iterator) else [content])
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def locked(folder: Path) -> Iterator[int]:
    """Lock a folder against other threads and processes, and yield the lock's descriptor.

    The folder is made if it is absent. A holder that is killed releases the lock.
    """
    folder.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield descriptor
    finally:
        fcntl.flock(descriptor, fcntl.LOCK_UN)  # A child process may have a copy.
        os.close(descriptor)
