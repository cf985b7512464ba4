"""Read GRIB bytes or files as fields. Headers are read at once, and values only on demand."""

import bz2
import copy
import mmap
import os
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from io import BufferedIOBase
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from sondecast.columns import Floats
from sondecast.grib import eccodes_process, edition1, framing, packing
from sondecast.grib.framing import Bytes, GribError, Require
from sondecast.grib.grid import Cells, Grid, Indexes, wanted_and_slots
from sondecast.grib.grid_section import read_grid
from sondecast.grib.mesh import Mesh, Resampled
from sondecast.grib.packing import Bitmap
from sondecast.grib.product import Product, read_product

Item = TypeVar("Item")

LIMIT_BYTES = 64 * 2**30
PIPE_LIMIT_BYTES = 2**30
"""What cannot be mapped is held in memory."""
UNPACKED_LIMIT_BYTES = 512 * 2**20
MOST_FIELDS = 250_000
"""Every field of every hour of a GFS run comes to about 155,000."""
_AREA_TYPE: DTypeLike = np.float32


class Field(ABC):
    """One field of a message. It keeps a view of the message's bytes, and threads may share it."""

    product: Product
    grid: Grid
    packing_name: str
    centre: int
    """Who made it, from WMO common code table 11."""
    constant: float | None = None
    """The one value of a field that was written with no data bits."""
    local_use: bytes = b""
    """What the producing centre wrote in section 2, or in edition 1 from octet 41 of section 1."""

    def values(self, dtype: DTypeLike = np.float64, points: int | None = None) -> NDArray[Any]:
        """Return every value, flat, in the message's order, with NaN where one is missing.

        ``dtype`` is float64 or float32. Those after the first ``points``, if given, may be NaN.
        """
        if np.dtype(dtype) not in (np.float64, np.float32):
            raise ValueError(f"values come as float64 or float32, not {np.dtype(dtype)}")
        with np.errstate(over="ignore"):  # Beyond float32 is infinite, as in the kernels.
            return self._unpack(dtype, self.grid.points if points is None else points)

    def sample(self, lats: ArrayLike, lons: ArrayLike) -> Floats:
        """Return the value of the gridpoint nearest to each place: NaN if off grid or missing."""
        placement = self.grid.locate(lats, lons)
        found = np.full(len(placement.wanted) + 1, np.nan)
        if len(placement.wanted):
            found[:-1] = self._pick(placement.wanted)
        return found[placement.slots].reshape(np.shape(lats) or 1)

    def cut(
        self, cells: Cells | Resampled, lats: ArrayLike = (), lons: ArrayLike = ()
    ) -> tuple[Floats, Floats]:
        """Return an area's values as float32, row by row, and what ``sample`` gives at places.

        The two share their decoding and their bytes. A small area costs far less than the field.
        """
        placement, area = self.grid.locate(lats, lons), cells.lattice
        if not self._is_cheaper_to_sample(area.rows * area.columns / self.grid.points):
            values = self.values(_AREA_TYPE, cells.reach if isinstance(cells, Cells) else None)
            return cells.cut(values), self.sample(lats, lons)
        wanted, slots = _wanted_with(cells, placement.indexes.tobytes())
        found = np.append(self._pick(wanted), np.nan)
        in_area, at_places = np.split(slots, [area.rows * area.columns])
        with np.errstate(over="ignore"):
            return found.astype(_AREA_TYPE)[in_area], found[at_places].reshape(np.shape(lats) or 1)

    def on(self, mesh: Mesh) -> "Field":
        """Return the field with its mesh's coordinates. Raise ``GribError`` for another mesh's."""
        if self.grid.mesh_id != mesh.id:
            raise GribError(
                f"the field is on {self.grid.mesh_id or f'a {self.grid} grid'}, "
                f"but CLAT and CLON are of another mesh, {mesh.id}"
            )
        located = copy.copy(self)
        located.grid = replace(self.grid, mesh=mesh)
        return located

    def checksum(self) -> int:
        """Return a CRC of the headers and packed values, to tell whether a field has changed."""
        return zlib.crc32(self._alone())

    def __repr__(self) -> str:
        product = self.product
        return f"<Field {product.code} at {tuple(product.level)}, {product.valid_at}, {self.grid}>"

    def _is_cheaper_to_sample(self, share: float) -> bool:
        return False

    def _unpack(self, dtype: DTypeLike, points: int) -> NDArray[Any]:
        return eccodes_process.decode(self._alone(), self.grid.points).astype(dtype, copy=False)

    def _pick(self, indexes: Indexes) -> Floats:
        return eccodes_process.decode(self._alone(), self.grid.points, indexes)

    @abstractmethod
    def _alone(self) -> bytes:
        """Return the field as a message of its own."""


def read(data: Bytes, require: Require | None = None) -> "list[Field]":
    """Return every field in ``data``, in order. Raise ``GribError`` if a message is damaged.

    With ``require``, ``data`` is room for a message, which is filled only where it has to be read.
    """
    if require:
        if framing.require_headers(view := memoryview(data), require):
            return [_Edition2Field(view, *next(framing.split_fields(view)), require)]
        require([(0, len(data))])
    fields: list[Field] = []
    for message in _counted(framing.split_messages(data), MOST_FIELDS):
        if message[7] == 1:
            fields.append(_Edition1Field(message))
        else:
            parts = _counted(framing.split_fields(message), MOST_FIELDS - len(fields))
            fields += [_Edition2Field(message, *part) for part in parts]
    return fields


def read_file(path: str | os.PathLike[str]) -> "list[Field]":
    """Return every field in a file. Unless it is in bzip2, it may be larger than memory."""
    path = Path(path)
    with path.open("rb") as file:
        if file.peek().startswith(b"BZh"):
            return read(_unpacked(file))
        if not (path.is_file() and (size := path.stat().st_size)):
            refusal = f"{PIPE_LIMIT_BYTES // 2**30} GiB for a pipe; save it as a file"
            return read(_held(file, PIPE_LIMIT_BYTES, refusal))
        if size > LIMIT_BYTES:
            raise GribError(f"it is over the limit of {LIMIT_BYTES // 2**30} GiB; split it by hour")
        return read(memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)))


def _unpacked(file: BinaryIO) -> memoryview:
    refusal = f"{UNPACKED_LIMIT_BYTES // 2**20} MiB for what bzip2 holds; unpack it first"
    try:
        with bz2.open(file) as unpacking:
            return _held(unpacking, UNPACKED_LIMIT_BYTES, refusal)
    except (OSError, EOFError) as error:
        raise GribError("its bzip2 is damaged or cut short; download it again") from error


def _held(file: BufferedIOBase, limit_bytes: int, refusal: str) -> memoryview:
    content = bytearray()
    while chunk := file.read(2**20):
        content += chunk
        if len(content) > limit_bytes:
            raise GribError(f"it is over the limit of {refusal}")
    return memoryview(content)


def _counted(items: Iterable[Item], room: int) -> list[Item]:
    """Return the items, or raise if there are too many, before any time goes on their headers."""
    found = [*islice(items, max(room, 0) + 1)]
    if len(found) > room:
        raise GribError(f"it is over the limit of {MOST_FIELDS:,} fields; split it by hour")
    return found


@lru_cache(maxsize=4)
def _wanted_with(cells: Cells | Resampled, index_bytes: bytes) -> tuple[Indexes, Indexes]:
    """Return ``Placement``'s ``wanted`` and ``slots`` for an area's cells, and then some others."""
    indexes = np.concatenate([cells.indexes, np.frombuffer(index_bytes, np.int64)], dtype=np.int64)
    return wanted_and_slots(indexes)


class _Edition1Field(Field):
    packing_name = "edition 1"

    def __init__(self, message: memoryview) -> None:
        self.product, self.grid = edition1.read_headers(message)
        self._message, self.centre = message, message[12]
        self.local_use = message[48 : 8 + int.from_bytes(message[8:11])].tobytes()

    def _alone(self) -> bytes:
        return self._message.tobytes()


class _Edition2Field(Field):
    def __init__(
        self,
        message: memoryview,
        sections: framing.Sections,
        payload_at: int,
        require: Require | None = None,
    ) -> None:
        self.product = read_product(sections)
        self.grid = read_grid(sections[3].tobytes())
        self._packing = packing.Packing(
            sections[5], message, payload_at, len(sections[7]) - 5, require
        )
        self._sections, self.centre = sections, framing.unsigned(sections[1], 6, 2)
        self._bitmap = Bitmap.read(sections[6], self.grid.points, self._packing.count)
        template = self._packing.template
        self.packing_name = packing.NAMES.get(template, f"template 5.{template}")
        self.constant = self._packing.constant
        if 2 in sections:
            self.local_use = sections[2][5:].tobytes()

    def _is_cheaper_to_sample(self, share: float) -> bool:
        return self._packing.is_cheaper_to_sample(share)

    def _unpack(self, dtype: DTypeLike, points: int) -> NDArray[Any]:
        mask = self._bitmap.mask() if self._bitmap else None
        coded = self._packing.unpack(dtype, points if mask is None else int(mask[:points].sum()))
        if coded is None:
            return super()._unpack(dtype, points)
        if mask is None:
            return coded
        values = np.full(self.grid.points, np.nan, dtype)
        values[mask] = coded
        return values

    def _pick(self, indexes: Indexes) -> Floats:
        present, positions = self._bitmap.rank(indexes) if self._bitmap else (None, indexes)
        coded = self._packing.sample(positions)
        if coded is None:
            return super()._pick(indexes)
        if present is None:
            return coded
        values = np.full(len(indexes), np.nan)
        values[present] = coded
        return values

    def _alone(self) -> bytes:
        self._packing.require_all()
        return framing.join_sections(self._sections)
