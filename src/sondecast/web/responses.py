"""Build the routes' answers, with an ETag or as ``{"error": ...}``, and their OpenAPI schemas."""

import logging
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from hashlib import blake2b
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from fastapi import APIRouter, FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException as AnyHTTPException
from starlette.types import Receive, Scope, Send

from sondecast.chart.windgram import render_placard
from sondecast.errors import InputError, SondecastError
from sondecast.language import tr
from sondecast.reader import AbsentError, InvalidError
from sondecast.web.backend import Backend

JSON, SVG = "application/json", "image/svg+xml"
REVALIDATE = "no-cache"

log = logging.getLogger(__name__)

_STATUSES = ((InputError, 400), (AbsentError, 404), (InvalidError, 502))

Decorator = Callable[[Callable[..., Any]], Any]

_REFERENCE = "#/components/schemas/{name}"
_ANSWERS: list[type] = []


def client_has(request: Request, tag: str) -> bool:
    """Tell whether the client has this version already. A compressing proxy weakens the tag."""
    cached = {
        each.strip().removeprefix("W/")
        for each in request.headers.get("if-none-match", "").split(",")
    }
    return bool(cached & {tag.removeprefix("W/"), "*"})


class Cached(Response):
    """An answer with an ETag. A client that has the content already gets 304 in its place."""

    def __init__(self, content: bytes, media_type: str, cache: str = REVALIDATE) -> None:
        tag = f'W/"{blake2b(content, digest_size=12).hexdigest()}"'
        self._caching = {"ETag": tag, "Cache-Control": cache}
        super().__init__(content, headers=self._caching, media_type=media_type)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if client_has(Request(scope), self._caching["ETag"]):
            await Response(status_code=304, headers=self._caching)(scope, receive, send)
        else:
            await super().__call__(scope, receive, send)


def as_json(document: object) -> Cached:
    """Answer with anything that msgspec can encode."""
    return Cached(msgspec.json.encode(document), JSON)


class _Blame(NamedTuple):
    parameter: str
    reason: object

    def worded(self) -> dict[str, str]:
        parameter, reason = self.parameter, str(self.reason)
        return {"error": f"{parameter}: {reason}", "parameter": parameter, "reason": reason}


def refusal(parameter: str, reason: object, status: int = 400) -> HTTPException:
    """Return the error to raise for a bad parameter. The client gets a ``Refusal``.

    Work that visitors share gives a ``Phrase`` as the reason, which is worded for each of them.
    """
    return HTTPException(status, _Blame(parameter, reason))


@contextmanager
def blaming(parameter: str) -> Iterator[None]:
    """Turn an ``InputError`` into the refusal of a parameter."""
    try:
        yield
    except InputError as error:
        raise refusal(parameter, error) from error


def without_location(text: str, backend: Backend) -> str:
    """Replace the server's folders and database address in a message that a visitor will see."""
    places = {backend.output: "data", backend.config.state: "state", backend.config.sites: "sites"}
    for place, name in places.items():
        if "/" in place.rstrip("/"):
            spellings = {place.rstrip("/"), str(Path(place).expanduser())}
            text = re.sub("|".join(map(re.escape, spellings)), name, text)
    return re.sub(r"postgres\S*://\S+?(?=:? |$)", "in PostgreSQL", text)


def explain_failures(app: FastAPI, backend: Backend) -> None:
    """Install the handlers that turn our errors into answers with the right status."""

    @app.exception_handler(RequestValidationError)
    async def bad_parameter(request: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        name = str(first["loc"][:2][-1])
        return _answer(request, _Blame(name, first["msg"]).worded(), 400)

    @app.exception_handler(AnyHTTPException)
    async def refused(request: Request, error: AnyHTTPException) -> Response:
        detail: object = error.detail
        body = detail.worded() if isinstance(detail, _Blame) else {"error": str(detail)}
        return _answer(request, body, error.status_code, error.headers)

    @app.exception_handler(SondecastError)
    async def failed(request: Request, error: SondecastError) -> Response:
        for kind, status in _STATUSES:
            if isinstance(error, kind):
                return _answer(request, {"error": without_location(str(error), backend)}, status)
        log.warning("%s", error)
        return _answer(request, {"error": tr("the forecast's storage is not answering")}, 503)


def _answer(
    request: Request,
    body: Mapping[str, object],
    status: int,
    headers: Mapping[str, str] | None = None,
) -> Response:
    """Answer with an error as JSON, or as a picture where a browser expects to show a chart."""
    is_shown = request.headers.get("accept", "").startswith(("image/", "text/html"))
    if is_shown and request.scope["path"].startswith("/charts/"):
        return Response(render_placard(str(body["error"])), status, headers, SVG)
    return JSONResponse(body, status, headers)


class Refusal(msgspec.Struct):
    """What went wrong and, where one is to blame, in which parameter."""

    error: str
    parameter: str | None = None
    reason: str | None = None


class Router(APIRouter):
    """A router whose routes each say what they answer with, for the OpenAPI document."""

    def answers(
        self, path: str, summary: str, kind: type | str, *dependencies: Any, **options: Any
    ) -> Decorator:
        """Declare a GET route. ``kind`` is a media type, or the msgspec type of its JSON."""
        if isinstance(kind, str):
            content: dict[str, Any] = {kind: {}}
        else:
            _ANSWERS.append(kind)
            content = {JSON: {"schema": {"x-answer": len(_ANSWERS) - 1}}}
        return self.get(
            path,
            summary=summary,
            response_class=Response,
            responses={200: {"content": content}} | options.pop("responses", {}),
            dependencies=dependencies,
            **options,
        )


class DescribedApp(FastAPI):
    """A FastAPI application whose OpenAPI document has the schemas of our msgspec types."""

    def openapi(self) -> dict[str, Any]:
        document = super().openapi()
        (*references, refusal), schemas = msgspec.json.schema_components(
            [*_ANSWERS, Refusal], ref_template=_REFERENCE
        )
        known = document.setdefault("components", {}).setdefault("schemas", {})
        known |= schemas
        for name in ("HTTPValidationError", "ValidationError"):
            known.pop(name, None)
        for path in document["paths"].values():
            responses = path["get"]["responses"]
            if responses.pop("422", None):
                content = {JSON: {"schema": refusal}}
                responses["4XX"] = {"description": "A bad parameter, by name", "content": content}
            body = responses["200"].get("content", {}).get(JSON, {})
            if "x-answer" in body.get("schema", {}):
                body["schema"] = references[body["schema"]["x-answer"]]
        return document
