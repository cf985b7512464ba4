"""GOES-18's bucket: a listing for each hour, and granules of the stand-in's sun and haze."""

import math
import re
import threading
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cached_property, lru_cache
from urllib.parse import parse_qs

import numpy as np

from sondecast.columns import Floats
from sondecast.standin.atmosphere import Air, Climate, Places
from sondecast.standin.goes_file import (
    A_M,
    B_M,
    EDGE_RAD,
    HEIGHT_M,
    ORIGIN_DEG,
    SIDE,
    STEP_RAD,
    Image,
    write_granule,
)
from sondecast.standin.grids import Area
from sondecast.standin.server import Body

HOST = "noaa-goes18.s3.amazonaws.com"
_FOLDER = re.compile(r"ABI-L2-(DSR|AOD)F/(\d{4}/\d{3}/\d\d)/")
# From the start of a scan to its end, and to its file.
_SCAN, _DELAY = timedelta(seconds=571), timedelta(seconds=913)
_PACKING = {"DSR": (0.02289028, 0, 65535, "W m-2"), "AOD": (7.706e-5, -0.05, 65530, "1")}
_FILL = 65535
# What a clear sky gives with the sun 70° from the zenith.
_LOW_SUN_WM2 = 342
_MARGIN_PIXELS = 3
# A larger area repeats its pixels.
_MOST_PIXELS = 160
_KEPT_GRANULES = 128

_H_M, _STRETCH = HEIGHT_M + A_M, (A_M / B_M) ** 2


class Goes:
    """Outside ``area`` a granule is empty, unless ``full_size`` fills it to a real day's 40 MB."""

    def __init__(
        self, climate: Climate, area: Area, clock: Callable[[], datetime], full_size: bool = False
    ) -> None:
        self._climate, self._area, self._clock, self._full_size = climate, area, clock, full_size
        self._made = lru_cache(_KEPT_GRANULES)(self._make)
        self._making = threading.Lock()

    def resolve(self, host: str, path: str) -> Body | None:
        if host != HOST:
            return None
        if path.startswith("/?"):
            query = parse_qs(path[2:])
            return self._listing(query.get("prefix", [""])[0]) if "list-type" in query else None
        scan = self._scans(path[1:].rpartition("/")[0] + "/").get(path[1:])
        return self._granule(*scan) if scan else None

    def _scans(self, prefix: str) -> dict[str, tuple[str, datetime]]:
        """By key, the variable and start of each scan in this folder that has been published."""
        scans = {}
        if folder := _FOLDER.fullmatch(prefix):
            with suppress(ValueError, OverflowError):
                hour = datetime.strptime(folder[2], "%Y/%j/%H").replace(tzinfo=UTC)
                for start in (hour + timedelta(minutes=m, seconds=21) for m in range(0, 60, 10)):
                    if start + _DELAY <= self._clock():
                        scans[prefix + _name(folder[1], start)] = (folder[1], start)
        return scans

    def _listing(self, prefix: str) -> bytes:
        scans = self._scans(prefix)
        contents = "".join(
            f"<Contents><Key>{key}</Key>"
            f"<LastModified>{start + _DELAY:%Y-%m-%dT%H:%M:%S}.000Z</LastModified>"
            f"<Size>{len(self._granule(variable, start))}</Size>"
            "<StorageClass>STANDARD</StorageClass></Contents>"
            for key, (variable, start) in scans.items()
        )
        return (
            '<?xml version="1.0" encoding="UTF-8"?>\n'
            '<ListBucketResult xmlns="http://s3.amazonaws.com/doc/2006-03-01/">'
            f"<Name>noaa-goes18</Name><KeyCount>{len(scans)}</KeyCount><MaxKeys>1000</MaxKeys>"
            f"<IsTruncated>false</IsTruncated>{contents}</ListBucketResult>"
        ).encode()

    def _granule(self, variable: str, start: datetime) -> Body:
        with self._making:
            return self._made(variable, start)

    def _make(self, variable: str, start: datetime) -> Body:
        top, left, repeats, places, on_earth = self._patch
        air = Air(self._climate, places, start)
        # Whether a cumulus is over a pixel, the same for both products.
        dice = np.random.default_rng([abs(self._climate.seed), start.toordinal(), start.hour])
        luck = dice.random((6, *on_earth.shape))[start.minute // 10]
        values, flags = (_sun if variable == "DSR" else _haze)(air, luck)
        scale, offset, highest, units = _PACKING[variable]
        stored = np.where(on_earth & np.isfinite(values), np.rint((values - offset) / scale), _FILL)
        attributes = {
            "_FillValue": np.uint16(_FILL),
            "valid_range": np.array([0, highest], np.uint16),
            "scale_factor": np.float32(scale),
            "add_offset": np.float32(offset),
            "units": units,
            "ancillary_variables": "DQF",
        }
        layers = (
            (variable, attributes, stored.astype("u2"), 420),
            ("DQF", {"_FillValue": np.uint8(255)}, np.where(on_earth, flags, 255).astype("u1"), 2),
        )
        images = []
        for name, its_attributes, pixels, clutter in layers:
            patch = pixels.repeat(repeats, 0).repeat(repeats, 1)[: SIDE - top, : SIDE - left]
            images.append(Image(name, its_attributes, patch, top, left, clutter * self._full_size))
        about = {
            "title": f"ABI L2 {variable}, made up: not a measurement",
            "platform_ID": "G18",
            "scene_id": "Full Disk",
            "dataset_name": _name(variable, start),
            "time_coverage_start": f"{start:%Y-%m-%dT%H:%M:%S}.3Z",
            "time_coverage_end": f"{start + _SCAN:%Y-%m-%dT%H:%M:%S}.2Z",
            "production_data_source": "sondecast synthetic",
        }
        return write_granule(images, about)

    @cached_property
    def _patch(self) -> tuple[int, int, int, Places, np.typing.NDArray[np.bool_]]:
        """The area's first row and column, how often its pixels repeat, and where those are."""
        west, south, east, north = self._area
        rows, columns = _pixels(*np.meshgrid(np.linspace(south, north), np.linspace(west, east)))
        (top, bottom), (left, right) = (
            np.clip([int(n.min()) - _MARGIN_PIXELS, int(n.max()) + _MARGIN_PIXELS + 1], 0, SIDE)
            for n in (rows, columns)
        )
        repeats = max(1, math.ceil(max(bottom - top, right - left) / _MOST_PIXELS))
        lats, lons = _places(*np.mgrid[top:bottom:repeats, left:right:repeats] + (repeats - 1) / 2)
        on_earth = np.isfinite(lats)
        return top, left, repeats, Places(np.nan_to_num(lats), np.nan_to_num(lons), 2), on_earth


def _name(variable: str, start: datetime) -> str:
    s, e, c = (f"{at:%Y%j%H%M%S}" for at in (start, start + _SCAN, start + _DELAY))
    return f"OR_ABI-L2-{variable}F-M6_G18_s{s}3_e{e}2_c{c}0.nc"


def _sun(air: Air, luck: Floats) -> tuple[Floats, Floats]:
    """Night is fill with the best flag, as in the real product."""
    sun_wm2, cover = air.sunshine_wm2, air.layer_clouds_percent[0] / 100
    shaded_wm2 = sun_wm2 * (1 - 0.02 * luck - np.minimum(cover, 0.4) * luck**3)
    is_day = sun_wm2 > 0
    return np.where(is_day, shaded_wm2, np.nan), (is_day & (sun_wm2 < _LOW_SUN_WM2)).astype(float)


def _haze(air: Air, luck: Floats) -> tuple[Floats, Floats]:
    """Nothing is retrieved at night or through cloud, and the retrieval is poor in a low sun."""
    sun_wm2, cover = air.sunshine_wm2, air.layer_clouds_percent[0] / 100
    flags = np.select(
        [(sun_wm2 <= 0) | (luck < cover), sun_wm2 < _LOW_SUN_WM2 / 2, sun_wm2 < 1.5 * _LOW_SUN_WM2],
        [3.0, 2.0, 1.0],
    )
    return np.where(flags < 3, 0.01 + 1.2e7 * air.smoke_kgm3 + 0.02 * luck, np.nan), flags


def _pixels(lats: Floats, lons: Floats) -> tuple[Floats, Floats]:
    """Rows and columns. A place on the far side lands on the pixel that hides it."""
    lat, lon = np.arctan(np.tan(np.radians(lats)) / _STRETCH), np.radians(lons - ORIGIN_DEG)
    radius_m = B_M / np.sqrt(1 - (1 - 1 / _STRETCH) * np.cos(lat) ** 2)
    sx = _H_M - radius_m * np.cos(lat) * np.cos(lon)
    sy, sz = -radius_m * np.cos(lat) * np.sin(lon), radius_m * np.sin(lat)
    x, y = np.arcsin(-sy / np.sqrt(sx**2 + sy**2 + sz**2)), np.arctan(sz / sx)
    return (EDGE_RAD - y) / STEP_RAD, (x + EDGE_RAD) / STEP_RAD


def _places(rows: Floats, columns: Floats) -> tuple[Floats, Floats]:
    """Where each pixel's line of sight meets the ellipsoid, and NaN in space."""
    x, y = columns * STEP_RAD - EDGE_RAD, EDGE_RAD - rows * STEP_RAD
    down, east, north = np.cos(x) * np.cos(y), np.sin(x), np.cos(x) * np.sin(y)
    bulge = down**2 + east**2 + _STRETCH * north**2
    square = (_H_M * down) ** 2 - bulge * (_H_M**2 - A_M**2)
    range_m = (_H_M * down - np.sqrt(np.where(square > 0, square, np.nan))) / bulge
    towards_m, east_m = _H_M - range_m * down, range_m * east
    lats = np.arctan(_STRETCH * range_m * north / np.hypot(towards_m, east_m))
    return np.degrees(lats), ORIGIN_DEG + np.degrees(np.arctan2(east_m, towards_m))
