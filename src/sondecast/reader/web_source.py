"""A tree on a web server, which need offer nothing but static files."""

import math
import weakref
from collections.abc import Callable
from contextlib import ExitStack
from typing import TypeVar
from urllib.parse import urljoin, urlsplit

from sondecast import wire
from sondecast.errors import InputError
from sondecast.reader.errors import AbsentError, UnreachableError
from sondecast.reader.sources import LIMIT_BYTES, NOT_PUBLISHED, ByteSource, check_span

Result = TypeVar("Result")

# Someone is waiting for the answer, and a reader may stay open for a season.
_PATIENCE = wire.Patience(
    attempts=3, costly_attempts=2, longest_retry_after_s=10, session_s=math.inf
)
_SCHEMES = ("http", "https")
_REDIRECTS, _MOST_REDIRECTS = (301, 302, 303, 307, 308), 5


class WebSource(ByteSource):
    """A tree at an ``http(s)://`` address. Redirects are followed."""

    def __init__(self, base: str) -> None:
        if not _is_web_address(base) or {"?", "#"} & {*base}:
            raise InputError(
                "the tree's address must be a plain one, like https://club.example/data"
            )
        self.location = base.rstrip("/")
        client, stack = wire.Client(patience=_PATIENCE), ExitStack()
        # A session's connections go by host alone, and a redirect may change only the scheme.
        self._sessions = {scheme: stack.enter_context(client.session()) for scheme in _SCHEMES}
        self._finalizer = weakref.finalize(self, stack.close)

    def read(self, path: str, offset: int = 0) -> bytes:
        span = None
        if offset:
            size = self._ask(path, lambda session, url: session.size(url))
            check_span(self.address(path), offset, size)
            if size == offset:
                return b""
            span = wire.ByteRange(offset, size - 1)
        return self._ask(path, lambda session, url: session.get(url, bytes, span, LIMIT_BYTES))

    def close(self) -> None:
        self._finalizer()

    def _ask(self, path: str, request: Callable[[wire.Session, str], Result]) -> Result:
        address = url = self.address(path)
        if not self._finalizer.alive:
            raise UnreachableError(address, "this reader has been closed; make another")
        for _ in range(_MOST_REDIRECTS + 1):
            session = self._sessions[urlsplit(url).scheme]
            session.meter = wire.Meter()  # Its figures are not used, and would pile up.
            try:
                return request(session, url)
            except wire.AbsentError:
                raise AbsentError(address, NOT_PUBLISHED) from None
            except wire.FetchError as error:
                if not (target := _redirect(url, error)):
                    raise UnreachableError(address, _reason(error)) from error
                url = target
        raise UnreachableError(address, "it redirects without end; check the address")


def _redirect(url: str, error: wire.FetchError) -> str | None:
    """Return where a redirect leads, if it may be followed: never from https to http."""
    if error.status not in _REDIRECTS or "Location" not in error.headers:
        return None
    try:
        target = urljoin(url, error.headers["Location"])
    except ValueError:
        return None
    safe_schemes = "https", urlsplit(url).scheme
    return target if _is_web_address(target) and urlsplit(target).scheme in safe_schemes else None


def _reason(error: wire.FetchError) -> str:
    if error.status == 403:
        return f"{error.reason}; the tree must be public, and answer 404 for a file that it lacks"
    return error.reason


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        has_host = bool(parts.hostname) and parts.port != 0 and "@" not in parts.netloc
    except ValueError:
        return False
    return has_host and parts.scheme in _SCHEMES
