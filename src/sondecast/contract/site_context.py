"""``site-context.json``: the real ground at each launch, which the models only approximate."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec

from sondecast.contract.encoding import Version
from sondecast.contract.profile import Block, IndentedDocument, Instant, Slug
from sondecast.sphere import Located, is_same_place
from sondecast.storage.files import read_document
from sondecast.units import HIGHEST_LAND_M, LOWEST_LAND_M

FILE_NAME = "site-context.json"
SCHEMA_VERSIONS: dict[Version, Literal[2, 3]] = {1: 2, 2: 3}
"""The document's own version, by the version of the contract."""

COVER_CLASSES = {
    10: "treeCover",
    20: "shrubland",
    30: "grassland",
    40: "cropland",
    50: "builtUp",
    60: "bareSparse",
    70: "snowIce",
    80: "water",
    90: "wetland",
    95: "mangroves",
    100: "mossLichen",
}
"""The names of land cover, by WorldCover's codes."""


class Source(Block, frozen=True):
    """A data set, with the words that its licence requires to travel with it."""

    id: Slug
    product: str
    kind: Literal["surfaceModel", "bareEarthModel", "landCover"]
    resolution_m: float
    licence: str
    attribution: str
    url: str


class Point(Block, frozen=True):
    latitude: float
    longitude: float


class Elevation(Block, frozen=True):
    source: Slug
    elevation_m: float


class Relief(Block, frozen=True):
    radius_km: float
    min_m: float
    max_m: float
    percentile: float
    """The share of the disc that lies below the launch."""


class Terrain(Block, frozen=True):
    source: Slug
    elevation_m: float
    slope_deg: float
    aspect_deg: float
    """The direction that the slope faces."""
    relief: list[Relief]


class CoverFractions(Block, frozen=True):
    radius_km: float
    by_class: dict[str, float]


class LandCover(Block, frozen=True):
    source: Slug
    at_launch: str
    fractions: list[CoverFractions]


class WaterSquare(Block, frozen=True):
    """How wet a square centred on the launch is. Our addition to the contract."""

    side_km: Annotated[float, msgspec.Meta(gt=0)]
    fraction: float


class ModelFlag(Block, frozen=True):
    """A reason to doubt one model at one launch. Our addition to the contract."""

    model: Slug
    kind: Literal["terrainMismatch", "waterCell"]
    model_elevation_m: float | None = None
    ground_above_launch_m: float | None = None
    """Negative where the model's ground is below the launch, as it is on most summits."""
    water_fraction: float | None = None


class SiteEntry(Block, frozen=True, kw_only=True):
    point: Point | None = None
    measured_at: Point | None = None
    """Our stand-in for ``point`` in version 2, which has none, to notice a launch that moved."""
    elevation: Elevation
    terrain: Terrain
    land_cover: LandCover
    water_squares: list[WaterSquare] = []  # noqa: RUF012
    model_flags: list[ModelFlag] = []  # noqa: RUF012
    synthetic: bool = False
    """Made-up ground, from a rehearsal. Our addition to the contract."""

    @property
    def place(self) -> Point | None:
        return self.point or self.measured_at


class SiteContext(IndentedDocument, frozen=True):
    schema_version: Literal[2, 3]
    generated_at: Instant
    sources: list[Source]
    sites: dict[Slug, SiteEntry]

    def ground_at(self, slug: str, place: Located) -> SiteEntry | None:
        """Return a site's entry, unless it is made up, impossible, or from before a move."""
        entry = self.sites.get(slug)
        # The reference tool's version 2 does not say where it measured, so its slug has to do.
        if entry is None or entry.synthetic or not is_same_place(entry.place or place, place):
            return None
        return entry if LOWEST_LAND_M <= entry.elevation.elevation_m <= HIGHEST_LAND_M else None


def launch_elevation_m(
    tree_root: Path, slug: str, latitude: float, longitude: float
) -> float | None:
    """Return the real ground at a launch, or ``None`` if it was never measured or has moved."""
    context = read_document(tree_root / FILE_NAME, SiteContext)
    entry = context and context.ground_at(slug, Point(latitude, longitude))
    return entry.elevation.elevation_m if entry else None
