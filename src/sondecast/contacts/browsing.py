"""Answer the contacts pages' queries. Each answer is bounded, however many contacts there are."""

from collections import Counter, defaultdict
from datetime import date, timedelta
from typing import Any, Literal

import msgspec
import sqlalchemy as sa
from msgspec.structs import replace

from sondecast.contacts.bands import BANDS
from sondecast.contacts.contact import Contact
from sondecast.contacts.database import CONTACTS, LOGBOOK
from sondecast.contacts.documents import (
    DAY_S,
    LABEL,
    LABELS,
    ContactDocument,
    ContactFilter,
    Label,
    document_of,
    span_number,
)

Order = Literal["newest", "oldest", "longest", "shortest"]

MOST_PATHS = 2000
MOST_DAYS = 30

_C = CONTACTS.c
_ORDERS: dict[Order, tuple[sa.ColumnElement[Any], ...]] = {
    "newest": (_C.at_s.desc(), _C.id.desc()),
    "oldest": (_C.at_s, _C.id),
    "longest": (_C.distance_km.desc().nulls_last(), _C.id.desc()),
    "shortest": (_C.distance_km.asc().nulls_last(), _C.id),
}

_Group = dict[Label, tuple[int, float | None]]
"""How many there are, and the longest in km."""


class ContactList(msgspec.Struct, rename="camel"):
    total: int = 0
    page: int = 1
    pages: int = 1
    contacts: list[ContactDocument] = []


class BandCount(msgspec.Struct, rename="camel"):
    band: str
    label: str
    mechanisms: dict[Label, int]
    longest_km: float | None


class DayCount(msgspec.Struct, rename="camel"):
    day: date
    mechanisms: dict[Label, int]
    longest_km: float | None


class ContactCounts(msgspec.Struct, rename="camel"):
    """The counts beside the filters. Each ignores its own, to show what another choice gives."""

    in_all: int = 0
    mechanisms: dict[Label, int] = {}
    bands: list[BandCount] = []
    busiest_days: list[DayCount] = []
    synthetic: bool = False
    """Whether the findings rest on made-up weather."""


class ContactPath(msgspec.Struct, rename="camel"):
    """The contacts that share both ends and a mechanism."""

    ends: tuple[float, float, float, float]
    """The latitude and longitude of the station, and then of the one that it worked."""
    mechanism: Label
    count: int
    contact_id: int
    """The first of them in the list."""


class ContactPaths(msgspec.Struct, rename="camel"):
    paths: list[ContactPath] = []
    is_complete: bool = True
    """If not, these are the paths of the first contacts in the list."""


def list_page(
    connection: sa.Connection, which: ContactFilter, order: Order, page: int, size: int
) -> ContactList:
    """Return one page of the matching contacts. A page past the last is empty."""
    total = _count(connection, which)
    query = CONTACTS.select().where(which.where()).order_by(*_ORDERS[order])
    rows = connection.execute(query.offset((page - 1) * size).limit(size))
    contacts = [document_of(Contact(**row._mapping)) for row in rows]
    return ContactList(total, page, max(1, -(-total // size)), contacts)


def counts(connection: sa.Connection, which: ContactFilter) -> ContactCounts:
    """Count the matching contacts by mechanism, by band and on their busiest days."""
    by_band = _grouped(connection, _C.band, replace(which, band=None, label=None))
    mechanisms = Counter[Label]()
    for name, group in by_band.items():
        if which.band in (None, name):
            mechanisms.update({label: count for label, (count, _) in group.items()})
    bands = [
        BandCount(name, band.label, *_summed(by_band[name], which.label))
        for name, band in BANDS.items()
        if name in by_band
    ]
    by_day = _grouped(connection, span_number(DAY_S), replace(which, first_day=None, last_day=None))
    busiest = sorted(by_day, key=lambda it: (sum(n for n, _ in by_day[it].values()), it))
    days = [
        DayCount(date(1970, 1, 1) + timedelta(number), *_summed(by_day[number], None))
        for number in reversed(busiest[-MOST_DAYS:])
    ]
    return ContactCounts(
        _count(connection, ContactFilter()),
        {label: mechanisms[label] for label in LABELS if mechanisms[label]},
        [band for band in bands if band.mechanisms],
        days,
        bool(connection.scalar(sa.select(LOGBOOK.c.is_rehearsal))),
    )


def paths(connection: sa.Connection, which: ContactFilter, order: Order) -> ContactPaths:
    """Return the distinct paths of the matching contacts, up to ``MOST_PATHS``."""
    ends = _C.station_latitude, _C.station_longitude, _C.latitude, _C.longitude
    query = sa.select(_C.id, LABEL, *ends).where(which.where(), _C.distance_km.is_not(None))
    found: dict[tuple[object, ...], ContactPath] = {}
    in_order = query.order_by(*_ORDERS[order]).execution_options(yield_per=MOST_PATHS)
    with connection.execute(in_order) as rows:
        for number, label, north, east, far_north, far_east in rows:
            if (key := (label, north, east, far_north, far_east)) not in found:
                if len(found) == MOST_PATHS:
                    return ContactPaths([*found.values()], is_complete=False)
                rounded = round(north, 4), round(east, 4), round(far_north, 4), round(far_east, 4)
                found[key] = ContactPath(rounded, label, 0, number)
            found[key].count += 1
    return ContactPaths([*found.values()])


def revision(connection: sa.Connection) -> int:
    """Return a number that changes whenever the logbook does."""
    return int(connection.execute(sa.select(LOGBOOK.c.revision)).scalar_one())


def _count(connection: sa.Connection, which: ContactFilter) -> int:
    query = sa.select(sa.func.count()).select_from(CONTACTS).where(which.where())
    return connection.scalar(query) or 0


def _grouped(
    connection: sa.Connection, key: sa.ColumnElement[Any], which: ContactFilter
) -> dict[Any, _Group]:
    rows = sa.select(key.label("key"), LABEL.label("label"), _C.distance_km).where(which.where())
    each = rows.subquery().c
    query = sa.select(each.key, each.label, sa.func.count(), sa.func.max(each.distance_km))
    groups: defaultdict[Any, _Group] = defaultdict(dict)
    for name, label, count, longest_km in connection.execute(query.group_by(each.key, each.label)):
        groups[name][label] = count, longest_km
    return groups


def _summed(group: _Group, only: Label | None) -> tuple[dict[Label, int], float | None]:
    kept = {label: group[label] for label in LABELS if label in group and only in (None, label)}
    longest_km = max((round(km, 1) for _, km in kept.values() if km is not None), default=None)
    return {label: count for label, (count, _) in kept.items()}, longest_km
