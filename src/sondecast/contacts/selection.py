"""Which contacts are meant, as SQL."""

from datetime import UTC, date, datetime, time
from typing import Literal, get_args

import msgspec
import sqlalchemy as sa

from sondecast.contacts.contact import Confidence, Contact, Mechanism
from sondecast.contacts.tables import CONTACTS

Label = Literal[Mechanism, "pending", "no-locator"]
"""A contact's mechanism, or why it has none."""
LABELS: tuple[Label, ...] = get_args(Label)

DAY_S = 86_400
LABEL = sa.case(
    (CONTACTS.c.distance_km.is_(None), sa.literal_column("'no-locator'")),
    else_=sa.func.coalesce(CONTACTS.c.mechanism, sa.literal_column("'pending'")),
)


def label_of(contact: Contact) -> Label:
    return "no-locator" if contact.distance_km is None else contact.mechanism or "pending"


class Selection(msgspec.Struct, frozen=True, kw_only=True):
    band: str | None = None
    first_day: date | None = None
    last_day: date | None = None
    label: Label | None = None
    confidence: Confidence | None = None
    search: str | None = None
    """The start of either call sign or of either locator."""

    def where(self) -> sa.ColumnElement[bool]:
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


def _midnight_s(day: date) -> int:
    return int(datetime.combine(day, time(), UTC).timestamp())
