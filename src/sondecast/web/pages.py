"""Renders and serves the pages, and the files under ``static/`` that they load."""

import asyncio
import json
import posixpath
import re
from collections.abc import Awaitable, Callable, Container, Sequence
from dataclasses import replace
from functools import cache
from hashlib import blake2b
from html import escape
from pathlib import Path
from string import Template
from urllib.parse import urlencode, urlsplit

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from sondecast.clock import HOUR
from sondecast.config import Config, Web
from sondecast.errors import SondecastError
from sondecast.language import ENGLISH, LANGUAGES, TRANSLATED, Language, catalogue_path, marked
from sondecast.maps.kind import map_kinds
from sondecast.maps.plan import MapPlan
from sondecast.storage import NEVER_CHANGES, media_type
from sondecast.web import access
from sondecast.web.backend import Backend, Page, Served
from sondecast.web.files import is_public
from sondecast.web.languages import messages_script, script_name
from sondecast.web.responses import REVALIDATE, Cached

_RADIO_PAGES = ("propagation", "path", "contacts")
_THERMALS = "thermals"
_FOLDER = Path(__file__).parent / "static"
_IMPORT = re.compile(rb"""^(?:import|export)\s(?:[^;"']*?\sfrom\s)?["'](\.[^"']+)["']""", re.M)
_INCLUDE = re.compile(r"<!-- include (\S+) -->")
_HOURS_OF_GRACE = 2

_SHARED_STYLES = ("shared/tokens.css", "shared/shell.css", "shared/parts.css")
_SHARED_SCRIPT = "shared/shell.js"
_MESSAGES = {script_name(language): language for language in TRANSLATED}

Route = Callable[..., Awaitable[Response]]


@cache
def static_files() -> dict[str, bytes]:
    """Return the content of each file under ``static/``, by its path there."""
    found = {p.relative_to(_FOLDER).as_posix(): p for p in sorted(_FOLDER.rglob("*"))}
    return {name: p.read_bytes() for name, p in found.items() if p.is_file() and is_public(name)}


@cache
def _static_version() -> str:
    digest = blake2b(digest_size=5)
    for name, content in static_files().items():
        digest.update(name.encode() + content)
    for language in TRANSLATED:
        digest.update(catalogue_path(language).read_bytes())
    return digest.hexdigest()


def static_address(name: str) -> str:
    """Return a static file's address from the site's root. It changes when any such file does."""
    return f"static/{_static_version()}/{name}"


@cache
def _imported_modules(entry: str) -> list[str]:
    """List a script and all that it imports, so that a page can ask for them in one round trip."""
    found = [entry]
    for name in found:
        for relative in _IMPORT.findall(static_files().get(name, b"")):
            imported = posixpath.normpath(f"{posixpath.dirname(name)}/{relative.decode()}")
            if imported not in found and imported in static_files():
                found.append(imported)
    return found


def exported_languages(web: Web) -> list[Language]:
    return [it for it in LANGUAGES if it == ENGLISH or it in web.export_languages]


def content_policy(web: Web) -> str:
    """Return the Content-Security-Policy: no inline script, and no other host but the tiles'."""
    tiles = ""
    if web.tiles:
        parts = urlsplit(web.tiles)
        tiles = f" {parts.scheme}://{parts.netloc.replace('{s}', '*')}"
    return (
        f"default-src 'self'; img-src 'self' data: blob:{tiles}; "
        "object-src 'none'; base-uri 'none'; form-action 'self'"
    )


def render_page(page: Page, pages: Sequence[Page], config: Config, *, has_server: bool) -> bytes:
    """Return a page's HTML, with a tab for each of ``pages`` that is to have one."""
    web, root = config.web, "../" * page.path.count("/") or "./"
    script = f"{page.name}/main.js"
    styles = (*_SHARED_STYLES, *page.styles, f"{page.name}/page.css")
    modules = dict.fromkeys([*_imported_modules(_SHARED_SCRIPT), *_imported_modules(script)])
    head = [
        *(f'<link rel="stylesheet" href="{root}{static_address(name)}">' for name in styles),
        *(f'<link rel="modulepreload" href="{root}{static_address(name)}">' for name in modules),
    ]
    hidden_tabs = [*web.hidden_tabs, *["board"] * _is_only_a_station(config)]
    tabs = [
        f'<a href="{root}{each.path}"{" aria-current=page" if each == page else ""}>{each.tab}</a>'
        for each in pages
        if each.tab and each.tab_name not in hidden_tabs
        if has_server or not each.needs_server
    ]
    makes_map = config.soaring.map if page.name == _THERMALS else config.propagation.enabled
    text = Template(static_files()["shared/shell.html"].decode()).substitute(
        root=root,
        static=root + static_address(""),
        policy=escape(content_policy(web)),
        title=escape(page.title),
        site_name=escape(web.title),
        has_server=str(has_server).lower(),
        languages=" ".join(LANGUAGES if has_server else exported_languages(web)),
        map_folder=page.map_folder or "",
        makes_map=str(bool(makes_map)).lower(),
        overdue_hours=escape(json.dumps(_overdue_hours(page, config))),
        tiles=escape(web.tiles or ""),
        tiles_credit=escape(web.tiles_credit or ""),
        layout="window" if page.fills_window else "document",
        head="\n".join(head),
        tabs="".join(tabs),
        body=_markup(f"{page.name}/body.html"),
        script=script,
    )
    return text.encode()


def _is_only_a_station(config: Config) -> bool:
    return bool(config.station.place) and config.soaring.models == ()


def _markup(name: str) -> str:
    """Return a file of HTML, with the files that it includes in their places."""
    return _INCLUDE.sub(lambda found: _markup(found[1]), static_files()[name].decode())


def _overdue_hours(page: Page, config: Config) -> dict[str, float]:
    """Return, for each model of a page's map, a run's age by which the next should have come."""
    kinds = [kind for kind in map_kinds() if kind.folder == page.map_folder]
    plans = (MapPlan(kind, config, model) for kind in kinds for model in kind.feeds)
    return {it.model: it.between_runs / HOUR + it.feed.lag_hours + _HOURS_OF_GRACE for it in plans}


def page_routes(pages: Sequence[Page], private: Container[Page], config: Config) -> APIRouter:
    """Return the routes of the pages and static files. A ``private`` page asks for the key."""
    router = APIRouter(include_in_schema=False)
    for page in pages:
        router.add_api_route(f"/{page.path}", _showing(page, pages, page in private, config))
        if page.path:
            router.add_api_route(f"/{page.path.rstrip('/')}", _add_slash)
    router.add_api_route("/static/{version}/{name:path}", _asset)
    return router


def _showing(page: Page, pages: Sequence[Page], is_private: bool, config: Config) -> Route:
    asking = replace(page, name="locked", title=marked("Private"), styles=(), fills_window=False)

    @cache
    def rendered(uses_radio: bool, has_thermals: bool) -> list[bytes]:
        unused = (*(() if uses_radio else _RADIO_PAGES), *(() if has_thermals else [_THERMALS]))
        # The page that is shown keeps its own tab.
        tabs = [each for each in pages if each.name not in unused or each == page]
        return [render_page(each, tabs, config, has_server=True) for each in (page, asking)]

    async def show(request: Request, backend: Served, has_key: access.HasKey) -> Response:
        offered = request.query_params.get(access.PARAMETER)
        if offered is not None and access.is_key(offered, backend.key):
            return _signed_in(request, page, pages, backend.key)
        if not (page.path or request.query_params) and _is_only_a_station(config):
            return RedirectResponse("map/", 307)
        # Once the radio pages are in use they stay so, and the storage is not asked again.
        if not backend.uses_radio and await asyncio.to_thread(_has_map_or_logbook, backend):
            backend.uses_radio = True
        has_thermals = bool(config.soaring.map) or await asyncio.to_thread(_has_thermals, backend)
        html, form = rendered(backend.uses_radio, has_thermals)
        if offered is not None or (is_private and not has_key):
            return HTMLResponse(form, 401, {"WWW-Authenticate": "Bearer"})
        return Cached(html, "text/html")

    return show


def _signed_in(request: Request, page: Page, pages: Sequence[Page], key: str) -> Response:
    """Redirect to the page without the key in its address, by way of the root for the cookie."""
    query = dict(request.query_params)
    if page.path:
        root = "../" * page.path.count("/")
        return RedirectResponse(f"{root}?{urlencode(query | {'then': page.path})}", 303)
    del query[access.PARAMETER]
    path = query.pop("then") if query.get("then") in [it.path for it in pages] else ""
    response = RedirectResponse(f"./{path}{'?' if query else ''}{urlencode(query)}", 303)
    access.remember_key(request, response, key)
    return response


async def _add_slash(request: Request) -> Response:
    """Redirect to a relative address, which stays right behind a proxy that strips a prefix."""
    # Not from ``request.url``, which is built on the Host header.
    folder, query = request.scope["path"].rpartition("/")[2], str(request.query_params)
    return RedirectResponse(f"{folder}/{'?' if query else ''}{query}", 308)


async def _asset(version: str, name: str) -> Response:
    if name in _MESSAGES:
        content = await asyncio.to_thread(messages_script, _MESSAGES[name])
    elif name in static_files():
        content = static_files()[name]
    else:
        raise HTTPException(404, "there is no such file")
    # A page that was opened before an upgrade still asks for the old version.
    cache = NEVER_CHANGES if version == _static_version() else REVALIDATE
    return Cached(content, media_type(name), cache)


def _has_thermals(backend: Backend) -> bool:
    """Tell whether there is a soaring map that was made by hand."""
    try:
        return backend.files.stamp(f"{_THERMALS}/manifest.json") is not None
    except (SondecastError, OSError):
        return False


def _has_map_or_logbook(backend: Backend) -> bool:
    try:
        if backend.files.stamp("propagation/manifest.json"):
            return True
        return backend.logbook().stored_version() is not None
    except (SondecastError, OSError):
        return False  # The pages that need the storage will say what is wrong with it.
