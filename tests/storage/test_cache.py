import os
import time

from sondecast.storage.cache import DiskCache


def test_the_cache_keeps_to_its_limit_by_dropping_what_was_unused_longest(tmp_path):
    cache = DiskCache(tmp_path, 30_000)
    for age, name in enumerate("abc"):
        cache.put(name, bytes(10_000))
        os.utime(tmp_path / name, (age, age))
    cache.get("a")
    cache.put("d", bytes(10_000))
    cache.put("too large", bytes(30_001))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "c", "d"]


def test_an_old_absence_is_forgotten(tmp_path):
    cache = DiskCache(tmp_path, 30_000)
    cache.put("sea", b"")
    assert cache.get("sea") == b""
    os.utime(tmp_path / "sea", (0, 0))
    assert cache.get("sea") is None


def test_reading_a_file_that_expires_does_not_make_it_last_longer(tmp_path):
    cache, written_s = DiskCache(tmp_path, kept_s=3600), time.time() - 1800
    for name in ("recent", "old"):
        cache.put(name, b"reply", make_room=False)
    os.utime(tmp_path / "recent", (written_s, written_s))
    os.utime(tmp_path / "old", (0, 0))
    assert (cache.get("recent"), cache.get("old")) == (b"reply", None)
    assert DiskCache(tmp_path, kept_s=900).get("recent") is None
    cache.prune()
    assert [path.name for path in tmp_path.iterdir()] == ["recent"]
