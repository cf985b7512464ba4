import io
import random

import h5py
import numpy as np
import pytest

from sondecast.doctor.observations import check_variables
from sondecast.errors import SondecastError
from sondecast.feeds.observations import GOES18_DSR
from sondecast.observed.satellite import hdf5
from sondecast.observed.satellite.granule import measure
from sondecast.observed.satellite.hdf5 import GranuleError
from sondecast.observed.satellite.listing import Granule, list_granules
from sondecast.standin import faults
from sondecast.wire import FetchError
from tests.satellite.support import (
    HOST,
    NOON,
    RIDGE,
    STAND_IN,
    client,
    granule_at,
    listing,
    points,
    rewritten,
)

BAD = "_s20262221940"
AT_RIDGE = points((RIDGE.latitude, RIDGE.longitude))


def with_a_flipped_bit_in_the_chunk(content):
    with h5py.File(io.BytesIO(content)) as file:
        chunk = file["DSR"].id.get_chunk_info_by_coord((456, 0))
    at = chunk.byte_offset + chunk.size - 1
    return content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]


def attribute(variable, name, value):
    return faults.edited(rewritten(lambda file: file[variable].attrs.create(name, value)))


def without(variable):
    return faults.edited(rewritten(lambda file: file.pop(variable)))


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (faults.absent, "not found"),
        (faults.status(503), "503"),
        (faults.cut_off, "closed before"),
        (faults.range_ignored, "ignored the byte range"),
        (faults.edited(lambda content: content[: len(content) // 2]), "cut short"),
        (faults.edited(lambda content: bytes(len(content))), "not a sound HDF5 file"),
        (faults.edited(with_a_flipped_bit_in_the_chunk), "a chunk of DSR is damaged"),
        (attribute("/", "time_coverage_start", "2026-08-09T19:40:21.3Z"), "scan of 2026-08-09"),
        (attribute("DSR", "scale_factor", [1.0]), "beyond the physical limits"),
        (attribute("DSR", "scale_factor", "large"), "no usable scale_factor"),
        (attribute("DSR", "add_offset", [np.nan]), "no usable add_offset"),
        (without("DQF"), "no variable DQF"),
    ],
)
def test_a_bad_granule_costs_only_itself_and_is_tried_again(club, server, caplog, fault, reason):
    # Without sizes in the listing, a spoilt file may have a length of its own.
    keys = [granule_at("ABI-L2-DSRF", NOON.replace(hour=19, minute=m))[0] for m in (40, 50)]
    server.resolve = lambda h, path: listing(*keys) if "?" in path else STAND_IN.resolve(h, path)
    server.inject(fault, BAD, method="GET" if reason == "cut short" else None)
    club.build()
    assert club.times() == ["19:50"]
    assert BAD in caplog.text
    assert reason in caplog.text
    server.heal()
    club.build()
    assert (club.fetched, club.times()) == (["1940"], ["19:40", "19:50"])


def test_a_granule_that_stays_bad_does_not_fail_later_ticks(club, server):
    server.inject(faults.absent, BAD)
    club.build()
    assert club.build() is None


def test_an_hour_that_cannot_be_listed_costs_only_itself(club, server, caplog):
    server.inject(faults.status(200), "222/19/$")
    club.build(NOON.replace(minute=10))
    assert club.times() == ["20:00"]
    assert "not a bucket listing" in caplog.text


@pytest.mark.parametrize(
    ("where", "message"), [("list-type", "403"), (r"\.nc", "none of the 3 granules.*403.*doctor")]
)
def test_a_bucket_that_gives_nothing_is_an_error(club, server, where, message):
    server.inject(faults.status(403), where)
    with pytest.raises(SondecastError, match=message):
        club.build()
    assert club.files() == {}


def read(server, content):
    server.resolve = lambda host, path: content
    with client(server.url).session() as session:
        granule = Granule(NOON, f"https://{HOST}/granule.nc", len(content))
        return measure(GOES18_DSR, granule, AT_RIDGE, session).values.tolist()


def test_a_damaged_index_gives_the_true_value_or_an_error(server):
    _, content = granule_at("ABI-L2-DSRF", NOON)
    true, dice, refused = read(server, content), random.Random(0), 0
    # The chunk index has no checksum. These are its root, and its leaf's first twenty entries.
    root = content.index(b"TREE")
    leaf = min(at for at in range(len(content)) if content.startswith(b"TREE\1\0", at))
    for _ in range(25):
        spoilt = bytearray(content)
        spoilt[dice.choice([root + dice.randrange(64), leaf + dice.randrange(824)])] ^= 0x48
        try:
            assert read(server, bytes(spoilt)) == true
        except (GranuleError, FetchError):
            refused += 1
    assert refused


def test_a_file_that_traps_the_library_in_a_loop_costs_only_itself(server, monkeypatch):
    _, content = granule_at("ABI-L2-DSRF", NOON)
    # Text of variable length lives in a heap, which is walked by the sizes that it states.
    label = rewritten(lambda file: file.attrs.create("production_data_source", "Realtime"))
    trap = bytearray(label(content))
    first_object = trap.rindex(b"GCOL") + 16
    trap[first_object : first_object + 16] = bytes(16)
    read(server, content)  # So that the child's start does not use up the deadline.
    monkeypatch.setattr(hdf5, "_DEADLINE_S", 0.5)
    with pytest.raises(GranuleError, match="gave up"):
        read(server, bytes(trap))
    monkeypatch.undo()
    assert read(server, content)[0] > 0


def examined(server):
    key, _ = granule_at("ABI-L2-DSRF", NOON.replace(hour=19, minute=50))
    server.resolve = lambda h, path: listing(key) if "?" in path else STAND_IN.resolve(h, path)
    with client(server.url).session() as session:
        granule = list_granules(GOES18_DSR, NOON.replace(hour=19), NOON, session)[-1]
        return {each.name: each for each in check_variables(GOES18_DSR, granule, AT_RIDGE, session)}


def test_an_examination_finds_every_variable_of_a_sound_granule(server):
    found = examined(server)
    assert list(found) == ["DSR", "DQF", "x", "y", "goes_imager_projection"]
    assert {each.status for each in found.values()} == {"found"}
    assert found["DSR"].detail == "a value at 1 of 1 sites at 2026-08-10T19:50:21Z"


@pytest.mark.parametrize(
    ("fault", "variable", "status"),
    [
        (without("DQF"), "DQF", "missing"),
        (attribute("DSR", "scale_factor", [0.01]), "DSR", "unlike"),
        (attribute("x", "scale_factor", [0.0]), "x", "unlike"),
        (
            attribute("goes_imager_projection", "longitude_of_projection_origin", [-75.0]),
            "goes_imager_projection",
            "unlike",
        ),
    ],
)
def test_an_examination_names_the_variable_that_changed(server, fault, variable, status):
    server.inject(fault, r"\.nc", method=None)
    odd = {name: each.status for name, each in examined(server).items() if each.status != "found"}
    assert odd == {variable: status}
