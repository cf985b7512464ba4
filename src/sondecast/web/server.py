"""Runs the app on a port, beside whatever else the process does."""

import errno
import socket
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple

import uvicorn

from sondecast.errors import InputError, SondecastError
from sondecast.jobs.job import Settings
from sondecast.maps.resources import share_one_heap
from sondecast.web import access
from sondecast.web.app import create_app
from sondecast.web.backend import Backend
from sondecast.web.events import Announcer
from sondecast.web.middleware import LONGEST_HEADERS_BYTES, LONGEST_URL_BYTES

_WAIT_FOR_REQUESTS_S = 2
_BACKLOG = 2048


class _Server(uvicorn.Server):
    """Uvicorn, to be run off the main thread, where it leaves the signal handlers alone."""

    def __init__(self, backend: Backend) -> None:
        super().__init__(
            uvicorn.Config(
                create_app(backend),
                log_config=None,
                log_level="warning",
                access_log=False,
                server_header=False,
                # Uvicorn would prefer httptools if it found it, which takes headers without end.
                http="h11",
                h11_max_incomplete_event_size=2 * (LONGEST_URL_BYTES + LONGEST_HEADERS_BYTES),
                ws="none",
                lifespan="on",
                timeout_graceful_shutdown=_WAIT_FOR_REQUESTS_S,
            )
        )
        self._backend = backend

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._backend.part(Announcer).close()
        await super().shutdown(sockets)


class Links(NamedTuple):
    public: str
    private: str
    """With the key. It leads to the map if there are to be no windgrams."""


@contextmanager
def serving(settings: Settings, host: str = "127.0.0.1", port: int = 0) -> Iterator[Links]:
    """Serve from a thread, with the stored key, and yield the links. Port 0 takes any free one."""
    share_one_heap()
    key = access.kept_key(settings.state)
    backend = Backend(settings.config, settings.output, mirror=settings.mirror, key=key)
    with serving_backend(backend, host, port) as address:
        is_radio_only = settings.config.soaring.models == () and settings.config.propagation.enabled
        yield Links(address, f"{address}{'map/' * is_radio_only}?{access.PARAMETER}={key}")


@contextmanager
def serving_backend(backend: Backend, host: str = "127.0.0.1", port: int = 0) -> Iterator[str]:
    """Serve a backend from a thread, and yield its address. The backend is closed at the end."""
    with _listening(host, port) as listener, closing(backend):
        server = _Server(backend)
        address = _address(host, listener.getsockname()[1])
        thread = threading.Thread(target=server.run, args=([listener],), name="web", daemon=True)
        thread.start()
        try:
            while thread.is_alive() and not server.started:
                thread.join(0.005)
            if not server.started:
                raise SondecastError("the web server did not start; the lines above say why")
            yield address
        finally:
            server.should_exit = True
            thread.join(2 * _WAIT_FOR_REQUESTS_S)


def _listening(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except (OSError, TypeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise InputError(f"port {port} is in use; choose another with --port") from error
        raise InputError(f"cannot listen on {host!r}, port {port}: {error}") from error
    # Accepted connections inherit this. Without it, a body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _address(host: str, port: int) -> str:
    reachable = {"0.0.0.0": "127.0.0.1", "": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://{f'[{reachable}]' if ':' in reachable else reachable}:{port}/"
