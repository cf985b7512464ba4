"""What a day is judged for: the launch with its survey, the craft, the pilot, and their limits."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

from sondecast.config import CraftName
from sondecast.contract.profile import Profile
from sondecast.contract.site_context import SiteContext
from sondecast.day.values import JsonStruct
from sondecast.errors import InputError
from sondecast.physics.cross_country import Polar
from sondecast.physics.thermals import DEFAULT_SINK_MPS
from sondecast.sites import Site, Survey
from sondecast.sphere import is_same_place

_KMH, _MPH, _KNOT = 1 / 3.6, 0.44704, 1852 / 3600
_FASTEST_SINK_MPS = 10


Whose = Literal["craft", "launch", "pilot"]


@dataclass(frozen=True)
class Craft:
    sink_mps: float
    """While circling."""
    max_wind_mps: float
    max_gust_mps: float
    max_wind_aloft_mps: float
    polar: Polar
    lowest_glide_m: float
    """Above the ground: where a glide across country must end in a thermal."""


# docs/reference/methods.md gives the sources.
_EN_B = Polar.through({29.5: 1.1, 37: 1.2, 50: 2.3})
_INTERMEDIATE_WING = Polar.through({37: 0.95, 48.1: 1.15, 73: 3.6})
_DG_100 = Polar.through({100: 0.73, 120: 1.0, 150: 1.7})
CRAFTS: dict[CraftName, Craft] = {
    "paraglider": Craft(DEFAULT_SINK_MPS, 25 * _KMH, 35 * _KMH, 35 * _KMH, _EN_B, 300),
    "hang-glider": Craft(0.9, 18 * _MPH, 25 * _MPH, 25 * _MPH, _INTERMEDIATE_WING, 300),
    "sailplane": Craft(0.8, 20 * _KNOT, 25 * _KNOT, 25 * _KNOT, _DG_100, 600),
}


@dataclass(frozen=True, kw_only=True)
class Pilot:
    """A pilot's craft and own limits. Raises ``InputError`` for an impossible value.

    A limit given here replaces the craft's. Where the launch has one too, the lower applies.
    """

    craft: CraftName = "paraglider"
    sink_mps: float | None = None
    """``None`` takes the craft's."""
    max_wind_mps: float | None = None
    max_gust_mps: float | None = None
    max_instant_gust_mps: float | None = None
    """A limit for gusts that are one instant's, which run lower than the hour's strongest."""
    max_wind_aloft_mps: float | None = None

    def __post_init__(self) -> None:
        if self.craft not in CRAFTS:
            raise InputError(f"unknown craft {self.craft!r}; the crafts are {', '.join(CRAFTS)}")
        if self.sink_mps is not None and not 0 < self.sink_mps <= _FASTEST_SINK_MPS:
            raise InputError(
                f"cannot use a sink rate of {self.sink_mps:g}; give metres per second, above 0 "
                f"and at most {_FASTEST_SINK_MPS}, such as 1.1 for a paraglider"
            )
        for limit_mps in (
            self.max_wind_mps,
            self.max_gust_mps,
            self.max_instant_gust_mps,
            self.max_wind_aloft_mps,
        ):
            if limit_mps is not None and not 0 < limit_mps < math.inf:
                raise InputError(f"cannot use a wind limit of {limit_mps:g}; give a speed above 0")


class SpeedLimit(JsonStruct, frozen=True, kw_only=True):
    mps: float
    whose: Whose


class FlyingLimits(JsonStruct, frozen=True, kw_only=True):
    """The wind's limits. ``aloft`` holds in the climb, over the ridge and at the crests."""

    craft: CraftName
    wind: SpeedLimit
    gust: SpeedLimit
    aloft: SpeedLimit


def limits_for(pilot: Pilot, site: Site, *, has_instant_gusts: bool) -> FlyingLimits:
    launch_mps = site.max_wind_mps, site.max_gust_mps, site.max_wind_aloft_mps
    return _limits(pilot, *launch_mps, has_instant_gusts)


@lru_cache(maxsize=256)
def _limits(
    pilot: Pilot,
    wind_mps: float | None,
    gust_mps: float | None,
    aloft_mps: float | None,
    has_instant_gusts: bool,
) -> FlyingLimits:
    craft = CRAFTS[pilot.craft]
    usual = SpeedLimit(mps=craft.max_wind_mps, whose="craft")
    wind = _lowest(*_own(wind_mps, pilot.max_wind_mps) or [usual])

    def beside_wind(
        craft_mps: float, launch_mps: float | None, pilot_mps: float | None
    ) -> SpeedLimit:
        # Left under a raised wind limit, the craft's would take back what that allows.
        left = wind if wind.mps > craft_mps else SpeedLimit(mps=craft_mps, whose="craft")
        return _lowest(*_own(launch_mps, pilot_mps) or [left])

    gust = beside_wind(craft.max_gust_mps, gust_mps, pilot.max_gust_mps)
    if has_instant_gusts:
        gust = _lowest(gust, *_own(None, pilot.max_instant_gust_mps))
    aloft = beside_wind(craft.max_wind_aloft_mps, aloft_mps, pilot.max_wind_aloft_mps)
    return FlyingLimits(craft=pilot.craft, wind=wind, gust=gust, aloft=aloft)


def surveyed(site: Site, context: SiteContext | None) -> Site:
    """Return the site with its surveyed height, crest and water cells. A listed height wins."""
    entry = context.ground_at(site.slug, site) if context else None
    if entry is None:
        return site
    measured_m, flags = entry.elevation.elevation_m, entry.model_flags
    return replace(
        site,
        launch_height_m=measured_m if site.launch_height_m is None else site.launch_height_m,
        survey=Survey(
            crest_m=max((relief.max_m for relief in entry.terrain.relief), default=measured_m),
            water_cells=tuple(
                (flag.model, flag.model_elevation_m) for flag in flags if flag.kind == "waterCell"
            ),
        ),
    )


def as_built(profile: Profile, listed: Site | None) -> Site:
    """Return the launch of a profile. If the list gives no height, use the one the build had."""
    built = profile.site
    site = listed or Site(built.id, built.name, built.latitude, built.longitude, "")
    if site.launch_height_m is None and built.cell and is_same_place(built, site):
        return replace(site, launch_height_m=built.cell.launch_height_m)
    return site


def _own(launch_mps: float | None, pilot_mps: float | None) -> list[SpeedLimit]:
    given: dict[Whose, float | None] = {"launch": launch_mps, "pilot": pilot_mps}
    return [SpeedLimit(mps=mps, whose=whose) for whose, mps in given.items() if mps]


def _lowest(*limits: SpeedLimit) -> SpeedLimit:
    """Return the lowest limit, rounded as published speeds are: one from km/h has many decimals."""
    lowest = min(limits, key=lambda limit: limit.mps)
    return SpeedLimit(mps=round(lowest.mps, 2), whose=lowest.whose)
