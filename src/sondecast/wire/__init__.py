"""HTTP for unreliable servers: gates, retries, deadlines and checked ranges. Knows no weather."""

from sondecast.wire.client import Client, Session
from sondecast.wire.errors import (
    AbsentError,
    ContentError,
    CutShortError,
    FetchError,
    RefusedError,
    UnreachableError,
)
from sondecast.wire.meter import Meter, Traffic
from sondecast.wire.request import ByteRange, Patience

__all__ = [
    "AbsentError",
    "ByteRange",
    "Client",
    "ContentError",
    "CutShortError",
    "FetchError",
    "Meter",
    "Patience",
    "RefusedError",
    "Session",
    "Traffic",
    "UnreachableError",
]
