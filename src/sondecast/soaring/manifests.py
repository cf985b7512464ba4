"""The manifest of a forecast."""

import hashlib
import json
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from sondecast.clock import time_zone
from sondecast.contract.manifest import ListedSite, Manifest, OmittedSite, Stats, UtcOffset
from sondecast.contract.profile import Run
from sondecast.harvest.forecast import Forecast, forecast_hour
from sondecast.sites import Site
from sondecast.wire import Traffic

# Every zone changes its clocks on a quarter of a UTC hour.
_CLOCK_CHANGE_STEP = timedelta(minutes=15)


def manifest_of(
    model: str,
    sites: Sequence[Site],
    forecast: Forecast[Any],
    stamp: Run,
    traffic: Traffic,
    digest: str | None,
) -> Manifest:
    run, first, last = stamp.reference_time, min(forecast.steps), max(forecast.steps)
    published = [site for point, site in enumerate(sites) if point not in forecast.unusable]
    return Manifest(
        first_forecast_hour=forecast_hour(first, run),
        forecast_hours=len(forecast.steps),
        generated_at=stamp.generated_at,
        last_forecast_hour=forecast_hour(last, run),
        member_count=stamp.members,
        model=model,
        reference_time=run,
        schema_version=1,
        sites=[ListedSite(site.name, site.slug) for site in published],
        stats=Stats(
            download_bytes=traffic.accepted_bytes,
            downloads=len(traffic.attempts),
            duration_ms=round(1000 * traffic.wall_s),
            retries=traffic.retries,
        ),
        omitted_sites=[
            OmittedSite(sites[point].slug, sites[point].latitude, sites[point].longitude, reason)
            for point, reason in sorted(forecast.unusable.items())
        ],
        utc_offsets={
            zone: utc_offsets(zone, run, last)
            for zone in sorted({site.time_zone for site in published})
        },
        settings_digest=digest,
    )


def settings_digest(sites: Sequence[Site], settings: str) -> str:
    listed = sorted((s.slug, s.name, s.latitude, s.longitude, s.time_zone) for s in sites)
    return hashlib.sha256(json.dumps([listed, settings]).encode()).hexdigest()[:16]


def utc_offsets(zone: str, start: datetime, end: datetime) -> list[UtcOffset]:
    """The zone's offset at ``start``, and each change up to ``end``."""
    offsets: list[UtcOffset] = []
    rules, instant = time_zone(zone), start
    while instant <= end:
        minutes = (instant.astimezone(rules).utcoffset() or timedelta()) // timedelta(minutes=1)
        if not offsets or offsets[-1].minutes != minutes:
            offsets.append(UtcOffset(instant, minutes))
        instant += _CLOCK_CHANGE_STEP
    return offsets
