"""Puts the sections together as one ASGI application."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from fastapi import FastAPI
from starlette.middleware.gzip import DEFAULT_EXCLUDED_CONTENT_TYPES, GZipMiddleware

from sondecast import __version__
from sondecast.web import data, events
from sondecast.web.backend import Backend
from sondecast.web.failures import explain_failures
from sondecast.web.headers import CommonHeaders
from sondecast.web.pages import page_routes
from sondecast.web.sections import Page, Section
from sondecast.web.shell import content_policy

# In the order of the navigation.
SECTIONS: tuple[Section, ...] = (
    data.SECTION,
    events.SECTION,
)


def pages_of(sections: Sequence[Section]) -> list[Page]:
    return [page for section in sections for page in section.pages]


def create_app(backend: Backend) -> FastAPI:
    @asynccontextmanager
    async def watching(app: FastAPI) -> AsyncIterator[None]:
        announcer = backend.part(events.Announcer)
        await announcer.look()
        task = asyncio.create_task(announcer.keep_looking())
        yield
        task.cancel()

    app = FastAPI(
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
    app.include_router(page_routes(pages_of(SECTIONS), backend.config.web))
    for section in SECTIONS:
        app.include_router(section.router)
    app.add_middleware(
        GZipMiddleware,
        compresslevel=6,
        exclude_content_types=(*DEFAULT_EXCLUDED_CONTENT_TYPES, "application/octet-stream"),
    )
    app.add_middleware(CommonHeaders, content_policy=content_policy(backend.config.web))
    return app
