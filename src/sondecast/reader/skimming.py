"""A profile whose levels, which are most of it, are decoded only for the hours that are read."""

from contextlib import suppress

import msgspec

from sondecast.contract.profile import Block, Derived, Instant, Level, Profile, Smoke, Surface
from sondecast.errors import InputError

_LEVELS = msgspec.json.Decoder(list[Level])


class _SkimmedHour(Block, frozen=True):
    """Reads as an ``Hour`` does, but damage to its levels is found only when they are asked for."""

    valid_at: Instant
    surface: Surface
    packed_levels: msgspec.Raw = msgspec.field(name="levels")
    derived: Derived
    smoke: Smoke | None = None

    @property
    def levels(self) -> list[Level]:
        try:
            return _LEVELS.decode(self.packed_levels)
        except (msgspec.DecodeError, RecursionError, ValueError) as error:
            raise InputError(f"not a site profile: in an hour's levels, {error}") from error


class SkimmedProfile(Profile, frozen=True, kw_only=True):
    hours: list[_SkimmedHour]  # type: ignore[assignment]


def skim_profile(content: bytes) -> Profile | None:
    """Return ``None`` for a document that must be read whole, to convert it or to find a fault."""
    with suppress(msgspec.DecodeError, RecursionError, ValueError):
        if (profile := msgspec.json.decode(content, type=SkimmedProfile)).schema_version != 1:
            return profile
    return None
