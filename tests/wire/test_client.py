import gzip
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate

import pytest

from sondecast.standin import Server, faults
from sondecast.wire import AbsentError, ByteRange, Client, ContentError, FetchError, Patience
from sondecast.wire.routing import Gate

FILE = bytes(range(256)) * 40
URL = "https://data.example/folder/file"


@pytest.fixture
def server():
    with Server(lambda host, path: FILE if path.endswith("file") else None) as running:
        yield running


def session(server, **patience):
    return Client(server.url, {"data.example": 3}, Patience(**patience)).session()


def test_a_mirror_gets_the_host_as_part_of_the_path(server):
    with session(server) as fetching:
        assert fetching.get(URL, bytes, ByteRange(10, 19)) == FILE[10:20]
        assert fetching.size(URL) == len(FILE)
    first = server.requests[0]
    assert (first.host, first.path, first.range) == ("data.example", "/folder/file", "bytes=10-19")


def test_a_plain_http_address_is_fetched_as_it_is(server):
    with Client().session() as fetching:
        assert fetching.get(f"{server.url}/data.example/file", bytes) == FILE


def test_absent_is_an_answer_that_is_neither_retried_nor_a_failure(server):
    with session(server) as fetching:
        with pytest.raises(AbsentError):
            fetching.get(f"{URL}s", bytes)
        assert (len(server.requests), fetching.meter.read().failures) == (1, 0)


def test_the_pauses_between_attempts_double(server):
    server.inject(faults.status(503), times=3)
    with session(server, first_pause_s=0.05) as fetching:
        assert fetching.get(URL, bytes) == FILE
    times = [request.received_at for request in server.requests]
    for n in range(3):
        assert times[n + 1] - times[n] >= 0.75 * 0.05 * 2**n


def test_retry_after_holds_back_every_request_to_the_host(server, short_pauses):
    server.inject(faults.status(429, {"Retry-After": "1"}), "first", times=1)
    with session(server) as fetching, ThreadPoolExecutor() as pool:
        throttled = pool.submit(fetching.get, "https://data.example/first/file", bytes)
        while not fetching.meter.read().failures:
            threading.Event().wait(0.01)
        threading.Event().wait(0.2)
        assert fetching.get(URL, bytes) == throttled.result()
    first, *later = (request.received_at for request in server.requests)
    assert min(later) - first >= 1


@pytest.mark.parametrize("when", ["86400", formatdate(2**32, usegmt=True)])
def test_a_very_long_retry_after_is_reported_and_not_waited_for(server, when):
    server.inject(faults.status(503, {"Retry-After": when}))
    with session(server) as fetching, pytest.raises(FetchError, match="asks to be left alone"):
        fetching.get(URL, bytes)
    assert len(server.requests) == 1


def test_a_reply_that_trickles_is_cut_at_the_requests_deadline(server, short_pauses):
    server.inject(faults.slow(bytes_per_s=50), times=1)
    with session(server, request_s=0.5) as fetching:
        assert fetching.get(URL, bytes) == FILE
    assert len(server.requests) == 2


def test_a_whole_file_sent_for_a_range_is_refused_unread(server, short_pauses):
    server.inject(faults.range_ignored)
    server.inject(faults.stalled)  # Reading the body would end in a stall instead.
    with session(server) as fetching, pytest.raises(ContentError, match="ignored the byte range"):
        fetching.get(URL, bytes, ByteRange(0, 9))


def test_another_range_than_was_asked_for_is_refused(server, short_pauses):
    server.inject(lambda reply: setattr(reply, "ranges", [(1, 10)]))
    with session(server) as fetching, pytest.raises(ContentError, match="bytes 1-10"):
        fetching.get(URL, bytes, ByteRange(0, 9))


def test_a_file_past_the_limit_is_refused(server):
    with session(server) as fetching, pytest.raises(FetchError, match="over the limit"):
        fetching.get(URL, bytes, limit_bytes=100)


def test_a_body_that_unpacks_past_the_limit_is_refused_without_being_unpacked(server):
    bomb = gzip.compress(bytes(32 * 2**20))

    def compressed(reply):
        reply.file, reply.headers["Content-Encoding"] = bomb, "gzip"

    server.inject(compressed)
    tracemalloc.start()
    try:
        with session(server) as fetching, pytest.raises(FetchError, match="limit of 1 MiB"):
            fetching.get(URL, bytes, limit_bytes=2**20)
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak_bytes < 16 * 2**20


def test_a_redirect_is_neither_followed_nor_taken_for_absence(server):
    server.inject(faults.status(302, {"Location": f"{server.url}/other/file"}), method=None)
    with session(server) as fetching, pytest.raises(FetchError, match="HTTP 302"):
        fetching.exists(URL)
    assert len(server.requests) == 1


def test_the_gate_is_filled_and_never_passed_by_sessions_together(server):
    full = threading.Barrier(3, timeout=30)
    server.inject(lambda _: full.wait())
    client = Client(server.url, {"data.example": 3})
    with client.session() as one, client.session() as two, ThreadPoolExecutor(12) as pool:
        list(pool.map(lambda fetching: fetching.get(URL, bytes), [one, two] * 6))
    assert server.most_at_once == {"data.example": 3}


def test_decoding_does_not_hold_the_gate(server):
    all_decoding = threading.Barrier(5, timeout=30)
    with session(server) as fetching, ThreadPoolExecutor(5) as pool:
        arrivals = pool.map(lambda _: fetching.get(URL, lambda _: all_decoding.wait()), range(5))
        assert sorted(arrivals) == [0, 1, 2, 3, 4]


def test_cancelling_ends_a_stalled_download(server):
    arrived, client = threading.Event(), Client(server.url)
    server.inject(faults.stalled)
    server.inject(lambda _: arrived.set())
    with client.session() as fetching, ThreadPoolExecutor() as pool:
        download = pool.submit(fetching.get, URL, bytes)
        arrived.wait(30)
        client.cancel()
        with pytest.raises(FetchError, match="cancelled"):
            download.result()


def test_threads_at_a_shared_gate_never_sleep_while_it_has_a_slot_for_each(tmp_path):
    gate, waits_s = Gate(4, tmp_path), []

    def pass_through(_):
        with gate.slot(waits_s.append):
            pass

    with ThreadPoolExecutor(4) as pool:
        [*pool.map(pass_through, range(200))]
    assert not any(waits_s)
    assert len([*tmp_path.iterdir()]) == 4
