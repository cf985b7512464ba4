"""Puts the sections together as one ASGI application."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress

from fastapi import Depends, FastAPI
from starlette.middleware.gzip import DEFAULT_EXCLUDED_CONTENT_TYPES, GZipMiddleware

from sondecast import __version__
from sondecast.maps.kind import map_kinds
from sondecast.web import (
    contacts,
    coverage,
    data,
    events,
    flights,
    maps,
    path,
    propagation,
    soaring,
    status,
    thermals,
)
from sondecast.web.access import require_key
from sondecast.web.backend import Backend, Page, Section
from sondecast.web.languages import ReadersLanguage
from sondecast.web.middleware import CommonHandling
from sondecast.web.pages import content_policy, page_routes
from sondecast.web.responses import DescribedApp, explain_failures
from sondecast.web.soaring.board import warm_board

_WARM_EVERY_S = 20

# In the order of the navigation.
SECTIONS: tuple[Section, ...] = (
    soaring.SECTION,
    thermals.SECTION,
    propagation.SECTION,
    maps.SECTION,
    path.SECTION,
    coverage.SECTION,
    contacts.SECTION,
    flights.SECTION,
    soaring.GUIDE_SECTION,
    status.SECTION,
    status.METRICS_SECTION,
    data.SECTION,
    events.SECTION,
)


def pages_of(sections: Sequence[Section]) -> list[Page]:
    return [page for section in sections for page in section.pages]


async def _keep_warm(backend: Backend) -> None:
    while True:
        # The visitor who meets the same failure is told of it.
        with suppress(Exception):
            await asyncio.to_thread(warm_board, backend)
        await asyncio.sleep(_WARM_EVERY_S)


def create_app(backend: Backend) -> FastAPI:

    @asynccontextmanager
    async def watching(app: FastAPI) -> AsyncIterator[None]:
        announcer = backend.part(events.Announcer)
        await announcer.look()
        tasks = [*map(asyncio.create_task, (announcer.keep_looking(), _keep_warm(backend)))]
        yield
        for task in tasks:
            task.cancel()

    app = DescribedApp(
        title="Sondecast",
        version=__version__,
        summary="Soaring and microwave propagation forecasts. Everything is read-only.",
        openapi_url="/api/openapi.json",
        # FastAPI's own pages load their scripts from another host.
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        lifespan=watching,
    )
    app.state.backend = backend
    explain_failures(app, backend)
    private = [status.METRICS_SECTION]
    if not backend.config.web.public_contacts:
        private.append(contacts.SECTION)
    app.include_router(page_routes(pages_of(SECTIONS), pages_of(private), backend.config))
    for section in SECTIONS:
        is_private = any(section is each for each in private)
        app.include_router(
            section.router, dependencies=[Depends(require_key)] if is_private else []
        )
    for kind in map_kinds():
        app.include_router(maps.map_routes(kind))
    app.add_middleware(ReadersLanguage)
    app.add_middleware(
        GZipMiddleware,
        compresslevel=6,
        exclude_content_types=(*DEFAULT_EXCLUDED_CONTENT_TYPES, "application/octet-stream"),
    )
    app.add_middleware(status.CountRequests, meters=backend.part(status.Meters))
    app.add_middleware(CommonHandling, content_policy=content_policy(backend.config.web))
    return app
