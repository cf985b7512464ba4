"""The air along a path, from the North American Regional Reanalysis, which is in GRIB edition 1."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial
from itertools import pairwise

import numpy as np

from sondecast import grib
from sondecast.clock import utc_text
from sondecast.columns import Floats
from sondecast.contacts.backfill.archives import Archives, Lookup, NothingError
from sondecast.contacts.backfill.backlog import SOURCE_TERMS
from sondecast.contacts.backfill.columns import ModelAir, lookup_of
from sondecast.contacts.contact import Contact
from sondecast.feeds.archives import NARR
from sondecast.feeds.declaration import DeclaredField, Window
from sondecast.feeds.parameters import FieldKey, Parameter
from sondecast.harvest import index
from sondecast.harvest.convert import radio_air
from sondecast.harvest.readings import SYNTHETIC_MARK, Points, Readings, take_reading
from sondecast.harvest.verify import ImplausibleError, is_field
from sondecast.physics.air import DRY_AIR_GAS_CONSTANT_JKGK, GRAVITY_MPS2
from sondecast.physics.radio import Air
from sondecast.wire import AbsentError, ByteRange, Client, ContentError, RefusedError, Session

_WANTS = [DeclaredField(row) for row in NARR.surface]
_WANTS += [DeclaredField(row, hpa) for hpa in NARR.levels_hpa for row in NARR.aloft]
_KEYS = tuple(want.key for want in _WANTS)
_SURFACE_PRESSURE = FieldKey(Parameter.PRESSURE)
_WHOLE_FILE_BYTES = 96 * 2**20
# wgrib's short form names the level. Its long form gives the level's type and value.
_LINE = re.compile(
    r"\d+:(?P<offset>\d{1,12}):[dD]=\d+:(?P<name>[^:]+):"
    r"(?:kpds5=\d+:kpds6=(?P<kind>\d+):kpds7=(?P<value>\d+)|(?P<level>[^:]*))"
)


def prepare(contacts: Sequence[Contact], archives: Archives, _: Session) -> Lookup:
    at = SOURCE_TERMS["narr"].moment_of(contacts[0].at_s)
    return lookup_of(contacts, NARR, partial(fetch, archives.client, at))


def fetch(client: Client, at: datetime, points: Points) -> ModelAir:
    """By byte ranges, if the inventory leads to every field. Otherwise the file comes whole."""
    url, readings, marks = NARR.file_url(at, 0), Readings(), list[bool]()

    def take(body: bytes) -> None:
        readings.update(read_fields(body, at, points))
        marks.append(SYNTHETIC_MARK in body)

    def lacking() -> list[str]:
        return [want.name for want in _WANTS if want.key not in readings]

    with client.session(NARR.bases) as session:
        with suppress(AbsentError, ContentError, RefusedError):
            for span in session.get(url.removesuffix("grb") + "inv", wanted_ranges):
                session.get(url, take, span)
        try:
            if lacking():
                session.get(url, take, limit_bytes=_WHOLE_FILE_BYTES)
        except AbsentError as error:
            raise NothingError(f"the archive has no NARR for {at:%F %H:%M} UTC") from error
    if names := lacking():
        raise ContentError(f"the file lacks {', '.join(names[:3])}", url)
    air = radio_air(readings, slice(None))
    ground_m = _ground_m(air, readings[_SURFACE_PRESSURE].values)
    return ModelAir("pressure", at, at, air, ground_m, None, any(marks))


def wanted_ranges(inventory: bytes) -> list[ByteRange]:
    """None at all unless every field is listed, with a line after it to say where it ends."""
    lines = [m for line in inventory.decode("latin-1").splitlines() if (m := _LINE.match(line))]
    spans: dict[str, ByteRange] = {}
    for line, following in pairwise(lines):
        level = line["level"] or {"1": "sfc", "100": f"{line['value']} mb"}.get(line["kind"])
        span = ByteRange(int(line["offset"]), int(following["offset"]) - 1)
        if span.size > 0:
            spans.setdefault(f"{line['name']}:{level}", span)
    is_whole = all(want.name in spans for want in _WANTS)
    return index.join_ranges(spans[want.name] for want in _WANTS) if is_whole else []


def read_fields(
    body: bytes, at: datetime, points: Points, keys: Sequence[FieldKey] = _KEYS
) -> Readings:
    """Those of ``keys`` that the messages' own headers show to be there. ``ContentError``."""
    readings: Readings = {}
    try:
        for field in grib.read(body):
            for key in (key for key in keys if is_field(field.product, key)):
                if field.product.valid_at != at:
                    raise ContentError(f"{key} is for {utc_text(field.product.valid_at)}")
                readings[key] = take_reading(field, key, points, Window.INSTANT, at, ())
    except (grib.GribError, ImplausibleError) as error:
        raise ContentError(str(error)) from error
    return readings


def _ground_m(air: Air, surface_pa: Floats) -> Floats:
    """Down from the first level above the surface's pressure: we count on no terrain field."""
    levels_pa = 100 * air.pressure_hpa
    first = (levels_pa <= surface_pa).argmax(axis=0), np.arange(len(surface_pa))
    scale_height_m = DRY_AIR_GAS_CONSTANT_JKGK * air.temperature_k[first] / GRAVITY_MPS2
    ground_m: Floats = air.height_m[first] - scale_height_m * np.log(surface_pa / levels_pa[first])
    return ground_m
