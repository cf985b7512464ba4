"""What an HDF5 file's index says, asked of h5py in a child process.

The library can crash or loop for ever on a damaged file. Behind a pipe, that costs one granule.
"""

import atexit
import io
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from sondecast.errors import InputError, SondecastError
from sondecast.text import printable
from sondecast.wire.remote_file import RemoteFile

DEADLINE_S = 20.0


class GranuleError(SondecastError):
    """A granule is damaged, or is not what its name says."""


@dataclass(frozen=True)
class Variable:
    """A dataset, or the root group, with those of its attributes that were asked for."""

    name: str
    attributes: dict[str, Any]
    dtype: str = ""
    shape: tuple[int, ...] = ()
    chunk_shape: tuple[int, ...] | None = None
    filters: list[int] = field(default_factory=list)
    values: list[Any] = field(default_factory=list)
    """Only for a dataset of one dimension."""

    def numbers(self, attribute: str, *default: float, count: int = 1) -> list[float]:
        if default and attribute not in self.attributes:
            return list(default)
        found = self.attributes.get(attribute, [])
        if len(found) != count or not all(isinstance(each, int | float) for each in found):
            raise GranuleError(f"{self.name} has no usable {attribute}")
        return list(found)


class Chunk(NamedTuple):
    corner: tuple[int, int]
    skipped_filters: int
    """A bit for each filter."""
    first_byte: int
    size_bytes: int


def has_library() -> bool:
    return find_spec("h5py") is not None


def require_library() -> None:
    if not has_library():
        raise InputError(
            "the satellite feeds need h5py, which is not installed with Python 3.15; "
            "run `pip install h5py`, or use Python 3.14"
        )


def describe(file: RemoteFile, wanted: Mapping[str, tuple[str, ...]]) -> dict[str, Variable]:
    """Those of the ``wanted`` variables that exist, each with the attributes named for it."""
    found = file.replayed(lambda cached: _child.ask(cached, "describe", dict(wanted)))
    return {name: Variable(name, **facts) for name, facts in found.items()}


def find_chunks(file: RemoteFile, name: str, corners: Collection[tuple[int, int]]) -> list[Chunk]:
    """Where these chunks are stored. One that was never written is left out."""
    found = file.replayed(lambda cached: _child.ask(cached, "find_chunks", name, set(corners)))
    return [Chunk(*chunk) for chunk in found]


class _Child:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.process: subprocess.Popen[bytes] | None = None

    def ask(self, file: io.RawIOBase, question: str, *arguments: object) -> Any:
        require_library()
        request = (question, file.seek(0, io.SEEK_END), DEADLINE_S, arguments)
        with self.lock:
            if self.process and self.process.poll() is not None:
                self.end()
            try:
                kind, content = self._converse(file, request)
            except BaseException as error:
                self.end()
                if isinstance(error, OSError | EOFError | pickle.UnpicklingError):
                    raise GranuleError("it is damaged: the HDF5 library gave up on it") from error
                raise
        if kind == "error":
            raise GranuleError(f"it is not a sound HDF5 file: {printable(content)[:200]}")
        return content

    def _converse(self, file: io.RawIOBase, message: object) -> tuple[str, Any]:
        self.process = process = self.process or subprocess.Popen(
            [sys.executable, "-P", Path(__file__).with_name("hdf5_child.py")],
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            stderr=subprocess.DEVNULL,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        questions, replies = process.stdin, process.stdout
        assert questions
        assert replies
        while True:
            questions.write(pickle.dumps(message))
            questions.flush()
            kind, *content = pickle.load(replies)
            if kind != "read":
                return kind, content[0]
            file.seek(content[0])
            message = file.read(content[1]) or b""

    def end(self) -> None:
        process, self.process = self.process, None
        if process:
            with suppress(OSError), process:
                process.kill()


def _start_afresh() -> None:
    """A forked process needs a child and a lock of its own."""
    global _child
    _child = _Child()


_child = _Child()
atexit.register(lambda: _child.end())
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_start_afresh)
