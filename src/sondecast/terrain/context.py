"""Updating ``site-context.json``, with flags where a model's ground is not the real one."""

import logging
import math
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from sondecast.contract.catalogue import FILE_NAME, Catalogue
from sondecast.contract.encoding import Version
from sondecast.contract.manifest import site_name
from sondecast.contract.profile import ProfileHead
from sondecast.contract.site_context import (
    SCHEMA_VERSIONS,
    ModelFlag,
    Point,
    SiteContext,
    SiteEntry,
)
from sondecast.errors import InputError, SondecastError
from sondecast.progress import Progress
from sondecast.sites import Site
from sondecast.sphere import is_same_place
from sondecast.storage.files import read_document, write_atomically
from sondecast.storage.outputs import SITE_CONTEXT, check_output
from sondecast.terrain import NoGroundError, TerrainError
from sondecast.terrain.sources import SOURCES
from sondecast.units import MISMATCH_M

if TYPE_CHECKING:
    from sondecast.wire import Client

log = logging.getLogger(__name__)

# For a model that the tree's catalogue lacks, such as one built from the user's own files.
_USUAL_CELL_KM = 3.0

_MOSTLY_WATER = 0.5
# A cell at sea level by a coast lies offshore.
_SEA_LEVEL_M, _COASTAL_WATER = 1.0, 0.2
# More than trees can explain: the launch is on a cliff, or something is wrong.
_SUSPECT_GAP_M = 100


class PublishedGround(NamedTuple):
    """The ground that one model stands a launch on."""

    model: str
    elevation_m: float
    cell_km: float
    nearest_m: float
    """The ground of the nearest cell, which may not be the one that was taken."""


@dataclass
class ContextUpdate:
    """One update of the site context at ``path``. Only new or moved launches are measured."""

    sites: Sequence[Site]
    path: Path
    version: Version
    say: Callable[[str], None]
    progress: Progress
    has_real_forecasts: bool = False
    _failures: dict[str, SondecastError] = field(default_factory=dict, init=False)

    def run(self, client: "Client", force: bool = False) -> None:
        """Write what can be known, and only then raise for any launch that failed."""
        check_output(self.path, SITE_CONTEXT)
        before = read_document(self.path, SiteContext)
        known = _known_entries(before, self.sites)
        unknown = [site for site in self.sites if force or site.slug not in known]
        found = self._measure(unknown, client) if unknown else {}
        has_real_ground = before and not all(it.synthetic for it in before.sites.values())
        if any(entry.synthetic for entry in found.values()):
            if has_real_ground or self.has_real_forecasts:
                raise TerrainError(
                    f"the ground is made up, and {self.path.parent} holds real data; "
                    "give the rehearsal an output of its own"
                )
            log.warning(
                "the ground is SYNTHETIC: it is marked so, and no forecast uses its heights"
            )
        if entries := known | found:
            self._write(self._context(entries, before), before)
        self._report_failures(is_total=not entries)

    def _measure(self, sites: Sequence[Site], client: "Client") -> dict[str, SiteEntry]:
        """Return these launches' entries, by slug. If one fails, the others go on."""
        from sondecast.terrain.raster import RemoteRasters
        from sondecast.terrain.survey import measure

        _check_writable(self.path)
        self.say(f"Measuring the ground at {len(sites)} of {len(self.sites)} site(s)…")
        # Neighbours one after another, so that the blocks they share are still in memory.
        in_order = sorted(sites, key=lambda s: (s.latitude // 1, s.longitude // 1, s.latitude))
        found = {}
        with (
            client.session() as session,
            self.progress("Sites", len(sites)) as on_site,
            RemoteRasters(session) as rasters,
        ):
            for site in in_order:
                try:
                    found[site.slug] = measure(rasters, site)
                except SondecastError as error:
                    self._failures[site.slug] = error
                on_site()
        for line in session.meter.read().report():
            self.say(line)
        real = (entry for entry in found.values() if not entry.synthetic)
        if count := sum(entry.elevation.source == entry.terrain.source for entry in real):
            log.warning(
                "no bare-earth survey covers %d site(s), so their elevations come from Copernicus, "
                "which includes trees and buildings",
                count,
            )
        return found

    def _context(self, entries: dict[str, SiteEntry], before: SiteContext | None) -> SiteContext:
        """Make the document for the launches that have an entry, in their order, with new flags."""
        sites, listed = [site for site in self.sites if site.slug in entries], {}
        for site, grounds in zip(sites, _published_grounds(self.path.parent, sites), strict=True):
            entry, point = entries[site.slug], Point(site.latitude, site.longitude)
            # A machine that starts with an empty disk has only the models that it has just built.
            earlier = before.sites.get(site.slug) if before else None
            held = earlier.model_flags if earlier and earlier.place == point else []
            others = (it for it in held if not (self.path.parent / it.model).exists())
            flags = sorted([*others, *model_flags(site, entry, grounds)], key=lambda it: it.model)
            listed[site.slug] = replace(
                entry,
                point=None if self.version == 1 else point,
                measured_at=point if self.version == 1 else None,
                model_flags=flags,
            )
        used = {
            block.source
            for entry in listed.values()
            for block in (entry.elevation, entry.terrain, entry.land_cover)
        }
        sources = [source for source in SOURCES if source.id in used]
        return SiteContext(SCHEMA_VERSIONS[self.version], datetime.now(UTC), sources, listed)

    def _write(self, context: SiteContext, before: SiteContext | None) -> None:
        for site in self.sites:
            if (entry := context.sites.get(site.slug)) and not entry.synthetic:
                for doubt in doubts(site, entry):
                    log.warning("%s (%s): %s", site.name, site.slug, doubt)
        if before and replace(context, generated_at=before.generated_at) == before:
            self.say(f"{self.path} is unchanged.")
        else:
            write_atomically(self.path, context.encode())
            self.say(f"Wrote {self.path} for {len(context.sites)} site(s).")

    def _report_failures(self, is_total: bool) -> None:
        """Raise for the launches that failed. One at sea gets only a warning, unless all failed."""
        slugs_by_reason: dict[str, list[str]] = {}
        for site in self.sites:
            error = self._failures.get(site.slug)
            if isinstance(error, NoGroundError) and not is_total:
                log.warning("%s (%s) is left out: %s", site.name, site.slug, error)
            elif error:
                slugs_by_reason.setdefault(str(error), []).append(site.slug)
        lines = [f"{', '.join(slugs)}: {reason}" for reason, slugs in slugs_by_reason.items()]
        if lines:
            raise TerrainError("could not measure " + "\n  nor ".join(lines))


def is_fresh(context: SiteContext | None, sites: Sequence[Site], version: Version) -> bool:
    """Tell whether the context is of this version, and has every launch where it is now."""
    return (
        context is not None
        and context.schema_version == SCHEMA_VERSIONS[version]
        and len(_known_entries(context, sites)) == len(sites)
    )


def model_flags(
    site: Site, entry: SiteEntry, grounds: Iterable[PublishedGround]
) -> Iterator[ModelFlag]:
    """Yield a flag for each model whose ground is far from the launch's height, or is water."""
    launch_m = entry.elevation.elevation_m if site.launch_height_m is None else site.launch_height_m
    for model, elevation_m, cell_km, nearest_m in grounds:
        above_m = round(elevation_m - launch_m, 1)
        if abs(above_m) >= MISMATCH_M:
            yield ModelFlag(model, "terrainMismatch", elevation_m, above_m)
        if entry.water_squares:
            # The square whose size is nearest to that of the model's cell.
            square = min(entry.water_squares, key=lambda it: abs(math.log(it.side_km / cell_km)))
            if square.fraction > (
                _COASTAL_WATER if abs(nearest_m) < _SEA_LEVEL_M else _MOSTLY_WATER
            ):
                yield ModelFlag(model, "waterCell", nearest_m, water_fraction=square.fraction)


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


def _known_entries(context: SiteContext | None, sites: Iterable[Site]) -> dict[str, SiteEntry]:
    """Return the real entries that were measured exactly where their launches are now, by slug."""
    return {
        site.slug: entry
        for site in sites
        if context and (entry := context.sites.get(site.slug))
        if not entry.synthetic and entry.place == Point(site.latitude, site.longitude)
    }


def _published_grounds(root: Path, sites: Iterable[Site]) -> Iterator[list[PublishedGround]]:
    """Yield each launch's ground in every published model.

    A profile from before its launch moved is left out.
    """
    models = sorted(folder.parent.name for folder in root.glob("*/sites/"))
    catalogue = read_document(root / FILE_NAME, Catalogue)
    cells_km = {model.slug: model.grid_km for model in catalogue.models} if catalogue else {}
    for site in sites:
        grounds = []
        for model in models:
            head = read_document(root / site_name(model, site.slug), ProfileHead)
            if head and is_same_place(head.site, site):
                ground_m, cell = head.site.model_elevation_m, head.site.cell
                cell_km = cells_km.get(head.model, _USUAL_CELL_KM)
                nearest_m = cell.nearest_elevation_m if cell else ground_m
                grounds.append(PublishedGround(head.model, ground_m, cell_km, nearest_m))
        yield grounds


def _check_writable(path: Path) -> None:
    """Raise ``InputError`` before the downloads if the file cannot be written."""
    try:
        tempfile.TemporaryFile(dir=next(p for p in path.parents if p.exists())).close()
    except OSError as error:
        raise InputError(
            f"cannot write {path} ({error.strerror}); choose another --output"
        ) from error
