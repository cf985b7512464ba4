"""How large a request may be. Every route only reads, so none needs a body."""

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

LONGEST_URL_BYTES = 8 * 2**10
# Cookies belong to a whole domain, so a club's other sites may add many.
LONGEST_HEADERS_BYTES = 64 * 2**10
LONGEST_BODY_BYTES = 64 * 2**10
# Each holds a socket, and a process is usually allowed 1,024 open files.
MOST_EVENT_STREAMS = 800


class RefuseLargeRequests:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = _refusal(scope) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send)


def _refusal(scope: Scope) -> JSONResponse | None:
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
    """On a connection that stayed open, the server would read the rest of the body."""
    return JSONResponse({"error": reason}, status, {"Connection": "close"})
