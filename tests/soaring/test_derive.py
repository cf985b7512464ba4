"""``sondecast derive``."""

import json

import pytest
from click.testing import CliRunner

from sondecast.cli import sondecast
from tests.physics.support import afternoon, level, spelled, validate_profile
from tests.reference import ORACLE, needs_reference_data, oracle

pytestmark = pytest.mark.filterwarnings("error")

PAIRS = [
    "convective-cycle",
    "hrrr-red-mountain-2026-08-08",
    "minimal-hourly-core",
    "smoke-over-thermals",
    "synthetic-five-level-day",
]


def run(path, *options):
    return CliRunner().invoke(sondecast, ["derive", str(path), *map(str, options)])


def profile(path, *options):
    result = run(path, *options)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def source(*hours, **changes):
    return {
        "referenceTime": "2026-07-15T00:00:00Z",
        "generatedAt": "2026-07-15T03:00:00Z",
        "siteId": "ridge",
        "siteName": "Ridge",
        "latitude": 46.5,
        "longitude": 8,
        "modelElevationM": 1000,
        "hours": list(hours or [afternoon()]),
    } | changes


@pytest.fixture
def saved(tmp_path):
    def save(document):
        path = tmp_path / "ridge.json"
        path.write_bytes(document if isinstance(document, bytes) else json.dumps(document).encode())
        return path

    return save


@needs_reference_data
@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("name", PAIRS)
def test_classic_gives_the_references_whole_profile(name, version):
    expected = oracle(f"v{version}/pairs/{name}.profile.json")
    ours = profile(
        ORACLE / f"v{version}/pairs/{name}.source.json",
        *("--contract", version, "--physics", "classic", "--model", expected["model"]),
    )
    assert spelled(ours) == spelled(expected)


@needs_reference_data
@pytest.mark.parametrize("physics", ["classic", "corrected"])
@pytest.mark.parametrize("version", [1, 2])
def test_a_source_in_the_other_versions_names_gives_a_valid_profile(version, physics):
    for name in PAIRS:
        path = ORACLE / f"v{3 - version}/pairs/{name}.source.json"
        ours = profile(path, "--contract", version, "--physics", physics)
        assert ours["schemaVersion"] == version
        validate_profile(ours)


def test_the_default_is_contract_2_and_says_that_its_physics_is_corrected(saved):
    ours = profile(saved(source()))
    assert (ours["schemaVersion"], ours["model"]) == (2, "synthetic")
    assert ours["semantics"] == {"precipitation": "instantRate", "physics": "corrected"}


def test_a_known_model_lends_its_meaning_to_gusts(saved):
    ours = profile(saved(source(afternoon(windGustMps=6))), "--model", "hrdps-continental")
    assert ours["semantics"]["gust"] == "hourMax"


def test_hours_come_out_in_order_and_in_utc(saved):
    ours = profile(saved(source(afternoon(), afternoon(validAt="2026-07-15T13:00:00+02:00"))))
    assert [hour["validAt"][11:] for hour in ours["hours"]] == ["11:00:00Z", "13:00:00Z"]


def test_a_file_saved_by_notepad_is_read(saved):
    assert profile(saved(json.dumps(source()).encode("utf-16")))["site"]["id"] == "ridge"


@pytest.mark.parametrize(
    ("document", "words"),
    [
        (b"", "not a source document"),
        (b"GRIB\xff\xfe\x00\x02", "not a source document"),
        ([], "Expected `object`"),
        (source(hours=[]), "$.hours"),
        (source(latitude=120), "$.latitude"),
        (source(siteId="My Ridge"), "$.siteId"),
        (source(timeZone="Europe/Zurik"), "did you mean Europe/Zurich?"),
        (source(afternoon(), afternoon()), "hour 2: an earlier hour has the same validAt"),
        (source(afternoon(validAt="2026-07-15T13:00:00")), "timezone"),
        (source(afternoon(temperatureC=None)), "hour 1: temperatureC is missing"),
        (source(afternoon(temperatureC="25")), "temperatureC must be an ordinary number"),
        (source(afternoon(capeJkg=float("nan"))), "capeJkg must be an ordinary number"),
        (source(afternoon(temperatureC=298.15)), "temperatureC is 298.15; give it in °C"),
        (source(afternoon(seaLevelPressureHpa=101500)), "give it in hPa"),
        (source(afternoon(levels=[level(0, 1500, 19)])), "hour 1: level 1: pressureHpa is 0"),
        (source(afternoon(smoke={"aot": 1})), "surfaceUgm3 is missing"),
        ({"hours": [{"derived": {}}]}, "this is a profile already"),
    ],
)
def test_a_bad_source_is_named_with_its_fault(saved, document, words):
    path = saved(document)
    result = run(path)
    assert (result.exit_code, result.stdout) == (1, "")
    assert result.stderr.startswith(f"error: {path}: ")
    assert words in result.stderr


def test_a_missing_file_is_named(tmp_path):
    assert "absent.json: no such file" in run(tmp_path / "absent.json").stderr


def test_a_model_name_must_be_a_slug(saved):
    assert "is not a slug" in run(saved(source()), "--model", "My Model").stderr
