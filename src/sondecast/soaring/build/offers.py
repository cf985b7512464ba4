"""Work out, with no network, which feeds serve some launches and what each would cost.

``init`` chooses a first configuration from this, and the service estimates its downloads.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from itertools import compress

import numpy as np

from sondecast.columns import Floats
from sondecast.config import USUAL_TOP_HPA
from sondecast.feeds import AnyFeed
from sondecast.feeds.declaration import Feed
from sondecast.feeds.noaa import HRRR_CONUS
from sondecast.harvest import plan
from sondecast.harvest.area_fields import working_disk_mib
from sondecast.harvest.area_run import for_map
from sondecast.harvest.estimates import run_mib
from sondecast.harvest.readings import Area, Points, PointsAndArea, Where
from sondecast.observed.satellite.navigation import covers
from sondecast.sites import Site
from sondecast.soaring.build.coverage import can_map, cell_count, map_hours, why_no_map
from sondecast.soaring.build.schedule import scheduled_hours
from sondecast.sphere import Bounds
from sondecast.units import size_text

_TOPS_HPA = (USUAL_TOP_HPA, 550, 500, 450, 400)
# A model smooths the mountain, so its ground lies about this far below a launch.
_GROUND_BELOW_LAUNCH_M = 500
# Round a mountain launch, the model's highest ground is this far above it, and its lowest at this
# share of the launch's ground.
_CRESTS_ABOVE_LAUNCH_M, _VALLEY_SHARE = 1000, 0.25
# A granule is read in whole rows of pixels, a band of about this much latitude at a time.
_BAND_DEG, _BAND_MIB, _GRANULE_INDEX_MIB, _GRANULE_MIB = 0.6, 0.3, 0.2, 40
# Some 300 km each way: the reach of an ordinary opening.
_MAP_MARGIN_DEG = (4, 3)
_MAP_STEP_DEG = 0.5
# A launch with no height may prove so high that a build raises the column over it.
_HIGH_LAUNCH_M = 3000
# A schedule must still be thrifty on the longest day.
JUNE, DECEMBER = date(2026, 6, 21), date(2026, 12, 21)
# A map's memory, as measured on HRRR and ICON-D2: so much, and more for each value of one step.
_MAP_MEMORY_MIB, _VALUE_BYTES = 350, 40


@dataclass(frozen=True)
class FeedOffer:
    """The launches that a feed covers, and what it would download for them in a day."""

    feed: AnyFeed
    covered: list[Site]
    uncovered: list[Site]
    mib_a_day: float
    whole_mib_a_day: float
    """The download if the hosts serve nothing but whole fields."""
    area: Bounds | None = None
    """The soaring map, if the feed gives one. Both downloads then include it."""

    @property
    def is_live(self) -> bool:
        """Whether the provider has announced no end to the feed."""
        return not (isinstance(self.feed, Feed) and self.feed.sunset)


def offer_of(
    feed: AnyFeed, sites: Sequence[Site], day: date | None = None, area: Bounds | None = None
) -> FeedOffer:
    """Return which of the sites a feed covers, and estimate its download for them today.

    The runs, hours and fields are those of the feed's schedule. ``day`` replaces today.
    With a map's ``area``, there need be no sites.
    """
    points = Points.of(sites)
    if isinstance(feed, Feed):
        inside = plan.covers(feed, points)
    else:
        inside = covers(feed, points.latitudes, points.longitudes)
    covered = list(compress(sites, inside))
    uncovered = list(compress(sites, ~inside))
    if area and not (can_map(feed) and why_no_map(feed, area, sites) is None):
        area = None
    if not (covered or area):
        return FeedOffer(feed, covered, uncovered, 0, 0)
    if isinstance(feed, Feed):
        runs = (datetime.combine(day or datetime.now(UTC), time(it), UTC) for it in feed.run_hours)
        hours = Counter(
            map_hours(feed, run, area, covered) if area else scheduled_hours(feed, run, covered)
            for run in runs
        )
        sizes = (count * np.array(_run_mib(feed, covered, area, it)) for it, count in hours.items())
        mib, whole_mib = np.sum([*sizes], axis=0).tolist()
        return FeedOffer(feed, covered, uncovered, mib, whole_mib, area)
    bands = len({site.latitude // _BAND_DEG for site in covered})
    granule_mib = min(_GRANULE_MIB, _GRANULE_INDEX_MIB + bands * _BAND_MIB)
    granules = 24 * 60 // feed.cadence_minutes
    mib = granules * granule_mib
    return FeedOffer(feed, covered, uncovered, mib, mib)


def _run_mib(
    feed: Feed, sites: Sequence[Site], area: Bounds | None, hours: Sequence[int]
) -> tuple[float, float]:
    """Estimate one run's download, and the same in whole fields."""
    ground_m = _lowest_ground_m(sites)
    where: Where = Points.of(sites)
    terms = [(1, feed, ground_m)] * bool(sites)
    if area:
        # Its valleys and crests add levels. The fields that the launches read too count once.
        where = PointsAndArea.joining(Points.of(sites), Area(area)) if sites else Area(area)
        terms += [(1, *_over_relief(feed, sites)), *[(-1, for_map(feed), ground_m)] * bool(sites)]
    fields = sum(
        sign * (plan.FieldPlan(it, low_m).usual_fields(hours) + len(it.height_fields))
        for sign, it, low_m in terms
    )
    whole_mib = sum(sign * plan.run_download(it, low_m, hours).mib for sign, it, low_m in terms)
    return run_mib(feed, where, fields, len(hours)), whole_mib


def _lowest_ground_m(sites: Sequence[Site]) -> Floats:
    lowest_m = min((site.launch_height_m or 0 for site in sites), default=0)
    return np.array([max(0, lowest_m - _GROUND_BELOW_LAUNCH_M)])


def _over_relief(feed: Feed, sites: Sequence[Site]) -> tuple[Feed, Floats]:
    """Return the feed as a map reads it over the crests round the launches, and their valleys."""
    highest_m = max((site.launch_height_m or 0 for site in sites), default=0)
    raised = plan.raised_over(for_map(feed), highest_m + _CRESTS_ABOVE_LAUNCH_M)
    return raised, _lowest_ground_m(sites) * _VALLEY_SHARE


def map_needs_mib(offers: Sequence[FeedOffer]) -> tuple[float, float]:
    """Estimate the memory and the disk space that making these feeds' maps takes in midsummer."""
    step_values, disk_mib = 0.0, 0.0
    for offer in offers:
        if (area := offer.area) and can_map(feed := offer.feed):
            midsummer = JUNE if area[1] + area[3] > 0 else DECEMBER
            runs = (datetime.combine(midsummer, time(it), UTC) for it in feed.run_hours)
            hours = max((map_hours(feed, run, area, offer.covered) for run in runs), key=len)
            tallest = if_high(feed, offer.covered)
            fields = plan.FieldPlan(*_over_relief(tallest, offer.covered)).usual_fields(hours)
            cells = cell_count(feed, area)
            # The models' downloads wait on disk together, and their maps are made one at a time.
            disk_mib += working_disk_mib(fields, cells)
            step_values = max(step_values, cells * fields / len(hours))
    return _MAP_MEMORY_MIB + step_values * _VALUE_BYTES / 2**20, disk_mib


def day_text(costs_mib: Mapping[str, float]) -> str:
    """Write a day's downloads, such as "about 1.0 GiB a day: rdps 1.0 GiB, gfs 4 MiB"."""
    parts = ", ".join(f"{what} {size_text(mib)}" for what, mib in costs_mib.items())
    return f"about {size_text(sum(costs_mib.values()))} a day: {parts}"


def usual_choice(offers: Sequence[FeedOffer]) -> list[FeedOffer]:
    """Choose each launch's finest established model, and the one that forecasts furthest."""
    established = [
        (feed, offer)
        for offer in offers
        if isinstance(feed := offer.feed, Feed)
        and offer.is_live
        and feed.terrain
        and not (feed.experimental or feed.members or feed.is_on_request)
    ]
    chosen: list[FeedOffer] = []
    served: set[Site] = set()
    for _, offer in sorted(established, key=lambda pair: pair[0].grid_km):
        if not served.issuperset(offer.covered):
            chosen.append(offer)
            served.update(offer.covered)
    _, furthest = max(established, key=lambda pair: pair[0].forecast_hours[-1])
    return chosen if furthest in chosen else [*chosen, furthest]


def if_high(feed: Feed, sites: Sequence[Site]) -> Feed:
    """Return the feed as it is read if the launches that have no height prove to be high."""
    has_heights = all(site.launch_height_m is not None for site in sites)
    return feed if has_heights else plan.raised_over(feed, _HIGH_LAUNCH_M)


def column_top_hpa(sites: Sequence[Site]) -> int:
    """Return the pressure level up to which the highest launch needs its column."""
    return plan.top_hpa_over(max(site.launch_height_m or 0 for site in sites), _TOPS_HPA)


def map_bounds(sites: Sequence[Site]) -> tuple[Bounds | None, list[Site]]:
    """Return a map's bounds round the launches that HRRR covers, and the launches it does not.

    The bounds are west, south, east and north, or ``None`` if it covers no launch.
    """
    offer = offer_of(HRRR_CONUS, sites)
    if not offer.covered:
        return None, offer.uncovered
    points = Points.of(offer.covered)
    axes = (
        np.arange(
            math.floor(its.min()) - margin, math.ceil(its.max()) + margin + 0.1, _MAP_STEP_DEG
        )
        for its, margin in zip((points.longitudes, points.latitudes), _MAP_MARGIN_DEG, strict=True)
    )
    lons, lats = (each.ravel() for each in np.meshgrid(*axes))
    # The margin stops where HRRR does.
    inside = plan.covers(HRRR_CONUS, Points(lats, lons))
    lons = np.append(lons[inside], points.longitudes)
    lats = np.append(lats[inside], points.latitudes)
    west, south = math.floor(lons.min()), math.floor(lats.min())
    return (west, south, math.ceil(lons.max()), math.ceil(lats.max())), offer.uncovered
