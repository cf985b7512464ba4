"""Errors as ``{"error": ...}``. A visitor is never told where the tree is kept."""

import logging
import re
from collections.abc import Mapping
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from sondecast.chart.windgram import render_placard
from sondecast.errors import InputError, SondecastError
from sondecast.reader import AbsentError, InvalidError
from sondecast.web.backend import Backend

log = logging.getLogger(__name__)

_STATUSES = ((InputError, 400), (AbsentError, 404), (InvalidError, 502))


def without_location(text: str, backend: Backend) -> str:
    places = {backend.output: "data", backend.config.state: "state", backend.config.sites: "sites"}
    for place, name in places.items():
        if "/" in place.rstrip("/"):
            spellings = {place.rstrip("/"), str(Path(place).expanduser())}
            text = re.sub("|".join(map(re.escape, spellings)), name, text)
    return re.sub(r"postgres\S*://\S+?(?=:? |$)", "in PostgreSQL", text)


def explain_failures(app: FastAPI, backend: Backend) -> None:
    @app.exception_handler(RequestValidationError)
    async def bad_parameter(request: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        name = str(first["loc"][:2][-1])
        return _answer(request, {"error": f"{name}: {first['msg']}", "parameter": name}, 400)

    @app.exception_handler(HTTPException)
    async def refused(request: Request, error: HTTPException) -> Response:
        detail: object = error.detail
        body = detail if isinstance(detail, dict) else {"error": detail}
        return _answer(request, body, error.status_code, error.headers)

    @app.exception_handler(SondecastError)
    async def failed(request: Request, error: SondecastError) -> Response:
        if isinstance(error, InputError | AbsentError | InvalidError):
            status = next(code for kind, code in _STATUSES if isinstance(error, kind))
            return _answer(request, {"error": without_location(str(error), backend)}, status)
        log.warning("%s", error)
        return _answer(request, {"error": "the forecast's storage is not answering"}, 503)


def _answer(
    request: Request,
    body: Mapping[str, object],
    status: int,
    headers: Mapping[str, str] | None = None,
) -> Response:
    """A browser that would show a chart, as a picture or in a frame, is given one that says why."""
    is_shown = request.headers.get("accept", "").startswith(("image/", "text/html"))
    if is_shown and request.scope["path"].startswith("/charts/"):
        return Response(render_placard(str(body["error"])), status, headers, "image/svg+xml")
    return JSONResponse(body, status, headers)
