"""A path's two stations: where they stand, and their equipment as a user gives it."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Self

from sondecast.config import Config, Station
from sondecast.errors import InputError, describe
from sondecast.language import tr
from sondecast.physics import radio
from sondecast.physics.path.budget import USUAL_MODE, LinkBudget
from sondecast.physics.path.link import Link, Polarisation, TerrainProfile
from sondecast.radio.equipment import Setup, station_setup, usual_band
from sondecast.radio.paths.options import OptionError, each_end, number
from sondecast.radio.station import station_place
from sondecast.sites.locators import Place
from sondecast.sphere import GreatCircle, distance_km
from sondecast.terrain import NoTileError, TerrainError
from sondecast.terrain.ground import Hilltop
from sondecast.wire import FetchError

if TYPE_CHECKING:
    from sondecast.terrain.ground import GroundProfile
    from sondecast.terrain.profiles import ElevationData

_USUAL_BAND = "10G"
_NOT_MOVABLE = "only a locator of four or six characters can be moved"
_SUBSQUARE, _SAME_KM = 6, 0.5
# The options that may differ between the ends, by their keys in the settings.
_OPTIONS = {
    "height": "heights",
    "gain": "gains",
    "power": "power",
    "feed_loss": "feed-loss",
    "noise_figure": "noise-figure",
    "noise": "noise",
}

_log = logging.getLogger(__name__)


class Own(NamedTuple):
    """The operator's ``[station]``, and which end of the path it is."""

    station: Station
    side: int = 0


def own_end(config: Config, places: Sequence[Place]) -> Own | None:
    """Return the end that is at the station, if one is. Where either has no place, it is the first.

    A visitor without the key must get none, or the answers would show where the station is.
    """
    home = station_place(config)
    if not (home and places):
        return Own(config.station)
    away_km = [float(distance_km(home[:2], *place[:2])) for place in places]
    side = away_km.index(min(away_km))
    is_same_square = places[side].locator[:_SUBSQUARE] == home.locator[:_SUBSQUARE]
    return Own(config.station, side) if is_same_square or away_km[side] < _SAME_KM else None


@dataclass(frozen=True)
class Stations:
    """The frequency, the antennas and the link budget of a path."""

    frequency_mhz: float
    heights_m: tuple[float, float]
    polarisation: Polarisation
    budget: LinkBudget
    surroundings: tuple[str | None, str | None] = (None, None)
    """Each end's class of man-made noise, unless its noise was given as a level."""
    own_side: int | None = None
    """The end that has values from ``[station]``, which are private."""

    @classmethod
    def parse(
        cls,
        *,
        band: str | None = None,
        mhz: str | None = None,
        heights: str | None = None,
        gains: str | None = None,
        power: str | None = None,
        feed_loss: str | None = None,
        noise_figure: str | None = None,
        noise: str | None = None,
        mode: str | None = None,
        polarisation: Polarisation | None = None,
        own: Own | None = None,
        usual_mode: str = USUAL_MODE,
    ) -> Self:
        """Read the options. What is left out is the own station's, or else usual on the band.

        Raises ``OptionError``, or ``InputError`` for a mistake in the settings.
        """
        if own and band is None and mhz is None:
            band = usual_band(own.station)
        frequency_mhz = _frequency_mhz(band, mhz)
        typed = zip(_OPTIONS, (heights, gains, power, feed_loss, noise_figure, noise), strict=True)
        texts = {key: each_end(_OPTIONS[key], text) for key, text in typed}
        kept = station_setup(own.station, frequency_mhz) if own else Setup()
        own_side = own.side if own and kept != Setup() else None
        both = Setup.read({"mode": mode, "polarisation": polarisation}).over(kept)
        first, last = (
            Setup.read({key: pair[side] for key, pair in texts.items()}).over(
                kept if side == own_side else Setup()
            )
            for side in (0, 1)
        )
        ghz = frequency_mhz / 1000
        return cls(
            frequency_mhz,
            (first.antenna_m, last.antenna_m),
            both.polarisation or "horizontal",
            LinkBudget((first.equipment(ghz), last.equipment(ghz)), both.mode or usual_mode),
            (first.surroundings, last.surroundings),
            own_side,
        )

    def over(self, profile: TerrainProfile) -> Link:
        """Return the link that these stations make over some ground."""
        ghz = self.frequency_mhz / 1000
        return Link(profile, self.heights_m, ghz, self.polarisation, self.budget.gains_dbi)


class End(NamedTuple):
    """Where a station stands: where it was said to be, or on its square's hilltop."""

    given: Place
    hilltop: Hilltop | None = None
    is_moved: bool = False

    @property
    def place(self) -> Place:
        return self.hilltop.place if self.hilltop and self.is_moved else self.given


def surveyed(place: Place, hilltop_of: Callable[[Place], Hilltop | None]) -> End:
    """Return a station at its square's centre, with the hilltop noted if the square is hilly.

    A tile that cannot be had for this search does not cost the path.
    """
    try:
        hilltop = hilltop_of(place)
    except (FetchError, NoTileError) as error:
        _log.warning("%s was not searched for its hilltop: %s", place.locator, describe(error))
        return End(place)
    return End(place, hilltop if hilltop and hilltop.is_hilly else None)


def standing(
    place: Place, hilltop_of: Callable[[Place], Hilltop | None], *, on_hilltop: bool
) -> End:
    """Return a station that is alone, at its place or on its square's highest point."""
    if not on_hilltop:
        return surveyed(place, hilltop_of)
    if not (top := hilltop_of(place)):
        raise OptionError("hilltop", _NOT_MOVABLE)
    return _on(top, place)


def _on(top: Hilltop, place: Place) -> End:
    return End(place, top, is_moved=True) if top.above_centre_m >= 1 else End(place)


def circle_between(ends: Sequence[End]) -> GreatCircle:
    return GreatCircle(*(end.place[:2] for end in ends))


def ground_and_ends(
    relief: "ElevationData", places: Sequence[Place], hilltop: str | None
) -> tuple["GroundProfile", list[End]]:
    """Return the ground between two places, and where each station stands.

    ``hilltop`` is "from", "to" or "both": the ends to move to their squares' highest points.
    """
    from sondecast.terrain.profiles import check_length

    ends = [*map(End, places)]
    check_length(circle_between(ends))
    asked = [side for side, name in enumerate(("from", "to")) if hilltop in (name, "both")]
    try:
        tops = {side: relief.hilltop(places[side]) for side in asked}
        if tops and not any(tops.values()):
            raise OptionError("hilltop", _NOT_MOVABLE)
        for side, top in tops.items():
            if top:
                ends[side] = _on(top, places[side])
        ground = relief.between(circle_between(ends))
        return ground, [
            end if side in tops else surveyed(end.given, relief.hilltop)
            for side, end in enumerate(ends)
        ]
    except FetchError as error:
        raise TerrainError(
            f"an elevation tile could not be fetched: {error}; to work offline, give --terrain "
            "files that cover the whole path"
        ) from error


def _frequency_mhz(band: str | None, mhz: str | None) -> float:
    if band is not None and mhz is not None:
        raise OptionError("mhz", tr("give a band or a frequency, not both"))
    try:
        named = radio.band(_USUAL_BAND if band is None else band)
    except InputError as error:
        raise OptionError("band", error) from error
    return number("mhz", mhz, round(1000 * named.frequency_ghz, 3))
