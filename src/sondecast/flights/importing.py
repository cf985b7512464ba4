"""Takes the flights out of IGC files, and out of folders and ZIP archives of them."""

import zipfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from sondecast.errors import InputError, describe, naming, refuse_past
from sondecast.flights.flight import Flight
from sondecast.flights.igc import LIMIT_BYTES, read_igc
from sondecast.flights.store import FlightStore
from sondecast.flights.tracks import flights_in
from sondecast.storage.files import explaining_zip, read_input, zip_member

MOST_IN_AN_ARCHIVE = 50_000
_STORED_TOGETHER = 100

Log = tuple[str, Callable[[], bytes]]
"""A file's name, and what reads it."""


@dataclass
class Imported:
    files: int = 0
    flights: int = 0
    new: int = 0
    without_flight: int = 0
    """Files in which nobody leaves the ground."""
    refused: int = 0


def count_logs(paths: Iterable[Path]) -> int:
    return sum(1 for _ in _logs(paths))


def import_logs(
    store: FlightStore,
    paths: Iterable[Path],
    on_file: Callable[[], None],
    on_refusal: Callable[[str], None],
) -> Imported:
    """Store every flight that is new. A bad file costs only itself."""
    done, waiting = Imported(), list[Flight]()
    for name, read in _logs(paths):
        done.files += 1
        try:
            content = read()
            with naming(name):
                flights = [flight for fixes in read_igc(content) for flight in flights_in(fixes)]
        except (InputError, OSError) as error:
            done.refused += 1
            on_refusal(describe(error))
        else:
            done.flights += len(flights)
            done.without_flight += not flights
            waiting += flights
        if len(waiting) >= _STORED_TOGETHER:
            done.new, waiting = done.new + store.add(waiting), []
        on_file()
    done.new += store.add(waiting)
    return done


def _logs(paths: Iterable[Path]) -> Iterator[Log]:
    for path in paths:
        is_empty = True
        for file in _files_in(path) if path.is_dir() else [path]:
            for log in _in_file(file):
                is_empty = False
                yield log
        if is_empty:
            yield str(path), partial(_refuse, f"{path}: it holds no .igc file")


def _files_in(folder: Path) -> Iterator[Path]:
    found = folder.rglob("[!.]*")
    return (it for it in found if it.suffix.lower() in (".igc", ".zip") and it.is_file())


def _in_file(path: Path) -> Iterator[Log]:
    if not (path.suffix.lower() == ".zip" or zipfile.is_zipfile(path)) or not path.is_file():
        yield str(path), partial(read_input, path, LIMIT_BYTES)
        return
    try:
        yield from _in_archive(path)
    except InputError as error:
        yield str(path), partial(_refuse, f"{path}: {error}")
    except OSError as error:
        yield str(path), partial(_refuse, describe(error))


def _in_archive(path: Path) -> Iterator[Log]:
    with explaining_zip(), zipfile.ZipFile(path) as archive:
        refuse_past(len(archive.infolist()), MOST_IN_AN_ARCHIVE, "files", "unpack it first")
        for member in archive.infolist():
            name = member.filename
            if name.lower().endswith(".igc") and not name.rpartition("/")[2].startswith("."):
                yield f"{path}, {name}", partial(_read_member, f"{path}, {name}", archive, member)


def _read_member(name: str, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    with naming(name), explaining_zip():
        return zip_member(archive, member, LIMIT_BYTES)


def _refuse(why: str) -> bytes:
    raise InputError(why)
