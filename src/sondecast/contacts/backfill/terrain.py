"""Find the ground under a contact's path, and what it takes from the signal in standard air."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from sondecast.contacts.backfill.answers import Answer
from sondecast.contacts.backfill.backlog import not_asked
from sondecast.contacts.backfill.batch import Archives, Batch, Lookup, NothingError
from sondecast.contacts.backfill.records import StoredHilltop, StoredTerrain
from sondecast.contacts.contact import Contact
from sondecast.contacts.positions import Spot, ends_of, fewest_letters, route_of
from sondecast.language import joined, tr_later
from sondecast.physics.path.budget import usual_budget, usual_gain_dbi
from sondecast.physics.path.link import Link, TerrainProfile, sight
from sondecast.physics.path.losses import StandardLosses, spreading_db, standard_losses
from sondecast.physics.path.weather import direct_mechanism
from sondecast.physics.radio.scoring import STANDARD_LAPSE_N_PER_KM
from sondecast.sites.locators import Place
from sondecast.sphere import GreatCircle
from sondecast.terrain.ground import LONGEST_KM, SHORTEST_KM, GroundProfile
from sondecast.terrain.profiles import ElevationData

MAST_M = 10.0
WORTH_MOVING_DB = 6.0
"""A station is taken to its square's hilltop only if the path loses this much less from there."""
# Neighbouring squares can have their highest points on either side of one summit.
_SAME_HILL_KM = 1.0
_KEPT_POINTS = 251
_LAPSES_N_PER_KM = range(0, 121, 20)
_MOVED = {
    1: tr_later("from one square's highest point"),
    2: tr_later("between the squares' highest points"),
}


class _Siting(NamedTuple):
    """One guess at where the two stations stood."""

    hilltops: list[StoredHilltop]
    ground: GroundProfile
    link: Link
    losses: StandardLosses

    @property
    def loss_db(self) -> float:
        """The least loss in standard air."""
        return min(self.losses.direct_db, self.losses.troposcatter_db)

    @property
    def cost_db(self) -> float:
        """What the ground and the air take, and what each move must gain to be believed."""
        return self.loss_db - spreading_db(self.link) + WORTH_MOVING_DB * len(self.hilltops)

    @property
    def is_line_of_sight(self) -> bool:
        seen = sight(self.link, STANDARD_LAPSE_N_PER_KM)
        return direct_mechanism(seen, self.losses.diffraction_db) == "line-of-sight"


def prepare(batch: Batch) -> Lookup:
    """Return a lookup of each contact's terrain, from its squares' centres or their hilltops."""
    return lookup_in(batch.archives)


def lookup_in(archives: Archives) -> Lookup:
    # A path is worked on several bands within minutes, and a square all day.
    relief = ElevationData.of(archives.config, archives.client)
    between, hilltop_of = lru_cache(256)(relief.between), lru_cache(1024)(relief.hilltop)

    def choices(
        spot: Spot, place: Place | None, logged_m: float | None
    ) -> list[StoredHilltop | None]:
        """Return ``None`` for the centre, and the hilltop unless the logged altitude is low."""
        if not (place and (top := hilltop_of(place)) and top.is_hilly):
            return [None]
        if logged_m is not None and logged_m < top.ground_m - top.above_centre_m / 2:
            return [None]
        (latitude, longitude, _), rise_m = top.place, round(top.above_centre_m)
        return [
            None,
            StoredHilltop(spot=spot, latitude=latitude, longitude=longitude, above_centre_m=rise_m),
        ]

    def look_up(contact: Contact) -> Answer:
        circle, band = route_of(contact)
        if fewest_letters(contact) < 6:
            why = tr_later("a locator of four characters is too coarse for terrain")
            raise NothingError(not_asked(why))
        if circle.length_km < SHORTEST_KM:
            raise NothingError(not_asked(tr_later("both ends have the same locator")))
        logged_m, ghz = (contact.station_altitude_m, contact.altitude_m), band.frequency_ghz
        best = _siting([], between(circle), logged_m, ghz)
        if best.is_line_of_sight:
            return _answer(contact, best)
        is_possible = best.loss_db <= usual_budget(ghz).greatest_loss_db
        spots: tuple[Spot, Spot] = "station", "other"
        for here, there in product(*map(choices, spots, ends_of(contact), logged_m)):
            moved = GreatCircle(
                (here.latitude, here.longitude) if here else circle.start,
                (there.latitude, there.longitude) if there else circle.end,
            )
            hilltops = [top for top in (here, there) if top]
            if hilltops and _SAME_HILL_KM < moved.length_km <= LONGEST_KM:
                other = _siting(hilltops, between(moved), logged_m, ghz)
                # A hilltop nearly always loses less, which is no sign that anyone stood on it.
                if other.cost_db < best.cost_db and (other.is_line_of_sight or not is_possible):
                    best = other
        return _answer(contact, best)

    return look_up


def link_of(terrain: StoredTerrain, frequency_ghz: float) -> Link:
    """Rebuild a link from the stored terrain, between the usual antennas of the band."""
    steps_km = np.linspace(0, terrain.distance_km, len(terrain.ground_m))
    points = dict(zip(steps_km.tolist(), map(float, terrain.ground_m), strict=True))
    distance_km, ground_m = np.array(sorted((points | dict(terrain.crests)).items())).T
    gain_dbi, profile = usual_gain_dbi(frequency_ghz), TerrainProfile.bare(distance_km, ground_m)
    return Link(profile, terrain.antennas_m, frequency_ghz, gains_dbi=(gain_dbi, gain_dbi))


def _siting(
    hilltops: list[StoredHilltop],
    ground: GroundProfile,
    logged_m: Sequence[float | None],
    frequency_ghz: float,
) -> _Siting:
    first_m, last_m = (
        MAST_M if altitude_m is None else max(MAST_M, round(altitude_m - float(ground_m)))
        for altitude_m, ground_m in zip(logged_m, ground.profile.ground_m[[0, -1]], strict=True)
    )
    link = Link(ground.profile, (first_m, last_m), frequency_ghz)
    return _Siting(hilltops, ground, link, standard_losses(link))


def _answer(contact: Contact, siting: _Siting) -> Answer:
    hilltops, ground, link, losses = siting
    profile, seen = ground.profile, sight(link, STANDARD_LAPSE_N_PER_KM)
    steps_km = np.linspace(0, profile.length_km, min(_KEPT_POINTS, len(profile.ground_m)))
    record = StoredTerrain(
        synthetic=ground.synthetic,
        ground_m=[*map(round, np.interp(steps_km, profile.distance_km, profile.ground_m))],
        crests=_crests(link),
        distance_km=round(profile.length_km, 3),
        sea_fraction=round(profile.sea_fraction, 3),
        antennas_m=link.heights_m,
        is_line_of_sight=siting.is_line_of_sight,
        diffraction_db=round(losses.diffraction_db, 1),
        free_space_db=round(losses.free_space_db - losses.thin_air_db, 1),
        credits=[*ground.credits],
        notes=[it.in_english() for it in ground.notes],
        hilltops=hilltops,
    )
    loss = losses.diffraction_db
    sights = {
        "clear": tr_later("clear, with {loss} dB of diffraction loss", loss=loss),
        "partly blocked": tr_later("partly blocked, with {loss} dB of diffraction loss", loss=loss),
        "blocked": tr_later("blocked, with {loss} dB of diffraction loss", loss=loss),
    }
    detail = joined(sights[seen.verdict], _MOVED.get(len(hilltops)), between=", ")
    return Answer(contact, "found", detail, record, more=ground.notes)


def _crests(link: Link) -> list[tuple[float, float]]:
    """Return the horizons and the tightest spot in any air, which a thinned profile must keep."""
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
