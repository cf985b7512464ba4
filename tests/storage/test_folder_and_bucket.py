"""A folder and a bucket keep the same promises."""

from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from sondecast.storage import open_storage


@pytest.fixture(params=["folder", "bucket"])
def storage(request, tmp_path):
    output = request.getfixturevalue("bucket") if request.param == "bucket" else tmp_path
    opened = open_storage(output, "club")
    opened.write_all({"a/digits": b"0123456789", "a/b/empty": b"", "ab": b"x"})
    return opened


def test_any_part_of_a_file_can_be_read(storage):
    assert storage.read("a/digits") == b"0123456789"
    assert storage.read("a/digits", 7) == b"789"
    assert storage.read("a/digits", 10) == b""
    assert storage.read("a/digits", 2, 3) == b"234"
    assert storage.read("a/digits", 8, 5) == b"89"
    assert storage.read("a/digits", -4, 2) == b"67"
    assert storage.read("a/digits", 0, 0) == storage.read("a/b/empty") == b""
    assert storage.read("absent") is storage.info("absent") is storage.info("a") is None


def test_a_file_can_be_refused_by_its_whole_size(storage):
    def refuse(size_bytes):
        raise ValueError(f"{size_bytes} bytes")

    with pytest.raises(ValueError, match="10 bytes"):
        storage.fetch("a/digits", 6, check=refuse)


def test_a_folder_is_listed_and_deleted_without_a_file_whose_name_begins_like_it(storage):
    assert sorted(storage.names("a")) == ["b", "digits"]
    sizes = {name: info.size_bytes for name, info in storage.files_under("a").items()}
    assert sizes == {"a/digits": 10, "a/b/empty": 0}
    storage.delete_folder("a")
    assert (storage.names(), storage.names("a")) == (["ab"], [])


def test_only_the_first_writer_creates_a_file(storage):
    assert [storage.create("new", text) for text in (b"first", b"second")] == [True, False]
    assert storage.read("new") == b"first"


def test_a_write_that_comes_during_a_revision_is_not_lost(storage):
    tag, rivals = storage.info("ab").tag, []

    def slowly(content):
        if not rivals:
            rivals.append(pool.submit(storage.revise, "ab", lambda it: it + b"y"))
            wait(rivals, timeout=0.2)  # In a folder, the rival must wait for us.
        return content + b"z"

    with ThreadPoolExecutor(1) as pool:
        storage.revise("ab", slowly)
    assert storage.read("ab") in (b"xyz", b"xzy")
    assert storage.info("ab").tag != tag
