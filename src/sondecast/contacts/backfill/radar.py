"""Rain that both stations could see, from the n0q mosaic nearest to the contact's minute."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache

import numpy as np

from sondecast.columns import Floats
from sondecast.contacts.backfill.answers import Answer
from sondecast.contacts.backfill.archives import Archives, Lookup, NothingError
from sondecast.contacts.backfill.batch import is_outage
from sondecast.contacts.backfill.n0q import USUAL_WORLD, Mosaic, dbz_of, read_image, read_world
from sondecast.contacts.backfill.places import circle_of, spots_of
from sondecast.contacts.backfill.records import Echo, RadarView
from sondecast.contacts.contact import Contact
from sondecast.feeds.archives import N0Q_BOUNDS, N0Q_URL
from sondecast.physics.path import Echoes, GreatCircle
from sondecast.physics.path.link import radius_km
from sondecast.physics.path.scatter import ECHO_HEIGHT_KM, WEAKEST_DBZ
from sondecast.physics.radio.scoring import STANDARD_LAPSE_N_PER_KM
from sondecast.wire import AbsentError, FetchError, Session

# Where an echo's top sets behind a smooth earth, and a little more, as for a station on a hill.
_REACH_KM = 1.2 * (2 * radius_km(STANDARD_LAPSE_N_PER_KM) * ECHO_HEIGHT_KM) ** 0.5
_EVERY_S, _WITHIN_S = 300, 600
_KM_PER_DEGREE = 111


@dataclass(frozen=True)
class Frame:
    at: datetime
    mosaic: Mosaic
    echoes: tuple[Floats, Floats, Floats]
    synthetic: bool


def prepare(_: Sequence[Contact], archives: Archives, session: Session) -> Lookup:
    # Contacts come in order of time, so a few frames are enough to read each only once.
    @lru_cache(5)
    def frame_at(at_s: int) -> Frame | FetchError | None:
        try:
            return _fetch(archives, session, datetime.fromtimestamp(at_s, UTC))
        except FetchError as error:
            if is_outage(error):
                raise
            return None if isinstance(error, AbsentError) else error

    def look_up(contact: Contact) -> Answer:
        (latitude, longitude), (west, south, east, north) = spots_of(contact)["middle"], N0Q_BOUNDS
        if not (south <= latitude <= north and west <= longitude <= east):
            raise NothingError("the path is outside the radar mosaic")
        broken = None
        for frame in map(frame_at, _frame_times_s(contact.at_s)):
            if isinstance(frame, Frame):
                view = view_of(circle_of(contact), frame)
                return Answer(contact, "found", _detail(view), view)
            broken = broken or frame
        raise broken or NothingError("the archive has no radar image within 10 minutes")

    return look_up


def view_of(circle: GreatCircle, frame: Frame) -> RadarView:
    is_near = np.abs(frame.echoes[0] - circle.start[0]) <= _REACH_KM / _KM_PER_DEGREE
    lats, lons, dbz = (values[is_near] for values in frame.echoes)
    first_km, last_km = Echoes.around(circle, lats, lons, dbz).ranges_km
    farther_km = np.maximum(np.maximum(first_km, last_km), 1)
    seen, echoes = np.flatnonzero(farther_km <= _REACH_KM), []
    if seen.size:
        # The shared volume grows as the nearer range squared, which leaves only the farther one.
        costs = 20 * np.log10(farther_km) - dbz, farther_km, first_km, last_km
        echoes = [
            Echo(
                latitude=round(float(lats[n]), 3),
                longitude=round(float(lons[n]), 3),
                reflectivity_dbz=float(dbz[n]),
                from_station_km=round(float(first_km[n]), 1),
                from_other_km=round(float(last_km[n]), 1),
            )
            for n in dict.fromkeys(seen[cost[seen].argmin()] for cost in costs)
        ]
    strongest = dbz_of(frame.mosaic.indexes_at(*circle.spaced(1)).max(keepdims=True))[0]
    return RadarView(
        synthetic=frame.synthetic,
        observed_at=frame.at,
        has_common_volume=circle.length_km <= 2 * _REACH_KM,
        echo=echoes[0] if echoes else None,
        nearest_echoes=echoes[1:],
        on_path_dbz=float(strongest) if strongest > 0 else None,
    )


def _frame_times_s(at_s: int) -> list[int]:
    """Every other frame is tried first, so that an hour's contacts need only half of them."""
    first_s = -((_WITHIN_S - at_s) // _EVERY_S) * _EVERY_S
    times_s = range(first_s, at_s + _WITHIN_S + 1, _EVERY_S)
    return sorted(times_s, key=lambda time_s: (time_s % (2 * _EVERY_S), abs(time_s - at_s)))


def _fetch(archives: Archives, session: Session, at: datetime) -> Frame | None:
    image, synthetic = archives.get(session, N0Q_URL.format(at=at, suffix="png"), read_image)
    if not image:
        return None
    try:
        url = N0Q_URL.format(at=at, suffix="wld")
        world = archives.get(session, url, read_world, key=f"n0q world {image.size}").content
    except AbsentError:
        world = USUAL_WORLD
    mosaic = Mosaic.of(image, world)
    return Frame(at, mosaic, mosaic.echoes(WEAKEST_DBZ), synthetic)


def _detail(view: RadarView) -> str:
    if not view.has_common_volume:
        return "the stations are too far apart to see the same rain"
    strength = f"an echo of {view.echo.reflectivity_dbz:.0f} dBZ" if view.echo else None
    what = strength or f"no echo of {WEAKEST_DBZ:.0f} dBZ"
    return f"{what} in reach of both stations at {view.observed_at:%H:%M} UTC"
