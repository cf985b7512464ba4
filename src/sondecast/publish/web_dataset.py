"""A dataset at its public address, which can only be read."""

from sondecast.publish.published import DatasetError, Published
from sondecast.reader import AbsentError, ReadError
from sondecast.reader.sources import open_source
from sondecast.wire import FetchError


class WebDataset(Published):
    def __init__(self, base: str) -> None:
        self._base, self._source = base.rstrip("/"), open_source(base)

    def __str__(self) -> str:
        return self._base

    def read(self, name: str) -> bytes | None:
        content = self._fetch(name)
        if content and content.lstrip().startswith(b"<"):
            raise DatasetError(
                f"{self}/{name} is a web page; check the address, "
                "and have the host answer 404 for a file that it lacks"
            )
        return content

    def _fetch(self, name: str) -> bytes | None:
        try:
            return self._source.read(name)
        except ReadError as error:
            answer = error.__context__ if isinstance(error.__context__, FetchError) else None
            if answer and answer.headers.get("cf-mitigated") == "challenge":
                raise DatasetError(
                    f"{self} answers with Cloudflare's challenge; let this machine past it"
                ) from error
            # A public bucket that may not be listed answers 403 for a file that it lacks.
            if isinstance(error, AbsentError) or (answer and answer.status == 403):
                return None
            raise DatasetError(f"cannot read the published dataset: {error}") from error
