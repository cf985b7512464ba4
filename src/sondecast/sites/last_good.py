"""A copy of the launches as last read, so that no edit or damage takes a limit or slug away."""

import hashlib
from contextlib import suppress
from pathlib import Path

import msgspec

from sondecast.config import Config
from sondecast.sites.site import Site
from sondecast.storage.files import write_atomically


def keep_last_good(config: Config, sites: list[Site]) -> None:
    """A state folder that cannot be written costs only the copy."""
    if sites != last_good_sites(config):
        with suppress(OSError):
            write_atomically(_copy_path(config), msgspec.json.encode(sites))


def last_good_sites(config: Config) -> list[Site] | None:
    try:
        return msgspec.json.decode(_copy_path(config).read_bytes(), type=list[Site])
    except (OSError, msgspec.DecodeError, UnicodeError):
        return None


def _copy_path(config: Config) -> Path:
    """Several configurations may share a state folder."""
    name = hashlib.sha256(bytes(Path(config.sites).resolve())).hexdigest()[:16]
    return Path(config.state, "launch-lists", f"{name}.json")
