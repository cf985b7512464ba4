"""Define a radio contact, and what backfill has learnt about it."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, Literal, get_args

import msgspec

from sondecast.language import Phrase

FindingSource = Literal[
    "hrrr", "narr", "weather", "iemre", "radar", "terrain", "mechanism", "world"
]
SOURCES: tuple[FindingSource, ...] = get_args(FindingSource)

FindingState = Literal["found", "nothing", "failed"]
"""``nothing`` is the archive's own answer, and final. ``failed`` is worth asking again."""

Mechanism = Literal[
    "line-of-sight", "diffraction", "troposcatter", "duct", "rain-scatter", "unknown"
]

Confidence = Literal["low", "medium", "high"]

_WHOLE_CALL = re.compile(r".*[A-Z][0-9]+[A-Z]+")


class Contact(msgspec.Struct, kw_only=True, omit_defaults=True):
    """One station's record of a contact: a row of ``CONTACTS``, as ``Contact(**row._mapping)``."""

    id: int = 0
    at_s: int
    """Since 1970, in UTC."""
    band: str
    """Its Cabrillo name from 50 MHz up, like ``10G``; below that, like ``20m``."""
    frequency_mhz: float | None = None
    mode: str | None = None
    submode: str | None = None
    station: str | None = None
    station_locator: str | None = None
    station_grids: str | None = None
    station_latitude: float | None = None
    station_longitude: float | None = None
    station_altitude_m: float | None = None
    call: str
    locator: str | None = None
    grids: str | None = None
    """The squares on whose line or corner it stood, like ``FN31,FN32``."""
    latitude: float | None = None
    """As logged, or else where the squares meet, or else the centre of the locator's square."""
    longitude: float | None = None
    altitude_m: float | None = None
    distance_km: float | None = None
    declared_propagation: str | None = None
    """The operator's own word for the mechanism: ADIF's ``PROP_MODE``, like ``TR`` or ``EME``."""
    power_w: float | None = None
    report_sent: str | None = None
    report_received: str | None = None
    comment: str | None = None
    other_fields: str | None = None
    """What else the log says, as JSON under ADIF's names. Only the ADIF export reads it."""
    log_name: str = ""
    log_line: int = 0
    twin_id: int | None = None
    mechanism: Mechanism | None = None
    confidence: Confidence | None = None

    @property
    def at(self) -> datetime:
        return datetime.fromtimestamp(self.at_s, UTC)


class FindingRow(msgspec.Struct, kw_only=True):
    contact_id: int
    source: FindingSource
    state: FindingState
    data: Any = None
    detail: str = ""
    """One line for people: what was found, or why nothing was."""
    phrases: str | None = None
    """To be translated: the detail, and then the terrain's notes or the rest of the evidence."""
    at_s: float
    attempts: int = 1
    due_at_s: float | None = None
    """When it is to be done again, if ever."""


def other_fields_of(contact: Contact) -> dict[str, str]:
    """Decode the ADIF fields that a contact carries with no column of their own."""
    return msgspec.json.decode(contact.other_fields or "{}", type=dict[str, str])


def other_fields_text(fields: dict[str, str]) -> str | None:
    """Encode such fields for storing, or return ``None`` if there are none."""
    return msgspec.json.encode(fields, order="sorted").decode() if fields else None


def phrases_of(finding: FindingRow) -> list[Phrase]:
    """Decode a finding's phrases. A failure has none, and nor has the first release's."""
    return msgspec.json.decode(finding.phrases or "[]", type=list[Phrase])


def phrases_text(phrases: Sequence[Phrase]) -> str:
    """Encode such phrases for storing."""
    return msgspec.json.encode(phrases).decode()


@lru_cache(maxsize=2**14)
def base_call(call: str) -> str:
    """Return a call sign without the ``/R``, ``/P`` or foreign prefix that some logs add."""
    return max(call.split("/"), key=lambda part: (bool(_WHOLE_CALL.fullmatch(part)), len(part)))
