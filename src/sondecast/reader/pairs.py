"""A manifest and its documents are separate files, which a publish can come between."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from sondecast.contract.manifest import Manifest
from sondecast.contract.profile import Profile
from sondecast.contract.smoke import SmokeDocument
from sondecast.reader.errors import AbsentError, InvalidError, ReadError

Forecast = TypeVar("Forecast", Profile, SmokeDocument)

_READS_AT_ONCE = 4


@dataclass(frozen=True)
class Pair(Generic[Forecast]):
    """One site's document, and the manifest that was read with it."""

    manifest: Manifest
    document: Forecast

    @property
    def stale(self) -> bool:
        """Whether the two are of different runs. How old a run is, ``freshness`` tells."""
        return not _agree(self.manifest, self.document)


@dataclass(frozen=True)
class ProfileSet:
    """Several sites' profiles, all of the manifest's run. None at all while ``syncing``."""

    manifest: Manifest
    documents: dict[str, Profile] = field(default_factory=dict)
    misses: dict[str, ReadError] = field(default_factory=dict)
    """The sites whose documents are absent or invalid."""
    syncing: bool = False


def read_pair(
    manifest: Manifest,
    read_manifest: Callable[[], Manifest],
    read_document: Callable[[], Forecast],
    pause: Callable[[], None],
) -> Pair[Forecast]:
    first = Pair(manifest, read_document())
    if not first.stale:
        return first
    pause()
    try:
        return Pair(read_manifest(), read_document())
    except (AbsentError, InvalidError):
        return first


def read_set(
    sites: list[str] | None,
    read_manifest: Callable[[], Manifest],
    read_profile: Callable[[str], Profile],
    pause: Callable[[], None],
) -> ProfileSet:
    """Without ``sites``, those that the manifest lists."""
    found: dict[str, Profile | ReadError] = {}

    def attempt(site: str) -> Profile | ReadError:
        try:
            return read_profile(site)
        except (AbsentError, InvalidError) as error:
            return error

    def gathered(manifest: Manifest) -> ProfileSet:
        wanted = [each.slug for each in manifest.sites] if sites is None else sites
        needed = [site for site in wanted if not _agree(manifest, found.get(site))]
        with ThreadPoolExecutor(_READS_AT_ONCE) as pool:
            found.update(zip(needed, pool.map(attempt, needed), strict=True))
        return _sorted_out(manifest, ((site, found[site]) for site in wanted))

    first = gathered(read_manifest())
    if not first.syncing:
        return first
    pause()
    try:
        return gathered(read_manifest())
    except (AbsentError, InvalidError):
        return first


def _sorted_out(manifest: Manifest, found: Iterable[tuple[str, Profile | ReadError]]) -> ProfileSet:
    result = ProfileSet(manifest)
    for site, each in found:
        if isinstance(each, ReadError):
            result.misses[site] = each
        elif _agree(manifest, each):
            result.documents[site] = each
        else:
            return ProfileSet(manifest, syncing=True)
    return result


def _agree(manifest: Manifest, document: object) -> bool:
    return (
        isinstance(document, Profile | SmokeDocument)
        and document.model == manifest.model
        and document.run.reference_time == manifest.reference_time
    )
