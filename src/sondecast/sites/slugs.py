"""Slugs name a launch's files and history, so none depends on a row's place in the list."""

import hashlib
import re

from sondecast.errors import InputError
from sondecast.text import fold, quoted

_SLUG = re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)*")
_LONGEST_SLUG = 100
_LONGEST_STEM = 60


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
    """For namesakes: the position, in thousandths of a degree."""
    north_south, east_west = "s" if latitude < 0 else "n", "w" if longitude < 0 else "e"
    return f"{slug}-{abs(latitude) * 1000:.0f}{north_south}-{abs(longitude) * 1000:.0f}{east_west}"
