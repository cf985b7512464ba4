import io
import random

import h5py
import numpy as np
import pytest

from sondecast.wire import AbsentError, Client, RefusedError
from sondecast.wire.remote_file import RemoteFile

URL = "https://files.example/file"
CONTENT = random.Random(1).randbytes(10_500)
PIXELS = np.random.default_rng(1).integers(0, 2**15, (400, 400), dtype=np.int16)


@pytest.fixture
def path(tmp_path):
    (tmp_path / "files.example").mkdir()
    (tmp_path / "files.example/file").write_bytes(CONTENT)
    return tmp_path / "files.example/file"


@pytest.fixture
def granule(path):
    with h5py.File(path, "w") as file:
        file.create_dataset("pixels", data=PIXELS, chunks=(40, 40), compression="gzip")
    return path


@pytest.fixture
def session(tmp_path):
    with Client(str(tmp_path)).session() as session:
        yield session


def fetched_sizes(session):
    return [attempt.size for attempt in session.meter.read().attempts]


def read_at(file, offset, count):
    file.seek(offset)
    return file.read(count)


def one_pixel(file):
    with h5py.File(file) as opened:
        return opened["pixels"][250, 310]


@pytest.mark.parametrize("cache_bytes", [1, 3000, 10**6])
def test_any_read_gives_what_a_local_file_would(path, session, cache_bytes):
    file = RemoteFile(session, URL, block_bytes=1000, cache_bytes=cache_bytes).open()
    choose = random.Random(2).randrange
    for _ in range(200):
        offset, count = choose(11_000), choose(4000)
        assert read_at(file, offset, count) == CONTENT[offset : offset + count]


def test_each_opened_file_has_its_own_position(path, session):
    remote = RemoteFile(session, URL)
    first, second = remote.open(), remote.open()
    first.seek(-10, io.SEEK_END)
    first.seek(4, io.SEEK_CUR)
    assert (second.read(3), first.read(), first.tell()) == (CONTENT[:3], CONTENT[-6:], 10_500)


def test_neighbouring_blocks_share_a_request_and_are_fetched_once(path, session):
    file = RemoteFile(session, URL, block_bytes=1000).open()
    read_at(file, 3100, 10)
    read_at(file, 500, 5000)
    read_at(file, 0, 6000)
    assert fetched_sizes(session) == [1000, 3000, 2000]


def test_the_block_unused_for_longest_is_forgotten(path, session):
    file = RemoteFile(session, URL, block_bytes=1000, cache_bytes=2000).open()
    for offset in (0, 1000, 0, 2000, 0):
        read_at(file, offset, 1)
    assert len(fetched_sizes(session)) == 3
    read_at(file, 1000, 1)
    assert len(fetched_sizes(session)) == 4


def test_a_missing_file_is_absent(session):
    with pytest.raises(AbsentError):
        RemoteFile(session, URL)


def test_a_huge_read_is_refused_before_any_download(path, session):
    with pytest.raises(RefusedError, match="65 MiB"):
        RemoteFile(session, URL, size=2**30).open().read(65 * 2**20)
    assert fetched_sizes(session) == []


def test_a_failed_download_is_raised_in_place_of_the_librarys_complaint(granule, session):
    remote = RemoteFile(session, URL)
    granule.unlink()
    with pytest.raises(AbsentError), remote.guarded():
        one_pixel(remote.open())


def test_the_librarys_own_complaint_gets_through(path, session):
    with pytest.raises(OSError, match="signature"):
        RemoteFile(session, URL).replayed(one_pixel)


def test_replayed_work_fetches_little_and_never_from_inside(granule, session, monkeypatch):
    working, get = [], session.get

    def work(file):
        working.append(True)
        try:
            return one_pixel(file)
        finally:
            working.clear()

    def get_outside(*arguments, **options):
        assert not working
        return get(*arguments, **options)

    monkeypatch.setattr(session, "get", get_outside)
    assert RemoteFile(session, URL, block_bytes=4096).replayed(work) == PIXELS[250, 310]
    assert sum(fetched_sizes(session)) < granule.stat().st_size / 10


def test_replayed_work_that_outgrows_the_cache_still_finishes(granule, session):
    remote = RemoteFile(session, URL, block_bytes=512, cache_bytes=512)
    assert remote.replayed(one_pixel) == PIXELS[250, 310]
