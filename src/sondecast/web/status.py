"""How the service stands: the status page's data, and ``/healthz``."""

import time

import msgspec
from fastapi import APIRouter, Request, Response

from sondecast import __version__
from sondecast.jobs.status import Status, read_status
from sondecast.web.backend import Backend, Served
from sondecast.web.failures import without_location
from sondecast.web.memo import Memo
from sondecast.web.openapi import answers
from sondecast.web.responses import as_json
from sondecast.web.sections import Page, Section

router = APIRouter(tags=["Service"])

_FRESH_FOR_S = 2


class Health(msgspec.Struct):
    status: str
    version: str


def _statuses(backend: Backend) -> Memo[Status]:
    return Memo(1)


def public_status(backend: Backend) -> Status:
    """Read once for however many pages are open."""
    key = (backend.changes_seen, time.monotonic() // _FRESH_FOR_S)
    return backend.part(_statuses).get(key, lambda: _read(backend))


def _read(backend: Backend) -> Status:
    status, replace = read_status(backend.settings, backend.database()), msgspec.structs.replace

    def public(text: str) -> str:
        return without_location(text, backend)

    return replace(
        status,
        alerts=[*map(public, status.alerts)],
        gaps=[replace(gap, reason=public(gap.reason)) for gap in status.gaps],
        failures=[replace(it, last_detail=public(it.last_detail)) for it in status.failures],
    )


@router.get("/api/status.json", summary="What `sondecast status` knows", responses=answers(Status))
def status(request: Request, backend: Served) -> Response:
    return as_json(request, public_status(backend))


@router.get(
    "/healthz",
    summary="Whether this server can answer",
    responses=answers(Health) | {503: {"description": "The tree's storage is not answering"}},
)
def health(backend: Served) -> Response:
    """A late provider is no reason to restart a server, so alerts are left to `/metrics`."""
    backend.files.stamp("runs.json")
    return Response(msgspec.json.encode(Health("ok", __version__)), media_type="application/json")


SECTION = Section(
    pages=(
        Page(name="status", path="status/", title="Status", tab="Status", needs_server=True),
        Page(name="reference", path="api/", title="API", needs_server=True),
    ),
    router=router,
)
