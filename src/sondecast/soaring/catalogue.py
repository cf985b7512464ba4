"""The files at a tree's root that say what is in it: ``models.json`` and ``sites.json``."""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from sondecast.contract.encoding import indented
from sondecast.contract.versions import Version
from sondecast.errors import InputError
from sondecast.feeds import AnyFeed
from sondecast.feeds.declaration import Feed
from sondecast.feeds.goes import SatelliteFeed
from sondecast.feeds.parameters import Parameter
from sondecast.harvest.forecast import declared_semantics
from sondecast.publish import Tree
from sondecast.sites import Site, encode_sites, read_sites

log = logging.getLogger(__name__)

_VERTICAL = {Parameter.OMEGA: "omega", Parameter.RISING_SPEED: "fromGeometricW"}


def describe_tree(
    tree: Tree, feeds: Iterable[AnyFeed], sites: Sequence[Site], sites_path: Path, version: Version
) -> None:
    """``sites_path`` is the launch list that ``sites`` came from."""
    tree.refresh("models.json", encode_catalogue(feeds, version))
    path = tree.root / "sites.json"
    if not path.exists():
        tree.refresh(path.name, encode_sites(sites))
    elif not path.samefile(sites_path):
        if _is_ours(path):
            tree.refresh(path.name, encode_sites(sites))
        else:
            log.warning("%s was written by hand, so it stays; remove it to have it renewed", path)


def _is_ours(path: Path) -> bool:
    try:
        return path.read_bytes() == encode_sites(read_sites(path))
    except InputError:
        return False


def encode_catalogue(feeds: Iterable[AnyFeed], version: Version) -> bytes:
    lists: dict[str, list[Any]] = {"models": [], "smokeModels": [], "observationModels": []}
    for feed in feeds:
        entry = {"slug": feed.slug, "label": feed.label, "provider": feed.provider}
        if isinstance(feed, SatelliteFeed):
            lists["observationModels"].append(entry | _satellite(feed, version))
        elif feed.terrain:
            lists["models"].append(entry | _model(feed) | {"capabilities": _capabilities(feed)})
        else:
            lists["smokeModels"].append(entry | _model(feed))
    return indented({"schemaVersion": 1, **lists})


def _satellite(feed: SatelliteFeed, version: Version) -> dict[str, Any]:
    quantity = {"quantity": feed.quantity} if version > 1 else {}
    cadence = {"gridKm": feed.grid_km, "cadenceMinutes": feed.cadence_minutes}
    return cadence | quantity | {"experimental": False}


def _model(feed: Feed) -> dict[str, Any]:
    entry: dict[str, Any] = {
        "gridKm": feed.grid_km,
        "stepHours": feed.forecast_hours[1] - feed.forecast_hours[0],
        "horizonHours": feed.forecast_hours[-1],
        "runIntervalHours": 24 // len(feed.run_hours),
        "typicalPublicationLagHours": feed.lag_hours,
    }
    if sunset := feed.sunset:
        entry["sunset"] = {"date": f"{sunset.last_run:%Y-%m-%d}", "successor": sunset.successor}
    kind = "ensemble" if feed.members else "deterministic"
    return entry | {"kind": kind, "experimental": feed.experimental}


def _capabilities(feed: Feed) -> dict[str, Any]:
    surface, semantics = {row.parameter for row in feed.surface}, declared_semantics(feed)
    vertical: dict[str, Any] = {"verticalVelocity": False}
    if rows := [row for row in feed.aloft if row.parameter in _VERTICAL]:
        levels = [hpa for row in rows for hpa in row.only_hpa or feed.levels_hpa]
        vertical["verticalVelocity"] = _VERTICAL[rows[0].parameter]
        vertical["verticalVelocityLevels"] = levels
    return {
        "levels": True,
        "pressureLevels": list(feed.levels_hpa),
        **vertical,
        "heatFluxes": Parameter.SENSIBLE_HEAT in surface,
        "gust": semantics.gust or False,
        "precipitation": semantics.precipitation,
        "cape": Parameter.CAPE in surface,
        "cin": Parameter.CIN in surface,
        "pblHeight": Parameter.PBL_DEPTH in surface,
        "cloudLayers": Parameter.LOW_CLOUD in surface,
        "cloudProfile": any(row.parameter is Parameter.CLOUD for row in feed.aloft),
        "smoke": semantics.smoke or False,
    }
