"""Find rain that both stations could see, in the radar mosaic nearest to the contact's minute."""

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache

import numpy as np

from sondecast.columns import Floats
from sondecast.contacts.backfill.answers import Answer
from sondecast.contacts.backfill.batch import Batch, Lookup, NothingError, is_outage
from sondecast.contacts.backfill.records import Echo, RadarView
from sondecast.contacts.contact import Contact
from sondecast.contacts.positions import Route, route_of, spots_of
from sondecast.feeds.archives import N0Q_BOUNDS
from sondecast.language import Phrase, tr_later
from sondecast.observed.radar import RadarMosaic, dbz_of
from sondecast.physics.path import scatter
from sondecast.physics.path.scatter import SCATTERS_FROM_GHZ, SEARCHED_KM, WEAKEST_DBZ
from sondecast.physics.radio.rain import rain_db_per_km, rain_from_echo_mm_h
from sondecast.sphere import distance_km
from sondecast.wire import AbsentError, FetchError

_EVERY_S, _WITHIN_S = 300, 600
_KM_PER_DEGREE = 111
_ECHOES_TRIED = 40
# As fine as the mosaic's cells, even on the longest leg.
_STEPS_ON_A_LEG = 175
_MM_H_BY_INDEX = np.nan_to_num(rain_from_echo_mm_h(dbz_of(np.arange(256, dtype=np.uint8))))


@dataclass(frozen=True)
class Frame:
    """One mosaic, with the echoes in it that are strong enough to scatter a signal."""

    at: datetime
    mosaic: RadarMosaic
    echoes: tuple[Floats, Floats, Floats]
    synthetic: bool


def is_in_mosaic(contact: Contact) -> bool:
    (latitude, longitude), (west, south, east, north) = spots_of(contact)["middle"], N0Q_BOUNDS
    return south <= latitude <= north and west <= longitude <= east


def prepare(batch: Batch) -> Lookup:
    """Return a lookup of what the radar showed at each contact's minute."""

    # Contacts come in order of time, so a few frames are enough to read each only once.
    @lru_cache(5)
    def frame_at(at_s: int) -> Frame | FetchError | None:
        at = datetime.fromtimestamp(at_s, UTC)
        try:
            found = batch.iem.mosaic(at)
        except FetchError as error:
            if is_outage(error):
                raise
            return None if isinstance(error, AbsentError) else error
        return found and Frame(
            at, found.content, found.content.echoes(WEAKEST_DBZ), found.synthetic
        )

    def look_up(contact: Contact) -> Answer:
        if not is_in_mosaic(contact):
            raise NothingError(tr_later("the path is outside the radar mosaic"))
        broken = None
        for frame in map(frame_at, _frame_times_s(contact.at_s)):
            if isinstance(frame, Frame):
                view = view_of(route_of(contact), frame)
                return Answer(contact, "found", _detail(view), view)
            broken = broken or frame
        raise broken or NothingError(tr_later("the archive has no radar image within 10 minutes"))

    return look_up


def view_of(route: Route, frame: Frame) -> RadarView:
    """Return the rain on a route, and the echoes that both of its ends could reach."""
    circle, mosaic = route.circle, frame.mosaic
    strongest = dbz_of(mosaic.indexes_at(*circle.spaced(1)).max(keepdims=True))[0]
    has_common_volume, echoes = circle.length_km <= 2 * SEARCHED_KM, _best_echoes(route, frame)
    is_wet = strongest > 0 and has_common_volume and route.band.frequency_ghz >= SCATTERS_FROM_GHZ
    return RadarView(
        synthetic=frame.synthetic,
        observed_at=frame.at,
        has_common_volume=has_common_volume,
        echo=echoes[0] if echoes else None,
        nearest_echoes=echoes[1:],
        on_path_dbz=float(strongest) if strongest > 0 else None,
        on_path_mm_h=_rain_mm_h(mosaic, *circle.spaced(2)).round(1).tolist() if is_wet else [],
    )


def _best_echoes(route: Route, frame: Frame) -> list[Echo]:
    """Return the echo of least loss, then the nearest to both ends and to each."""
    circle, ghz = route.circle, route.band.frequency_ghz
    is_near = np.abs(frame.echoes[0] - circle.start[0]) <= SEARCHED_KM / _KM_PER_DEGREE
    lats, lons, dbz = (values[is_near] for values in frame.echoes)
    ranges_km = np.array([distance_km(end, lats, lons) for end in (circle.start, circle.end)])
    farther_km = ranges_km.max(axis=0).clip(1)
    if not (seen := np.flatnonzero(farther_km <= SEARCHED_KM)).size:
        return []
    ranked_db = scatter.ranking_db(ghz, circle.length_km, ranges_km[:, seen], dbz[seen])
    nearest = [int(km[seen].argmin()) for km in (farther_km, *ranges_km)]
    tried = np.unique([*nearest, *scatter.worth_trying(ranked_db, _ECHOES_TRIED)])
    places = seen[tried]
    rain_db = scatter.rain_on_legs_db(
        (circle.start, circle.end),
        (lats[places], lons[places]),
        ranges_km[:, places],
        lambda *at: rain_db_per_km(ghz, _rain_mm_h(frame.mosaic, *at)),
        _STEPS_ON_A_LEG,
    )
    chosen = [(ranked_db[tried] + rain_db).argmin(), *np.searchsorted(tried, nearest)]
    return [
        Echo(
            latitude=round(float(lats[places[n]]), 3),
            longitude=round(float(lons[places[n]]), 3),
            reflectivity_dbz=float(dbz[places[n]]),
            from_station_km=round(float(ranges_km[0, places[n]]), 1),
            from_other_km=round(float(ranges_km[1, places[n]]), 1),
            rain_db=round(float(rain_db[n]), 1),
        )
        for n in dict.fromkeys(chosen)
    ]


def _rain_mm_h(mosaic: RadarMosaic, lats: Floats, lons: Floats) -> Floats:
    return _MM_H_BY_INDEX[mosaic.indexes_at(lats, lons)]


def _frame_times_s(at_s: int) -> list[int]:
    """Return the times to try. Every other frame comes first, so an hour needs only half."""
    first_s = -((_WITHIN_S - at_s) // _EVERY_S) * _EVERY_S
    times_s = range(first_s, at_s + _WITHIN_S + 1, _EVERY_S)
    return sorted(times_s, key=lambda time_s: (time_s % (2 * _EVERY_S), abs(time_s - at_s)))


def _detail(view: RadarView) -> Phrase:
    time = f"{view.observed_at:%H:%M}"
    if not view.has_common_volume:
        return tr_later("the stations are too far apart to see the same rain")
    if view.echo:
        dbz = view.echo.reflectivity_dbz
        return tr_later(
            "an echo of {dbz} dBZ in reach of both stations at {time} UTC", dbz=dbz, time=time
        )
    return tr_later(
        "no echo of {dbz} dBZ in reach of both stations at {time} UTC", dbz=WEAKEST_DBZ, time=time
    )
