"""Fetch past observations from the archive of the Iowa Environmental Mesonet (IEM)."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

import msgspec

from sondecast.errors import InputError
from sondecast.feeds.archives import (
    ASOS_URL,
    IEMRE_CELL_DEG,
    IEMRE_URL,
    N0Q_URL,
    RAOB_STATIONS_URL,
    RAOB_URL,
)
from sondecast.harvest.readings import SYNTHETIC_MARK
from sondecast.observed.radar import USUAL_WORLD, RadarMosaic, read_image, read_world
from sondecast.observed.soundings.formats import read_iem
from sondecast.observed.soundings.sounding import Ascent
from sondecast.observed.surface import AirportReport, AnalysedHour, read_asos, read_iemre
from sondecast.sphere import Position
from sondecast.storage.cache import DiskCache, hashed_name
from sondecast.wire import AbsentError, ContentError, RefusedError, Session

Content = TypeVar("Content")

# The reanalysis answers this for a place outside its domains, and for a year that it lacks.
_NOT_COVERED = 422


class IemReply(NamedTuple, Generic[Content]):
    """What the archive gave, and whether the stand-in made it up."""

    content: Content
    synthetic: bool


@dataclass(frozen=True)
class IemArchive:
    """A client that keeps the replies, so that other processes need not ask again."""

    session: Session
    replies: DiskCache
    mirror: str | Path | None

    def airport_reports(self, start: datetime, end: datetime) -> IemReply[list[AirportReport]]:
        """Return every airport's reports between two instants."""
        return self._get(ASOS_URL.format(start=start, end=end), read_asos, empty=[])

    def ascents(self, at: datetime) -> IemReply[list[Ascent]]:
        """Return every radiosonde ascent of an hour."""
        return self._get(RAOB_URL.format(at=at), read_raob, empty=[])

    def radiosonde_stations(self) -> dict[str, Position]:
        """Return the position of each radiosonde station, by its name."""
        return self._get(RAOB_STATIONS_URL, _read_stations, empty=dict[str, Position]()).content

    def reanalysis(self, day: datetime, cell: Position) -> IemReply[dict[datetime, AnalysedHour]]:
        """Return the hours of a UTC day in a ``reanalysis_cell``, or none if it is not covered."""
        url = IEMRE_URL.format(day=day, lat=cell[0], lon=cell[1])
        try:
            return self._get(url, read_iemre, empty={})
        except RefusedError as error:
            if error.status != _NOT_COVERED:
                raise
            return IemReply({}, synthetic=False)

    def mosaic(self, at: datetime) -> IemReply[RadarMosaic] | None:
        """Return the radar mosaic of a minute, or ``None`` if the archive has a blank for it."""
        image, synthetic = self._get(N0Q_URL.format(at=at, suffix="png"), read_image, empty=None)
        if not image:
            return None
        try:
            url = N0Q_URL.format(at=at, suffix="wld")
            world = self._get(url, read_world, USUAL_WORLD, key=f"n0q world {image.size}").content
        except AbsentError:
            world = USUAL_WORLD
        return IemReply(RadarMosaic.of(image, world), synthetic)

    def _get(
        self, url: str, read: Callable[[bytes], Content], empty: Content, key: str | None = None
    ) -> IemReply[Content]:
        """Fetch and read a reply, and keep it if ``read`` accepts it.

        Addresses with one ``key`` have the same reply. A whole reply with nothing in it is the
        archive's answer, and gives ``empty``.
        """
        # With the mirror in it, so that a rehearsal's weather is never taken for real.
        name = hashed_name(f"{self.mirror} {key or url}")
        if (kept := self.replies.get(name)) is not None:
            with suppress(ContentError):
                return IemReply(read(kept), SYNTHETIC_MARK in kept)
        content, body = self.session.get(url, lambda it: (read(it) if it.strip() else empty, it))
        if body.strip():
            self.replies.put(name, body, make_room=False)
        return IemReply(content, SYNTHETIC_MARK in body)


class _Point(msgspec.Struct):
    coordinates: list[float]


class _Feature(msgspec.Struct):
    id: str
    geometry: _Point | None


class _Network(msgspec.Struct):
    features: list[_Feature]


def reanalysis_cell(place: Position) -> Position:
    """Return the centre of the reanalysis's cell that holds a place."""
    latitude, longitude = (round(degrees / IEMRE_CELL_DEG) * IEMRE_CELL_DEG for degrees in place)
    return latitude, longitude


def read_raob(body: bytes) -> list[Ascent]:
    """Return the ascents of a ``raob.py`` reply that have levels. Raise ``ContentError``."""
    if b'"profiles"' not in body:
        raise ContentError(f"the reply holds no soundings; it begins {body[:60]!r}")
    try:
        return [ascent for ascent in read_iem(body.decode("latin-1")) if ascent.levels]
    except InputError as error:
        raise ContentError(str(error)) from error


def _read_stations(body: bytes) -> dict[str, Position]:
    try:
        features = msgspec.json.decode(body, type=_Network).features
        points = {it.id: it.geometry.coordinates for it in features if it.geometry}
        return {name: (point[1], point[0]) for name, point in points.items()}
    except (msgspec.DecodeError, IndexError) as error:
        raise ContentError(f"the list of stations cannot be read: {error}") from error
