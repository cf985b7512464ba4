"""What a satellite measured at one site over the last days, and the manifest of those documents.

Contract 1 has neither ``quantity`` nor ``quality``. An instant without an entry was not measured.
"""

from datetime import datetime
from functools import lru_cache
from typing import Annotated, Any, Literal

import msgspec

from sondecast.clock import utc_text
from sondecast.contract.encoding import as_object, compact, indented_manifest
from sondecast.contract.manifest import ListedSite, Stats
from sondecast.contract.profile import Block, Instant, Slug
from sondecast.contract.smoke import PlainSite

Measured = Literal["downwardShortwave", "aot"]

# Every site has the same few hundred instants.
_instant_text = lru_cache(1024)(utc_text)


class Observation(Block, frozen=True, gc=False):
    """It holds one of the two quantities."""

    observed_at: Instant
    downward_shortwave_wm2: float | None = None
    aot: float | None = None
    """Aerosol optical thickness at 550 nm. Clean air can read slightly negative."""
    quality: Annotated[int, msgspec.Meta(ge=1)] | None = None
    """The provider's flag, unless it is the best."""

    @classmethod
    def of(cls, quantity: Measured, at: datetime, value: float, quality: int) -> "Observation":
        """Make an observation, rounded as it is published."""
        if quantity == "aot":
            return cls(at, aot=round(value, 3), quality=quality or None)
        return cls(at, downward_shortwave_wm2=round(value, 1), quality=quality or None)

    def value(self, quantity: Measured) -> float | None:
        return self.aot if quantity == "aot" else self.downward_shortwave_wm2

    def as_object(self) -> dict[str, Any]:
        """Convert it to a JSON object, by hand for speed: there may be hundreds of thousands."""
        entry: dict[str, Any] = {"observedAt": _instant_text(self.observed_at)}
        for key, number in (
            ("downwardShortwaveWm2", self.downward_shortwave_wm2),
            ("aot", self.aot),
            ("quality", self.quality),
        ):
            if number is not None:
                entry[key] = number if number % 1 else int(number)
        return entry


class Observed(Block, frozen=True):
    first_observed_at: Instant
    last_observed_at: Instant
    generated_at: Instant


class ObservationDocument(Block, frozen=True, kw_only=True):
    schema_version: Literal[1]
    model: Slug
    quantity: Measured | None = None
    observed: Observed
    site: PlainSite
    synthetic: bool = False
    observations: list[Observation]
    """Oldest first."""

    def encode(self) -> bytes:
        head = as_object(msgspec.structs.replace(self, observations=[]))
        return compact(head | {"observations": [each.as_object() for each in self.observations]})


class ObservationManifest(Block, frozen=True, kw_only=True):
    first_observed_at: Instant
    generated_at: Instant
    last_observed_at: Instant
    model: Slug
    observation_count: int
    """Over all sites."""
    reference_time: Instant
    """The same as ``last_observed_at``."""
    schema_version: Literal[1]
    sites: list[ListedSite]
    """The whole catalogue, with or without a document."""
    stats: Stats

    def encode(self) -> bytes:
        return indented_manifest(self, self.generated_at)
