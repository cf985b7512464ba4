import pytest

from sondecast.reader import AbsentError, InvalidError, Reader, UnreachableError
from sondecast.reader import tree as reader_module
from sondecast.standin import faults
from tests.reader.support import MODEL, SITE, manifest, nth_run, profile, smoke

OLD, NEW = nth_run(0), nth_run(1)


@pytest.fixture
def meanwhile(monkeypatch):
    """Runs an action in place of the reader's pause, and lists the pauses asked for."""

    def arrange(action=lambda: None):
        pauses = []
        clock = type("Clock", (), {"sleep": lambda s: (pauses.append(s), action())})
        monkeypatch.setattr(reader_module, "time", clock)
        return pauses

    return arrange


def asked(server):
    return sorted(request.path.rpartition("/")[2] for request in server.requests)


def test_a_whole_pair_costs_two_requests_or_one_with_the_manifest_in_hand(tree, server, web):
    tree.publish(profile())
    pair = web.profile(MODEL, SITE)
    assert web.profile(MODEL, SITE, manifest=pair.manifest) == pair
    assert asked(server) == ["hill.json", "hill.json", "manifest.json"]


def test_a_pair_torn_by_a_publish_is_whole_after_one_pause(tree, meanwhile):
    tree.publish(profile(OLD))
    tree.put("gfs/sites/hill.json", profile(NEW))
    pauses = meanwhile(lambda: tree.put("gfs/manifest.json", manifest(NEW)))
    pair = Reader(tree.root).profile(MODEL, SITE)
    assert (pair.stale, pair.manifest.reference_time, pauses) == (False, NEW, [1.5])


@pytest.mark.parametrize("document", [profile(OLD), profile(nth_run(2)), profile(NEW, model="nam")])
def test_a_pair_that_stays_torn_is_given_as_stale_after_one_retry(tree, server, web, document):
    tree.publish(profile(NEW))
    tree.put("gfs/sites/hill.json", document)
    pair = web.profile(MODEL, SITE)
    assert pair.stale
    assert pair.document.model == document["model"]
    assert asked(server) == ["hill.json", "hill.json", "manifest.json", "manifest.json"]


@pytest.mark.parametrize("name", ["gfs/manifest.json", "gfs/sites/hill.json"])
def test_a_file_that_vanishes_before_the_retry_leaves_the_first_pair(tree, disk, meanwhile, name):
    tree.publish(profile(NEW))
    tree.put("gfs/sites/hill.json", profile(OLD))
    meanwhile((tree.root / name).unlink)
    pair = disk.profile(MODEL, SITE)
    assert (pair.stale, pair.document.run.reference_time) == (True, OLD)


def test_a_rebuild_of_the_same_run_is_not_torn(tree, disk):
    tree.publish(profile(built_after_hours=9))
    assert not disk.profile(MODEL, SITE).stale


def test_smoke_is_paired_in_the_same_way(tree, disk):
    tree.publish(smoke(OLD))
    assert not disk.smoke("raqdps", SITE).stale
    tree.put("raqdps/sites/hill.json", smoke(NEW))
    pair = disk.smoke("raqdps", SITE)
    assert (pair.stale, pair.document.hours[0].pm25_ugm3) == (True, 12.5)


def test_a_set_fetches_again_only_what_disagrees_with_the_new_manifest(
    tree, server, web, meanwhile
):
    tree.publish(profile(OLD), profile(OLD, "dale"))
    tree.put("gfs/sites/hill.json", profile(NEW))
    meanwhile(lambda: tree.publish(profile(NEW), profile(NEW, "dale")))
    found = web.profiles(MODEL)
    assert [each.run.reference_time for each in found.documents.values()] == [NEW, NEW]
    assert asked(server) == ["dale.json"] * 2 + ["hill.json"] + ["manifest.json"] * 2


def test_a_set_that_stays_mixed_is_syncing_and_holds_no_data(tree, disk):
    tree.publish(profile(OLD), profile(OLD, "dale"))
    tree.put("gfs/sites/hill.json", profile(NEW))
    found = disk.profiles(MODEL)
    assert (found.syncing, found.documents) == (True, {})
    assert list(disk.profiles(MODEL, "dale").documents) == ["dale"]


def test_a_document_that_the_manifest_no_longer_lists_does_not_hold_up_the_set(tree, disk):
    tree.publish(profile(OLD), profile(OLD, "dale"))
    tree.publish(profile(NEW))
    assert list(disk.profiles(MODEL).documents) == [SITE]


def test_a_set_names_each_miss_and_keeps_the_rest(tree, disk):
    tree.publish(profile(), profile(site="dale"))
    tree.put("gfs/sites/dale.json", b"{")
    found = disk.profiles(MODEL, [SITE, "dale", "moor", SITE])
    assert list(found.documents) == [SITE]
    kinds = {site: type(miss) for site, miss in found.misses.items()}
    assert kinds == {"dale": InvalidError, "moor": AbsentError}


def test_a_site_that_cannot_be_reached_is_never_a_miss(tree, server, web):
    tree.publish(profile(), profile(site="dale"))
    server.inject(faults.status(500), "dale")
    with pytest.raises(UnreachableError, match="dale"):
        web.profiles(MODEL)
