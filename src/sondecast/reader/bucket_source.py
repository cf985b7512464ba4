"""A tree in S3-compatible storage."""

from collections.abc import Iterator
from contextlib import contextmanager

import obstore

from sondecast.bucket import BucketError, explained, open_bucket
from sondecast.reader.errors import AbsentError, UnreachableError
from sondecast.reader.sources import NOT_PUBLISHED, check_span


class BucketSource:
    def __init__(self, location: str) -> None:
        self._location, self._store = location.rstrip("/"), open_bucket(location)

    def address(self, path: str) -> str:
        return f"{self._location}/{path}"

    def read(self, path: str, offset: int = 0) -> bytes:
        with self._asking(path):
            # A range that starts at the very end is refused, so it starts a byte early.
            found = obstore.get(
                self._store, path, options={"range": {"offset": offset - 1}} if offset else {}
            )
            check_span(self.address(path), offset, found.meta["size"])
            return bytes(found.bytes())[bool(offset) :]

    def names(self, folder: str) -> list[str]:
        with self._asking(folder):
            listing = obstore.list_with_delimiter(self._store, folder or None)
        paths = [*listing["common_prefixes"], *(each["path"] for each in listing["objects"])]
        return [path.rstrip("/").rpartition("/")[2] for path in paths]

    def close(self) -> None:
        pass

    @contextmanager
    def _asking(self, path: str) -> Iterator[None]:
        try:
            with explained(self._location):
                yield
        except BucketError as error:
            cause = error.__cause__
            # A bucket that is not there is a 404 too.
            if isinstance(cause, FileNotFoundError) and "NoSuchBucket" not in str(cause):
                raise AbsentError(self.address(path), NOT_PUBLISHED) from None
            raise UnreachableError(self.address(path), str(error)) from error
