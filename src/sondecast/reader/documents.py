"""Decoding a tree's files into typed documents, with a clear error for any that is not one."""

from dataclasses import dataclass
from typing import Any, TypeVar, cast, get_args

import msgspec

from sondecast.contract.manifest import Manifest
from sondecast.contract.observation import Observation, ObservationDocument, ObservationManifest
from sondecast.contract.profile import Block, Profile, read_profile
from sondecast.contract.smoke import SmokeDocument
from sondecast.errors import InputError
from sondecast.reader.errors import InvalidError, UnsupportedVersionError, WrongKindError
from sondecast.reader.skimming import SkimmedProfile, skim_profile
from sondecast.storage.files import decoded

Document = TypeVar("Document", bound=Block)
SiteDocument = TypeVar("SiteDocument", bound=Profile | SmokeDocument | ObservationDocument)
Archived = Profile | SmokeDocument | Observation

_MALFORMED = (InputError, ValueError, msgspec.DecodeError, RecursionError, OverflowError)
_CONTENTS = {Profile: "a profile", SmokeDocument: "smoke", ObservationDocument: "observations"}


class _HourSigns(Block, frozen=True):
    pm25_ugm3: Any = None


class _Signs(Block, frozen=True):
    """The keys that show a document's kind, which documents do not state."""

    schema_version: Any = None
    observation_count: Any = None
    observed: Any = None
    observed_at: Any = None
    hours: list[_HourSigns] = []  # noqa: RUF012

    @property
    def site_kind(self) -> type[Block] | None:
        if self.hours:
            return Profile if self.hours[0].pm25_ugm3 is None else SmokeDocument
        return None if self.observed is None else ObservationDocument


@dataclass(frozen=True)
class Fetched:
    """A file's bytes and address. Each method raises ``InvalidError`` if they do not fit."""

    address: str
    content: bytes

    def document(self, kind: type[Document]) -> Document:
        if kind is SkimmedProfile:
            return cast(Document, skim_profile(self.content) or self.document(Profile))
        try:
            if kind is Profile:
                return cast(Document, read_profile(self.content))
            return msgspec.json.decode(self.content, type=kind)
        except _MALFORMED as error:
            raise self._diagnosis(kind) or InvalidError(self.address, str(error)) from error

    def manifest(self, model: str) -> Manifest | ObservationManifest:
        """Decode this model's manifest, of forecasts or of observations."""
        is_forecast = self._signs().observation_count is None
        manifest = self.document(Manifest) if is_forecast else self.document(ObservationManifest)
        if manifest.model != model:
            raise InvalidError(self.address, f"it is for {manifest.model}")
        return manifest

    def site_document(self, kind: type[SiteDocument], site: str) -> SiteDocument:
        document = self.document(kind)
        if document.site.id != site:
            raise InvalidError(self.address, f"it holds {document.model} for {document.site.id}")
        return document

    def history_line(self, model: str, site: str) -> Archived:
        """Decode a line of this site's archive: a profile, smoke or an observation."""
        signs = self._signs()
        if signs.observed_at is not None:
            observation = self.document(Observation)
            if (observation.aot is None) == (observation.downward_shortwave_wm2 is None):
                raise InvalidError(self.address, "it must hold either downwardShortwaveWm2 or aot")
            return observation
        run: Profile | SmokeDocument
        if signs.site_kind is SmokeDocument:
            run = self.site_document(SmokeDocument, site)
        else:
            run = self.site_document(Profile, site)
        if run.model != model:
            raise InvalidError(self.address, f"it holds {run.model} for {site}")
        return run

    def _diagnosis(self, kind: type[Block]) -> InvalidError | None:
        """Return an error that says more than which key did not fit, if there is one."""
        if self.content.lstrip().startswith(b"<"):
            return InvalidError(self.address, "it is a web page, not JSON; check the address")
        signs = self._signs()
        if kind in _CONTENTS and signs.site_kind and signs.site_kind is not kind:
            held = _CONTENTS[signs.site_kind]
            return WrongKindError(self.address, f"it holds {held}, not {_CONTENTS[kind]}")
        types = {field.name: field.type for field in msgspec.structs.fields(kind)}
        declared, supported = signs.schema_version, get_args(types.get("schema_version"))
        if supported and type(declared) is int and declared not in supported:
            return UnsupportedVersionError(self.address, declared, supported)
        return None

    def _signs(self) -> _Signs:
        return decoded(self.content, _Signs) or _Signs()
