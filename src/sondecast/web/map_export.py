"""The map's part of the static export: its images, and files in place of its routes."""

import math
from collections.abc import Iterator
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from sondecast.contract.maps import Bounds, MapHour
from sondecast.maps.store import StoreError
from sondecast.radio.conditions import conditions_at_each
from sondecast.sites.locators import Place, locator_of, parse_place
from sondecast.web.backend import Backend
from sondecast.web.map_forecast import MapForecast

_API = "api/propagation"
_SUBSQUARES_PER_DEGREE_NORTH, _SUBSQUARES_PER_DEGREE_EAST = 24, 12
_MOST_PLACES = 600


def export_map(backend: Backend) -> Iterator[tuple[str, bytes]]:
    forecast = backend.part(MapForecast)
    manifest = forecast.store.manifest()
    if manifest and manifest.hours:
        for hour in manifest.hours:
            yield from _images(backend, hour)
            # An hour that cannot be read costs only itself, and the conditions warn of it.
            with suppress(StoreError):
                yield from _storms(forecast, hour)
        yield from _conditions(forecast, manifest.hours)
    yield f"{_API}/manifest.json", msgspec.json.encode(manifest)


def _images(backend: Backend, hour: MapHour) -> Iterator[tuple[str, bytes]]:
    radar = [*hour.radar.images.values(), hour.radar.rain_image] if hour.radar else []
    for name in dict.fromkeys([*hour.images.values(), *radar]):
        if found := backend.files.read(f"propagation/{name}"):
            yield f"data/propagation/{name}", found[0]


def _storms(forecast: MapForecast, hour: MapHour) -> Iterator[tuple[str, bytes]]:
    stem = f"{_API}/storms/{hour.valid_at:%Y%m%dT%H%M%S}Z"
    yield f"{stem}.json", msgspec.json.encode(forecast.storms(hour, None))
    if hour.radar:
        yield f"{stem}-radar.json", msgspec.json.encode(forecast.storms(hour, hour.radar))


def _conditions(forecast: MapForecast, hours: list[MapHour]) -> Iterator[tuple[str, bytes]]:
    # Radar is stale within minutes, and these files may be read for hours.
    modelled = [replace(hour, radar=None) for hour in hours]
    listing = []
    for found in conditions_at_each(forecast.store, modelled, _places(hours[-1].image_bounds)):
        listing.append((found.locator, found.latitude, found.longitude))
        yield f"{_API}/conditions/{found.locator}.json", msgspec.json.encode(found)
    yield f"{_API}/places.json", msgspec.json.encode(listing)


def _places(bounds: Bounds) -> list[Place]:
    """Subsquares spread evenly over the area: all of them, if it is small."""
    west, south, east, north = bounds
    rows = (north - south) * _SUBSQUARES_PER_DEGREE_NORTH
    columns = (east - west) * _SUBSQUARES_PER_DEGREE_EAST
    stride = max(1, math.sqrt(rows * columns / _MOST_PLACES))

    def spread(low: float, high: float, subsquares: float) -> list[float]:
        count = math.ceil(subsquares / stride)
        return [low + (high - low) * (step + 0.5) / count for step in range(count)]

    lats, lons = spread(south, north, rows), spread(west, east, columns)
    return [*map(parse_place, dict.fromkeys(locator_of(lat, lon) for lat in lats for lon in lons))]
