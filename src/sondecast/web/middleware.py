"""Limit the size of every request, add the common headers, and answer HEAD and OPTIONS."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sondecast.contract.maps import MAP_KINDS
from sondecast.web.responses import REVALIDATE

LONGEST_URL_BYTES = 8 * 2**10
# Cookies belong to a whole domain, so a club's other sites may add many.
LONGEST_HEADERS_BYTES = 64 * 2**10
LONGEST_BODY_BYTES = 64 * 2**10
# Each holds a socket, and a process is usually allowed 1,024 open files.
MOST_EVENT_STREAMS = 800

# Forecasts only: no other site may read an operator's status or logs through their browser.
_OPEN_TO_OTHER_SITES = (
    *("/data/", "/charts/", "/api/board", "/api/launches/", "/api/runs/", "/api/guide"),
    *("/api/path.", "/api/events", "/api/openapi.json"),
)
_SHARING = {
    "Access-Control-Allow-Origin": "*",
    "Access-Control-Expose-Headers": "Accept-Ranges, Content-Length, Content-Range, ETag",
}
_PREFLIGHT = {
    "Allow": "GET, HEAD, OPTIONS",
    "Access-Control-Allow-Methods": "GET, HEAD, OPTIONS",
    "Access-Control-Allow-Headers": "*",
    "Access-Control-Max-Age": "86400",
}


def _refusal(scope: Scope) -> JSONResponse | None:
    """Refuse a request that is over a limit. Every route only reads, so none needs a body."""
    headers = Headers(scope=scope)
    if "Transfer-Encoding" in headers:
        return _closing(411, "a body must state its length")
    url_bytes = len(scope.get("raw_path") or scope["path"]) + len(scope["query_string"])
    headers_bytes = sum(len(name) + len(value) for name, value in headers.raw)
    for status, what, size, limit in (
        (414, "the URL is", url_bytes, LONGEST_URL_BYTES),
        (431, "the headers are", headers_bytes, LONGEST_HEADERS_BYTES),
        (413, "the body is", int(headers.get("Content-Length", 0)), LONGEST_BODY_BYTES),
    ):
        if size > limit:
            return _closing(status, f"{what} over the limit of {limit // 2**10} KiB")
    return None


def _closing(status: int, reason: str) -> JSONResponse:
    """Return a refusal that closes the connection, so that the rest of the body is not read."""
    return JSONResponse({"error": reason}, status, {"Connection": "close"})


class CommonHandling:
    """Refuses large requests, answers HEAD and OPTIONS, and adds every answer's headers."""

    def __init__(self, app: ASGIApp, content_policy: str) -> None:
        self._app, self._policy = app, content_policy
        self._open_paths = (*_OPEN_TO_OTHER_SITES, *(f"/api/{folder}/" for folder in MAP_KINDS))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.setdefault("Content-Security-Policy", self._policy)
                headers.setdefault("Cache-Control", "no-store")
                headers["X-Content-Type-Options"] = "nosniff"
                if scope["path"].startswith(self._open_paths):
                    headers.update(_SHARING)
                elif headers["Cache-Control"] == REVALIDATE:
                    # It may depend on the key, so a proxy must not keep it for the next visitor.
                    headers["Cache-Control"] = f"private, {REVALIDATE}"
            await send(message)

        app = _refusal(scope) or self._app
        if scope["method"] == "OPTIONS":
            app = Response(status_code=204, headers=_PREFLIGHT)
        elif scope["method"] == "HEAD":
            # The server still sees HEAD in its own scope, and so drops the body.
            scope = {**scope, "method": "GET", "wants_body": False}
        await app(scope, receive, send_with_headers)
