"""``sites.json`` as a tree publishes it. ``sondecast.sites`` checks it more closely as an input."""

from typing import Annotated, Literal

from msgspec import Meta

from sondecast.contract.profile import Block, Slug

FILE_NAME = "sites.json"

_Text = Annotated[str, Meta(min_length=1)]


class CataloguedSite(Block, frozen=True):
    slug: Slug
    name: _Text
    latitude: float
    longitude: float
    time_zone: _Text


class SiteList(Block, frozen=True):
    """The launches that a tree is built for. The same in both versions of the contract."""

    schema_version: Literal[2]
    sites: list[CataloguedSite]
