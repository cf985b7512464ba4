"""A typed client for a published tree: in a folder, on the web or in a bucket.

The documents' own types are in ``sondecast.contract``.
"""

from sondecast.reader.age import Freshness, freshness
from sondecast.reader.errors import (
    AbsentError,
    InvalidError,
    ReadError,
    UnreachableError,
    UnsupportedVersionError,
    WrongKindError,
)
from sondecast.reader.frames import MissingLibraryError, to_pandas, to_xarray
from sondecast.reader.history import History, HistoryEntry
from sondecast.reader.tree import Pair, ProfileSet, Reader

__all__ = [
    "AbsentError",
    "Freshness",
    "History",
    "HistoryEntry",
    "InvalidError",
    "MissingLibraryError",
    "Pair",
    "ProfileSet",
    "ReadError",
    "Reader",
    "UnreachableError",
    "UnsupportedVersionError",
    "WrongKindError",
    "freshness",
    "to_pandas",
    "to_xarray",
]
