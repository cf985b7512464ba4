"""The smoke document: one site's smoke from an air quality model. The same in both versions."""

from typing import Literal

from msgspec.structs import astuple, replace

from sondecast.contract.encoding import as_object, compact
from sondecast.contract.profile import Block, Instant, Run, Slug, Value


class PlainSite(Block, frozen=True):
    """A site as the catalogue has it, in a document that stands on no model's ground."""

    id: Slug
    name: str
    latitude: float
    longitude: float
    time_zone: str | None = None


class SmokeHour(Block, frozen=True):
    valid_at: Instant
    pm25_ugm3: Value
    """Fine particles from every source."""
    smoke_plume_surface_ugm3: Value
    smoke_plume_column_mgm2: Value


class SmokeDocument(Block, frozen=True, kw_only=True):
    schema_version: Literal[1]
    model: Slug
    run: Run
    site: PlainSite
    synthetic: bool = False
    hours: list[SmokeHour]

    def encode(self) -> bytes:
        return compact(as_object(replace(self, hours=[_to_tenths(hour) for hour in self.hours])))


def _to_tenths(hour: SmokeHour) -> SmokeHour:
    at, *amounts = astuple(hour)
    return SmokeHour(at, *(round(n, 1) if isinstance(n, float) else n for n in amounts))
