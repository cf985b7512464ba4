"""What the builds of several feeds share."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path

from sondecast.config import CraftName
from sondecast.contract import site_context
from sondecast.contract.encoding import LATEST_VERSION, Version
from sondecast.contract.site_context import SiteContext
from sondecast.day.launch import surveyed
from sondecast.harvest import lanes
from sondecast.harvest.client import REHEARSAL_FOLDER
from sondecast.harvest.ground import Launches
from sondecast.harvest.lanes import Speeds
from sondecast.physics.thermals import Physics
from sondecast.publish.published import Published
from sondecast.publish.tree import Tree
from sondecast.sites import Site
from sondecast.soaring.build.events import BuildReporter
from sondecast.sphere import Bounds


@dataclass(frozen=True)
class WantedMap:
    """The soaring map that a build is to make."""

    bounds: Bounds
    output: str
    """The folder or the bucket itself, as a map never goes through an outbox."""
    craft: CraftName
    models: Collection[str]
    """Those that can give it."""


@dataclass(frozen=True)
class Build:
    """The sites, output and settings of a build.

    A ``contract`` of ``None`` keeps the tree's version, or else the dataset's.
    """

    sites: Sequence[Site]
    tree: Tree
    reporter: BuildReporter
    contract: Version | None = None
    physics: Physics = "corrected"
    reference_time: datetime | None = None
    max_steps: int | None = None
    state: Path | None = None
    """The folder for what is remembered between builds, and never published."""
    dataset: Published | None = None
    """Where the tree is uploaded to. It may be ahead of the tree, which may be empty."""
    keeps_history: bool = True
    satellite_backfill: timedelta = timedelta(hours=6)
    new_tree_contract: Version = LATEST_VERSION
    is_rehearsal: bool = False
    map: WantedMap | None = None
    """With it, ``sites`` may be empty, and there must be a ``state``."""

    def launches(self, model: str, sites: Sequence[Site]) -> Launches:
        return Launches.of(sites, model, is_classic=self.physics == "classic")

    @property
    def memory(self) -> Path | None:
        """The folder for what is learnt of the providers. A rehearsal has its own."""
        return self.state / REHEARSAL_FOLDER if self.state and self.is_rehearsal else self.state

    @property
    def trees(self) -> list[Published]:
        return [self.tree, self.dataset] if self.dataset else [self.tree]

    @cached_property
    def version(self) -> Version:
        """The contract version to write."""
        found = (published.contract() for published in self.trees)
        return self.contract or next(filter(None, found), self.new_tree_contract)

    @cached_property
    def speeds(self) -> Speeds:
        """The measured speeds of earlier builds, by which lanes are shared."""
        return Speeds(self.memory and self.memory / lanes.FILE_NAME)

    @cached_property
    def surveyed_sites(self) -> list[Site]:
        """The sites, with what the terrain survey has found."""
        found = (tree.document(site_context.FILE_NAME, SiteContext) for tree in self.trees)
        context = next(filter(None, found), None)
        return [surveyed(site, context) for site in self.sites]
