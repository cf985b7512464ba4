"""Inputs past each limit, given to real commands that have little memory and CPU time."""

import gzip
import io
import sys
import zipfile
import zlib
from pathlib import Path

import pytest
import rasterio
from affine import Affine

from sondecast import grib
from tests.grib import wmo_writer as wmo
from tests.limits.capped import capped_commands

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_AS")

MIB, GIB = 2**20, 2**30
LAUNCHES = b"name,latitude,longitude\n"
BUILD = "build --sites launches.csv --mirror . --max-steps 1 --reference-time 2026081212 --model"
GFS = "noaa-gfs-bdp-pds.s3.amazonaws.com/gfs.20260812/12/atmos/gfs.t12z.pgrb2.0p25.f003"
ARCHIVE = "data/gfs/history/ridge/2026-08.jsonl.gz"


@pytest.fixture(scope="module")
def capped():
    with capped_commands() as run:
        yield run


@pytest.fixture
def refusal(capped, tmp_path):
    """What a command says as it fails. A file is its bytes, or the pieces of a sparse one."""

    def run(command, files=None, status=1, **caps):
        launches = {"launches.csv": LAUNCHES + b"Ridge,49.3,-117.2\n"}
        for name, content in (launches | (files or {})).items():
            (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as file:
                for offset, piece in (content if type(content) is dict else {0: content}).items():
                    file.seek(offset)
                    file.write(piece)
        found, said = capped(tmp_path, command, **caps)
        for name in files or ():
            (tmp_path / name).unlink()  # Not every backup tool knows a sparse file.
        assert found == status, said
        assert "Traceback" not in said
        assert "a fault of ours" not in said
        return said

    return run


def sparse(size):
    return {size - 1: b"\0"}


def gzip_bomb(text=b"\0"):
    """One member that never ends, and unpacks to a gibibyte."""
    packer = zlib.compressobj(wbits=31)
    head, block = (
        packer.compress(text * (MIB // len(text))) + packer.flush(zlib.Z_FULL_FLUSH) for _ in "12"
    )
    return head + block * 1023


def constant_field(rows, columns):
    """Under 200 bytes, whatever the grid."""
    representation, payload = wmo.simple([], 0, (280, 0, 0))
    message = wmo.field((2, 2), (representation, payload))
    for number, octet, value in ((3, 7, rows * columns), (3, 31, columns), (3, 35, rows)):
        message = wmo.edited(message, number, octet, value, 4)
    return wmo.edited(message, 5, 6, rows * columns, 4)


def zipped(members):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return content.getvalue()


@pytest.mark.parametrize(
    ("command", "name", "limit"),
    [
        ("sample big --at 49,10", "big", "64 GiB"),
        ("sites big", "big", "16 MiB"),
        ("status --config big", "big", "1 MiB"),
        ("sounding big", "big", "16 MiB"),
        ("path --profile big", "big", "8 MiB"),
        ("contacts import big", "big", "64 MiB"),
        ("derive big", "big", "16 MiB"),
        ("chart big --output chart.svg", "big", "64 MiB"),
        ("scenarios generate --output lessons big.toml", "big.toml", "1 MiB"),
        ("history gfs ridge", ARCHIVE, "256 MiB"),
        (f"{BUILD} gfs", f"{GFS}.idx", "4 MiB"),
    ],
)
def test_a_file_of_100_gib_is_refused_by_naming_the_limit(refusal, command, name, limit):
    assert f"over the limit of {limit}" in refusal(command, {name: sparse(100 * GIB)})


def test_a_grib_pipe_without_end_is_refused(monkeypatch):
    monkeypatch.setattr(grib.field, "PIPE_LIMIT_BYTES", MIB)  # Filling the real one takes seconds.
    with pytest.raises(grib.GribError, match="for a pipe; save it as a file"):
        grib.read_file(Path("/dev/zero"))


@pytest.mark.parametrize("start", [b"", constant_field(2, 2)], ids=["nothing", "one message"])
def test_a_download_that_never_filled_its_file_is_not_searched_to_the_end(refusal, start):
    said = refusal("sample a --at 49,10", {"a": {0: start} | sparse(40 * GIB)}, room_mib=41_400)
    assert "over the limit of 64 MiB; is the download unfinished?" in said


def test_a_grib_message_of_two_gib_is_refused(refusal):
    message = {0: b"GRIB\0\0\0\2" + (2 * GIB).to_bytes(8), 2 * GIB - 4: b"7777"}
    assert "limit of 1 GiB" in refusal("sample a --at 49,10", {"a": message}, room_mib=2400)


def test_a_grib_file_of_too_many_fields_is_refused(refusal):
    said = refusal("sample a --at 49,10", {"a": constant_field(2, 2) * 250_001})
    assert "over the limit of 250,000 fields" in said


@pytest.mark.parametrize(
    "command",
    ["sample a --at 49,10", "build --sites launches.csv --grib a", "propagation --grib a"],
)
def test_a_tiny_message_that_claims_a_huge_grid_is_refused(refusal, command):
    said = refusal(command, {"a": constant_field(40_000, 50_000)})
    assert "2,000,000,000 points; the limit is 100,000,000" in said


def test_a_grid_that_can_be_sampled_may_still_be_too_large_for_a_map(refusal):
    def field(category, number, kind, level):
        message = constant_field(9_000, 10_000)
        for octet, value, size in ((10, category, 1), (11, number, 1), (23, kind, 1)):
            message = wmo.edited(message, 4, octet, value, size)
        return wmo.edited(message, 4, 25, level, 4)

    # Terrain, then height, temperature and humidity on each level.
    hour = field(3, 5, 1, 0) + b"".join(
        field(*code, 100, 100 * hpa)
        for hpa in range(1000, 499, -50)
        for code in ((3, 5), (0, 0), (1, 1))
    )
    assert "the limit for a map is 30,000,000" in refusal("propagation --grib a", {"a": hour})


@pytest.mark.parametrize(
    ("content", "limit"),
    [
        (lambda: zipped({"doc.kml": bytes(64 * MIB)}), "16,777,216 bytes when unpacked"),
        (lambda: zipped({f"{n}.png": "" for n in range(5_001)}), "5,000 files"),
        (lambda: b"<kml>" + b"<Folder>" * 1_000_000, "limit of 100 "),
        (lambda: b"<kml>" + b"<a/>" * 3_000_000 + b"</kml>", "500,000"),
        (lambda: LAUNCHES + b"a,1,2\n" * 2_000_000, "200,000 lines"),
        (lambda: LAUNCHES + b"a,1,2\n" * 50_001, "50,000 waypoints"),
    ],
    ids=["KMZ bomb", "KMZ members", "XML depth", "XML elements", "lines", "waypoints"],
)
def test_a_launch_list_that_holds_too_much_is_refused(refusal, content, limit):
    assert limit in refusal("sites list", {"list": content()})


def test_xml_entities_are_never_expanded(refusal):
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    text = f'<?xml version="1.0"?><!DOCTYPE kml [<!ENTITY e0 "ha">{entities}]><kml>&e12;</kml>'
    assert "entit" in refusal("sites list", {"list": text.encode()}).lower()


@pytest.mark.parametrize(
    ("command", "content", "limit"),
    [
        ("sounding a", lambda: b"1,2\n" * 3_000_000, "200,000 lines"),
        ("sounding a", lambda: b'{"profiles":[' + b'{"profile":[]},' * 1001, "1,000 soundings"),
        ("path --profile a", lambda: b"1,2\n" * 2_000_000, "200,000"),
        ("contacts import a", lambda: b"<CALL:3>Q1A<EOR>" * 200_001, "200,000 contacts"),
    ],
    ids=["sounding lines", "soundings", "profile lines", "contacts"],
)
def test_a_table_of_too_many_rows_is_refused(refusal, command, content, limit):
    assert limit in refusal(command, {"a": content()})


def test_a_radar_picture_that_is_a_gzip_bomb_is_refused(refusal):
    folder = "noaa-mrms-pds.s3.amazonaws.com/CONUS/PrecipRate_00.00/20260812"
    bomb = {f"{folder}/MRMS_PrecipRate_00.00_20260812-120000.grib2.gz": gzip_bomb()}
    said = refusal("doctor --model mrms --mirror . --reference-time 2026081212", bomb)
    assert "it unpacks to over 64 MiB" in said


def test_a_path_across_the_world_is_refused_before_any_tile_is_sought(refusal):
    assert "3,000 km" in refusal("path EM13qc JO90aa --mirror .")


def test_a_tiny_terrain_file_that_claims_a_huge_tile_is_refused(refusal, tmp_path):
    size = {"width": 40_000, "height": 40_000, "blockxsize": 20_000, "blockysize": 20_000}
    place = {"crs": "EPSG:4326", "transform": Affine(1e-4, 0, 10, 0, -1e-4, 50)}
    layout = {"tiled": True, "sparse_ok": True, "compress": "deflate", "dtype": "float32"}
    rasterio.open(tmp_path / "a.tif", "w", count=1, **size, **place, **layout).close()
    said = refusal("path 49,11 49.1,11.1 --terrain a.tif --mirror .")
    assert "over the limit of 1 GiB; rewrite it" in said


@pytest.mark.parametrize(
    "content",
    [gzip_bomb, lambda: gzip.compress(b"{}\n" * 15_000_000, 1)],
    ids=["of bytes", "of lines"],
)
def test_a_history_member_that_is_a_bomb_is_skipped_and_named(refusal, content):
    said = refusal("history gfs ridge", {ARCHIVE: content()})
    assert "over the limit of 64 MiB or 100,000 lines" in said
