"""The newest picture of rain from a radar mosaic."""

import gzip
import io
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial

import numpy as np
from numpy.typing import NDArray

from sondecast import grib
from sondecast.clock import utc_text
from sondecast.feeds.mrms import RadarFeed
from sondecast.grib.cells import cells_within
from sondecast.grib.grid import Lattice
from sondecast.harvest.readings import SYNTHETIC_MARK
from sondecast.wire import AbsentError, ContentError, FetchError, Session
from sondecast.wire.errors import StoppedError

_LIMIT_BYTES = 64 * 2**20


@dataclass(frozen=True)
class RadarPicture:
    observed_at: datetime
    lattice: Lattice
    rain_mm_h: NDArray[np.float32]
    """``[row, column]``. Negative or NaN where the radars cannot tell."""
    synthetic: bool


def newest_picture(
    feed: RadarFeed, session: Session, now: datetime, oldest: datetime, held: datetime | None
) -> RadarPicture | None:
    """``None`` when no host has one from ``oldest`` on that is newer than the one ``held``.

    A damaged picture gives way to the one before. If only faults are met, the first is raised.
    """
    times = [at for at in _times_back(feed, now, oldest) if not held or at > held]
    fault = None
    for url in feed.urls:
        for at in times:
            try:
                return session.get(url.format(at=at), partial(_read, feed, at))
            except AbsentError:
                continue
            except StoppedError:
                raise
            except FetchError as error:
                fault = fault or error
                if not isinstance(error, ContentError):
                    break
    if fault:
        raise fault
    return None


def _times_back(feed: RadarFeed, now: datetime, oldest: datetime) -> Iterator[datetime]:
    at = now - (now - now.replace(minute=0, second=0, microsecond=0)) % feed.every
    while at >= oldest:
        yield at
        at -= feed.every


def _read(feed: RadarFeed, at: datetime, body: bytes) -> RadarPicture:
    try:
        field = grib.read(_unzipped(body))[0]
        if field.product.code != feed.code:
            raise ContentError(f"another field came: GRIB code {field.product.code}")
        if field.product.valid_at != at:
            raise ContentError(f"the picture is of {utc_text(field.product.valid_at)}")
        cells = cells_within(field.grid, None)
        rain_mm_h = cells.cut(field.values(np.float32)).reshape(len(cells.rows), -1)
    except grib.GribError as error:
        raise ContentError(str(error)) from error
    if (heaviest := np.fmax.reduce(rain_mm_h, axis=None)) > feed.highest_mm_h:
        raise ContentError(f"rain of {heaviest:g} mm/h is beyond physical limits")
    return RadarPicture(at, cells.lattice, rain_mm_h, field.local_use.startswith(SYNTHETIC_MARK))


def _unzipped(body: bytes) -> bytes:
    if not body.startswith(b"\x1f\x8b"):
        return body  # A proxy may have unpacked it. Anything else is refused as not GRIB.
    try:
        message = gzip.GzipFile(fileobj=io.BytesIO(body)).read(_LIMIT_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise ContentError(f"the gzip file is damaged or cut short ({error})") from error
    if len(message) > _LIMIT_BYTES:
        raise ContentError(f"it unpacks to over {_LIMIT_BYTES // 2**20} MiB")
    return message
