"""Routes for the pages and their static files."""

from collections.abc import Awaitable, Callable, Sequence

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from sondecast.config import Config
from sondecast.web import assets
from sondecast.web.responses import FOR_EVER, REVALIDATE, cached
from sondecast.web.sections import Page
from sondecast.web.shell import render_page

Route = Callable[[Request], Awaitable[Response]]


def page_routes(pages: Sequence[Page], config: Config) -> APIRouter:
    router = APIRouter(include_in_schema=False)
    for page in pages:
        html = render_page(page, pages, config, has_server=True)
        router.add_api_route(f"/{page.path}", _showing(html))
        if page.path:
            router.add_api_route(f"/{page.path.rstrip('/')}", _add_slash)
    router.add_api_route("/static/{version}/{name:path}", _asset)
    return router


def _showing(html: bytes) -> Route:
    async def show(request: Request) -> Response:
        return cached(request, html, "text/html")

    return show


async def _add_slash(request: Request) -> Response:
    """A relative address, which stays right behind a proxy that strips a prefix."""
    folder, query = request.url.path.rpartition("/")[2], request.url.query
    return RedirectResponse(f"{folder}/{'?' * bool(query)}{query}", 308)


async def _asset(request: Request, version: str, name: str) -> Response:
    if name not in assets.contents():
        raise HTTPException(404, "there is no such file")
    # A page that was opened before an upgrade still asks for the old version.
    cache = FOR_EVER if version == assets.version() else REVALIDATE
    return cached(request, assets.contents()[name], assets.media_type(name), cache)
