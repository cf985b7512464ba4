"""Read the index of an HDF5 file with h5py, in a child process.

The library can crash or loop for ever on a damaged file. In a child, that costs one granule.
"""

import io
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from sondecast.child import Child, ChildCrashError, ChildError, ChildTimeoutError
from sondecast.errors import InputError, SondecastError
from sondecast.text import printable

if TYPE_CHECKING:  # The child imports this module too, and has no use for HTTP.
    from sondecast.wire.remote_file import RemoteFile

Result = TypeVar("Result")

_DEADLINE_S = 20.0
_MEMORY_BYTES = 2**30
_LONGEST_AXIS = 2**16

_child = Child()


class GranuleError(SondecastError):
    """A granule is damaged, or is not what its name says."""


@dataclass(frozen=True)
class Hdf5Variable:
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
        """Return an attribute's ``count`` numbers, or ``default`` if there is no such attribute."""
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


def describe(file: "RemoteFile", wanted: Mapping[str, tuple[str, ...]]) -> dict[str, Hdf5Variable]:
    """Return those of the ``wanted`` variables that exist, with the attributes named for each."""
    return _in_child(file, _describe, dict(wanted))


def find_chunks(file: "RemoteFile", name: str, corners: Collection[tuple[int, int]]) -> list[Chunk]:
    """Return where these chunks are stored. One that was never written is left out."""
    return _in_child(file, _find_chunks, name, set(corners))


def _in_child(file: "RemoteFile", function: Callable[..., Result], *arguments: object) -> Result:
    """Return ``function(opened, *arguments)``, where ``opened`` is the file as h5py opens it."""

    def call(cached: io.RawIOBase) -> Result:
        try:
            result: Result = _child.call(
                _with_open_file,
                function,
                arguments,
                deadline_s=_DEADLINE_S,
                memory_bytes=_MEMORY_BYTES,
                file=cached,
            )
        except (ChildCrashError, ChildTimeoutError) as error:
            raise GranuleError("it is damaged: the HDF5 library gave up on it") from error
        except ChildError as error:
            reason = printable(str(error))[:200]
            raise GranuleError(f"it is not a sound HDF5 file: {reason}") from error
        return result

    require_library()
    return file.replayed(call)


def _with_open_file(file: io.BytesIO, function: Callable[..., Any], arguments: Any) -> Any:
    """Open the file and call the function. This and the functions below run in the child."""
    import h5py

    with h5py.File(file, "r") as opened:
        return function(opened, *arguments)


def _describe(file: Any, wanted: dict[str, tuple[str, ...]]) -> dict[str, Hdf5Variable]:
    import h5py

    found = {}
    for name, attributes in wanted.items():
        # Another kind of link could lead to another file.
        if name != "/" and not isinstance(file.get(name, getlink=True), h5py.HardLink):
            continue
        item = file[name]
        if not isinstance(item, h5py.Dataset):
            found[name] = Hdf5Variable(name, _attributes(item, attributes))
            continue
        storage = item.id.get_create_plist()
        is_axis = item.ndim == 1 and item.size <= _LONGEST_AXIS and not item.external
        found[name] = Hdf5Variable(
            name,
            _attributes(item, attributes),
            dtype=item.dtype.str,
            shape=item.shape,
            chunk_shape=item.chunks,
            filters=[storage.get_filter(n)[0] for n in range(storage.get_nfilters())],
            values=item[:].tolist() if is_axis else [],
        )
    return found


def _attributes(holder: Any, names: tuple[str, ...]) -> dict[str, Any]:
    """Return those of the named attributes that exist, each as text or as a list of numbers."""
    found: dict[str, Any] = {}
    for name in names:
        if name in holder.attrs:
            items = np.ravel(holder.attrs[name]).tolist()
            texts = [each.decode("latin-1") if isinstance(each, bytes) else each for each in items]
            found[name] = texts[0] if texts and isinstance(texts[0], str) else texts
    return found


def _find_chunks(file: Any, name: str, corners: set[tuple[int, int]]) -> list[Chunk]:
    """Walk the index only as far as the last of these chunks, since each part is a request."""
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
    return [Chunk(*chunk) for chunk in seen if chunk[0] in corners]
