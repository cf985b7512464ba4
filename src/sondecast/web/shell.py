"""The HTML that every page shares, and the policy that confines it."""

from collections.abc import Sequence
from html import escape
from string import Template
from urllib.parse import urlsplit

from sondecast.config import Config, Web
from sondecast.web import assets
from sondecast.web.sections import Page

_SHARED_STYLES = ("shared/tokens.css", "shared/shell.css", "shared/parts.css")
_SHARED_SCRIPT = "shared/shell.js"


def content_policy(web: Web) -> str:
    tiles = ""
    if web.tiles:
        parts = urlsplit(web.tiles)
        tiles = f" {parts.scheme}://{parts.netloc.replace('{s}', '*')}"
    return (
        f"default-src 'self'; img-src 'self' data: blob:{tiles}; "
        "object-src 'none'; base-uri 'none'; form-action 'self'"
    )


def render_page(page: Page, pages: Sequence[Page], config: Config, *, has_server: bool) -> bytes:
    web, root = config.web, "../" * page.path.count("/") or "./"
    script = f"{page.name}/main.js"
    styles = (*_SHARED_STYLES, *page.styles, f"{page.name}/page.css")
    modules = dict.fromkeys([*assets.modules(_SHARED_SCRIPT), *assets.modules(script)])
    head = [
        *(f'<link rel="stylesheet" href="{root}{assets.address(name)}">' for name in styles),
        *(f'<link rel="modulepreload" href="{root}{assets.address(name)}">' for name in modules),
    ]
    tabs = [
        f'<a href="{root}{each.path}"{" aria-current=page" * (each == page)}>{each.tab}</a>'
        for each in pages
        if each.tab and each.name not in web.hidden_tabs and (has_server or not each.needs_server)
    ]
    text = Template(assets.contents()["shared/shell.html"].decode()).substitute(
        root=root,
        static=root + assets.address(""),
        policy=escape(content_policy(web)),
        title=escape(page.title),
        site_name=escape(web.title),
        has_server=str(has_server).lower(),
        makes_map=str(config.propagation.enabled).lower(),
        tiles=escape(web.tiles or ""),
        tiles_credit=escape(web.tiles_credit or ""),
        layout="window" if page.fills_window else "document",
        head="\n".join(head),
        tabs="".join(tabs),
        body=assets.contents()[f"{page.name}/body.html"].decode(),
        script=script,
    )
    return text.encode()
