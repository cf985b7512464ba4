"""List the granules in a bucket, and remember which of them gave nothing for a place."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal
from urllib.parse import quote
from xml.etree import ElementTree

import msgspec

from sondecast.clock import HOUR
from sondecast.feeds.observations import SatelliteFeed
from sondecast.sphere import Position
from sondecast.storage.files import read_remembered, write_atomically
from sondecast.wire import AbsentError, ContentError, FetchError, Session
from sondecast.wire.errors import StoppedError

log = logging.getLogger(__name__)

_NAME = re.compile(r"[\w-]+_s(\d{13})\d_[\w-]+\.nc", re.ASCII)
_LONGEST_LISTING_BYTES = 2**20
_MOST_PAGES = 20

_KeyAndSize = tuple[str, int | None]


@dataclass(frozen=True)
class Granule:
    """The file of one scan."""

    observed_at: datetime
    """When the scan began, to the second."""
    url: str
    size_bytes: int | None

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]


class BlankGranules:
    """The granules after ``since`` that gave nothing for a place: night, cloud or snow.

    What a granule did give is in the published documents, so only the blanks are kept here. They
    are true whichever tree is being built, and losing them costs only some downloads. Without a
    ``path`` nothing is kept.
    """

    def __init__(self, path: Path | None, worst_quality: int, since: datetime) -> None:
        self._path, self._worst_quality = path, worst_quality
        self._places: dict[tuple[str, float], set[Position]] = defaultdict(set)
        stored = read_remembered(path, _Stored)
        # What gave nothing under a stricter rule may give something now.
        if stored and stored.worst_quality >= worst_quality:
            places = dict(enumerate(stored.places))
            for blank in stored.granules:
                if blank.observed_at_s > since.timestamp():
                    its = {places[number] for number in blank.places if number in places}
                    self._places[blank.name, blank.observed_at_s] = its

    def of(self, granule: Granule) -> set[Position]:
        """Return the places for which this granule gave nothing."""
        return self._places[granule.name, granule.observed_at.timestamp()]

    def add(self, granule: Granule, places: Iterable[Position]) -> None:
        self.of(granule).update(places)

    def save(self) -> None:
        """Write the file, or warn if it cannot be written."""
        if self._path is None:
            return
        numbers = {place: n for n, place in enumerate(sorted(set().union(*self._places.values())))}
        granules = [
            _Blank(*key, sorted(numbers[place] for place in places))
            for key, places in self._places.items()
            if places
        ]
        try:
            stored = _Stored(self._worst_quality, list(numbers), granules)
            write_atomically(self._path, msgspec.json.encode(stored))
        except OSError as error:
            log.warning(
                "cannot write %s (%s), so night granules will be read again; make it writable",
                self._path,
                error.strerror,
            )


def list_granules(
    feed: SatelliteFeed, since: datetime, until: datetime, session: Session
) -> list[Granule]:
    """Return the scans that began after ``since``, oldest first. Raise if no hour can be listed."""
    first = since.astimezone(UTC).replace(minute=0, second=0, microsecond=0)
    prefixes = [feed.prefix(first + n * HOUR) for n in range((until - first) // HOUR + 1)]
    with ThreadPoolExecutor(session.gate_size(feed.url), "listing") as pool:
        listings = [pool.submit(_list, feed.url.rstrip("/"), each, session) for each in prefixes]
        granules, failures = [], []
        for listing in listings:
            try:
                granules += listing.result()
            except BaseException as error:
                if isinstance(error, StoppedError) or not isinstance(error, FetchError):
                    session.cancel()
                    raise
                failures.append(error)
    if failures and len(failures) == len(listings):
        raise failures[-1]
    for failure in failures:
        log.warning(
            "%s: an hour could not be listed, and is left for later: %s", feed.slug, failure
        )
    # A name ends with when the file was made, so of two for one scan the later one stays.
    by_scan = {each.observed_at: each for each in sorted(granules, key=lambda each: each.name)}
    return [by_scan[at] for at in sorted(by_scan) if since < at <= until]


def _list(bucket: str, prefix: str, session: Session) -> list[Granule]:
    try:
        entries = _all_pages(f"{bucket}/?list-type=2&prefix={prefix}", session)
    except AbsentError:
        # A mirror that is a folder answers no queries, but can be looked into.
        folder = Path(session.address(f"{bucket}/"))
        if not folder.is_dir():
            raise
        entries = [(prefix + path.name, None) for path in (folder / prefix).glob("*.nc")]
    granules = []
    for key, size_bytes in entries:
        if key.startswith(prefix) and (name := _NAME.fullmatch(key.removeprefix(prefix))):
            with suppress(ValueError):
                began = datetime.strptime(name[1], "%Y%j%H%M%S").replace(tzinfo=UTC)
                granules.append(Granule(began, f"{bucket}/{key}", size_bytes))
    return granules


def _all_pages(url: str, session: Session) -> list[_KeyAndSize]:
    """Return the keys and sizes on all pages of a listing.

    An hour has six keys, but S3 may end a page after any number of them, even none.
    """
    entries: list[_KeyAndSize] = []
    query = ""
    for _ in range(_MOST_PAGES):
        page, token = session.get(url + query, _page, limit_bytes=_LONGEST_LISTING_BYTES)
        entries += page
        if not token:
            return entries
        query = f"&continuation-token={quote(token, safe='')}"
    raise ContentError(f"the listing is over the limit of {_MOST_PAGES} pages")


def _page(body: bytes) -> tuple[list[_KeyAndSize], str | None]:
    """Return a page's keys and sizes, and the token of the next page."""
    try:
        root = ElementTree.fromstring(body)
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise ContentError("the reply is not a bucket listing") from error
    if not root.tag.endswith("ListBucketResult"):
        raise ContentError("the reply is not a bucket listing")
    return [
        (item.findtext("{*}Key", ""), int(size) if size.isdecimal() else None)
        for item in root.iterfind("{*}Contents")
        for size in [item.findtext("{*}Size", "")]
    ], root.findtext("{*}NextContinuationToken")


class _Blank(msgspec.Struct):
    name: str
    observed_at_s: float
    places: list[int]


class _Stored(msgspec.Struct):
    worst_quality: int
    places: list[Position]
    granules: list[_Blank]
    format_version: Literal[1] = 1
