"""The ground that each model stands a launch on, according to a published tree."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, NamedTuple, Protocol

import msgspec

from sondecast.contract.profile import Block, ProfileHead
from sondecast.sites import Site

# For a model that the tree's catalogue lacks, such as one built from the user's own files.
_USUAL_CELL_KM = 3.0


class Published(Protocol):
    """What is needed of ``publish.Tree``."""

    root: Path

    def profile_head(self, model: str, site: str) -> ProfileHead | None: ...


class ModelGround(NamedTuple):
    model: str
    elevation_m: float
    cell_km: float


class _Model(Block, frozen=True):
    slug: str
    grid_km: Annotated[float, msgspec.Meta(gt=0)]


class _Catalogue(Block, frozen=True):
    models: list[_Model]


def model_grounds(tree: Published, sites: Iterable[Site]) -> dict[str, list[ModelGround]]:
    """By slug. A profile from before its launch moved says nothing about the new place."""
    models = sorted(folder.parent.name for folder in tree.root.glob("*/sites/"))
    cells_km = _cells_km(tree.root / "models.json")
    return {
        site.slug: [
            ModelGround(
                head.model, head.site.model_elevation_m, cells_km.get(head.model, _USUAL_CELL_KM)
            )
            for model in models
            if (head := tree.profile_head(model, site.slug))
            and (head.site.latitude, head.site.longitude) == (site.latitude, site.longitude)
        ]
        for site in sites
    }


def _cells_km(path: Path) -> dict[str, float]:
    try:
        catalogue = msgspec.json.decode(path.read_bytes(), type=_Catalogue)
    except (FileNotFoundError, msgspec.DecodeError):
        return {}
    return {model.slug: model.grid_km for model in catalogue.models}
