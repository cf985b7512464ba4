"""Checks the key that opens the logbook, the metrics and the details of the status.

Only the key counts. A proxy on this machine looks like loopback, and anyone can send any ``Host``.
"""

import hashlib
import logging
import os
import re
import secrets
from pathlib import Path
from typing import Annotated

from fastapi import Depends, HTTPException, Request, Response
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from sondecast.errors import InputError, describe
from sondecast.language import tr
from sondecast.storage.files import locked, write_durably
from sondecast.web.backend import Served

log = logging.getLogger(__name__)

PARAMETER = "key"
_VARIABLE, _FILE_NAME = "SONDECAST_KEY", "web.key"
_KEY = re.compile(r"[\w.~-]{16,200}", re.ASCII)
# The longest that browsers allow.
_COOKIE_KEPT_S = 400 * 86_400
_BEARER = HTTPBearer(auto_error=False, scheme_name="key", description="The server's key.")


def kept_key(state: Path) -> str:
    """Return the key from the environment, or else from the state folder, where it is made once."""
    if key := os.environ.get(_VARIABLE):
        return _checked(key, _VARIABLE)
    path = state / _FILE_NAME
    try:
        with locked(state):
            if not (path.exists() and path.stat().st_size):
                path.touch(0o600)
                write_durably(path, f"{secrets.token_hex(24)}\n".encode())
            return _checked(path.read_text("ascii", "replace"), str(path))
    except OSError as error:
        advice = f"set {_VARIABLE} to keep one"
        log.warning("the key lasts only until a restart (%s); %s", describe(error), advice)
        return secrets.token_hex(24)


def _checked(key: str, source: str) -> str:
    if not _KEY.fullmatch(key.strip()):
        raise InputError(
            f"{source} must hold 16 to 200 letters, digits or dashes; remove it to get a new key"
        )
    return key.strip()


def is_key(offered: str, key: str) -> bool:
    """Compare an offered key with the real one, in constant time."""
    return secrets.compare_digest(offered.strip().encode(errors="replace"), key.encode())


async def _has_key(
    request: Request,
    backend: Served,
    bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)],
) -> bool:
    offers = (
        bearer and bearer.credentials,
        request.query_params.get(PARAMETER),
        request.cookies.get(_cookie_name(backend.key)),
    )
    return any(is_key(offer, backend.key) for offer in offers if offer)


HasKey = Annotated[bool, Depends(_has_key)]


async def require_key(has_key: HasKey) -> None:
    """Answer 401 unless the request has the key in a header, its query or a cookie."""
    if not has_key:
        raise HTTPException(
            401,
            tr(
                "this is private; open the link that the server printed when it started, "
                "or send its key as `Authorization: Bearer KEY`"
            ),
            {"WWW-Authenticate": "Bearer"},
        )


def remember_key(request: Request, response: Response, key: str) -> None:
    """Set the key's cookie on an answer at the site's root.

    The cookie has no path, so a browser keeps it to a proxy's prefix.
    """
    response.set_cookie(
        _cookie_name(key),
        key,
        max_age=_COOKIE_KEPT_S,
        path=None,
        secure=request.scope["scheme"] == "https",
        httponly=True,
        samesite="lax",
    )


def _cookie_name(key: str) -> str:
    """Return a name that differs for each key.

    Cookies ignore ports, so the demo's would otherwise replace the real service's.
    """
    return f"sondecast-{hashlib.sha256(key.encode()).hexdigest()[:8]}"
