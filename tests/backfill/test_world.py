"""Contacts outside HRRR are explained by the operator's map, or else by GFS's archive."""

import re
from datetime import UTC, datetime

import pytest
from click.testing import CliRunner

from sondecast.cli import sondecast
from sondecast.clock import HOUR
from sondecast.contacts.contact import phrases_of
from sondecast.feeds.dwd import CREDIT
from sondecast.language import speaking
from sondecast.standin import Area, Server, StandIn
from tests.backfill.support import FAIR, Club

BERLIN = "1.2G CW 2026-08-12 1310 Q1AAA JO62QM Q1BER JO61KS"
RUN = datetime(2026, 8, 12, 12, tzinfo=UTC)


@pytest.fixture
def abroad(tmp_path, short_pauses):
    with Server(StandIn(Area(12.7, 51.7, 13.5, 52.6), RUN + 8 * HOUR).resolve) as server:
        yield Club(tmp_path, server)


def test_gfs_explains_a_contact_in_europe_and_gives_no_loss_for_a_duct(abroad):
    abroad.log(BERLIN, FAIR.replace("08-16", "08-15"))
    abroad.enrich("world")
    air = abroad.record("Q1BER", "world")
    assert (air.model, air.levels, air.reference_time) == ("GFS", "pressure", RUN)
    assert abroad.findings()["Q1FAI", "world"].detail == "not asked: HRRR has the path"
    assert not abroad.asked("20240815")
    abroad.enrich("terrain")
    why = abroad.record("Q1BER", "mechanism")
    assert (why.model, "duct" in why.losses_db) == ("GFS", False)
    assert "GFS's pressure levels are too far apart to show most ducts." in why.evidence


def test_an_hour_that_is_on_the_map_costs_no_download_and_carries_its_credit(abroad):
    flags = f"--model icon-d2 --hours 1 --bounds 12.7,51.7,13.5,52.6 --reference-time {RUN:%FT%RZ}"
    places = "--config", str(abroad.settings), "--mirror", abroad.server.url
    assert CliRunner().invoke(sondecast, ["propagation", *flags.split(), *places]).exit_code == 0
    abroad.log(BERLIN)
    abroad.enrich("world", "terrain")
    why = abroad.record("Q1BER", "mechanism")
    assert (why.model, abroad.record("Q1BER", "world").levels) == ("ICON-D2", "native")
    assert why.evidence[-1] == f"{CREDIT.text} ({CREDIT.licence_url})."
    with speaking("de"):
        assert str(phrases_of(abroad.findings()["Q1BER", "mechanism"])[-1]).startswith("Quelle: ")
    assert not abroad.asked("gfs")
    path = ["path", "JO62qm", "JO61ks", "--now", "2026-08-12T13:10Z", *places]
    assert CliRunner().invoke(sondecast, path).stdout.count(CREDIT.licence_url) == 1


def test_a_dry_run_lists_only_the_archives_that_have_the_path(abroad):
    abroad.log(BERLIN)
    said = abroad.enrich(flags=["--dry-run"])
    assert re.findall(r"(?m)^(\w+) .* MiB", said) == ["world"]
    assert re.findall(r"(?m)^([a-z]+) ", said) == ["world", "weather", "terrain"]
    abroad.enrich("hrrr", "iemre", "radar")
    assert not abroad.server.requests


def test_a_contact_from_before_gfs_s_archive_says_so_and_cannot_test_the_score(abroad):
    abroad.log(BERLIN.replace("2026", "2016"))
    assert "MiB" not in abroad.enrich(flags=["--dry-run"])
    abroad.enrich("hrrr", "terrain")
    assert "GFS's archive begins only on 2021" in abroad.record("Q1BER", "mechanism").evidence[0]
    assert "outside the US, April 2021" in abroad.command("skill", exits=1).output


def test_the_score_of_a_path_in_europe_is_tested_on_gfs_alone(abroad):
    abroad.log(BERLIN)
    report = abroad.skill("--others=1")
    assert (report["overall"]["cases"], report["overall"]["comparisons"]) == (1, 1)
    assert "GFS, which misses thin ducts" in report["caveats"][-1]
    assert abroad.asked("gfs.20260809/12")
    assert not abroad.asked("hrrr")
