"""Putting ``site-context.json`` together, with flags where a model's ground is not the real one."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple, Protocol

from msgspec.structs import replace

from sondecast.contract.catalogue import FILE_NAME, read_catalogue
from sondecast.contract.encoding import Version
from sondecast.contract.profile import ProfileHead
from sondecast.contract.site_context import (
    SCHEMA_VERSIONS,
    ModelFlag,
    Point,
    SiteContext,
    SiteEntry,
    WaterSquare,
)
from sondecast.sites import Site
from sondecast.sphere import is_same_place
from sondecast.terrain.sources import SOURCES
from sondecast.units import MISMATCH_M

# For a model that the tree's catalogue lacks, such as one built from the user's own files.
_USUAL_CELL_KM = 3.0

_MOSTLY_WATER = 0.5
# A cell at sea level by a coast lies offshore.
_SEA_LEVEL_M, _COASTAL_WATER = 1.0, 0.2
# More than trees can explain: the launch is on a cliff, or something is wrong.
_SUSPECT_GAP_M = 100


class ProfileHeads(Protocol):
    """What is needed of ``publish.Tree``."""

    root: Path

    def profile_head(self, model: str, site: str) -> ProfileHead | None: ...


class ModelGround(NamedTuple):
    """The ground that one model stands a launch on."""

    model: str
    elevation_m: float
    cell_km: float
    nearest_m: float
    """The ground of the nearest cell, which may not be the one that was taken."""


def model_grounds(tree: ProfileHeads, sites: Iterable[Site]) -> dict[str, list[ModelGround]]:
    """Return each launch's ground in each published model, by slug.

    A profile from before its launch moved is left out.
    """
    models = sorted(folder.parent.name for folder in tree.root.glob("*/sites/"))
    catalogue = read_catalogue(tree.root / FILE_NAME)
    cells_km = {model.slug: model.grid_km for model in catalogue.models} if catalogue else {}
    return {
        site.slug: [
            ModelGround(
                head.model,
                head.site.model_elevation_m,
                cells_km.get(head.model, _USUAL_CELL_KM),
                cell.nearest_elevation_m
                if (cell := head.site.cell)
                else head.site.model_elevation_m,
            )
            for model in models
            if (head := tree.profile_head(model, site.slug)) and is_same_place(head.site, site)
        ]
        for site in sites
    }


def known_entries(context: SiteContext | None, sites: Iterable[Site]) -> dict[str, SiteEntry]:
    """Return the entries of the launches that have not moved, by slug."""
    return {
        site.slug: entry
        for site in sites
        if context and (entry := context.entry_at(site.slug, site.latitude, site.longitude))
    }


def is_fresh(context: SiteContext | None, sites: Sequence[Site], version: Version) -> bool:
    """Tell whether the context is of this version, and has every launch where it is now."""
    return (
        context is not None
        and context.schema_version == SCHEMA_VERSIONS[version]
        and len(known_entries(context, sites)) == len(sites)
    )


def site_context(
    sites: Iterable[Site],
    entries: Mapping[str, SiteEntry],
    grounds: Mapping[str, list[ModelGround]],
    version: Version,
) -> SiteContext:
    """Make the document for the launches that have an entry, in their order, with new flags."""
    listed = {}
    for site in sites:
        if entry := entries.get(site.slug):
            point = Point(site.latitude, site.longitude)
            listed[site.slug] = replace(
                entry,
                point=None if version == 1 else point,
                measured_at=point if version == 1 else None,
                model_flags=list(model_flags(site, entry, grounds[site.slug])),
            )
    used = {
        block.source
        for entry in listed.values()
        for block in (entry.elevation, entry.terrain, entry.land_cover)
    }
    sources = [source for source in SOURCES if source.id in used]
    return SiteContext(SCHEMA_VERSIONS[version], datetime.now(UTC), sources, listed)


def says_the_same(one: SiteContext, other: SiteContext | None) -> bool:
    """Tell whether two contexts differ only in their time of writing."""
    return other is not None and replace(one, generated_at=other.generated_at) == other


def model_flags(
    site: Site, entry: SiteEntry, grounds: Iterable[ModelGround]
) -> Iterator[ModelFlag]:
    """Yield a flag for each model whose ground is far from the launch's height, or is water."""
    launch_m = entry.elevation.elevation_m if site.launch_height_m is None else site.launch_height_m
    for model, elevation_m, cell_km, nearest_m in grounds:
        above_m = round(elevation_m - launch_m, 1)
        if abs(above_m) >= MISMATCH_M:
            yield ModelFlag(model, "terrainMismatch", elevation_m, above_m)
        if entry.water_squares:
            fraction = _likest(entry.water_squares, cell_km).fraction
            if fraction > (_COASTAL_WATER if abs(nearest_m) < _SEA_LEVEL_M else _MOSTLY_WATER):
                yield ModelFlag(model, "waterCell", nearest_m, water_fraction=fraction)


def doubts(site: Site, entry: SiteEntry) -> Iterator[str]:
    """Yield the warnings that the operator should get about a launch."""
    for flag in entry.model_flags:
        if flag.ground_above_launch_m is not None:
            side = "above" if flag.ground_above_launch_m > 0 else "below"
            yield (
                f"the ground in {flag.model} is {abs(flag.ground_above_launch_m):.0f} m {side} "
                "the launch, so its surface wind and thermals are those of another height"
            )
        elif flag.water_fraction is not None:
            yield (
                f"its nearest cell in {flag.model} is probably water, like "
                f"{flag.water_fraction:.0%} of the surroundings, so builds take a land cell "
                "beside it if there is one"
            )
    ground_m = entry.elevation.elevation_m
    if abs(ground_m - entry.terrain.elevation_m) > _SUSPECT_GAP_M:
        yield (
            f"{entry.elevation.source} puts it at {ground_m:.0f} m and {entry.terrain.source} at "
            f"{entry.terrain.elevation_m:.0f} m; check its coordinates"
        )
    if site.launch_height_m is not None and abs(site.launch_height_m - ground_m) > _SUSPECT_GAP_M:
        yield (
            f"the launch list gives {site.launch_height_m:.0f} m, but the ground there is at "
            f"{ground_m:.0f} m; check its height and its coordinates"
        )
    if entry.land_cover.at_launch == "water":
        yield "the land-cover map shows water there; check its coordinates"


def _likest(squares: list[WaterSquare], cell_km: float) -> WaterSquare:
    """Return the square whose size is nearest to that of a model's cell."""
    return min(squares, key=lambda square: abs(math.log(square.side_km / cell_km)))
