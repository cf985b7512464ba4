"""Check for ``doctor`` that the newest granule is what the feed's declaration expects."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal

import numpy as np

from sondecast.clock import utc_text
from sondecast.errors import SondecastError
from sondecast.feeds.observations import SatelliteFeed
from sondecast.harvest.readings import Points
from sondecast.observed.satellite.granule import PROJECTION, GranuleFile
from sondecast.observed.satellite.hdf5 import GranuleError
from sondecast.observed.satellite.listing import list_granules
from sondecast.observed.satellite.navigation import Pixels
from sondecast.wire import ContentError, Session

_LOOK_BACK_HOURS = 2
_STATION_KEEPING_DEG = 0.5

Status = Literal["found", "missing", "unlike"]


@dataclass(frozen=True)
class VariableReport:
    """Whether one variable of the granule is as declared, and what was seen."""

    variable: str
    status: Status
    detail: str


def examine(
    feed: SatelliteFeed, points: Points, session: Session, now: datetime | None = None
) -> list[VariableReport]:
    """Return a report on each variable that a build reads. Raise if no recent granule opens."""
    now = now or datetime.now(UTC)
    granules = list_granules(feed, now - timedelta(hours=_LOOK_BACK_HOURS), now, session)
    if not granules:
        raise SondecastError(
            f"{session.address(f'{feed.url}/{feed.product}/')} lists no granule of the last "
            f"{_LOOK_BACK_HOURS} hours; check this computer's clock, and the satellite's status"
        )
    newest = granules[-1]
    try:
        file = GranuleFile(feed, newest, session)
    except GranuleError as error:
        raise GranuleError(f"{newest.name}: {error}; try again after the next scan") from error
    try:
        pixels = file.locate(points)
    except GranuleError:
        pixels = Pixels(*np.zeros((3, 0), np.int64))  # The variable at fault says why, below.

    def values() -> str:
        count = np.isfinite(file.values(pixels)).sum()
        stated = file.scaling(feed.variable)
        if not np.allclose(stated, feed.packing, rtol=1e-3):
            raise GranuleError(
                "its scale and offset are {:g} and {:g}, not {:g} and {:g}".format(
                    *stated, *feed.packing
                )
            )
        at = utc_text(newest.observed_at)
        return f"a value at {count} of {len(points.latitudes)} sites at {at}"

    def flags() -> str:
        seen = np.unique(file.stored(feed.quality_variable, pixels))
        words = ", ".join(f"{flag:g}" for flag in seen if not math.isnan(flag))
        return f"flags at the sites: {words or 'none'}"

    def axis(name: str) -> str:
        its = file.axis(name)
        return f"{its.count} steps of {1e6 * abs(its.step_rad):.0f} µrad"

    def view() -> str:
        longitude_deg = file.view().longitude_deg
        if abs(longitude_deg - feed.longitude_deg) > _STATION_KEEPING_DEG:
            raise GranuleError(f"the view is from {longitude_deg:g}°, not {feed.longitude_deg:g}°")
        return f"the view from {longitude_deg:g}°"

    def judge(name: str, look: Callable[[], str]) -> VariableReport:
        if name not in file.variables:
            return VariableReport(name, "missing", f"not in {newest.name}")
        try:
            return VariableReport(name, "found", look())
        except (GranuleError, ContentError) as error:
            return VariableReport(name, "unlike", str(error))

    return [
        judge(feed.variable, values),
        judge(feed.quality_variable, flags),
        judge("x", lambda: axis("x")),
        judge("y", lambda: axis("y")),
        judge(PROJECTION, view),
    ]
