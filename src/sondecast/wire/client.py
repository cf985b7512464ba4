"""Requests that keep to each host's gate, and are tried again when that may help."""

import random
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Self, TypeVar
from urllib.parse import unquote, urlsplit

from sondecast.errors import InputError
from sondecast.wire.directory import DirectoryTransport
from sondecast.wire.errors import (
    AbsentError,
    FetchError,
    RefusedError,
    TransientError,
    UnreachableError,
)
from sondecast.wire.http import HttpTransport
from sondecast.wire.meter import Attempt, Meter
from sondecast.wire.request import ByteRange, Exchange, Patience, Transport

Result = TypeVar("Result")

DEFAULT_GATE = 4
DEFAULT_LIMIT_BYTES = 64 * 2**20


class Gate:
    """How many requests a host may have at once, and when it has asked to be left alone."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.slots = threading.BoundedSemaphore(size)
        self.shut_until = 0.0
        self.has_answered = False


class Client:
    """What all the fetching of one process shares: the mirror, and a gate for each host.

    ``mirror`` is a URL or a folder. Gates go by the host that was asked for, mirrored or not.
    """

    def __init__(
        self,
        mirror: str | None = None,
        gate_sizes: Mapping[str, int] | None = None,
        patience: Patience | None = None,
    ) -> None:
        self.patience = patience or Patience()
        self._mirror = _checked_mirror(mirror) if mirror else None
        self._gate_sizes = gate_sizes or {}
        self._gates: dict[str, Gate] = {}

    def gate(self, host: str) -> Gate:
        if host not in self._gates:
            self._gates.setdefault(host, Gate(self._gate_sizes.get(host, DEFAULT_GATE)))
        return self._gates[host]

    def session(self) -> "Session":
        if isinstance(self._mirror, Path):
            return Session(self, DirectoryTransport(self._mirror))
        return Session(
            self, HttpTransport(self._mirror, lambda host: self.gate(host).size, self.patience)
        )


class Session:
    """One piece of work, with its own connections, deadline and figures. Threads may share it."""

    def __init__(self, client: Client, transport: Transport) -> None:
        self.meter = Meter()
        self._client, self._transport, self._patience = client, transport, client.patience
        self._deadline = time.monotonic() + self._patience.session_s
        self._cancelled = threading.Event()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._transport.close()

    def gate_size(self, url: str) -> int:
        return self._client.gate(urlsplit(url).netloc).size

    def address(self, url: str) -> str:
        """Where a request for ``url`` really goes."""
        return self._transport.address(*_host_and_path(url))

    def exists(self, url: str) -> bool:
        """Ask without downloading. A host that will not say raises, as that is not "no"."""
        try:
            return self._retrying("HEAD", url, None, DEFAULT_LIMIT_BYTES, lambda _: True)
        except AbsentError:
            return False

    def size(self, url: str) -> int:
        """A file's length in bytes, without downloading it."""

        def declared(exchange: Exchange) -> int:
            if exchange.declared_bytes is None:
                raise RefusedError("the host does not say how long the file is")
            return exchange.declared_bytes

        return self._retrying("HEAD", url, None, DEFAULT_LIMIT_BYTES, declared)

    def get(
        self,
        url: str,
        accept: Callable[[bytes], Result],
        byte_range: ByteRange | None = None,
        limit_bytes: int = DEFAULT_LIMIT_BYTES,
    ) -> Result:
        """Fetch, and give what ``accept`` makes of the body.

        ``accept`` runs outside the gate, so that the next download overlaps it. When it raises
        ``ContentError`` the attempt counts as failed, and the body is fetched again.
        """
        return self._retrying("GET", url, byte_range, limit_bytes, lambda done: accept(done.body))

    def cancel(self) -> None:
        """Make every request of this session, under way or to come, fail at once."""
        self._cancelled.set()
        self._transport.interrupt()

    def _retrying(
        self,
        method: str,
        url: str,
        byte_range: ByteRange | None,
        limit_bytes: int,
        accept: Callable[[Exchange], Result],
    ) -> Result:
        host, path = _host_and_path(url)
        gate, attempts, costly = self._client.gate(host), 0, 0
        while True:
            attempts += 1
            exchange = Exchange(method, host, path, byte_range, limit_bytes)
            try:
                return self._attempt(gate, exchange, attempts > 1, accept)
            except FetchError as error:
                error.url, error.attempts = self._transport.address(host, path), attempts
                if not isinstance(error, TransientError):
                    raise
                costly += error.costly
                if not self._worth_retrying(error, gate, costly):
                    raise
                if error.retry_after_s:
                    gate.shut_until = max(gate.shut_until, time.monotonic() + error.retry_after_s)
            # The jitter keeps threads that failed together from coming back together.
            pause_s = self._patience.first_pause_s * 2 ** (attempts - 1)
            self._wait(pause_s * random.uniform(0.75, 1.25))

    def _worth_retrying(self, error: TransientError, gate: Gate, costly: int) -> bool:
        patience = self._patience
        if isinstance(error, UnreachableError) and not gate.has_answered:
            # There is probably no network, and the user should hear so within seconds.
            return not error.timed_out and error.attempts < patience.costly_attempts
        if error.retry_after_s > patience.longest_retry_after_s:
            error.reason += f"; the host asks to be left alone for {error.retry_after_s:.0f} s"
            return False
        return error.attempts < patience.attempts and costly < patience.costly_attempts

    def _attempt(
        self, gate: Gate, exchange: Exchange, is_retry: bool, accept: Callable[[Exchange], Result]
    ) -> Result:
        attempt = None
        try:
            with self._through(gate):
                attempt = Attempt(exchange.host, gate.size, is_retry, time.monotonic())
                try:
                    exchange.body = self._transport.send(exchange)
                finally:
                    attempt.ended_at, attempt.answered_at = time.monotonic(), exchange.answered_at
                    gate.has_answered |= exchange.answered_at is not None
            attempt.size = len(exchange.body)
            return accept(exchange)
        except (TransientError, RefusedError):
            if attempt:
                attempt.failed = True
            raise
        finally:
            if attempt and exchange.method == "GET" and not self._cancelled.is_set():
                self.meter.record(attempt)

    @contextmanager
    def _through(self, gate: Gate) -> Iterator[None]:
        with gate.slots:
            self._wait(0)
            while (shut_s := gate.shut_until - time.monotonic()) > 0:
                self._wait(shut_s)
            yield

    def _wait(self, seconds: float) -> None:
        if time.monotonic() + seconds > self._deadline:
            raise FetchError(
                f"gave up, at the deadline of {self._patience.session_s:g} s for a run"
            )
        if self._cancelled.wait(seconds):
            raise FetchError("cancelled")


def _host_and_path(url: str) -> tuple[str, str]:
    host, _, path = url.removeprefix("https://").partition("/")
    return host, f"/{path}"


def _checked_mirror(mirror: str) -> str | Path:
    if mirror.lower().startswith(("http://", "https://")):
        try:
            parts = urlsplit(mirror)
            if parts.hostname and parts.port != 0 and not (parts.query or parts.username):
                return mirror
        except ValueError:
            pass
        raise InputError(
            f"the mirror {mirror} is not a plain address such as http://cache:8080/path"
        )
    path = unquote(urlsplit(mirror).path) if mirror.startswith("file://") else mirror
    folder = Path(path).expanduser()
    if not folder.is_dir():
        raise InputError(f"the mirror {mirror} is neither an http(s):// address nor a folder")
    return folder
