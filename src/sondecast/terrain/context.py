"""Putting ``site-context.json`` together, from what was measured now and what was known."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime

from msgspec.structs import replace

from sondecast.contract.site_context import SCHEMA_VERSIONS, Point, SiteContext, SiteEntry
from sondecast.contract.versions import Version
from sondecast.sites import Site
from sondecast.terrain.flags import model_flags
from sondecast.terrain.published import ModelGround
from sondecast.terrain.sources import SOURCES


def known_entries(context: SiteContext | None, sites: Iterable[Site]) -> dict[str, SiteEntry]:
    """By slug, the entries of the launches that have not moved."""
    return {
        site.slug: entry
        for site in sites
        if context and (entry := context.entry_at(site.slug, site.latitude, site.longitude))
    }


def is_fresh(context: SiteContext | None, sites: Sequence[Site], version: Version) -> bool:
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
    """The launches that have an entry, in their own order, and flagged anew."""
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
    return other is not None and replace(one, generated_at=other.generated_at) == other
