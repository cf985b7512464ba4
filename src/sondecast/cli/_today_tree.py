"""Reading the forecasts in a published tree, where a damaged file costs only itself."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

import msgspec

from sondecast.clock import utc_text
from sondecast.contract import site_context
from sondecast.contract.manifest import Manifest
from sondecast.contract.profile import Profile, read_profile
from sondecast.errors import InputError
from sondecast.publish import Tree
from sondecast.soaring.findings import ModelFacts
from sondecast.soaring.findings.caveats import is_near
from sondecast.soaring.findings.finding import Record
from sondecast.store import read_input
from sondecast.text import printable

Document = TypeVar("Document")

_LIMIT_BYTES = 64 * 2**20
_DAMAGE = (OSError, ValueError, RecursionError, InputError, msgspec.DecodeError)
_OBSERVATION_KEY, _SMOKE_KEY = b'"observationCount"', b'"pm25Ugm3"'


class _Model(ModelFacts, frozen=True, kw_only=True):
    slug: str


class _Catalogue(Record, frozen=True, kw_only=True):
    models: list[_Model]


class _Elevation(Record, frozen=True, kw_only=True):
    elevation_m: float


class _Ground(Record, frozen=True, kw_only=True):
    elevation: _Elevation | None = None
    point: site_context.Point | None = None


class _Context(Record, frozen=True, kw_only=True):
    sites: dict[str, _Ground]


class Published:
    def __init__(self, root: Path, only_models: Sequence[str] = ()) -> None:
        self._tree = Tree(root)
        self.problems: list[str] = []
        folders = sorted(path.parent.name for path in root.glob("*/sites") if path.is_dir())
        models = [model for model in folders if self._holds_profiles(model)]
        if not models:
            raise InputError(
                f"there is no forecast in {root}; run `sondecast build`, "
                "or name the folder that it wrote with --output"
            )
        for model in only_models:
            if model not in models:
                raise InputError(
                    f"{root} has no soaring model {model!r}; it has {printable(', '.join(models))}"
                )
        self.manifests = {
            model: manifest
            for model in dict.fromkeys(only_models or models)
            if (manifest := self._manifest(model))
        }
        catalogue = self._optional(root / "models.json", _Catalogue, "grids and schedules")
        self.catalogue = {model.slug: model for model in catalogue.models} if catalogue else {}
        context = self._optional(root / site_context.FILE_NAME, _Context, "launch heights")
        self._grounds = context.sites if context else {}

    def names(self) -> dict[str, str]:
        """Of every launch that a manifest lists, by slug."""
        return {site.slug: site.name for each in self.manifests.values() for site in each.sites}

    def height_m(self, slug: str, latitude: float, longitude: float) -> float | None:
        """The measured ground, unless the launch has been moved since."""
        ground = self._grounds.get(slug)
        if ground is None or ground.elevation is None:
            return None
        point = ground.point
        if point and not is_near(point.latitude, point.longitude, latitude, longitude):
            return None
        return ground.elevation.elevation_m

    def profiles(self, slug: str) -> list[Profile]:
        listing = [
            model
            for model, manifest in self.manifests.items()
            if any(site.slug == slug for site in manifest.sites)
        ]
        return [profile for model in listing if (profile := self._profile(model, slug))]

    def refuse(self, model: str, slug: str, why: object) -> None:
        self._note(self._tree.site_path(model, slug), "is not used", why)

    def _profile(self, model: str, slug: str) -> Profile | None:
        try:
            profile = read_profile(read_input(self._tree.site_path(model, slug), _LIMIT_BYTES))
        except _DAMAGE as error:
            self.refuse(model, slug, error)
            return None
        run = profile.run.reference_time
        if run != self.manifests[model].reference_time:
            # A build may have finished since the manifest was read.
            self.manifests[model] = self._manifest(model) or self.manifests[model]
        if (profile.model, profile.site.id) != (model, slug):
            self.refuse(model, slug, f"it holds {profile.model} for {profile.site.id}")
        elif run != (committed := self.manifests[model].reference_time):
            self.refuse(
                model,
                slug,
                f"it is from the run of {utc_text(run)} and its manifest from "
                f"{utc_text(committed)}; if no build is running, build {model} again",
            )
        else:
            return profile
        return None

    def _holds_profiles(self, model: str) -> bool:
        """Smoke and observations share the layout. Damage is left for the real read to report."""
        manifest = self._tree.manifest_path(model)
        documents = sorted(manifest.parent.glob("sites/*.json"))
        return _OBSERVATION_KEY not in _content(manifest) and not any(
            _SMOKE_KEY in _content(path) for path in documents[:3]
        )

    def _manifest(self, model: str) -> Manifest | None:
        path = self._tree.manifest_path(model)
        manifest = self._read(path, Manifest, f"cannot be read, so {model} is left out")
        if manifest and manifest.model != model:
            self._note(path, "is not used", f"it is for {manifest.model}")
            return None
        return manifest

    def _optional(self, path: Path, kind: type[Document], what: str) -> Document | None:
        lost = f"cannot be read, so its {what} are not used"
        return self._read(path, kind, lost) if path.exists() else None

    def _read(self, path: Path, kind: type[Document], cost: str) -> Document | None:
        try:
            return msgspec.json.decode(read_input(path, _LIMIT_BYTES), type=kind)
        except _DAMAGE as error:
            self._note(path, cost, error)
            return None

    def _note(self, path: Path, cost: str, why: object) -> None:
        if isinstance(why, OSError) and why.strerror:
            why = why.strerror.lower()
        self.problems.append(printable(f"{path} {cost}: {why}"))


def _content(path: Path) -> bytes:
    try:
        return read_input(path, _LIMIT_BYTES)
    except _DAMAGE:
        return b""
