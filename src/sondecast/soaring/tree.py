"""Read a published tree's forecasts, launch by launch.

A damaged file costs only itself: it is noted as a problem, and the rest is shown.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple

from sondecast.clock import utc_text
from sondecast.contract.manifest import Manifest
from sondecast.contract.profile import Profile
from sondecast.contract.site_list import CataloguedSite
from sondecast.day.launch import as_built, surveyed
from sondecast.errors import InputError
from sondecast.language import marked, tr
from sondecast.reader import AbsentError, Pair, Reader, ReadError, UnreachableError, WrongKindError
from sondecast.reader.tree import skimmed_profile
from sondecast.sites import Site
from sondecast.soaring.findings import (
    ModelFacts,
    covered_days,
    day_findings,
)
from sondecast.storage.files import Document
from sondecast.text import printable

# A host that has gone away would otherwise be waited for at every launch.
_MOST_LAUNCHES_UNREACHED = 3
_READS_AT_ONCE = 24
_NOT_USED = marked("{file} is not used: {why}")


class FileProblem(NamedTuple):
    """What is wrong with one file. ``slug`` is the launch that it concerns, if only one."""

    address: str
    message: str
    """Marked, and translated when shown. It may name the ``file``, ``why`` and the ``model``."""
    why: str
    """In English, as it is for the operator."""
    slug: str | None = None
    is_torn: bool = False
    """Whether the file is a profile of another run than its manifest. It is still shown."""
    model: str = ""

    def __str__(self) -> str:
        return printable(tr(self.message, file=self.address, why=self.why, model=self.model))


class NoForecastError(InputError):
    """The tree has no soaring model that can be read."""

    def __init__(self, message: str, problems: Sequence[FileProblem]) -> None:
        super().__init__(message)
        self.problems = problems


class TreeForecasts:
    """The soaring models of a published tree, with each launch's profiles read on demand.

    Files that cannot be used are listed in ``problems``. Raises ``NoForecastError`` if no model can
    be read.
    """

    def __init__(self, reader: Reader, only_models: Sequence[str] = ()) -> None:
        self._reader = reader
        self.problems: list[FileProblem] = []
        self.torn: set[tuple[str, str]] = set()
        """The models and launches whose profile is of another run than the manifest."""
        self._launches_unreached = 0
        self._listed: dict[str, tuple[Manifest, set[str]]] = {}
        self._readers = ThreadPoolExecutor(_READS_AT_ONCE)
        try:
            published = reader.published_models()
        except AbsentError:
            published = []
        unread = marked("{file} cannot be read, so its models are not used: {why}")
        for model, address in (self._optional(reader.lost_manifests, unread) or {}).items():
            advice = f"build {model} again, or delete its folder"
            lost = marked("{file} is missing, so {model} is left out: {why}")
            self._note(FileProblem(address, lost, advice, model=model))
        catalogue = self._optional(
            reader.catalogue,
            marked("{file} cannot be read, so its grids and schedules are not used: {why}"),
        )
        described = catalogue.models if catalogue else []
        self.catalogue = {model.slug: ModelFacts.of(model) for model in described}
        others = catalogue.by_slug().keys() - self.catalogue.keys() if catalogue else set()
        found = {model: self._manifest(model) for model in published if model not in others}
        self.manifests = self._chosen({m: each for m, each in found.items() if each}, only_models)
        self.context = self._optional(
            reader.site_context,
            marked("{file} cannot be read, so its launch heights and crests are not used: {why}"),
        )

    def names(self) -> dict[str, str]:
        """Return the name of every launch that a manifest lists, by slug."""
        return {site.slug: site.name for each in self.manifests.values() for site in each.sites}

    def profiles(self, slug: str, *, skim: bool = False) -> list[Profile]:
        """Read the launch's profile from each model that lists it, and return the usable ones.

        ``skim`` is quicker if only some days are judged. Damaged levels then fail their day.
        """
        models = [model for model in self.manifests if slug in self._slugs(model)]
        # Threads only help where there is a network to wait for.
        read_all = map if self._reader.is_local else self._readers.map
        reads = list(read_all(lambda model: self._pair(model, slug, skim), models))
        if reads and all(isinstance(each, UnreachableError) for each in reads):
            self._launches_unreached += 1
            if self._launches_unreached == _MOST_LAUNCHES_UNREACHED:
                raise InputError(f"{self._reader.location} has stopped answering; try again later")
        elif reads:
            self._launches_unreached = 0
        usable = (self._usable(m, slug, read) for m, read in zip(models, reads, strict=True))
        return [profile for profile in usable if profile]

    def refuse(self, model: str, slug: str, why: object) -> None:
        """Note that a profile is not used, and why."""
        self._note(FileProblem(self._reader.address(model, slug), _NOT_USED, str(why), slug))

    def _slugs(self, model: str) -> set[str]:
        """Return the launches that a model lists. A torn pair may bring a newer manifest."""
        manifest = self.manifests[model]
        if model not in self._listed or self._listed[model][0] is not manifest:
            self._listed[model] = manifest, {site.slug for site in manifest.sites}
        return self._listed[model][1]

    def _pair(self, model: str, slug: str, skim: bool) -> Pair[Profile] | ReadError:
        try:
            if skim:
                return skimmed_profile(self._reader, model, slug, self.manifests[model])
            return self._reader.profile(model, slug, manifest=self.manifests[model])
        except ReadError as error:
            return error

    def _usable(self, model: str, slug: str, read: Pair[Profile] | ReadError) -> Profile | None:
        """Return the profile if it can be used, and note any problem.

        A torn pair's profile is whole in itself, so it is shown, marked, under its own run.
        """
        if isinstance(read, ReadError):
            self._note(FileProblem(read.address, _NOT_USED, read.reason, slug))
            return None
        self.manifests[model], profile = read.manifest, read.document
        if read.stale:
            self._reader.retry_pause_s = 0  # One wait has been enough to show that none helps.
        if profile.model != model:
            self.refuse(model, slug, f"it holds {profile.model} for {slug}")
            return None
        if read.stale:
            self.torn.add((model, slug))
            why = (
                f"it is from the run of {utc_text(profile.run.reference_time)} and its manifest "
                f"from {utc_text(read.manifest.reference_time)}; "
                f"if no build is running, build {model} again"
            )
            address = self._reader.address(model, slug)
            self._note(FileProblem(address, "{file} is torn: {why}", why, slug, is_torn=True))
        return profile

    def _chosen(self, found: dict[str, Manifest], only: Sequence[str]) -> dict[str, Manifest]:
        location, causes = self._reader.location, "".join(f"\n  {p}" for p in self.problems)
        if not found:
            raise NoForecastError(
                f"there is no forecast in {location}; run `sondecast build`, "
                f"or name the tree that it wrote with --output{causes}",
                self.problems,
            )
        for model in only:
            if model not in found:
                raise InputError(
                    f"{location} has no soaring model {model!r}; it has {', '.join(found)}{causes}"
                )
        return {model: found[model] for model in only or found}

    def _manifest(self, model: str) -> Manifest | None:
        """Return the model's manifest, or ``None`` if it is damaged or the model has no profiles.

        Smoke and observations share the layout of a soaring model.
        """
        try:
            manifest = self._reader.manifest(model)
        except ReadError as error:
            unread = marked("{file} cannot be read, so {model} is left out: {why}")
            self._note(FileProblem(error.address, unread, error.reason, model=model))
            return None
        if not isinstance(manifest, Manifest):
            return None
        return manifest if model in self.catalogue or self._has_profiles(manifest) else None

    def _has_profiles(self, manifest: Manifest) -> bool:
        """Return whether a model that no catalogue describes publishes profiles.

        Damage is left for the real read to report.
        """
        for site in manifest.sites[:3]:
            try:
                self._reader.smoke(manifest.model, site.slug, manifest=manifest)
            except WrongKindError:
                return True
            except ReadError:
                continue
            return False
        return True

    def _optional(self, read: Callable[[], Document], unread: str) -> Document | None:
        try:
            return read()
        except AbsentError:
            return None
        except ReadError as error:
            self._note(FileProblem(error.address, unread, error.reason))
            return None

    def _note(self, problem: FileProblem) -> None:
        if problem not in self.problems:
            self.problems.append(problem)


def unread_launch_list(why: str) -> FileProblem:
    """Return the problem of a launch list whose last good copy is in use."""
    return FileProblem(
        "", marked("the launch list cannot be read, so its last good copy is used: {why}"), why
    )


def unusable_launch_list(why: str) -> FileProblem:
    """Return the problem of a launch list that has no good copy."""
    return FileProblem("", marked("the launch list cannot be read: {why}"), why)


def published_launches(reader: Reader) -> list[CataloguedSite]:
    """Return the launches in the tree's ``sites.json``, or none if that cannot be read."""
    try:
        return reader.sites().sites
    except ReadError:
        return []


def launch_site(
    published: TreeForecasts, name: str, listed: Site | None, profiles: list[Profile]
) -> Site:
    """Return the launch as its list has it, with what the list lacks taken from the tree."""
    built = next((each for each in profiles if each.site.time_zone), profiles[0]).site
    zone = printable(built.time_zone or "")
    site = listed or Site(built.id, name, built.latitude, built.longitude, zone)
    site = surveyed(replace(site, name=printable(name) or site.slug), published.context)
    for profile in sorted(profiles, key=lambda each: each.run.generated_at, reverse=True):
        site = as_built(profile, site)
    return site


def is_sound(published: TreeForecasts, profile: Profile, site: Site) -> bool:
    """Return whether every day of the profile can be judged. If not, note the problem.

    A document can be well formed and still hold no hours, or impossible ones.
    """
    try:
        for day in covered_days(profile, site):
            day_findings(profile, day, site)
    except InputError as error:
        published.refuse(profile.model, site.slug, error)
        return False
    return True
