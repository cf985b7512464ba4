"""Keep the steps that a build has already read, so that a killed or failed build can resume."""

import logging
import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec
import numpy as np

from sondecast import __version__
from sondecast.columns import Floats
from sondecast.feeds.declaration import Feed
from sondecast.feeds.parameters import FieldKey, Parameter, Surface, level_on
from sondecast.grib import Grid
from sondecast.harvest.ground import Launches, ModelGround
from sondecast.harvest.readings import Points, Reading, Readings
from sondecast.harvest.verify import OtherGridError
from sondecast.storage.cache import hashed_name
from sondecast.storage.files import if_undamaged, with_checksum, write_atomically

log = logging.getLogger(__name__)

Kept = TypeVar("Kept")

_ABANDONED_AFTER_S = 24 * 3600


_KeptField = tuple[str, Surface | None, Reading]
"""A parameter's name, its level, and what was read."""


class _KeptGround(NamedTuple):
    ground: ModelGround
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
        """Open a build's checkpoints.

        Two builds share their steps only if all the arguments are equal.
        """
        points = launches.points
        if state is None:
            return cls(None, points)
        known = points.latitudes, points.longitudes, launches.heights_m, launches.is_wet
        places = *(each.tolist() for each in known), launches.is_classic
        return cls(build_folder(state, feed, run, places, purpose), points)

    def ground(self) -> ModelGround | None:
        return self._ground.ground if self._folder and self._ground else None

    def count(self, hours: Sequence[int]) -> int:
        """Return how many of these hours are saved."""
        folder = self._folder if self._ground else None
        return sum((folder / f"hour-{hour}").exists() for hour in hours) if folder else 0

    def readings(self, hour: int) -> Readings:
        fields = self._load(f"hour-{hour}", list[_KeptField]) if self._ground else None
        return {
            FieldKey(Parameter[name], level_on(surface) if surface else None): reading
            for name, surface, reading in fields or ()
        }

    def keep(self, hour: int, readings: Readings, ground: ModelGround, grid: Grid | None) -> None:
        """Save a step, and with the first one the ground.

        The ground waits until a step on the same grid has shown it to be this model's.
        """
        if self._folder is None or grid is None:
            return
        self.check(grid)
        if self._ground is None:
            self._ground = _KeptGround(ground, self._footprint(grid))
            self._save("ground", self._ground)
        fields = [
            (key.parameter.name, key.level and key.level.surface, replace(reading, doubts={}))
            for key, reading in readings.items()
        ]
        self._save(f"hour-{hour}", fields)

    def check(self, grid: Grid | None) -> None:
        """Raise ``OtherGridError`` if the steps were kept from another grid than this."""
        if grid and (kept := self._ground) and kept.footprint != self._footprint(grid):
            raise OtherGridError(f"the run is on another grid ({grid}) than the hours kept")

    def clear(self) -> None:
        self._ground = None
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)

    def abandon(self) -> None:
        """Delete the steps and save no more, as some on a wrong grid may still be under way."""
        self.clear()
        self._folder = None

    def _footprint(self, grid: Grid) -> bytes:
        places = grid.locate(self._points.latitudes, self._points.longitudes)
        mesh = grid.mesh_id.uuid if grid.mesh_id else ""
        return np.append(places.indexes, grid.points).tobytes() + mesh.encode()

    def _save(self, name: str, kept: object) -> None:
        folder, body = self._folder, msgspec.msgpack.encode(kept, enc_hook=np.ndarray.tobytes)
        try:
            if folder:
                write_atomically(folder / name, with_checksum(body))
        except FileNotFoundError:
            pass  # The same build in another process has just finished, and cleared the folder.
        except OSError as error:
            if not self._has_warned:
                self._has_warned = True
                log.warning("cannot keep hours in %s (%s); going on", folder, error.strerror)

    def _load(self, name: str, kind: type[Kept]) -> Kept | None:
        with suppress(OSError, msgspec.DecodeError):
            if self._folder and (content := if_undamaged((self._folder / name).read_bytes())):
                return msgspec.msgpack.decode(content, type=kind, dec_hook=_as_floats)
        return None


def build_folder(state: Path, feed: Feed, run: datetime, *settings: object) -> Path:
    """Return a folder for a build's steps, and delete those of older runs and abandoned builds.

    Any model's may be abandoned, as one that has left the settings is never built again.
    """
    key = hashed_name(repr((__version__, feed, *settings)))[:16]
    folder = state / "checkpoints" / feed.slug / f"{run:%Y%m%d%H}-{key}"
    for other in folder.parent.parent.glob("*/*-*"):
        with suppress(FileNotFoundError):
            is_outrun = other.name.endswith(key) and other.name < folder.name
            if is_outrun or time.time() - other.stat().st_mtime > _ABANDONED_AFTER_S:
                shutil.rmtree(other, ignore_errors=True)
    return folder


def kept_hours(state: Path) -> set[Path]:
    """Return the saved steps of all unfinished builds."""
    return {*state.glob("checkpoints/*/**/hour-*")}


def _as_floats(_: type, octets: bytes) -> Floats:
    return np.frombuffer(octets).copy()
