"""Writing where a user says, without ever replacing a file that we did not make.

A single file is recognised as ours by its content, so it may have been moved or checked out. The
many files of a folder are listed in a ``WrittenFiles``.
"""

import json
import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

import msgspec

from sondecast.errors import InputError
from sondecast.storage.files import (
    Content,
    decoded,
    write_atomically,
    write_together,
    write_unsynced,
)

_HEAD_BYTES = 4096
_MOST_JSON_BYTES = 64 * 2**20


class FileKind(NamedTuple):
    """A kind of file that we write, and the test that recognises one."""

    name: str
    """For a message that goes on from "it is not"."""
    recognises: Callable[[Path], bool]


def beginning_with(name: str, pattern: bytes) -> FileKind:
    """Return the kind of file whose first bytes match a regular expression."""

    def recognises(path: Path) -> bool:
        with path.open("rb") as file:
            return bool(re.match(pattern, file.read(_HEAD_BYTES)))

    return FileKind(name, recognises)


def json_with(name: str, *keys: str, usual_name: str | None = None) -> FileKind:
    """Return the kind of file that is a JSON object with these keys.

    A damaged file is taken for ours only if it has the usual name.
    """

    def recognises(path: Path) -> bool:
        if path.stat().st_size > _MOST_JSON_BYTES:
            return False
        try:
            document = json.loads(path.read_bytes())
        except (ValueError, RecursionError):
            return path.name == usual_name
        return not document or (isinstance(document, dict) and document.keys() >= {*keys})

    return FileKind(name, recognises)


CHART = beginning_with(
    "a chart of ours", rb"<svg xmlns=[^>]* role=\"img\"[^>]* font-family=\"Helvetica,Arial,Roboto,"
)
SCHEMA = beginning_with("a schema of ours", rb'\{\s*"\$schema": "[^"]*",\s*"title": "Sondecast ')
FORECAST = json_with("a forecast", "schemaVersion", "model", "run", "site")
CATALOGUE = json_with("a catalogue", "schemaVersion", "models", usual_name="models.json")
RUN_INDEX = json_with("an index of runs", "schemaVersion", "runs", usual_name="runs.json")
SITE_CONTEXT = json_with(
    "a site context", "schemaVersion", "sources", "sites", usual_name="site-context.json"
)


def check_output(path: Path, kind: FileKind) -> None:
    """Raise ``InputError`` unless the path is free, an empty file, or a file of this kind."""
    if not path.exists():
        return
    if not path.is_file():
        raise InputError(f"{path} is not a plain file; name one")
    if path.stat().st_size and not kind.recognises(path):
        raise in_the_way(path, f"is not {kind.name}")


def write_output(path: Path, content: Content, kind: FileKind) -> None:
    """Write one file, unless something of another kind is in its place."""
    write_outputs([(path, content, kind)])


def write_outputs(files: Iterable[tuple[Path, Content, FileKind]]) -> None:
    """Write all of the files, or none. A symbolic link is followed, and stays a link."""
    planned = [*files]
    for path, _, kind in planned:
        check_output(path, kind)
    write_together((path.resolve(), content) for path, content, _ in planned)


def digest_of(content: bytes) -> str:
    return blake2b(content, digest_size=12).hexdigest()


class LedgerLine(msgspec.Struct, omit_defaults=True):
    """A file that we have written, or were about to."""

    name: str
    digest: str
    basis: str = ""


def read_ledger(content: bytes) -> dict[str, list[LedgerLine]]:
    """Return a ledger's lines by name. A damaged line, or one that leads outside, is left out."""
    lines: dict[str, list[LedgerLine]] = {}
    for record in (decoded(line, LedgerLine) for line in content.splitlines()):
        if record and not {"", ".."} & {*record.name.split("/")}:
            lines.setdefault(record.name, []).append(record)
    return lines


class WrittenFiles:
    """The list of the files that we have made in a folder. Hold the folder's lock to use it.

    Each file is listed before it is written, so that a killed run leaves none that seems to be
    someone else's. A file's ``basis`` is a digest of what it was made from: while that is the same,
    the file need not be made again. As all can be made again, none waits for the disk, and a listed
    file that a power cut has left blank is still ours.
    """

    def __init__(self, file: Path) -> None:
        self._file, self._folder = file, file.parent
        self._before = read_ledger(file.read_bytes() if file.is_file() else b"")
        self._now: dict[str, LedgerLine] = {}
        self.sizes: dict[str, int] = {}
        self.written = 0

    def digest(self, name: str) -> str:
        """Return the digest of a file as it is now. An absent file counts as empty."""
        return digest_of(self._read(name) or b"")

    def adopt(self, names: Iterable[str]) -> None:
        """List these files as ours, with the content that they have now."""
        self._list([LedgerLine(name, self.digest(name)) for name in names])

    def check(self, name: str, content: bytes) -> None:
        """Raise ``InputError`` if this would replace someone else's file, or an edit of ours."""
        path = self._folder / name
        if os.path.lexists(path) and self._read(name) != content and not self._is_ours(name):
            raise in_the_way(path, "has been edited" if name in self._before else "is not ours")

    def put(self, name: str, content: bytes, basis: str = "") -> None:
        """Write a file and list it. One that is unchanged is not touched, so rsync skips it."""
        record, path = LedgerLine(name, digest_of(content), basis), self._folder / name
        if not (exists := os.path.lexists(path)) or self._read(name) != content:
            if exists:
                self.check(name, content)
            self._list([LedgerLine(name, record.digest)])
            write_unsynced(path, content)
            self.written += 1
        self._now[name], self.sizes[name] = record, len(content)

    def keep(self, basis: str) -> bool:
        """Keep the files that the last finished run made from ``basis``, if all are intact.

        Return whether they were kept.
        """
        records = [it for each in self._before.values() for it in each if it.basis == basis]
        if not (records and all(self._intact(it.name) is it for it in records)):
            return False
        for record in records:
            self._now[record.name] = record
            self.sizes[record.name] = (self._folder / record.name).stat().st_size
        return True

    def finish(self) -> None:
        """Delete what we made before and no longer need, and the folders that this empties."""
        for name in self._before.keys() - self._now.keys():
            if self._is_ours(name):
                (self._folder / name).unlink()
                with suppress(OSError):
                    for folder in Path(name).parents[:-1]:
                        (self._folder / folder).rmdir()
        listing = ledger_text(self._now.values())
        if not (self._file.is_file() and self._file.read_bytes() == listing):
            write_atomically(self._file, listing)

    def _is_ours(self, name: str) -> bool:
        content = self._read(name) if name in self._before else None
        return content is not None and bool(not content.strip(b"\0") or self._intact(name))

    def _intact(self, name: str) -> LedgerLine | None:
        if name not in self._before or (content := self._read(name)) is None:
            return None
        digest = digest_of(content)
        return next((it for it in self._before[name] if it.digest == digest), None)

    def _read(self, name: str) -> bytes | None:
        path = self._folder / name
        return path.read_bytes() if path.is_file() and not path.is_symlink() else None

    def _list(self, records: list[LedgerLine]) -> None:
        with self._file.open("ab") as file:
            file.write(b"\n" + ledger_text(records))
        for record in records:
            self._before.setdefault(record.name, []).append(record)


def ledger_text(records: Iterable[LedgerLine]) -> bytes:
    return b"".join(msgspec.json.encode(record) + b"\n" for record in records)


def in_the_way(path: Path | str, why: str) -> InputError:
    return InputError(f"{path} {why}, so it is left as it is; move it away, or write elsewhere")
