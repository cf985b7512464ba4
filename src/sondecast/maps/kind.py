"""How a kind of map is declared.

A new kind is one ``MapKind`` and one line in ``contract.maps.MAP_KINDS``. The store, the service's
jobs, the routes and the static export then serve it. A kind with no ``models`` has no jobs of its
own: something else adds whole runs to its store.
"""

import math
import pkgutil
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from sondecast.config import Config, MapSchedule, MapSettings
from sondecast.contract.maps import (
    MAP_KINDS,
    ListedModel,
    MapHour,
    MapManifest,
    MapRun,
    ModelCaveat,
    PlainManifest,
)
from sondecast.feeds import FEEDS
from sondecast.feeds.declaration import Feed
from sondecast.feeds.maps import CREDITS
from sondecast.language import marked
from sondecast.maps.variables import Picture, Variable

if TYPE_CHECKING:
    from sondecast.harvest.step import HarvestedStep


@dataclass(frozen=True, kw_only=True, eq=False)
class MapKind:
    """A kind of map: where it is kept, what it holds, and how that comes from a model's step."""

    folder: str
    """Its folder in the output. It also names the map's routes, events and jobs."""
    variables: tuple[Variable, ...]
    """Where a model has no value for the first of them, a coarser model stands in."""
    pictures: tuple[Picture, ...]
    compute: Callable[["HarvestedStep"], Iterable[tuple[Variable, NDArray[Any]]]] = lambda _: ()
    """Gives each variable with its values, ``[cell]`` or ``[row, cell]``, NaN for none.

    A generator holds the only reference to the step, and can ``del`` it to free the levels.
    """
    models: Mapping[Feed, MapSchedule] = field(default_factory=dict)
    """What it can be made from, and what it usually takes of each. The first is its own."""
    ground: Variable | None = None
    """The variable that relief is drawn from, in metres above sea level."""
    pressure_caveat: ModelCaveat | None = None
    """What a model on pressure levels cannot show."""
    settings: Callable[[Config], MapSettings] = lambda _: MapSettings()
    group_name: str = "values.zarr"
    """The name of the Zarr group in a layer's folder."""
    manifest_type: type[MapManifest] = PlainManifest
    manifest_fields: dict[str, Any] | None = None
    """What its own ``manifest_type`` adds. By default, the manifest has the pictures' legends."""
    fill_command: str = "sondecast run"
    prune_command: str = "sondecast jobs start prune"
    """The two commands that messages tell an operator to run."""

    @property
    def feed(self) -> Feed:
        """Its own model, which is used unless the settings name others, or an area elsewhere."""
        return next(iter(self.models))

    @property
    def feeds(self) -> dict[str, Feed]:
        return {feed.slug: feed for feed in self.models}

    def listed_models(self, layers: Iterable[MapHour]) -> list[ListedModel]:
        """Name and credit the models of some layers, finest first."""
        finest_first = sorted(layers, key=fineness, reverse=True)
        distinct = {(it.model, it.levels, it.credit): it for it in finest_first}
        return [self._listed(layer) for layer in distinct.values()]

    def _listed(self, layer: MapHour) -> ListedModel:
        feed = self.feeds.get(layer.model)
        label = feed.label if feed else marked("The local model")
        credit, licence_url = CREDITS.get(feed.provider if feed else "", (None, None))
        if layer.credit:
            credit, licence_url = layer.credit
        return ListedModel(
            slug=layer.model,
            label=label,
            levels=layer.levels,
            cell_km=layer.cell_km,
            credit=credit,
            licence_url=licence_url,
            caveat=self.pressure_caveat if layer.levels == "pressure" else None,
        )


def listed_model(run: MapRun) -> ListedModel:
    feed = FEEDS.get(run.model)
    credit, licence_url = CREDITS.get(feed.provider if feed else "", (None, None))
    return ListedModel(
        slug=run.model,
        label=run.label,
        levels="native" if run.semantics.levels else "pressure",
        cell_km=run.cell_km,
        credit=run.semantics.credit or credit,
        licence_url=run.semantics.licence_url or licence_url,
        caveat=None,
    )


def map_kinds() -> list[MapKind]:
    return [pkgutil.resolve_name(declaration) for declaration in MAP_KINDS.values()]


def fineness(layer: MapHour) -> tuple[bool, float]:
    """Return a sort key that favours a model's own levels, then small cells, then known ones."""
    return layer.levels == "native", -(layer.cell_km or math.inf)
