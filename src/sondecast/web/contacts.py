"""``/contacts/`` and ``/contact/``, and the routes under ``/api/contacts/`` that they read."""

from collections.abc import Callable, Hashable
from datetime import date
from itertools import islice
from typing import Annotated, Any, Literal, TypeVar

import msgspec
import sqlalchemy as sa
from fastapi import Depends, Path, Query, Response
from fastapi.responses import StreamingResponse

from sondecast.contacts import browsing, documents
from sondecast.contacts.backfill.records import StoredTerrain, record_of
from sondecast.contacts.backfill.terrain import link_of
from sondecast.contacts.bands import band_named
from sondecast.contacts.browsing import ContactCounts, ContactList, ContactPaths, Order
from sondecast.contacts.contact import Confidence
from sondecast.contacts.exports import WRITERS
from sondecast.language import marked, tr
from sondecast.physics import radio
from sondecast.text import printable
from sondecast.web.backend import Backend, Page, Section, Served
from sondecast.web.concurrency import ResultCache, concurrency_limit
from sondecast.web.path import ProfileStyle
from sondecast.web.responses import JSON, SVG, Cached, Router, as_json, blaming, refusal

Answer = TypeVar("Answer")

router = Router(prefix="/api/contacts", tags=["Contacts"])

_KEPT_ANSWERS = 64
_DOWNLOADS = {
    "csv": ("csv", "text/csv"),
    "json": ("json", JSON),
    "adi": ("adif", "text/plain"),
}


def _selection(
    band: Annotated[str | None, Query(description="Like 10G or 3cm", max_length=20)] = None,
    first_day: Annotated[date | None, Query(alias="since", description="A day in UTC")] = None,
    last_day: Annotated[date | None, Query(alias="until", description="The last day")] = None,
    mechanism: documents.Label | None = None,
    confidence: Confidence | None = None,
    search: Annotated[
        str, Query(description="The start of a call sign or a locator", max_length=40)
    ] = "",
) -> documents.ContactFilter:
    if first_day and last_day and first_day > last_day:
        raise refusal(
            "until", tr("{last} is before the first day, {first}", last=last_day, first=first_day)
        )
    with blaming("band"):
        band_name = band_named(band).name if band else None
    return documents.ContactFilter(
        band=band_name,
        first_day=first_day,
        last_day=last_day,
        label=mechanism,
        confidence=confidence,
        search=printable(search),
    )


Selected = Annotated[documents.ContactFilter, Depends(_selection)]
ContactId = Annotated[int, Path(alias="id", ge=1, lt=2**31)]


class _Listings:
    """Answers questions on the logbook as it was when a request came, each once for a revision."""

    def __init__(self, backend: Served) -> None:
        self._backend, self._revision = backend, _read(backend, browsing.revision)

    def answer(self, ask: Callable[..., object], *what: Hashable, if_empty: object) -> Response:
        if self._revision is None:
            return as_json(if_empty)

        def encoded() -> bytes:
            return msgspec.json.encode(_read(self._backend, lambda it: ask(it, *what)))

        return Cached(self._backend.part(_answers).get((self._revision, ask, what), encoded), JSON)


Listings = Annotated[_Listings, Depends(_Listings)]


def _limited() -> list[Any]:
    """Return the dependencies of a costly route.

    The revision is read before the wait, so that all who wait together share one answer.
    """
    return [Depends(_Listings), concurrency_limit(2)]


@router.answers("/list.json", "A page of contacts", ContactList, *_limited())
def contact_list(
    listings: Listings,
    which: Selected,
    order: Order = "newest",
    page: Annotated[int, Query(ge=1, le=10**6)] = 1,
    size: Annotated[int, Query(alias="perPage", ge=1, le=500)] = 50,
) -> Response:
    empty = ContactList(page=page)
    return listings.answer(browsing.list_page, which, order, page, size, if_empty=empty)


@router.answers("/counts.json", "Contacts by band, day and mechanism", ContactCounts, *_limited())
def counts(listings: Listings, which: Selected) -> Response:
    return listings.answer(browsing.counts, which, if_empty=ContactCounts())


@router.answers("/paths.json", "Paths for a map", ContactPaths, *_limited())
def paths(listings: Listings, which: Selected, order: Order = "newest") -> Response:
    """At most 2,000. Contacts with the same ends and mechanism share one."""
    return listings.answer(browsing.paths, which, order, if_empty=ContactPaths())


@router.get(
    "/export.{format}",
    summary="The contacts as a file",
    response_class=Response,
    responses={200: {"content": {media_type: {} for _, media_type in _DOWNLOADS.values()}}},
    dependencies=[concurrency_limit(2)],
)
def export(
    backend: Served,
    which: Selected,
    suffix: Annotated[Literal["csv", "json", "adi"], Path(alias="format")],
) -> Response:
    """As `sondecast contacts export` writes it, but without names, addresses and the like."""
    database, (kind, media_type) = backend.logbook(), _DOWNLOADS[suffix]
    ids = documents.selected_ids(database, which) if database.exists() else []
    pieces = WRITERS[kind](documents.documents_of(database, ids, has_other_fields=False))
    # Each piece costs a change of thread, so they go out many at a time.
    chunks = iter(lambda: b"".join(islice(pieces, 500)), b"")
    headers = {"Content-Disposition": f'attachment; filename="contacts.{suffix}"'}
    return StreamingResponse(chunks, media_type=media_type, headers=headers)


@router.answers("/{id}/contact.json", "All that is known of one", documents.ContactDocument)
def contact(backend: Served, number: ContactId) -> Response:
    return as_json(_document(backend, number))


@router.answers("/{id}/profile.svg", "The ground under its path", SVG)
def profile(backend: Served, number: ContactId, style: ProfileStyle) -> Response:
    """In standard air, from the profile that was kept for the contact."""
    found = _document(backend, number)
    finding = (found.findings or {}).get("terrain")
    terrain = record_of("terrain", finding.data) if finding and finding.state == "found" else None
    if not isinstance(terrain, StoredTerrain):
        raise refusal("id", f"contact {number} has no terrain profile", 404)
    link = link_of(terrain, radio.band(found.band).frequency_ghz)
    names = found.station.locator or "", found.worked.locator or ""
    return style.draw(link, names, [*terrain.notes, *terrain.credits])


def _document(backend: Backend, number: int) -> documents.ContactDocument:
    if found := _read(backend, lambda it: documents.whole_documents(it, [number])):
        return found[0]
    raise refusal("id", tr("there is no contact {number}", number=number), 404)


def _read(backend: Backend, ask: Callable[[sa.Connection], Answer]) -> Answer | None:
    """Run ``ask`` on the logbook, or return ``None`` if nothing has been imported yet."""
    database = backend.logbook()
    if not database.exists():
        return None
    with database.transaction() as connection:
        return ask(connection)


def _answers(backend: Backend) -> ResultCache[bytes]:
    return ResultCache(_KEPT_ANSWERS)


_STYLES = ("vendor/leaflet.css", "map/basemap.css", "shared/mechanisms.css", "contacts/shared.css")
SECTION = Section(
    pages=(
        Page(
            name="contacts",
            path="contacts/",
            title=marked("Contacts"),
            tab=marked("Contacts"),
            styles=_STYLES,
            needs_server=True,
        ),
        Page(
            name="contact",
            path="contact/",
            title=marked("Contact"),
            styles=_STYLES,
            needs_server=True,
        ),
    ),
    router=router,
)
