"""A launch."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Site:
    slug: str
    name: str
    latitude: float
    longitude: float
    time_zone: str
