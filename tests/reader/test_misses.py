import pickle
import subprocess
import sys

import pytest

from sondecast.errors import InputError
from sondecast.reader import (
    AbsentError,
    InvalidError,
    Reader,
    UnreachableError,
    UnsupportedVersionError,
    WrongKindError,
)
from sondecast.standin import Server, faults
from tests.reader.support import MODEL, SITE, catalogue, manifest, observation, profile, smoke


@pytest.mark.parametrize(
    ("content", "why"),
    [
        (b"", "not a site profile"),
        (b'{"model": "\xff"}', "not a site profile|utf-8"),
        (b"[" * 100_000, "not a site profile"),
        (b"<!doctype html><title>Club</title>", "a web page, not JSON"),
        (profile() | {"hours": [{"validAt": "2026-07-14T09:00:00Z"}]}, r"surface.*hours\[0\]"),
        (profile(site="dale"), "it holds gfs for dale"),
    ],
    ids=["empty", "bytes", "deep", "page", "short", "misplaced"],
)
def test_a_bad_document_is_invalid_and_says_why(tree, disk, content, why):
    tree.publish(profile())
    tree.put("gfs/sites/hill.json", content)
    with pytest.raises(InvalidError, match=why) as caught:
        disk.profile(MODEL, SITE)
    assert caught.value.address == str(tree.root / "gfs/sites/hill.json")


def test_a_version_from_the_future_is_named_with_those_that_are_known(tree, disk):
    tree.publish(profile() | {"schemaVersion": 3})
    with pytest.raises(UnsupportedVersionError, match="upgrade sondecast") as caught:
        disk.profile(MODEL, SITE)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.declared, error.supported) == (3, (1, 2))


def test_unknown_keys_are_accepted(tree, disk):
    tree.publish(profile() | {"later": {"more": 1}})
    assert disk.profile(MODEL, SITE).document.model == MODEL


def test_asking_a_model_for_the_wrong_kind_says_what_it_holds(tree, disk):
    tree.publish(profile())
    tree.publish(smoke())
    tree.observe(observation(0), observation(10, 0.2))
    assert [each.aot for each in disk.observations("goes18-aod", SITE).observations] == [0.1, 0.2]
    for read, model, why in [
        (disk.profile, "raqdps", "holds smoke, not a profile"),
        (disk.profile, "goes18-aod", "ask for its observations"),
        (disk.smoke, MODEL, "holds a profile, not smoke"),
        (disk.observations, MODEL, "holds a profile, not observations"),
    ]:
        with pytest.raises(WrongKindError, match=why):
            read(model, SITE)


def test_another_models_manifest_is_invalid(tree, disk):
    tree.put("gfs/manifest.json", manifest(model="nam"))
    with pytest.raises(InvalidError, match="it is for nam"):
        disk.manifest(MODEL)


def test_models_are_found_without_a_run_index_and_a_damaged_one_is_still_listed(tree, hosted):
    tree.publish(profile())
    tree.put("nam/manifest.json", b"{")
    tree.put("propagation/manifest.json", {"hours": []})
    tree.put("models.json", catalogue({"gfs": 25, "nam": 12, "rdps": 10}))
    assert Reader(hosted(tree.root)).published_models() == ["gfs", "nam"]


@pytest.mark.parametrize(
    "fault", [faults.status(403), faults.status(503), faults.dropped, faults.cut_off]
)
def test_a_server_that_refuses_or_fails_is_unreachable_and_never_empty(tree, server, web, fault):
    tree.publish(profile())
    server.inject(fault)
    for read in (web.published_models, lambda: web.history(MODEL, SITE)):
        tree.put("runs.json", {"schemaVersion": 1, "runs": {}})
        with pytest.raises(UnreachableError):
            read()


def test_one_failed_attempt_is_tried_again(tree, server, web):
    tree.publish(profile())
    server.inject(faults.status(503), times=1)
    assert not web.profile(MODEL, SITE).stale


def test_a_server_that_has_gone_is_unreachable(short_pauses):
    with Server(lambda *_: None) as server:
        reader = Reader(server.url)
    with pytest.raises(UnreachableError, match=r"cannot reach 127\.0\.0\.1"):
        reader.runs()


def test_a_bucket_that_does_not_exist_is_unreachable_and_never_empty(bucket):
    reader = Reader(f"{bucket}-other")
    for read in (reader.runs, reader.published_models):
        with pytest.raises(UnreachableError, match="NoSuchBucket"):
            read()


def test_a_redirect_is_followed_but_not_for_ever(tree, server):
    tree.publish(profile())
    reader = Reader(f"{server.url}/old")
    server.inject(faults.status(301, {"Location": "/data/gfs/manifest.json"}), "old/gfs")
    server.inject(faults.status(302, {"Location": "runs.json"}), "old/runs")
    assert reader.manifest(MODEL).model == MODEL
    with pytest.raises(UnreachableError, match="redirects without end"):
        reader.runs()


def test_a_closed_reader_says_so(web):
    web.close()
    with pytest.raises(UnreachableError, match="closed"):
        web.runs()


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(AbsentError, match="there is no folder"):
        Reader(tmp_path / "nowhere").runs()


def test_a_file_url_is_a_folder(tree):
    tree.publish(profile())
    assert Reader(tree.root.as_uri()).published_models() == [MODEL]


@pytest.mark.parametrize("name", ["../gfs", "GFS", "gfs\n", ""])
def test_a_name_that_is_no_slug_is_refused_before_anything_is_read(server, web, name):
    with pytest.raises(InputError, match="not a slug"):
        web.profile(MODEL, name)
    with pytest.raises(InputError, match="not a slug"):
        web.history(name, SITE)
    assert server.requests == []


@pytest.mark.parametrize(
    "location", ["", "ftp://127.0.0.1/data", "http://", "http://127.0.0.1/?a=1", "s3://club"]
)
def test_a_location_that_cannot_be_a_tree_is_refused(location):
    with pytest.raises(InputError):
        Reader(location)


def test_importing_the_reader_loads_no_heavy_library():
    heavy = "{'numpy', 'pandas', 'xarray', 'obstore', 'urllib3'}"
    script = f"import sys, sondecast.reader; assert not {heavy} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", script], check=True)
