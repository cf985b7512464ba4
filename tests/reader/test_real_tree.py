"""The reference tool's own published tree, from a folder, a web server and a bucket."""

import gzip
import json
from datetime import UTC, datetime, timedelta

import pytest

from sondecast.contract.catalogue import Catalogue
from sondecast.reader import AbsentError, Reader
from sondecast.storage.files import read_document
from tests.reference import ORACLE, needs_reference_data, oracle

pytestmark = needs_reference_data

SAMPLE, HRDPS = ORACLE / "data-sample", "hrdps-continental"
RUN = datetime(2026, 8, 12, 12, tzinfo=UTC)
SLUGS = ["test-hill", "test-ridge", "test-valley"]


@pytest.fixture
def reader(hosted):
    with Reader(hosted(SAMPLE)) as opened:
        yield opened


def test_the_root_says_what_is_in_the_tree(reader):
    assert reader.published_models() == [HRDPS]
    assert reader.runs().runs[HRDPS].generated_at == "2026-08-12T18:22:29.601Z"
    assert [site.slug for site in reader.sites().sites] == SLUGS
    assert reader.catalogue().by_slug()[HRDPS].grid_km == 2.5
    measured = oracle("data-sample/site-context.json")["sites"]["test-hill"]["elevation"]
    assert reader.site_context().sites["test-hill"].elevation.elevation_m == measured["elevationM"]


def test_profiles_come_with_their_manifest(reader):
    pair = reader.profile(HRDPS, "test-hill")
    assert (pair.stale, pair.manifest.reference_time, len(pair.document.hours)) == (False, RUN, 8)
    assert pair.document.hours[0].surface.sea_level_pressure_hpa == 1013.97
    every = reader.profiles(HRDPS)
    assert (list(every.documents), every.misses, every.syncing) == (SLUGS, {}, False)
    assert every.documents["test-hill"] == pair.document


def test_history_holds_the_published_run_byte_for_byte(reader):
    history = reader.history(HRDPS, "test-ridge")
    (entry,) = history.entries
    archive = SAMPLE / HRDPS / "history/test-ridge/2026-08.jsonl.gz"
    assert entry.line + b"\n" == gzip.decompress(archive.read_bytes())
    assert history.profiles == [reader.profile(HRDPS, "test-ridge").document]
    assert reader.history(HRDPS, "test-ridge", since=RUN, until=RUN) == history
    assert reader.history(HRDPS, "test-ridge", since=RUN + timedelta(seconds=1)).entries == []


def test_what_was_never_published_is_absent(reader):
    with pytest.raises(AbsentError, match=r"gfs/manifest\.json: it is not published"):
        reader.profile("gfs", "test-hill")
    with pytest.raises(AbsentError, match=r"sites/other\.json"):
        reader.profile(HRDPS, "other")
    with pytest.raises(AbsentError, match=r"gfs/manifest\.json"):
        reader.history("gfs", "test-hill")
    with pytest.raises(AbsentError, match="no launch 'other'; it has 'test-hill', "):
        reader.history(HRDPS, "other")


def test_both_versions_of_a_real_forecast_read_alike(tree, disk):
    read = []
    for version in (1, 2):
        document = oracle(f"v{version}/pairs/hrrr-red-mountain-2026-08-08.profile.json")
        tree.publish(document)
        read.append(disk.profile(document["model"], document["site"]["id"]).document)
    assert [each.schema_version for each in read] == [1, 2]
    assert read[0].hours == read[1].hours


@pytest.mark.parametrize("name", ["v1/models.json", "v2/models.json", "data-sample/models.json"])
def test_a_real_catalogue_loses_nothing_in_its_types_not_even_key_order(name):
    assert (
        read_document(ORACLE / name, Catalogue).encode().decode()
        == json.dumps(oracle(name), indent=2) + "\n"
    )
