import pytest

from sondecast.standin import Server, faults
from tests.backfill.support import DUCT, FAIR, Club
from tests.builds.rig import unmarked


@pytest.fixture
def real(club):
    """The same club, on a mirror whose replies do not say that they are made up."""

    with Server(lambda host, path: unmarked(club.server.resolve(host, path))) as server:
        server.is_stand_in = False
        yield Club(club.folder, server)


def test_a_rehearsal_leaves_a_real_logbook_as_it_is(club, real):
    club.log(FAIR)
    real.enrich("iemre")
    before = club.findings()
    # The stand-in's "nothing" has no mark, and is as made up as the rest.
    club.server.inject(faults.absent, "n0q")
    assert "this logbook has real weather" in club.enrich("radar", flags=["--again"], exits=1)
    assert club.findings() == before


def test_made_up_files_from_any_other_mirror_are_refused_too(club, real):
    club.log(FAIR)
    real.enrich("iemre")
    before = club.findings()
    with Server(club.server.resolve) as cache:
        cache.is_stand_in = False
        assert "has real weather" in Club(club.folder, cache).enrich("weather", exits=1)
    assert club.findings() == before


def test_real_weather_clears_away_a_whole_rehearsal(club, real):
    club.log(FAIR, DUCT)
    club.enrich("terrain", "weather", "iemre")
    assert club.labels()["Q1DUC"] == "duct"
    assert "SYNTHETIC" not in real.enrich("iemre")
    found = {key: it.data["synthetic"] for key, it in club.findings().items() if it.data}
    assert found == {("Q1FAI", "iemre"): False, ("Q1DUC", "iemre"): False}
    assert club.labels() == {"Q1FAI": None, "Q1DUC": None}


def test_a_run_with_no_mirror_clears_it_away_before_asking_anything(club):
    club.log(FAIR)
    club.enrich("iemre")
    club.command("enrich", "--source", "mechanism")
    assert ("Q1FAI", "iemre") not in club.findings()
