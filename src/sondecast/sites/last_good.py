"""Remember the launches as last read or published, so that no edit takes a limit or slug away."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import DecodeError, Struct, structs

from sondecast.config import Config
from sondecast.errors import InputError
from sondecast.sites.files import read_sites_json
from sondecast.sites.site import NamedPlace, Published, Site, inherited_slugs
from sondecast.storage.files import write_atomically


class _Place(Struct, rename={"slug": "id"}):
    slug: str
    name: str
    latitude: float
    longitude: float


class _Document(Struct):
    site: _Place


def keep_last_good(config: Config, sites: list[Site]) -> None:
    """Write a copy of the launches to the state folder, if that can be written."""
    if sites != last_good_sites(config):
        with suppress(OSError):
            write_atomically(_copy_path(config), msgspec.json.encode(sites))


def last_good_sites(config: Config) -> list[Site] | None:
    """Return the copy of the configured list, or ``None`` if there is no readable one."""
    try:
        return msgspec.json.decode(_copy_path(config).read_bytes(), type=list[Site])
    except (OSError, DecodeError, UnicodeError):
        return None


def published_sites(
    config: Config, path: Path, elsewhere: Published, wanted: Sequence[NamedPlace]
) -> list[NamedPlace]:
    """Return the launches whose slugs are in use: ``elsewhere``, in the output, or in the copy.

    Where they differ on a place, the more public one counts. The documents of launches that have
    left the list are searched only if one of the ``wanted`` has no slug yet, as they are many.
    """
    known = _with_other_places([*elsewhere()], _in_output(config))
    last_good = last_good_sites(structs.replace(config, sites=str(path)))
    known = _with_other_places(known, last_good or [])
    if len(inherited_slugs(dict(enumerate(wanted)), known)) == len(wanted):
        return known
    return _with_other_places(known, _left_behind(config, known))


def _copy_path(config: Config) -> Path:
    """Name the copy after its list, because several configurations may share a state folder."""
    name = hashlib.sha256(bytes(Path(config.sites).resolve())).hexdigest()[:16]
    return Path(config.state, "launch-lists", f"{name}.json")


def _with_other_places(known: list[NamedPlace], others: Sequence[NamedPlace]) -> list[NamedPlace]:
    """Add those of ``others`` whose place and slug are both new."""
    slugs, settled = {it.slug for it in known}, inherited_slugs(dict(enumerate(others)), known)
    return known + [
        it for at, it in enumerate(others) if at not in settled and it.slug not in slugs
    ]


def _in_output(config: Config) -> list[Site]:
    with suppress(OSError, ValueError, RecursionError, InputError):
        content = Path(config.output, "sites.json").expanduser().read_bytes()
        return read_sites_json(json.loads(content))
    return []


def _left_behind(config: Config, known: list[NamedPlace]) -> list[NamedPlace]:
    """Return the launches that have left the list but still have documents in the output."""
    slugs, found = {site.slug for site in known}, list[NamedPlace]()
    for path in Path(config.output).expanduser().glob("*/sites/*.json"):
        if path.stem not in slugs:
            with suppress(OSError, ValueError, DecodeError, RecursionError):
                found.append(msgspec.json.decode(path.read_bytes(), type=_Document).site)
                slugs.add(path.stem)
    return found
