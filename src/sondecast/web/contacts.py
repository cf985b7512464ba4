"""``/contacts/`` and ``/contact/``, and the routes under ``/api/contacts/`` that they read."""

from collections.abc import Callable, Hashable
from datetime import date
from itertools import islice
from typing import Annotated, Any, Literal, TypeVar

import msgspec
import sqlalchemy as sa
from fastapi import APIRouter, Depends, Path, Query, Request, Response
from fastapi.responses import StreamingResponse

from sondecast.chart.path_profile import WIDTHS_PX, render_path_profile
from sondecast.chart.theme import ThemeName
from sondecast.contacts import browsing
from sondecast.contacts.backfill.records import StoredTerrain, record_of
from sondecast.contacts.backfill.terrain import link_of
from sondecast.contacts.bands import band_named
from sondecast.contacts.browsing import ContactCounts, ContactList, ContactPaths, Order
from sondecast.contacts.contact import Confidence
from sondecast.contacts.database import ContactsDatabase
from sondecast.contacts.documents import (
    ContactDocument,
    ContactFilter,
    Label,
    documents_of,
    selected_ids,
    whole_documents,
)
from sondecast.contacts.exports import WRITERS
from sondecast.errors import InputError
from sondecast.physics import radio
from sondecast.physics.radio.scoring import STANDARD_LAPSE_N_PER_KM
from sondecast.text import printable
from sondecast.units import UnitSystem
from sondecast.web.backend import Backend, Page, Section, Served
from sondecast.web.concurrency import ResultCache, concurrency_limit
from sondecast.web.responses import SVG, answers, as_json, cached, refusal

Answer = TypeVar("Answer")

router = APIRouter(prefix="/api/contacts", tags=["Contacts"])

_KEPT_ANSWERS = 64
_DOWNLOADS = {
    "csv": ("csv", "text/csv"),
    "json": ("json", "application/json"),
    "adi": ("adif", "text/plain"),
}


def _selection(
    band: Annotated[str | None, Query(description="Like 10G or 3cm", max_length=20)] = None,
    first_day: Annotated[date | None, Query(alias="since", description="A day in UTC")] = None,
    last_day: Annotated[date | None, Query(alias="until", description="The last day")] = None,
    mechanism: Label | None = None,
    confidence: Confidence | None = None,
    search: Annotated[
        str, Query(description="The start of a call sign or a locator", max_length=40)
    ] = "",
) -> ContactFilter:
    if first_day and last_day and first_day > last_day:
        raise refusal("until", f"{last_day} is before the first day, {first_day}")
    try:
        band_name = band_named(band).name if band else None
    except InputError as error:
        raise refusal("band", error) from error
    return ContactFilter(
        band=band_name,
        first_day=first_day,
        last_day=last_day,
        label=mechanism,
        confidence=confidence,
        search=printable(search),
    )


Selected = Annotated[ContactFilter, Depends(_selection)]
ContactId = Annotated[int, Path(alias="id", ge=1, lt=2**31)]


def _revision(backend: Served) -> int | None:
    return _read(backend, browsing.revision)


Revision = Annotated[int | None, Depends(_revision)]


def _limited() -> list[Any]:
    """Return the dependencies of a costly route.

    The revision is read before the wait, so that all who wait together share one answer.
    """
    return [Depends(_revision), concurrency_limit(2)]


@router.get(
    "/list.json",
    summary="A page of contacts",
    responses=answers(ContactList),
    dependencies=_limited(),
)
def contact_list(
    request: Request,
    backend: Served,
    which: Selected,
    revision: Revision,
    order: Order = "newest",
    page: Annotated[int, Query(ge=1, le=10**6)] = 1,
    size: Annotated[int, Query(alias="perPage", ge=1, le=500)] = 50,
) -> Response:
    if revision is None:
        return as_json(request, ContactList(page=page))
    return _shared(request, backend, revision, browsing.list_page, which, order, page, size)


@router.get(
    "/counts.json",
    summary="Contacts by band, day and mechanism",
    responses=answers(ContactCounts),
    dependencies=_limited(),
)
def counts(request: Request, backend: Served, which: Selected, revision: Revision) -> Response:
    if revision is None:
        return as_json(request, ContactCounts())
    return _shared(request, backend, revision, browsing.counts, which)


@router.get(
    "/paths.json",
    summary="Paths for a map",
    responses=answers(ContactPaths),
    dependencies=_limited(),
)
def paths(
    request: Request, backend: Served, which: Selected, revision: Revision, order: Order = "newest"
) -> Response:
    """At most 2,000. Contacts with the same ends and mechanism share one."""
    if revision is None:
        return as_json(request, ContactPaths())
    return _shared(request, backend, revision, browsing.paths, which, order)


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
    database, (kind, media_type) = backend.part(_database), _DOWNLOADS[suffix]
    ids = selected_ids(database, which) if database.exists() else []
    pieces = WRITERS[kind](documents_of(database, ids, has_other_fields=False))
    # Each piece costs a change of thread, so they go out many at a time.
    chunks = iter(lambda: b"".join(islice(pieces, 500)), b"")
    headers = {"Content-Disposition": f'attachment; filename="contacts.{suffix}"'}
    return StreamingResponse(chunks, media_type=media_type, headers=headers)


@router.get(
    "/{id}/contact.json", summary="All that is known of one", responses=answers(ContactDocument)
)
def contact(request: Request, backend: Served, number: ContactId) -> Response:
    return as_json(request, _document(backend, number))


@router.get(
    "/{id}/profile.svg", summary="The ground under its path", responses=SVG, response_class=Response
)
def profile(
    request: Request,
    backend: Served,
    number: ContactId,
    theme: ThemeName = "light",
    units: UnitSystem = "metric",
    width: Annotated[int, Query(ge=WIDTHS_PX[0], le=WIDTHS_PX[1], description="In pixels")] = 900,
) -> Response:
    """In standard air, from the profile that was kept for the contact."""
    found = _document(backend, number)
    finding = (found.findings or {}).get("terrain")
    terrain = record_of("terrain", finding.data) if finding and finding.state == "found" else None
    if not isinstance(terrain, StoredTerrain):
        raise refusal("id", f"contact {number} has no terrain profile", 404)
    drawing = render_path_profile(
        link_of(terrain, radio.band(found.band).frequency_ghz),
        STANDARD_LAPSE_N_PER_KM,
        (found.station.locator or "", found.worked.locator or ""),
        footnotes=[*terrain.notes, *terrain.credits],
        theme_name=theme,
        units=units,
        width_px=width,
    )
    return cached(request, drawing.encode(), "image/svg+xml")


def _document(backend: Backend, number: int) -> ContactDocument:
    if found := _read(backend, lambda it: whole_documents(it, [number])):
        return found[0]
    raise refusal("id", f"there is no contact {number}", 404)


def _read(backend: Backend, ask: Callable[[sa.Connection], Answer]) -> Answer | None:
    """Run ``ask`` on the logbook, or return ``None`` if nothing has been imported yet."""
    database = backend.part(_database)
    if not database.exists():
        return None
    with database.transaction() as connection:
        return ask(connection)


def _shared(
    request: Request, backend: Backend, revision: int, ask: Callable[..., object], *what: Hashable
) -> Response:
    """Answer with the result of ``ask``, worked out once for each revision of the logbook."""

    def encoded() -> bytes:
        return msgspec.json.encode(_read(backend, lambda connection: ask(connection, *what)))

    content = backend.part(_answers).get((revision, ask, what), encoded)
    return cached(request, content, "application/json")


def _answers(backend: Backend) -> ResultCache[bytes]:
    return ResultCache(_KEPT_ANSWERS)


def _database(backend: Backend) -> ContactsDatabase:
    return ContactsDatabase(backend.config)


_STYLES = ("vendor/leaflet.css", "map/basemap.css", "shared/mechanisms.css", "contacts/shared.css")
SECTION = Section(
    pages=(
        Page(
            name="contacts",
            path="contacts/",
            title="Contacts",
            tab="Contacts",
            styles=_STYLES,
            needs_server=True,
        ),
        Page(name="contact", path="contact/", title="Contact", styles=_STYLES, needs_server=True),
    ),
    router=router,
)
