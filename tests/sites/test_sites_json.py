import json

import jsonschema
import pytest

from sondecast.errors import InputError
from sondecast.sites import Site
from sondecast.sites.files import encode_sites, read_sites
from tests.reference import ORACLE, needs_reference_data, oracle

ENTRY = {
    "slug": "zar",
    "name": "Żar",
    "latitude": 49.79,
    "longitude": 19.22,
    "timeZone": "Europe/Warsaw",
}
ZAR = Site("zar", "Żar", 49.79, 19.22, "Europe/Warsaw")
WITH_EXTRAS = Site("zar", "Żar", 49.79, 19.22, "Europe/Warsaw", 761, ((180, 270),), 7, 9)


def catalogue(*entries):
    return json.dumps({"schemaVersion": 2, "sites": entries}, ensure_ascii=False)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_catalogue_is_read_as_written(read, encoding):
    assert read(catalogue(ENTRY).encode(encoding)) == [ZAR]


def test_a_longitude_past_180_comes_round_to_the_west(read):
    assert read(catalogue(ENTRY | {"longitude": 242.6}))[0].longitude == -117.4


def test_a_catalogue_can_be_picked_from(read):
    text = catalogue(ENTRY | {"slug": "other", "name": "Other"}, ENTRY)
    assert read(text, names=("zar",)) == [ZAR]
    with pytest.raises(InputError, match="no styles"):
        read(text, styles=("takeoff",))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"sites": [],}', "not valid JSON.*line 1"),
        ("// mine\n" + catalogue(ENTRY), "not valid JSON.*comment"),
        (json.dumps([ENTRY]), '"schemaVersion": 2'),
        (json.dumps({"schemaVersion": 1, "sites": [ENTRY]}), '"schemaVersion": 2'),
        (catalogue(), "lists no site"),
        (catalogue("zar"), "site 1: it must be an object"),
        (catalogue(ENTRY, ENTRY), r"site 2 \('zar'\).*same slug"),
        (catalogue({"slug": "zar"}), "no name or latitude"),
        (catalogue(ENTRY | {"elevationM": 761}), "remove elevationM.*terrain"),
        (catalogue(ENTRY | {"timezone": "UTC"}), "did you mean timeZone"),
        (catalogue(ENTRY | {"slug": "../Zar"}), "like zar"),
        (catalogue(ENTRY | {"name": " "}), "name must be text"),
        (catalogue(ENTRY | {"latitude": "49.79"}), "without quotes"),
        (catalogue(ENTRY | {"latitude": True}), "must be a number"),
        (catalogue(ENTRY | {"latitude": float("nan")}), "not within"),
        (catalogue(ENTRY | {"latitude": -117}), "swapped"),
        (catalogue(ENTRY | {"timeZone": "Europe/Warsow"}), "did you mean Europe/Warsaw"),
    ],
)
def test_a_catalogue_is_strict_and_says_what_to_change(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_a_missing_file_shows_one_to_copy(tmp_path):
    with pytest.raises(InputError, match=r"no sites file.*schemaVersion"):
        read_sites(tmp_path / "sites.json")


def test_encoding_gives_five_keys_in_indented_ascii(read):
    content = encode_sites([WITH_EXTRAS])
    assert json.loads(content.decode("ascii")) == {"schemaVersion": 2, "sites": [ENTRY]}
    assert content.startswith(b'{\n  "schemaVersion"')
    assert content.endswith(b"}\n")
    assert read(content) == [ZAR]


@needs_reference_data
@pytest.mark.parametrize("version", ["v1", "v2"])
def test_what_is_encoded_meets_the_contract(version):
    schema = oracle(f"{version}/sites.schema.json")
    jsonschema.validate(json.loads(encode_sites([WITH_EXTRAS])), schema)


@needs_reference_data
def test_the_reference_catalogue_survives_a_round_trip():
    sites = read_sites(ORACLE / "data-sample/sites.json")
    assert json.loads(encode_sites(sites)) == oracle("data-sample/sites.json")
