"""The hours that a build has already read, kept so that a killed or failed one can resume."""

import hashlib
import logging
import shutil
import time
import zlib
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec
import numpy as np

from sondecast import __version__
from sondecast.contract.profile import Cell
from sondecast.feeds.declaration import Feed, Window
from sondecast.feeds.parameters import FieldKey, Parameter, Surface, level_on
from sondecast.grib import Grid
from sondecast.harvest.ground import Launches, ModelGround
from sondecast.harvest.readings import Points, Reading, Readings
from sondecast.harvest.verify import OtherGridError
from sondecast.storage.files import write_atomically

log = logging.getLogger(__name__)

Kept = TypeVar("Kept")

_ABANDONED_AFTER_S = 24 * 3600


class _KeptField(NamedTuple):
    parameter: str
    level: Surface | None
    values: bytes
    window: str
    start: datetime
    bearings: bytes | None
    synthetic: bool


class _KeptGround(NamedTuple):
    heights: bytes
    cells: list[Cell | None]
    footprint: bytes
    """Where the points fall on the grid that the heights came from."""


class Checkpoints:
    """The saved steps of one build. With no folder, nothing is saved.

    A step that is absent or damaged is fetched again, so no fault here stops a build.
    """

    def __init__(self, folder: Path | None, points: Points) -> None:
        self._folder, self._points = folder, points
        self._ground = self._load("ground", _KeptGround)
        self._has_warned = False

    @classmethod
    def under(
        cls, state: Path | None, feed: Feed, run: datetime, launches: Launches, purpose: str
    ) -> "Checkpoints":
        """Open a build's checkpoints, and delete those of older runs and abandoned builds.

        Two builds share their steps only if all the arguments are equal.
        """
        points = launches.points
        if state is None:
            return cls(None, points)
        known = points.latitudes, points.longitudes, launches.heights_m, launches.is_wet
        places = *(each.tolist() for each in known), launches.is_classic
        key = hashlib.sha256(repr((__version__, feed, places, purpose)).encode()).hexdigest()[:16]
        folder = state / "checkpoints" / feed.slug / f"{run:%Y%m%d%H}-{key}"
        for other in folder.parent.glob("*-*"):
            with suppress(FileNotFoundError):
                is_outrun = other.name.endswith(key) and other.name < folder.name
                if is_outrun or time.time() - other.stat().st_mtime > _ABANDONED_AFTER_S:
                    shutil.rmtree(other, ignore_errors=True)
        return cls(folder, points)

    def ground(self) -> ModelGround | None:
        ground = self._ground if self._folder else None
        return ModelGround(np.frombuffer(ground.heights).copy(), ground.cells) if ground else None

    def count(self) -> int:
        return len([*self._folder.glob("hour-*")]) if self._folder and self._ground else 0

    def readings(self, hour: int) -> Readings:
        fields = self._load(f"hour-{hour}", list[_KeptField]) if self._ground else None
        return {
            FieldKey(
                Parameter[field.parameter], level_on(field.level) if field.level else None
            ): Reading(
                np.frombuffer(field.values).copy(),
                Window[field.window],
                field.start,
                None if field.bearings is None else np.frombuffer(field.bearings).copy(),
                field.synthetic,
            )
            for field in fields or ()
        }

    def keep(self, hour: int, readings: Readings, ground: ModelGround, grid: Grid | None) -> None:
        """Save a step, and with the first one the ground.

        The ground waits until a step on the same grid has shown it to be this model's.
        """
        if self._folder is None or grid is None:
            return
        places = grid.locate(self._points.latitudes, self._points.longitudes)
        footprint = np.append(places.indexes, grid.points).tobytes()
        if self._ground is None:
            self._ground = _KeptGround(ground.heights_m.tobytes(), ground.cells, footprint)
            self._save("ground", self._ground)
        elif self._ground.footprint != footprint:
            raise OtherGridError(f"hour {hour} is on another grid ({grid}) than the hours kept")
        self._save(f"hour-{hour}", [_field(key, reading) for key, reading in readings.items()])

    def clear(self) -> None:
        self._ground = None
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)

    def abandon(self) -> None:
        """Delete the steps and save no more, as some on a wrong grid may still be under way."""
        self.clear()
        self._folder = None

    def _save(self, name: str, kept: object) -> None:
        folder, body = self._folder, msgspec.msgpack.encode(kept)
        try:
            if folder:
                write_atomically(folder / name, zlib.crc32(body).to_bytes(4) + body)
        except FileNotFoundError:
            pass  # The same build in another process has just finished, and cleared the folder.
        except OSError as error:
            if not self._has_warned:
                self._has_warned = True
                log.warning("cannot keep hours in %s (%s); going on", folder, error.strerror)

    def _load(self, name: str, kind: type[Kept]) -> Kept | None:
        with suppress(OSError, msgspec.DecodeError):
            content = (self._folder / name).read_bytes() if self._folder else b""
            if content[:4] == zlib.crc32(content[4:]).to_bytes(4):
                return msgspec.msgpack.decode(content[4:], type=kind)
        return None


def _field(key: FieldKey, reading: Reading) -> _KeptField:
    bearings = reading.grid_bearings_rad
    return _KeptField(
        key.parameter.name,
        key.level.surface if key.level else None,
        reading.values.tobytes(),
        reading.window.name,
        reading.start,
        None if bearings is None else bearings.tobytes(),
        reading.synthetic,
    )
