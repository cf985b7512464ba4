"""Errors as ``{"error": ...}``. A visitor is never told where the tree is kept."""

import logging
import re
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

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
    async def bad_parameter(request: Request, error: RequestValidationError) -> JSONResponse:
        first = error.errors()[0]
        name = str(first["loc"][:2][-1])
        return JSONResponse({"error": f"{name}: {first['msg']}", "parameter": name}, 400)

    @app.exception_handler(HTTPException)
    async def refused(request: Request, error: HTTPException) -> JSONResponse:
        detail: object = error.detail
        body = detail if isinstance(detail, dict) else {"error": detail}
        return JSONResponse(body, error.status_code, error.headers)

    @app.exception_handler(SondecastError)
    async def failed(request: Request, error: SondecastError) -> JSONResponse:
        if isinstance(error, InputError | AbsentError | InvalidError):
            status = next(code for kind, code in _STATUSES if isinstance(error, kind))
            return JSONResponse({"error": without_location(str(error), backend)}, status)
        log.warning("%s", error)
        return JSONResponse({"error": "the forecast's storage is not answering"}, 503)
