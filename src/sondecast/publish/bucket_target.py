"""A dataset in S3-compatible storage. Every write is conditional on what was read."""

import logging
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import obstore
from obstore.exceptions import AlreadyExistsError, BaseError, PreconditionError

from sondecast.bucket import explained, open_bucket
from sondecast.publish.target import RaceLostError, Target

log = logging.getLogger(__name__)


class BucketTarget(Target):
    def __init__(self, location: str) -> None:
        self._location, self._store = location.rstrip("/"), open_bucket(location)
        self._tags: dict[str, str | None] = {}
        self._takes_conditions = True

    def __str__(self) -> str:
        return self._location

    def read(self, name: str) -> bytes | None:
        with explained(self._location):
            try:
                found = obstore.get(self._store, name)
            except FileNotFoundError as error:
                if "NoSuchBucket" in str(error):
                    raise
                self._tags[name] = None
                return None
            self._tags[name] = found.meta["e_tag"]
            return bytes(found.bytes())

    def folders(self) -> list[str]:
        with explained(self._location):
            listing = obstore.list_with_delimiter(self._store)
        return [prefix.rstrip("/").rpartition("/")[2] for prefix in listing["common_prefixes"]]

    def attempt(self) -> AbstractContextManager[None]:
        return nullcontext()

    def sizes(self, folder: str) -> dict[str, int]:
        with explained(self._location):
            return {each["path"]: each["size"] for each in self._store.list(folder).collect()}

    def write(self, name: str, content: bytes, cache_control: str) -> None:
        kind = "application/gzip" if name.endswith(".gz") else "application/json"
        attributes = {"Content-Type": kind, "Cache-Control": cache_control}

        def put(mode: Any) -> None:
            self._store.put(name, content, attributes=attributes, mode=mode, use_multipart=False)

        tag = self._tags[name]
        condition = {"e_tag": tag} if tag else "create"
        with explained(self._location):
            try:
                put(condition if self._takes_conditions else "overwrite")
            except (AlreadyExistsError, PreconditionError) as error:
                raise RaceLostError(f"{self}/{name} keeps being changed by another") from error
            except BaseError as error:
                if "NotImplemented" not in str(error):
                    raise
                if self._takes_conditions:
                    self._takes_conditions = False
                    log.warning("%s has no conditional writes; publish from one place only", self)
                put("overwrite")
