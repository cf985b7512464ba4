"""The ground under a path, and what it takes from the signal in standard air."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from sondecast.contacts.backfill.agenda import NOT_ASKED
from sondecast.contacts.backfill.answers import Answer
from sondecast.contacts.backfill.archives import Archives, Lookup, NothingError
from sondecast.contacts.backfill.places import fewest_letters, route_of
from sondecast.contacts.backfill.records import Terrain
from sondecast.contacts.contact import Contact
from sondecast.physics.path import Link, Profile, sight, standard_losses
from sondecast.physics.path.budget import usual_gain_dbi
from sondecast.physics.path.weather import direct_mechanism
from sondecast.physics.radio.scoring import STANDARD_LAPSE_N_PER_KM
from sondecast.terrain.profiles import SHORTEST_KM, Relief
from sondecast.wire import Session

MAST_M = 10.0
_KEPT_POINTS = 251
_LAPSES_N_PER_KM = range(0, 121, 20)


def prepare(_: Sequence[Contact], archives: Archives, __: Session) -> Lookup:
    # A path is worked on several bands within minutes.
    between = lru_cache(256)(Relief.of(archives.config, archives.client).between)

    def look_up(contact: Contact) -> Answer:
        circle, band = route_of(contact)
        if fewest_letters(contact) < 6:
            raise NothingError(f"{NOT_ASKED}a locator of four characters is too coarse for terrain")
        if circle.length_km < SHORTEST_KM:
            raise NothingError(f"{NOT_ASKED}both ends have the same locator")
        ground = between(circle)
        profile, logged_m = ground.profile, (contact.station_altitude_m, contact.altitude_m)
        first_m, last_m = (
            MAST_M if altitude_m is None else max(MAST_M, round(altitude_m - float(ground_m)))
            for altitude_m, ground_m in zip(logged_m, profile.ground_m[[0, -1]], strict=True)
        )
        link = Link(profile, (first_m, last_m), band.frequency_ghz)
        losses, seen = standard_losses(link), sight(link, STANDARD_LAPSE_N_PER_KM)
        steps_km = np.linspace(0, profile.length_km, min(_KEPT_POINTS, len(profile.ground_m)))
        record = Terrain(
            synthetic=ground.synthetic,
            ground_m=[*map(round, np.interp(steps_km, profile.distance_km, profile.ground_m))],
            crests=_crests(link),
            distance_km=round(profile.length_km, 3),
            sea_fraction=round(profile.sea_fraction, 3),
            antennas_m=link.heights_m,
            is_line_of_sight=direct_mechanism(seen, losses.diffraction_db) == "line-of-sight",
            diffraction_db=round(losses.diffraction_db, 1),
            free_space_db=round(losses.free_space_db, 1),
            credits=[*ground.credits],
            notes=[*ground.notes],
        )
        detail = f"{seen.verdict}, with {losses.diffraction_db:.0f} dB of diffraction loss"
        return Answer(contact, "found", detail, record)

    return look_up


def link_of(terrain: Terrain, frequency_ghz: float) -> Link:
    """The stored steps and crests, between the usual antennas of the band."""
    steps_km = np.linspace(0, terrain.distance_km, len(terrain.ground_m))
    points = dict(zip(steps_km.tolist(), map(float, terrain.ground_m), strict=True))
    distance_km, ground_m = np.array(sorted((points | dict(terrain.crests)).items())).T
    gain_dbi, profile = usual_gain_dbi(frequency_ghz), Profile.bare(distance_km, ground_m)
    return Link(profile, terrain.antennas_m, frequency_ghz, gains_dbi=(gain_dbi, gain_dbi))


def _crests(link: Link) -> list[tuple[float, float]]:
    """The horizons and the tightest spot, in any air. With them, a thinned profile loses alike."""
    profile, places_km = link.profile, set[float]()
    for seen in (sight(link, lapse) for lapse in _LAPSES_N_PER_KM):
        first, last = (horizon.distance_km for horizon in seen.horizons)
        places_km |= {first, profile.length_km - last, seen.tightest_km}
    points = sorted({int(np.abs(profile.distance_km - km).argmin()) for km in places_km})
    return [
        (round(float(profile.distance_km[n]), 4), round(float(profile.ground_m[n]), 1))
        for n in points
        if 0 < n < len(profile.ground_m) - 1
    ]
