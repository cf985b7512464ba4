import json
import re
import shutil
from dataclasses import replace
from datetime import timedelta
from urllib.parse import unquote

import jsonschema
import pytest

from sondecast.errors import SondecastError
from sondecast.feeds.observations import GOES18_AOD, GOES18_DSR, SATELLITE_FEEDS
from sondecast.soaring.build.output import NoSiteCoveredError
from sondecast.standin import faults
from tests.reference import needs_reference_data, oracle
from tests.satellite.support import (
    ALPS,
    EVENING,
    HOST,
    NIGHT,
    NOON,
    RIDGE,
    VALLEY,
    granule_at,
    listing,
    read_whole,
)

TEN_MINUTES = timedelta(minutes=10)


def test_a_document_holds_each_scan_as_a_whole_file_read_gives_it(club):
    club.build(minutes=10)
    _, content = granule_at("ABI-L2-DSRF", NOON - TEN_MINUTES)
    ((value, _),) = read_whole(content, "DSR", [(RIDGE.latitude, RIDGE.longitude)])
    document = club.document()
    entry = {"observedAt": "2026-08-10T19:50:21Z", "downwardShortwaveWm2": round(value, 1)}
    assert document["observations"] == [entry]
    assert " ".join(document) == "schemaVersion model quantity observed site synthetic observations"
    assert club.said[0] == "Building GOES-18 downward shortwave 2026-08-10T19:50:21Z for 1 site…"
    published = r"Published 1 observation documents for \S+19:50:21Z \(\d+ downloads, 0 MiB\)\."
    assert re.fullmatch(published, club.said[1])
    assert club.said[2].startswith("[wire] ")


@needs_reference_data
@pytest.mark.parametrize("feed", SATELLITE_FEEDS, ids=lambda feed: feed.slug)
@pytest.mark.parametrize("version", [1, 2])
def test_documents_and_manifests_follow_the_schemas(club, feed, version):
    club.build(EVENING, [RIDGE, ALPS], feed, minutes=110, contract=version)
    document, manifest = club.document(), club.manifest()
    jsonschema.validate(document, oracle(f"v{version}/observation.schema.json"))
    # Contract 1 writes the same manifest, and has no schema for it.
    jsonschema.validate(manifest, oracle("v2/manifest.schema.json"))
    assert list(manifest) == sorted(manifest)
    assert re.fullmatch(r".*:\d\d\.\d{3}Z", manifest["generatedAt"])
    assert manifest["observationCount"] == len(document["observations"])
    assert manifest["referenceTime"] == document["observations"][-1]["observedAt"]
    assert [site["slug"] for site in manifest["sites"]] == ["ridge", "alps"]
    assert ("quantity" in document) == ('"quality"' in json.dumps(document)) == (version == 2)

    models = {each["slug"]: each for each in oracle("v2/models.json")["observationModels"]}
    declared = (feed.slug, feed.label, feed.provider, feed.grid_km, feed.cadence_minutes)
    assert tuple(models[feed.slug].values())[:6] == (*declared, feed.quantity)


@pytest.mark.parametrize(("feed", "keeps_second_best"), [(GOES18_DSR, False), (GOES18_AOD, True)])
def test_a_tree_can_change_contract_and_back(club, feed, keeps_second_best):
    def entries(version):
        club.build(EVENING, feed=feed, minutes=110, contract=version)
        return club.document()["observations"]

    first, graded = entries(1), entries(2)
    kept = [each for each in graded if keeps_second_best or "quality" not in each]
    assert any("quality" in each for each in graded)
    assert first == entries(1) == [{k: v for k, v in e.items() if k != "quality"} for e in kept]


def test_the_next_tick_reads_only_the_new_granule(club):
    club.build()
    club.build(NOON + TEN_MINUTES)
    assert club.fetched == ["2000"]
    assert club.times() == ["19:30", "19:40", "19:50", "20:00"]


def test_a_tick_with_nothing_new_writes_nothing(club):
    club.build()
    before = club.files()
    assert club.build() is None
    assert (club.fetched, club.files()) == ([], before)
    assert club.said[0] == "GOES-18 downward shortwave has no new granules."


@pytest.mark.parametrize("feed", SATELLITE_FEEDS, ids=lambda feed: feed.slug)
def test_night_granules_are_read_once(club, feed):
    assert club.build(NIGHT, feed=feed) is None
    assert (club.fetched, club.files()) == (["0730", "0740", "0750"], {})
    club.build(NIGHT + TEN_MINUTES, feed=feed)
    assert club.fetched == ["0800"]


@pytest.mark.parametrize("newcomer", [VALLEY, replace(VALLEY, slug="ridge")], ids=["new", "moved"])
def test_a_new_or_moved_site_gets_the_backfill_of_its_own_place(club, newcomer):
    club.build(NOON - 2 * TEN_MINUTES)
    club.build()
    club.build(sites=[newcomer])
    later = club.document(newcomer.slug)["observations"]
    shutil.rmtree(club.output)
    club.build(sites=[newcomer], state=None)
    assert len(later) == 3
    assert later == club.document(newcomer.slug)["observations"]


def test_one_state_folder_serves_a_tree_that_was_deleted(club):
    club.build()
    shutil.rmtree(club.output)
    club.build()
    assert len(club.times()) == 3


def test_a_renamed_site_is_published_without_a_download(club):
    club.build()
    club.build(sites=[replace(RIDGE, name="Grat")])
    assert club.document()["site"]["name"] == club.manifest()["sites"][0]["name"] == "Grat"
    assert club.fetched == []


def test_a_capped_build_takes_the_oldest_and_the_next_goes_on(club):
    club.build(max_steps=2)
    assert club.times() == ["19:30", "19:40"]
    club.build()
    assert club.fetched == ["1950"]


def test_a_document_keeps_the_72_hours_before_its_newest_entry(club):
    club.build()
    club.build(NOON + timedelta(hours=72) - TEN_MINUTES, minutes=10)
    observed = club.document()["observed"]
    assert observed["firstObservedAt"] == "2026-08-10T19:40:21Z"
    assert observed["lastObservedAt"] == "2026-08-13T19:40:21Z"


def test_made_up_measurements_do_not_follow_real_ones(club):
    club.build(minutes=10)
    club.path().write_text(club.path().read_text().replace('"synthetic":true,', ""))
    before = club.files()
    with pytest.raises(SondecastError, match="holds real"):
        club.build(NOON + TEN_MINUTES, minutes=10)
    assert club.files() == before


def test_a_build_killed_before_its_manifest_is_finished_by_the_next(club):
    club.build()
    manifest_path = club.output / "goes18-dsr/manifest.json"
    old = manifest_path.read_bytes()
    club.build(NOON + TEN_MINUTES)
    manifest_path.write_bytes(old)
    club.build(NOON + TEN_MINUTES)
    assert (club.manifest()["observationCount"], club.fetched) == (4, [])


@pytest.mark.parametrize("rubbish", [b"", b'{"name": "\xff"}', b"[1]"])
def test_damaged_state_and_documents_are_written_anew(club, rubbish):
    club.build(minutes=10)
    for path in (*club.files(), *club.state.rglob("*.json")):
        path.write_bytes(rubbish)
    club.build(minutes=10)
    assert club.manifest()["observationCount"] == len(club.times()) == 1


def test_state_that_cannot_be_written_is_only_a_warning(club, caplog):
    club.state.write_text("a file")
    assert club.build(minutes=10)
    assert "night granules will be read again" in caplog.text


def test_a_site_out_of_view_is_named_and_the_rest_publish(club, caplog):
    club.build(sites=[ALPS, RIDGE], minutes=10)
    assert "cannot see Alpenblick (alps)" in caplog.text
    assert [path.name for path in club.path().parent.iterdir()] == ["ridge.json"]


def test_with_no_site_in_view_nothing_is_asked_for(club, server):
    with pytest.raises(NoSiteCoveredError, match="alps"):
        club.build(sites=[ALPS])
    assert server.requests == []


def test_granules_are_read_together_and_within_the_gate(club, server):
    server.inject(faults.slow(0.3), r"\.nc")
    club.build(EVENING, minutes=120)
    assert 5 < server.most_at_once[HOST] <= 10


def test_a_folder_can_be_the_mirror(club, tmp_path):
    key, content = granule_at("ABI-L2-DSRF", NOON - TEN_MINUTES)
    path = tmp_path / "mirror" / HOST / key
    path.parent.mkdir(parents=True)
    path.write_bytes(content)
    club.build(mirror=tmp_path / "mirror")
    assert club.times() == ["19:50"]


def test_a_listing_yields_only_granules_and_the_latest_file_of_each(club, server):
    key, content = granule_at("ABI-L2-DSRF", NOON - TEN_MINUTES)
    remade = re.sub(r"_c\d+", "_c20262222100000", key)
    strays = (f"{key}.md5", key.replace("_s2026222", "_s2026999"), key.replace("OR_", "../OR_"))
    files = {f"/{remade}": content}
    server.resolve = lambda _, path: listing(remade, key, *strays) if "?" in path else files[path]
    club.build()
    assert club.times() == ["19:50"]


def test_a_listing_is_followed_past_an_empty_page_to_its_end(club, server):
    key, content = granule_at("ABI-L2-DSRF", NOON - TEN_MINUTES)
    more = b"<IsTruncated>true</IsTruncated><NextContinuationToken>1/a+b=</NextContinuationToken>"

    def resolve(host, path):
        if "?" not in path:
            return content
        if unquote(path).endswith("&continuation-token=1/a+b="):
            return listing(key)
        return b"<ListBucketResult>%s</ListBucketResult>" % more

    server.resolve = resolve
    club.build()
    assert club.times() == ["19:50"]


def test_an_empty_bucket_is_not_an_error(club, server):
    server.resolve = lambda host, path: listing()
    assert club.build() is None
    assert "granule since 2026-08-10T19:30:00Z is available" in club.said[0]
