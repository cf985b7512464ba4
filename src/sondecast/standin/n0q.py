"""Imitate IEM's n0q radar mosaics: palette images of made-up showers, with their world files."""

import io
import math
import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import cached_property, lru_cache

import numpy as np
from PIL import Image, PngImagePlugin

from sondecast.standin.atmosphere import Climate, GroundPoints
from sondecast.standin.grids import Area
from sondecast.standin.iem import HOST
from sondecast.standin.mrms import showers_mm_h
from sondecast.standin.synthetic import SyntheticPayloads

_PATH = re.compile(
    r"/archive/data/(\d{4})/(\d\d)/(\d\d)/GIS/uscomp/n0q_(?P<at>\1\2\3\d{3}[05])\.(?P<kind>png|wld)"
)
_SINCE = datetime(2010, 11, 13, 16, 25, tzinfo=UTC)
_PIXEL_DEG, _MOST_PIXELS = 0.005, 400
# Colours say nothing of the order of their indexes.
_PALETTE = [(37 * index * channel) % 256 for index in range(256) for channel in (1, 3, 5)]


class N0q:
    """Serves a mosaic of ``area`` for every fifth minute."""

    def __init__(self, climate: Climate, area: Area, clock: Callable[[], datetime]) -> None:
        self._climate, self._clock, self._area = climate, clock, area
        spans_deg = area.north - area.south, area.east - area.west
        self._step_deg = _PIXEL_DEG * max(1, math.ceil(max(spans_deg) / _PIXEL_DEG / _MOST_PIXELS))
        self._shape = [round(span_deg / self._step_deg) + 1 for span_deg in spans_deg]
        self._image = lru_cache(16)(self._draw)

    def resolve(self, host: str, path: str) -> bytes | None:
        if host != HOST or not (match := _PATH.fullmatch(path)):
            return None
        try:
            at = datetime.strptime(match["at"], "%Y%m%d%H%M").replace(tzinfo=UTC)
        except ValueError:
            return None
        if not _SINCE <= at <= self._clock() - timedelta(minutes=5):
            return None
        if match["kind"] == "png":
            return self._image(at)
        world = self._step_deg, 0.0, 0.0, -self._step_deg, self._area.west, self._area.north
        return "".join(f"{number}\n" for number in world).encode()

    @cached_property
    def _places(self) -> GroundPoints:
        down_deg, across_deg = self._step_deg * np.indices(self._shape)
        return GroundPoints(self._area.north - down_deg, self._area.west + across_deg)

    def _draw(self, at: datetime) -> bytes:
        rain_mm_h = showers_mm_h(self._climate, self._places, at)
        dbz = 10 * np.log10(np.maximum(200 * rain_mm_h**1.6, 1e-9))
        image = Image.fromarray(np.rint(2 * (dbz + 32.5)).clip(0, 255).astype(np.uint8))
        image.putpalette(_PALETTE)
        notes, file = PngImagePlugin.PngInfo(), io.BytesIO()
        notes.add_text("Comment", SyntheticPayloads.local_use.decode())
        image.save(file, "PNG", pnginfo=notes)
        return file.getvalue()


def placeholder(_: bytes) -> bytes:
    """Return the blank that the archive has where a mosaic failed, for ``faults.edited``."""
    file = io.BytesIO()
    Image.new("RGB", (100, 100)).save(file, "PNG")
    return file.getvalue()
