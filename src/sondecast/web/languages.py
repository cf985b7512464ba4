"""Answers each request in its reader's language, and gives the pages their messages."""

import json
from functools import cache

from starlette.datastructures import Headers, MutableHeaders, QueryParams
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sondecast.language import Language, catalogue, first_known, speaking

PARAMETER = "lang"
FOR_PAGES = "Also on the pages."
"""The comment on a message that the pages' scripts need."""

_WORDED = ("/api/", "/charts/", "/good-hours")


class ReadersLanguage:
    """Speaks the language that the address names, or else the first that the browser accepts."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not scope["path"].startswith(_WORDED):
            await self._app(scope, receive, send)
            return

        async def send_with_vary(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).add_vary_header("Accept-Language")
            await send(message)

        named = QueryParams(scope["query_string"]).getlist(PARAMETER)
        accepted = _by_preference(Headers(scope=scope).get("accept-language", ""))
        with speaking(first_known([*named, *accepted])):
            await self._app(scope, receive, send_with_vary)


def script_name(language: Language) -> str:
    """Return the name among the static files of a language's messages."""
    return f"messages/{language}.js"


@cache
def messages_script(language: Language) -> bytes:
    """Return the script that gives the pages a language's messages, keyed as gettext keys them."""
    messages = {}
    for it in catalogue(language):
        if FOR_PAGES in it.auto_comments and not it.fuzzy and it.string and all(it.string):
            english = it.id if isinstance(it.id, str) else it.id[0]
            messages[f"{it.context}\x04{english}" if it.context else english] = it.string
    written = json.dumps(messages, ensure_ascii=False, separators=(",", ":"))
    return f"globalThis.sondecastMessages = {written};\n".encode()


def _by_preference(header: str) -> list[str]:
    """Return the tags of an ``Accept-Language`` header, the most wanted first."""
    weights = {}
    for entry in header.replace(" ", "").split(","):
        tag, _, weight = entry.partition(";q=")
        # Weights have the form 0.xxx or 1.000, so they sort as text.
        weights[tag] = (weight or "1").rstrip("0").rstrip(".")
    accepted = (tag for tag in weights if weights[tag] > "0")
    return sorted(accepted, key=weights.__getitem__, reverse=True)
