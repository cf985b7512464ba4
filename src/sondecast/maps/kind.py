"""How a kind of map is declared, and how the operator's settings make a plan of it.

A new kind is one ``MapKind`` and one line in ``contract.maps.MAP_KINDS``. The store, the service's
jobs, the routes and the static export then serve it.
"""

import math
import pkgutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from sondecast.config import Config, MapSettings
from sondecast.contract.maps import MAP_KINDS, MapManifest, PlainManifest
from sondecast.feeds import DEFAULT_MAP_FEED
from sondecast.feeds.declaration import Feed
from sondecast.feeds.overrides import configured_map_feed
from sondecast.maps.variables import Picture, Variable

if TYPE_CHECKING:
    from sondecast.harvest.step import HarvestedStep


@dataclass(frozen=True, kw_only=True, eq=False)
class MapKind:
    """A kind of map: where it is kept, what it holds, and how that comes from a model's step."""

    folder: str
    """Its folder in the output. It also names the map's routes, events and jobs."""
    variables: tuple[Variable, ...]
    pictures: tuple[Picture, ...]
    compute: Callable[["HarvestedStep"], Iterable[tuple[Variable, NDArray[Any]]]]
    """Gives each variable with its values, ``[cell]`` or ``[row, cell]``, NaN for none.

    A generator holds the only reference to the step, and can ``del`` it to free the levels.
    """
    feed: Feed = DEFAULT_MAP_FEED
    settings: Callable[[Config], MapSettings] = lambda _: MapSettings()
    group_name: str = "values.zarr"
    """The name of the Zarr group in a layer's folder."""
    manifest_type: type[MapManifest] = PlainManifest
    manifest_fields: dict[str, Any] | None = None
    """What its own ``manifest_type`` adds. By default, the manifest has the pictures' legends."""
    fill_command: str = "sondecast run"
    prune_command: str = "sondecast jobs start prune"
    """The two commands that messages tell an operator to run."""

    def plan(self, config: Config) -> "MapPlan":
        return MapPlan(self, self.settings(config), config)


@dataclass(frozen=True)
class MapPlan:
    """Which runs and steps of its feed a map takes, under one configuration."""

    kind: MapKind
    settings: MapSettings
    config: Config

    @cached_property
    def feed(self) -> Feed:
        """The feed with the operator's overrides, and with all of its runs."""
        return configured_map_feed(self.config, self.kind.feed)

    @property
    def scheduled_feed(self) -> Feed:
        """The feed with only the runs that ``every_hours`` takes."""
        return replace(self.feed, run_hours=self.feed.run_hours[:: self._run_stride])

    @property
    def between_runs(self) -> timedelta:
        """The time from one run that is taken to the next."""
        return self._run_stride * timedelta(days=1) / len(self.kind.feed.run_hours)

    def hours(self, run: datetime | None = None) -> list[int]:
        """Return the forecast hours to make of a run, or of the feed's longest runs.

        The first step is always among them, even if it comes after ``last_hour``.
        """
        feed = self.kind.feed
        last = min(self.settings.last_hour, feed.last_hour(run) if run else math.inf)
        return [hour for hour in feed.forecast_hours if hour <= max(last, feed.forecast_hours[0])]

    def hour_after(self, run: datetime, hour: int) -> int | None:
        """Return the next forecast hour to make of a run, or ``None`` after its last."""
        return next((later for later in self.hours(run) if later > hour), None)

    @property
    def _run_stride(self) -> int:
        return math.ceil(self.settings.every_hours * len(self.kind.feed.run_hours) / 24)


def map_kinds() -> list[MapKind]:
    return [pkgutil.resolve_name(declaration) for declaration in MAP_KINDS.values()]


def map_plans(config: Config) -> dict[str, MapPlan]:
    """Return the plan of every map by its folder, with those that are turned off."""
    return {kind.folder: kind.plan(config) for kind in map_kinds()}


def enabled_plans(config: Config) -> dict[str, MapPlan]:
    return {folder: plan for folder, plan in map_plans(config).items() if plan.settings.enabled}


def step_hours(feed: Feed, hour: int) -> int:
    """Return how long a step lasts: until the next one, or for the last, as the one before."""
    following = next((later for later in feed.forecast_hours if later > hour), None)
    return following - hour if following else hour - feed.hour_before(hour) or 1
