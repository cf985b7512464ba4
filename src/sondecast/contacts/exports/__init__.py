"""Contacts written out, a piece at a time, in UTF-8."""

from collections.abc import Callable, Iterable, Iterator

import msgspec

from sondecast.contacts.documents import ContactDocument
from sondecast.contacts.exports.adif import as_adif
from sondecast.contacts.exports.table import as_csv


def as_json(documents: Iterable[ContactDocument]) -> Iterator[bytes]:
    """An array, with a contact on each line."""
    yield b"["
    for index, document in enumerate(documents):
        yield (b",\n" if index else b"\n") + msgspec.json.encode(document)
    yield b"\n]\n"


WRITERS: dict[str, Callable[[Iterable[ContactDocument]], Iterator[bytes]]] = {
    "csv": as_csv,
    "json": as_json,
    "adif": as_adif,
}
