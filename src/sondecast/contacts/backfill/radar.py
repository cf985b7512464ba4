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
from sondecast.observed.radar import RadarMosaic, dbz_of
from sondecast.physics.path.link import radius_km
from sondecast.physics.path.scatter import ECHO_HEIGHT_KM, SCATTERS_FROM_GHZ, WEAKEST_DBZ
from sondecast.physics.radio.rain import rain_db_per_km, rain_from_echo_mm_h, rain_section_per_m
from sondecast.physics.radio.scoring import STANDARD_LAPSE_N_PER_KM
from sondecast.sphere import distance_km
from sondecast.wire import AbsentError, FetchError

# Where an echo's top sets behind a smooth earth, and a little more, as for a station on a hill.
_REACH_KM = 1.2 * (2 * radius_km(STANDARD_LAPSE_N_PER_KM) * ECHO_HEIGHT_KM) ** 0.5
_EVERY_S, _WITHIN_S = 300, 600
_KM_PER_DEGREE = 111
_ECHOES_TRIED = 40
# As fine as the mosaic's cells, even on the longest leg.
_ALONG_A_LEG = (np.arange(175)[:, np.newaxis] + 0.5) / 175
_MM_H_BY_INDEX = np.nan_to_num(rain_from_echo_mm_h(dbz_of(np.arange(256, dtype=np.uint8))))


@dataclass(frozen=True)
class Frame:
    """One mosaic, with the echoes in it that are strong enough to scatter a signal."""

    at: datetime
    mosaic: RadarMosaic
    echoes: tuple[Floats, Floats, Floats]
    synthetic: bool


def prepare(batch: Batch) -> Lookup:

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
        (latitude, longitude), (west, south, east, north) = spots_of(contact)["middle"], N0Q_BOUNDS
        if not (south <= latitude <= north and west <= longitude <= east):
            raise NothingError("the path is outside the radar mosaic")
        broken = None
        for frame in map(frame_at, _frame_times_s(contact.at_s)):
            if isinstance(frame, Frame):
                view = view_of(route_of(contact), frame)
                return Answer(contact, "found", _detail(view), view)
            broken = broken or frame
        raise broken or NothingError("the archive has no radar image within 10 minutes")

    return look_up


def view_of(route: Route, frame: Frame) -> RadarView:
    """Return the rain on a route, and the echoes that both of its ends could reach."""
    circle, mosaic = route.circle, frame.mosaic
    strongest = dbz_of(mosaic.indexes_at(*circle.spaced(1)).max(keepdims=True))[0]
    has_common_volume, echoes = circle.length_km <= 2 * _REACH_KM, _best_echoes(route, frame)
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
    is_near = np.abs(frame.echoes[0] - circle.start[0]) <= _REACH_KM / _KM_PER_DEGREE
    lats, lons, dbz = (values[is_near] for values in frame.echoes)
    ranges_km = np.array([distance_km(end, lats, lons) for end in (circle.start, circle.end)])
    farther_km = ranges_km.max(axis=0).clip(1)
    if not (seen := np.flatnonzero(farther_km <= _REACH_KM)).size:
        return []
    # The shared volume grows as the nearer range squared, which leaves only the farther one.
    section_per_m = rain_section_per_m(max(ghz, SCATTERS_FROM_GHZ), dbz[seen])
    dry_db = 10 * np.log10(farther_km[seen] ** 2 / section_per_m)
    nearest = [int(km[seen].argmin()) for km in (farther_km, *ranges_km)]
    # A storm's edge often serves better than its core, so echoes of every rank are tried.
    ranks = np.geomspace(1, len(seen), _ECHOES_TRIED).astype(int) - 1
    tried = np.unique([*nearest, *np.argsort(dry_db)[ranks]])
    places, rain_db = seen[tried], np.zeros(len(tried))
    for (latitude, longitude), km in zip((circle.start, circle.end), ranges_km, strict=True):
        leg_lats = latitude + (lats[places] - latitude) * _ALONG_A_LEG
        leg_lons = longitude + (lons[places] - longitude) * _ALONG_A_LEG
        under_mm_h = _rain_mm_h(frame.mosaic, leg_lats, leg_lons)
        rain_db += km[places] * rain_db_per_km(ghz, under_mm_h).mean(axis=0)
    chosen = [(dry_db[tried] + rain_db).argmin(), *np.searchsorted(tried, nearest)]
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


def _detail(view: RadarView) -> str:
    if not view.has_common_volume:
        return "the stations are too far apart to see the same rain"
    strength = f"an echo of {view.echo.reflectivity_dbz:.0f} dBZ" if view.echo else None
    what = strength or f"no echo of {WEAKEST_DBZ:.0f} dBZ"
    return f"{what} in reach of both stations at {view.observed_at:%H:%M} UTC"
