"""Send one attempt over HTTP, and check its reply."""

import re
import time
from collections.abc import Callable
from contextlib import suppress

import urllib3
from urllib3 import BaseHTTPResponse, HTTPConnectionPool, exceptions
from urllib3.util import parse_url

from sondecast import __version__
from sondecast.wire.errors import (
    AbsentError,
    ContentError,
    CutShortError,
    FetchError,
    RangesRefusedError,
    RefusedError,
    StalledError,
    TransientError,
    UnreachableError,
)
from sondecast.wire.parts import CONTENT_RANGE, ByteRange, Parts
from sondecast.wire.pools import is_loopback, open_pool, proxy_error, tls_failure
from sondecast.wire.transport import Exchange, Patience, host_of, without_scheme
from sondecast.wire.watchdog import Watchdog

USER_AGENT = f"sondecast/{__version__} (soaring forecasts from public weather models)"
_TUNNEL_REFUSED = re.compile(r"Tunnel connection failed: (\d{3})")
# An error page this small is read, which costs less than a new connection would.
_DRAIN_BYTES = 64 * 1024
_RANGES_REFUSED = (400, 416, 501)


class HttpTransport:
    """Sends over kept-alive connections, and checks the status and headers before the body."""

    def __init__(
        self, mirror: str | None, gate_size: Callable[[str], int], patience: Patience
    ) -> None:
        self._mirror = mirror and mirror.rstrip("/")
        self._gate_size, self._patience = gate_size, patience
        self._pools: dict[str, HTTPConnectionPool] = {}
        self._watchdog = Watchdog()

    def address(self, url: str) -> str:
        return f"{self._mirror}/{without_scheme(url)}" if self._mirror else url

    def send(self, exchange: Exchange) -> bytes:
        """Return the body, or raise a ``FetchError``."""
        with self._watchdog.watching(exchange.limit_s) as watch:
            try:
                body = self._send(exchange)
            except (exceptions.HTTPError, OSError, FetchError) as error:
                if not watch.expired:
                    if isinstance(error, FetchError):
                        raise
                    raise self._explained(error, exchange) from error
            if watch.expired:
                raise StalledError(f"the reply was not complete after {exchange.limit_s:g} s")
            return body

    def interrupt(self) -> None:
        """End the calls of ``send`` that are under way in other threads."""
        self._watchdog.expire_all()

    def close(self) -> None:
        self._watchdog.close()
        for pool in self._pools.values():
            pool.close()

    def _send(self, exchange: Exchange) -> bytes:
        headers = {"User-Agent": USER_AGENT}
        if ranges := [exchange.byte_range] if exchange.byte_range else exchange.wished:
            headers["Range"] = "bytes=" + ",".join(f"{first}-{last}" for first, last in ranges)
        pool, address = self._pool(exchange), self.address(exchange.url)
        # HTTPS goes through a tunnel. For plain HTTP, the proxy is told the whole address.
        is_forwarded = pool.proxy and address.lower().startswith("http:")
        response = pool.urlopen(
            exchange.method,
            address if is_forwarded else "/" + without_scheme(address).partition("/")[2],
            assert_same_host=False,
            headers=headers,
            retries=False,
            redirect=False,
            preload_content=False,
        )
        exchange.answered_at, exchange.status = time.monotonic(), response.status
        if (length := response.headers.get("Content-Length", "")).isdecimal():
            exchange.declared_bytes = int(length)
        try:
            return _body(response, exchange)
        finally:
            response.close()  # Drops the connection only if some of the body is still unread.
            response.release_conn()

    def _pool(self, exchange: Exchange) -> HTTPConnectionPool:
        host = exchange.host
        if host not in self._pools:
            timeout = urllib3.Timeout(connect=self._patience.connect_s, read=self._patience.read_s)
            address = self.address(exchange.url)
            pool = open_pool(address, maxsize=self._gate_size(host), timeout=timeout)
            self._pools.setdefault(host, pool)
        return self._pools[host]

    def _explained(self, error: Exception, exchange: Exchange) -> FetchError:
        """Return the ``FetchError`` that says what an exception of urllib3 means."""
        host = host_of(self.address(exchange.url))
        proxy = self._pools[exchange.host].proxy if exchange.host in self._pools else None
        if proxy and (refusal := _TUNNEL_REFUSED.search(str(error))):
            return proxy_error(int(refusal[1]), host)
        if proxy and isinstance(error, exceptions.ProxyError):
            error, host = error.original_error, f"the proxy {proxy.netloc}"
        if isinstance(error, exceptions.ConnectTimeoutError):
            cause = getattr(error.__cause__, "strerror", None) or "no answer"
            unreachable = UnreachableError(
                f"cannot reach {host} ({cause.lower()}); check the network connection"
                + " and HTTPS_PROXY" * bool(proxy)
            )
            unreachable.timed_out = not isinstance(error, exceptions.NewConnectionError)
            return unreachable
        if isinstance(error, exceptions.ReadTimeoutError):
            return StalledError(f"the download stalled for {self._patience.read_s:g} s")
        if isinstance(error, exceptions.SSLError):
            return tls_failure(error.args[0], host)
        if isinstance(error, exceptions.DecodeError):
            return ContentError("the body is not in its declared encoding")
        if exchange.answered_at is None:
            return TransientError("the connection was closed without a reply")
        return TransientError("the connection was closed before the declared length had arrived")


def is_stand_in(mirror: str) -> bool:
    """Return whether a mirror is the stand-in.

    The stand-in listens only on loopback, and names itself when it is asked for its options.
    """
    target = parse_url(mirror)
    if not (target.scheme == "http" and is_loopback(target.host or "")):
        return False
    with suppress(exceptions.HTTPError), urllib3.PoolManager(retries=False, timeout=10) as manager:
        answer = manager.request("OPTIONS", mirror, preload_content=False)
        answer.close()
        return answer.headers.get("Server", "").startswith("sondecast-stand-in")
    return False


def _body(response: BaseHTTPResponse, exchange: Exchange) -> bytes:
    if response.status not in (200, 206):
        if response.length_remaining is not None and response.length_remaining <= _DRAIN_BYTES:
            response.drain_conn()
        if response.status == 407:
            raise proxy_error(response.status, exchange.host)
        error = _status_error(response)
        if exchange.wished and response.status in _RANGES_REFUSED:
            error = RangesRefusedError(error.reason)
        error.status, error.headers = response.status, response.headers
        raise error
    if exchange.byte_range:
        _check_range(response, exchange.byte_range)
    elif response.status == 206 and not exchange.wished:
        raise ContentError("a part of the file came, and all of it was asked for")

    declared = response.length_remaining
    if declared is not None and "Content-Encoding" not in response.headers:
        exchange.check_size(declared)
        body = response.read()
    else:
        body = response.read(exchange.limit_bytes + 1)
        exchange.check_size(len(body))
    if exchange.byte_range and len(body) != exchange.byte_range.size:
        raise ContentError(f"{len(body)} bytes came for a range of {exchange.byte_range.size}")
    if exchange.wished:
        exchange.parts = Parts.of_reply(exchange.url, response.status, response.headers, body)
    return body


def _check_range(response: BaseHTTPResponse, asked: ByteRange) -> None:
    kind = response.headers.get("Content-Type", "")
    if response.status == 200:
        came = f"a whole {kind} page" if "html" in kind or "json" in kind else "the whole file"
        raise ContentError(f"the server ignored the byte range and offered {came} (status 200)")
    stated = response.headers.get("Content-Range", "")
    match = CONTENT_RANGE.fullmatch(stated.strip())
    if match and ByteRange(int(match[1]), int(match[2])) == asked:
        return
    if match and match[3] != "*" and int(match[3]) <= asked.last:
        raise CutShortError(f"the file is cut short at {match[3]} bytes")
    raise ContentError(
        f"bytes {asked.first}-{asked.last} were asked for, but range {stated!r} came"
    )


def _status_error(response: BaseHTTPResponse) -> FetchError:
    status = f"HTTP {response.status} {response.reason or ''}".strip()
    if response.status in (404, 410):
        return AbsentError(f"not found ({status})")
    if response.status == 416:
        return CutShortError("the file is cut short, and ends before the byte range")
    if response.status in (408, 429) or response.status >= 500:
        error = TransientError(status)
        with suppress(exceptions.InvalidHeader):
            error.retry_after_s = urllib3.Retry().get_retry_after(response) or 0
        return error
    location = response.headers.get("Location")
    return RefusedError(f"{status}, to {location}" if location else status)
