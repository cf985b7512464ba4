"""Requests past each limit, to a server of our own on loopback."""

import http.client
import json
from contextlib import closing
from urllib.parse import urlsplit

import pytest

from sondecast.config import Config
from sondecast.web import events
from sondecast.web.backend import Backend
from sondecast.web.server import serving_backend

PAGE = "/api/openapi.json"


@pytest.fixture(scope="module")
def ask(tmp_path_factory):
    with serving_backend(Backend(Config(), str(tmp_path_factory.mktemp("data")))) as url:

        def request(target, headers=None):
            connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=30)
            connection.request("GET", target, headers={"Connection": "close"} | (headers or {}))
            return closing(connection.getresponse())

        yield request


@pytest.mark.parametrize(
    ("target", "headers", "status", "reason"),
    [
        (f"{PAGE}?{'a' * 9000}", {}, 414, "the URL is over the limit of 8 KiB"),
        (PAGE, {"Cookie": "a" * 70_000}, 431, "the headers are over the limit of 64 KiB"),
        (PAGE, {"Content-Length": str(2**40)}, 413, "the body is over the limit of 64 KiB"),
        (PAGE, {"Transfer-Encoding": "chunked"}, 411, "a body must state its length"),
    ],
    ids=["URL", "headers", "body", "body without a length"],
)
def test_a_large_request_is_refused_without_waiting_for_its_body(
    ask, target, headers, status, reason
):
    with ask(target, headers) as reply:
        assert (reply.status, json.load(reply)) == (status, {"error": reason})


def test_a_long_link_with_a_whole_domains_cookies_is_answered(ask):
    with ask(f"{PAGE}?{'a' * 8000}", {"Cookie": "a" * 60_000}) as reply:
        assert reply.status == 200


def test_headers_without_end_cost_only_their_connection(ask):
    try:
        with ask(PAGE, {"Cookie": "a" * 2**24}) as reply:
            assert reply.status == 400
    except ConnectionError:
        pass  # The server hung up while we were still sending.
    with ask(PAGE) as reply:
        assert reply.status == 200


def test_one_event_stream_too_many_is_told_to_come_back_and_pages_still_load(ask, monkeypatch):
    monkeypatch.setattr(events, "MOST_EVENT_STREAMS", 2)
    with ask("/api/events") as first, ask("/api/events") as second:
        assert first.readline() == second.readline() == b"retry: 2000\n"
        with ask("/api/events") as third, ask(PAGE) as page:
            assert (third.status, page.status) == (503, 200)
            assert int(third.headers["Retry-After"]) > 0
            assert "limit of 2 open event streams" in json.load(third)["error"]
