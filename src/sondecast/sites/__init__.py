"""A launch, and the slug that names its files and history.

``files`` reads a launch list of any format, and ``configured`` the one that the settings name.
No slug depends on a row's place in the list, so editing the list moves no history.
"""

import hashlib
import math
import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from sondecast.errors import InputError
from sondecast.sphere import Located, is_same_place
from sondecast.text import fold, quoted
from sondecast.units import SAME_WATER_M

_SLUG = re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)*")
_LONGEST_SLUG = 100
_LONGEST_STEM = 60


@dataclass(frozen=True)
class Survey:
    """What the terrain survey found around a launch."""

    crest_m: float
    """The highest ground within 10 km."""
    water_cells: tuple[tuple[str, float | None], ...] = ()
    """Each model whose nearest cell is probably water, with that cell's ground."""


@dataclass(frozen=True)
class Site:
    """A launch: where it is, and the wind that it can be flown in."""

    slug: str
    name: str
    latitude: float
    longitude: float
    time_zone: str
    launch_height_m: float | None = None
    """Above sea level."""
    wind_sectors: tuple[tuple[float, float], ...] = ()
    """The wind directions that the launch takes, each (from, to) clockwise. Empty: not known."""
    max_wind_mps: float | None = None
    max_gust_mps: float | None = None
    max_wind_aloft_mps: float | None = None
    survey: Survey | None = None

    def is_on_water_in(self, model: str, ground_m: float | None = None) -> bool:
        """Return whether the survey found the model's nearest cell to be water.

        With ``ground_m``, only a cell at about the water's height counts.
        """
        return any(
            slug == model
            and (ground_m is None or water_m is None or abs(water_m - ground_m) < SAME_WATER_M)
            for slug, water_m in (self.survey.water_cells if self.survey else ())
        )


class NamedPlace(Located, Protocol):
    """A place with a slug and a name, such as a ``Site`` or the site of a published document."""

    @property
    def slug(self) -> str: ...
    @property
    def name(self) -> str: ...


Published = Callable[[], Sequence[NamedPlace]]
"""Gives the launches whose slugs are in use. That may take a request."""
SlugOwners = Callable[[Sequence[NamedPlace]], Sequence[NamedPlace]]
"""Given the launches that need a slug, gives the published ones that they may take it from."""


def checked_slug(slug: str) -> str:
    if not _SLUG.fullmatch(slug) or len(slug) > _LONGEST_SLUG:
        raise InputError(
            f"a slug is at most {_LONGEST_SLUG} lower-case letters, digits and single hyphens; "
            f"change {quoted(slug)} to something like {slug_of(slug)}"
        )
    return slug


def slug_of(name: str) -> str:
    folded = re.sub("['’]", "", fold(name))
    stem = "-".join(re.findall("[a-z0-9]+", folded))[:_LONGEST_STEM].rstrip("-")
    if stem and not any(letter.isalnum() and not letter.isascii() for letter in folded):
        return stem
    # What ASCII cannot spell still has to tell one name from another.
    digest = hashlib.sha256(folded.encode(errors="replace")).hexdigest()
    return f"{stem or 'launch'}-{digest[:6]}"


def placed_slug(slug: str, latitude: float, longitude: float) -> str:
    """Add the position to a slug, in thousandths of a degree, to tell namesakes apart."""
    north_south, east_west = "s" if latitude < 0 else "n", "w" if longitude < 0 else "e"
    return f"{slug}-{abs(latitude) * 1000:.0f}{north_south}-{abs(longitude) * 1000:.0f}{east_west}"


def inherited_slugs(
    sites: Mapping[int, NamedPlace], published: Sequence[NamedPlace]
) -> dict[int, str]:
    """Return the published slug of each site's place, by the site's key.

    Where launches stand together, the same slug counts first, then the same name, then nearness.
    """
    strips = defaultdict(list)
    for old in published:
        strips[_strip(old)].append(old)
    pairs = [
        (
            (old.slug != site.slug, fold(old.name) != fold(site.name), _apart_deg(old, site)),
            (old.slug, repr(site)),
            key,
        )
        for key, site in sites.items()
        for step in (-1, 0, 1)
        for old in strips[_strip(site) + step]
        if is_same_place(old, site)
    ]
    slugs: dict[int, str] = {}
    taken = set()
    for _, (slug, _), key in sorted(pairs):
        if key not in slugs and slug not in taken:
            slugs[key] = slug
            taken.add(slug)
    return slugs


def _strip(site: Located) -> int:
    """Return the site's 560 m strip of latitude, so that a long list is not searched whole."""
    return round(site.latitude * 200)


def _apart_deg(one: Located, other: Located) -> float:
    return math.dist((one.latitude, one.longitude), (other.latitude, other.longitude))
