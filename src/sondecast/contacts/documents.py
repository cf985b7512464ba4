"""Select contacts, and give each with all that is known of it, for the exports and the API."""

from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime, time
from typing import Any, Literal, get_args

import msgspec
import sqlalchemy as sa

from sondecast.contacts.contact import (
    SOURCES,
    Confidence,
    Contact,
    FindingRow,
    FindingSource,
    FindingState,
    Mechanism,
    other_fields_of,
    phrases_of,
)
from sondecast.contacts.database import (
    CONTACTS,
    Condition,
    ContactsDatabase,
    contacts_where,
    findings_of,
)
from sondecast.contacts.positions import ends_of, is_only_a_square
from sondecast.language import ENGLISH, speaking, spoken
from sondecast.sites.locators import Place
from sondecast.sql import batches

Label = Literal[Mechanism, "pending", "no-locator"]
"""A contact's mechanism, or why it has none."""
LABELS: tuple[Label, ...] = get_args(Label)

DAY_S = 86_400
LABEL = sa.case(
    (CONTACTS.c.distance_km.is_(None), sa.literal_column("'no-locator'")),
    else_=sa.func.coalesce(CONTACTS.c.mechanism, sa.literal_column("'pending'")),
)

_BATCH = 500
_AS_STORED = (
    *("id", "at", "band", "frequency_mhz", "mode", "submode", "declared_propagation", "power_w"),
    *("report_sent", "report_received", "comment", "twin_id", "log_name", "log_line"),
)


class ContactFilter(msgspec.Struct, frozen=True, kw_only=True):
    """Which contacts are meant. A field that is ``None`` matches all."""

    band: str | None = None
    first_day: date | None = None
    last_day: date | None = None
    label: Label | None = None
    confidence: Confidence | None = None
    search: str | None = None
    """The start of either call sign or of either locator."""

    def where(self) -> Condition:
        column = CONTACTS.c
        conditions = []
        if self.band:
            conditions.append(column.band == self.band)
        if self.first_day:
            conditions.append(column.at_s >= _midnight_s(self.first_day))
        if self.last_day:
            conditions.append(column.at_s < _midnight_s(self.last_day) + DAY_S)
        if self.label:
            conditions.append(LABEL.in_([self.label]))
        if self.confidence:
            conditions.append(column.confidence == self.confidence)
        if self.search:
            call = self.search.upper()
            locator = call[:4] + call[4:].lower()
            starts = {"station": call, "call": call, "station_locator": locator, "locator": locator}
            matches = (column[name].startswith(it, autoescape=True) for name, it in starts.items())
            conditions.append(sa.or_(*matches))
        return sa.and_(sa.true(), *conditions)


class ContactEnd(msgspec.Struct, rename="camel"):
    call: str | None
    locator: str | None
    latitude: float | None
    longitude: float | None
    has_coordinates: bool
    """Whether the log gave the position. If not, it is the middle of a square or of a line."""
    altitude_m: float | None
    grids: list[str]
    """The squares on whose line or corner it stood. The locator is then one of them."""


class ContactFinding(msgspec.Struct, rename="camel"):
    state: FindingState
    detail: str
    learnt_at: datetime
    data: Any


class ContactDocument(msgspec.Struct, rename="camel", kw_only=True):
    id: int
    at: datetime
    band: str
    frequency_mhz: float | None
    mode: str | None
    submode: str | None
    station: ContactEnd
    """The one that kept the log."""
    worked: ContactEnd
    distance_km: float | None
    mechanism: Label
    confidence: Confidence | None
    declared_propagation: str | None
    power_w: float | None
    report_sent: str | None
    report_received: str | None
    comment: str | None
    twin_id: int | None
    """The same contact in the other station's log."""
    log_name: str
    log_line: int
    findings: dict[FindingSource, ContactFinding] | msgspec.UnsetType = msgspec.UNSET
    """Left out of a list. A source that is absent has not been asked."""
    other_fields: dict[str, str] | msgspec.UnsetType = msgspec.UNSET
    """Under ADIF's names. They may be names and addresses, so only the command exports them."""

    @property
    def is_synthetic(self) -> bool:
        """Whether any finding rests on made-up weather."""
        return any(it.data and it.data.get("synthetic") for it in (self.findings or {}).values())


def span_number(span_s: int, early_s: int = 0) -> sa.ColumnElement[int]:
    """Return, as SQL, the number since 1970 of a contact's span. Spans begin ``early_s`` early."""
    # Both databases round a quotient towards zero, and a contact may be older than 1970.
    shift = 2**32 // span_s
    return (CONTACTS.c.at_s + sa.literal(shift * span_s + early_s, sa.BigInteger)) // span_s - shift


def document_of(contact: Contact) -> ContactDocument:
    here, there = ends_of(contact)
    label: Label = "no-locator" if contact.distance_km is None else contact.mechanism or "pending"
    return ContactDocument(
        **{name: getattr(contact, name) for name in _AS_STORED},
        station=_end(contact.station, here, contact.station_altitude_m, contact.station_grids),
        worked=_end(contact.call, there, contact.altitude_m, contact.grids),
        distance_km=contact.distance_km and round(contact.distance_km, 1),
        mechanism=label,
        confidence=contact.confidence if label == contact.mechanism else None,
    )


def whole_documents(
    connection: sa.Connection, ids: Sequence[int], has_other_fields: bool = False
) -> list[ContactDocument]:
    """Return the documents of these contacts with their findings, in order of time."""
    findings, documents = findings_of(connection, ids), []
    for contact in contacts_where(connection, CONTACTS.c.id.in_(ids)):
        documents.append(document := document_of(contact))
        in_order = sorted(findings[contact.id], key=lambda it: SOURCES.index(it.source))
        document.findings = {it.source: _finding(it) for it in in_order}
        if has_other_fields:
            document.other_fields = other_fields_of(contact)
    return documents


def selected_ids(database: ContactsDatabase, which: ContactFilter) -> Sequence[int]:
    """Return the ids of the contacts that a filter matches, oldest first."""
    query = sa.select(CONTACTS.c.id).where(which.where()).order_by(CONTACTS.c.at_s, CONTACTS.c.id)
    with database.transaction() as connection:
        return connection.scalars(query).all()


def documents_of(
    database: ContactsDatabase, ids: Sequence[int], has_other_fields: bool
) -> Iterator[ContactDocument]:
    """Yield whole documents in English, a batch at a time, as they can be larger than memory."""
    for some in batches(ids, _BATCH):
        with speaking(ENGLISH), database.transaction() as connection:
            batch = whole_documents(connection, some, has_other_fields)
        yield from batch


def _finding(row: FindingRow) -> ContactFinding:
    """Return a finding in the reader's language. One with no phrases has only its English."""
    detail, data = row.detail, row.data
    if row.phrases and spoken() != ENGLISH:
        detail, *_ = said = [*map(str, phrases_of(row))]
        if row.source == "mechanism":
            data = data | {"evidence": said}
        elif row.source == "terrain" and data:
            data = data | {"notes": said[1:]}
    return ContactFinding(row.state, detail, datetime.fromtimestamp(int(row.at_s), UTC), data)


def _midnight_s(day: date) -> int:
    return int(datetime.combine(day, time(), UTC).timestamp())


def _end(
    call: str | None, place: Place | None, altitude_m: float | None, grids: str | None
) -> ContactEnd:
    if place is None:
        return ContactEnd(call, None, None, None, False, altitude_m, [])
    latitude, longitude = round(place.latitude, 6), round(place.longitude, 6)
    is_exact, squares = not is_only_a_square(place), grids.split(",") if grids else []
    return ContactEnd(call, place.locator, latitude, longitude, is_exact, altitude_m, squares)
