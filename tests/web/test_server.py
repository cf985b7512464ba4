import http.client
import socket
from urllib.parse import urlsplit

import pytest
import urllib3

from sondecast.config import Config
from sondecast.errors import InputError
from sondecast.web.backend import Backend
from sondecast.web.server import serving_backend


def test_a_port_that_is_taken_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with (
            pytest.raises(InputError, match=f"port {port} is in use"),
            serving_backend(Backend(Config(), str(tmp_path)), port=port),
        ):
            pass


def test_stopping_ends_an_open_event_stream_cleanly(tmp_path):
    with serving_backend(Backend(Config(), str(tmp_path))) as url:
        connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=30)
        connection.request("GET", "/api/events")
        stream = connection.getresponse()
    assert stream.read().startswith(b"retry:")  # A stream that was cut would raise.


def test_nothing_can_be_written(serve, tmp_path):
    url = serve(tmp_path)
    for method in ("PUT", "POST", "DELETE", "PATCH"):
        assert urllib3.request(method, f"{url}data/runs.json").status == 405
    assert not list(tmp_path.iterdir())
