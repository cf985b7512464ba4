"""The far end of ``hdf5``: answers questions about a file whose bytes it must ask for.

It runs as a script, and speaks only in built-in types.
"""

import faulthandler
import io
import pickle
import signal
import sys
from contextlib import suppress
from typing import Any

import h5py
import numpy as np

_LONGEST_READ_BYTES = 2**22
_LONGEST_AXIS = 2**16
_MOST_MEMORY_BYTES = 2**30


def _send(message: tuple[Any, ...]) -> None:
    pickle.dump(message, sys.stdout.buffer)
    sys.stdout.buffer.flush()


class _ParentsFile(io.BytesIO):
    """Holds nothing. It is a ``BytesIO`` only to have a position."""

    def __init__(self, size: int) -> None:
        self._size = size

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return super().seek(offset + self._size if whence == io.SEEK_END else offset)

    def readinto(self, buffer: Any) -> int:
        target = memoryview(buffer).cast("B")
        if len(target) > _LONGEST_READ_BYTES:
            raise OSError(f"its index asks for {len(target)} bytes at once")
        _send(("read", self.tell(), len(target)))
        target[:] = pickle.load(sys.stdin.buffer).ljust(len(target), b"\0")
        self.seek(self.tell() + len(target))
        return len(target)


def _attributes(holder: Any, names: tuple[str, ...]) -> dict[str, Any]:
    """Each as text, or as a list of numbers."""
    found: dict[str, Any] = {}
    for name in names:
        if name in holder.attrs:
            items = np.ravel(holder.attrs[name]).tolist()
            texts = [each.decode("latin-1") if isinstance(each, bytes) else each for each in items]
            found[name] = texts[0] if texts and isinstance(texts[0], str) else texts
    return found


def _describe(file: Any, wanted: dict[str, tuple[str, ...]]) -> dict[str, dict[str, Any]]:
    found: dict[str, dict[str, Any]] = {}
    for name, attributes in wanted.items():
        # Another kind of link could lead to another file.
        if name != "/" and not isinstance(file.get(name, getlink=True), h5py.HardLink):
            continue
        item = file[name]
        found[name] = {"attributes": _attributes(item, attributes)}
        if isinstance(item, h5py.Dataset):
            plan = item.id.get_create_plist()
            found[name] |= {
                "dtype": item.dtype.str,
                "shape": item.shape,
                "chunk_shape": item.chunks,
                "filters": [plan.get_filter(n)[0] for n in range(plan.get_nfilters())],
            }
            if item.ndim == 1 and item.size <= _LONGEST_AXIS and not item.external:
                found[name]["values"] = item[:].tolist()
    return found


def _find_chunks(file: Any, name: str, corners: set[tuple[int, int]]) -> list[tuple[Any, ...]]:
    """The index is walked only as far as the last of them, since each part is a request."""
    dataset, seen, missing = file[name], [], set(corners)

    def visit(chunk: Any) -> bool | None:
        seen.append(tuple(chunk))
        missing.discard(chunk.chunk_offset)
        return None if missing else True

    dataset.id.chunk_iter(visit)
    # This index has no checksum, and a garbled entry would pass for a chunk that is all fill.
    places = np.array([corner for corner, *_ in seen], dtype=np.uint64).reshape(-1, 2)
    if places.tolist() != np.unique(places, axis=0).tolist() or (places >= dataset.shape).any():
        raise ValueError(f"the index of {name} is out of order")
    return [chunk for chunk in seen if chunk[0] in corners]


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides what Ctrl-C ends.
    with suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_DATA, (_MOST_MEMORY_BYTES, _MOST_MEMORY_BYTES))
    questions: dict[str, Any] = {"describe": _describe, "find_chunks": _find_chunks}
    while True:
        question, size, deadline_s, arguments = pickle.load(sys.stdin.buffer)
        # This timer is a C thread, so it ends even a loop inside the library.
        faulthandler.dump_traceback_later(deadline_s, exit=True)
        try:
            with h5py.File(_ParentsFile(size), "r") as file:
                reply = ("answer", questions[question](file, *arguments))
        except Exception as error:
            reply = ("error", str(error) or type(error).__name__)
        faulthandler.cancel_dump_traceback_later()
        _send(reply)


if __name__ == "__main__":
    _serve()
