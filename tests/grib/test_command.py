"""``sondecast sample``."""

import gzip
import json

import numpy as np
import pytest
from click.testing import CliRunner

from sondecast.cli import sondecast
from tests.grib import wmo_writer as wmo
from tests.grib.peer_decoder import decode, encode
from tests.reference import CORPUS, needs_reference_data

SOUND = wmo.field((2, 3), wmo.simple([280, 281, 282, 283, 284], 9), np.arange(6) != 1)


def run(path, at="50,10", *options):
    arguments = ["sample", str(path), "--at", at, *options]
    return CliRunner().invoke(sondecast, arguments, catch_exceptions=False)


def rows(path, at):
    result = run(path, at, "--json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout, parse_constant=pytest.fail)


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (path := tmp_path / "a file.grib2").write_bytes(content)
        return path

    return save


@needs_reference_data
@pytest.mark.parametrize("name", ["hrrr-tmp-850mb", "gfs-tmp-850mb", "rdps-tmp-2m"])
def test_a_real_file_gives_the_recorded_gridpoint_and_its_value(name):
    path = CORPUS / f"golden/{name}.grib2"
    site = json.loads((CORPUS / "golden/sites.json").read_text())["sites"][0]
    expected = json.loads(path.with_suffix(".expect.json").read_text())["sites"][0]
    (row,) = rows(path, f"{site['latitude']},{site['longitude']}")
    assert (row["name"], row["code"], row["unit"]) == ("TMP", "0.0.0", "K")
    assert row["level"] == ("850 hPa" if "850" in name else "2 m above ground")
    assert row["gridpoint"]["index"] == expected["index"]
    assert row["gridpoint"]["distanceKm"] == pytest.approx(expected["distanceKm"], abs=0.01)
    assert row["value"] == decode(path.read_bytes())[expected["index"]]


@needs_reference_data
@pytest.mark.parametrize(
    ("name", "lines", "words"),
    [
        ("golden/nam-uv-10m.grib2", 3, ["Lambert 614×428", "UGRD", "VGRD", "m/s"]),
        ("golden/gfs-shtfl-ave-0-6h.grib2", 2, ["SHTFL", "0-6 h average", "W/m²"]),
        ("golden/geps-tmp-2m-m00.grib2", 2, ["member 0"]),
        ("other-grib/rdps-wind-300mb.grib1", 2, ["polar stereographic", "WIND", "300 hPa"]),
    ],
)
def test_the_table_has_a_heading_and_a_line_for_each_field(name, lines, words):
    table = run(CORPUS / name, "49.29,-117.18").stdout
    assert len(table.splitlines()) == lines
    assert [word for word in words if word not in table] == []


@needs_reference_data
def test_a_grid_that_cannot_be_located_is_named():
    result = run(CORPUS / "other-grib/rap-native-pres-hybrid1.grib2")
    assert result.exit_code == 1
    assert "unsupported grid: NCEP rotated B-grid" in result.stderr


def test_a_row_says_what_the_field_is_when_it_holds_and_where(saved):
    assert rows(saved(SOUND), "49.99,10.02") == [
        {
            "name": "TMP",
            "code": "0.0.0",
            "level": "2 m above ground",
            "member": None,
            "referenceTime": "2026-07-01T06:00:00Z",
            "validAt": "2026-07-01T09:00:00Z",
            "step": "3 h",
            "value": 284,
            "unit": "K",
            "grid": "lat-lon 3×2",
            "packing": "simple",
            "gridpoint": {"index": 5, "latitude": 49.99, "longitude": 10.02, "distanceKm": 0},
        }
    ]


@pytest.mark.parametrize(("at", "words"), [("50,10.01", "missing"), ("-33,-70", "off the grid")])
def test_no_value_is_null_in_json_and_explained_in_the_table(saved, at, words):
    (row,) = rows(saved(SOUND), at)
    assert row["value"] is None
    assert (row["gridpoint"] is None) == (words == "off the grid")
    assert run(saved(SOUND), at).stdout.endswith(f"{words}\n")


def test_each_change_of_grid_gets_a_heading(saved):
    lines = run(saved(SOUND * 2 + encode(np.eye(4)))).stdout.splitlines()
    assert [line.startswith("Run ") for line in lines] == [True, False, False, True, False]


def test_one_grid_that_cannot_be_located_does_not_hide_the_other_fields(saved):
    path = saved(wmo.edited(SOUND, 3, 13, 40, 2) + SOUND)
    assert [row["value"] for row in rows(path, "50,10")] == [280]
    assert "left out 1 of 2 fields: unsupported grid: Gaussian" in run(path).stderr


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "it is empty"),
        (b"<html>Not found</html>", "not GRIB"),
        (gzip.compress(SOUND, mtime=0), "unpack it first"),
        (SOUND + SOUND[:90], "cut short"),
        (wmo.with_payload(SOUND, b"\0"), "too short"),
    ],
    ids=["empty", "page", "gzip", "cut", "damaged"],
)
def test_a_bad_file_ends_with_one_line_that_names_it(saved, content, words):
    result = run(saved(content), "50,10", "--json")
    assert (result.exit_code, result.stdout) == (1, "")
    (line,) = result.stderr.splitlines()
    assert "a file.grib2" in line
    assert words in line


@pytest.mark.parametrize("name", ["absent.grib2", "."])
def test_a_path_that_is_no_file_is_named(tmp_path, name):
    result = run(tmp_path / name)
    assert result.exit_code == 1
    assert str(tmp_path / name) in result.stderr


@pytest.mark.parametrize("at", ["", "50", "50,10,3", "north,east", "-117,49", "nan,nan", "50,inf"])
def test_a_bad_place_is_a_usage_error(saved, at):
    result = run(saved(SOUND), at)
    assert result.exit_code == 2
    assert "--at" in result.stderr
