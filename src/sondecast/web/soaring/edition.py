"""The soaring forecasts as they stand between two publications, and what was made from them."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta, tzinfo
from functools import cached_property, partial

from sondecast.contract.profile import Profile
from sondecast.day.forecast import is_synthetic
from sondecast.day.steps import LocalDays
from sondecast.errors import InputError, SondecastError, describe
from sondecast.reader import Reader
from sondecast.sites import Site
from sondecast.sites.configured import current_sites
from sondecast.soaring.findings import ModelFacts
from sondecast.soaring.outlook import (
    TORN,
    FileProblem,
    NoForecastError,
    TreeForecasts,
    is_sound,
    launch_site,
    published_launches,
    unread_launch_list,
)
from sondecast.web.backend import Backend
from sondecast.web.failures import without_location
from sondecast.web.files import PublicFiles
from sondecast.web.memo import Memo
from sondecast.web.soaring.source import Kept, TreeSource


@dataclass(frozen=True)
class Forecasts:
    """A launch, and its profile from each model. There is at least one."""

    site: Site
    profiles: list[Profile]

    @cached_property
    def zone(self) -> tzinfo:
        return LocalDays(self.profiles[0], self.site).day_zone

    @property
    def days(self) -> list[date]:
        return sorted({day for each in self.profiles for day in LocalDays(each, self.site).steps})

    @property
    def is_synthetic(self) -> bool:
        return any(map(is_synthetic, self.profiles))

    def utc_offset_minutes(self, now: datetime) -> int:
        return (now.astimezone(self.zone).utcoffset() or timedelta()) // timedelta(minutes=1)


class Edition:
    def __init__(self, backend: Backend, tags: dict[str, str], kept: Kept | None) -> None:
        self._backend, self.craft, self._can_judge = backend, backend.config.soaring.craft, True
        self.source = TreeSource(backend.files, tags, kept)
        self.reader = Reader("data", retry_pause_s=0, source=self.source)
        self.boards: Memo[bytes] = Memo(24)
        self.answers: Memo[bytes] = Memo(192)
        self.published: TreeForecasts | None = None
        self._problems = _lost_manifests(backend.files, tags)
        try:
            self.published = TreeForecasts(self.reader)
        except NoForecastError as error:
            self._problems += error.problems
        self.catalogue = self.published.catalogue if self.published else {}
        self.other_folders = sorted(
            tags.keys() - (self.published.manifests if self.published else ())
        )
        """Those of smoke and of measurements."""
        self.listed = {site.slug: site for site in self._launch_list(backend)}
        built = self.published.names() if self.published else {}
        self.names = built | {slug: site.name for slug, site in self.listed.items()}
        # A launch's profiles take a megabyte or so, so the board does not keep them.
        self._recent: Memo[Forecasts | None] = Memo(16)

    @property
    def problems(self) -> list[FileProblem]:
        return [*self._problems, *(self.published.problems if self.published else ())]

    def shown_problems(self, slug: str | None = None) -> list[str]:
        """A torn pair is marked where it is shown, so it is not repeated here."""
        return [
            str(each)
            for each in self.problems
            if each.cost != TORN and (slug is None or each.slug in (None, slug))
        ]

    def own_problems(self, slug: str) -> list[str]:
        return [str(each) for each in self.problems if each.slug == slug]

    def facts(self, model: str) -> ModelFacts:
        return self.catalogue.get(model, ModelFacts())

    def is_torn(self, model: str, slug: str) -> bool:
        return self.published is not None and (model, slug) in self.published.torn

    def forecasts(self, slug: str) -> Forecasts | None:
        return self._recent.get(slug, lambda: self.sound(self.read(slug)))

    def read(self, slug: str) -> Forecasts | None:
        """Unchecked: judging them may raise ``InputError``, and then ``sound`` is needed."""
        if self._backend.is_stopping:  # A long board must not hold up the exit.
            raise SondecastError("the server is stopping")
        if not (self._can_judge and self.published and (profiles := self.published.profiles(slug))):
            return None
        site = launch_site(self.published, self.names[slug], self.listed.get(slug), profiles)
        return Forecasts(site, profiles)

    def sound(self, found: Forecasts | None) -> Forecasts | None:
        if not (found and self.published):
            return None
        usable = [each for each in found.profiles if is_sound(self.published, each, found.site)]
        return Forecasts(found.site, usable) if usable else None

    def _launch_list(self, backend: Backend) -> list[Site]:
        held = backend.part(_last_good_launches)
        try:
            in_tree = partial(published_launches, self.reader)
            held[:], why_unread = current_sites(backend.config, held, in_tree)
        except InputError as error:
            cause = without_location(describe(error), backend)
            self._problems.append(FileProblem("the launch list", "cannot be read", cause))
            self._can_judge = False
            return []
        if why_unread:
            self._problems.append(unread_launch_list(without_location(why_unread, backend)))
        return held


def _lost_manifests(files: PublicFiles, tags: dict[str, str]) -> list[FileProblem]:
    """Of the models that still have documents."""
    return [
        FileProblem(
            f"data/{name}/manifest.json",
            f"is missing, so {name} is left out",
            f"build {name} again, or delete its folder",
        )
        for name in files.names()
        if "." not in name and name not in tags and files.names(f"{name}/sites")
    ]


def _last_good_launches(backend: Backend) -> list[Site]:
    return []
