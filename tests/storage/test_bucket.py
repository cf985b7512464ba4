import socket

import obstore
import pytest

from sondecast.errors import InputError
from sondecast.storage.bucket import BucketError, explained, open_bucket


def test_a_prefix_is_a_folder_of_the_bucket(bucket):
    obstore.put(open_bucket(f"{bucket}/club/data/"), "runs.json", b"{}")
    assert obstore.get(open_bucket(bucket), "club/data/runs.json").bytes() == b"{}"


def test_without_keys_nothing_is_asked():
    with pytest.raises(InputError, match="AWS_ACCESS_KEY_ID"):
        open_bucket("s3://club")


def test_a_bucket_that_is_not_there_is_named_in_one_line(bucket):
    with (
        pytest.raises(BucketError, match=r"^cannot use s3://none \(NoSuchBucket\);[^\n]*$"),
        explained("s3://none"),
    ):
        obstore.put(open_bucket("s3://none"), "runs.json", b"{}")


def test_a_store_that_cannot_be_reached_is_named_in_one_line(bucket, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{closed.getsockname()[1]}")
        with (
            pytest.raises(BucketError, match=r"^[^\n]*error sending request[^\n]*$"),
            explained(bucket),
        ):
            obstore.get(open_bucket(bucket), "runs.json")
