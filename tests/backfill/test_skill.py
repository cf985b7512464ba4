from datetime import UTC, datetime

import pytest

from sondecast.contacts.skill import Case, rank_cases
from sondecast.physics.intervals import wilson_interval
from sondecast.standin import faults
from tests.backfill.support import DUCT, SIGHT

DAYS = [DUCT.replace("08-16", f"08-{day:02}") for day in (6, 11, 16)]
unmarked = faults.edited(lambda file: file.replace(b"sondecast synthetic", b"-" * 19))


@pytest.mark.parametrize(
    ("hits", "count", "interval"),
    [(81, 263, (0.2553, 0.3662)), (15, 148, (0.0624, 0.1605)), (0, 20, (0, 0.1611))],
)
def test_the_interval_is_wilsons_as_newcombe_tabulates_it(hits, count, interval):
    assert wilson_interval(hits / count, count) == pytest.approx(interval, abs=1e-4)


def test_a_tie_counts_half_and_a_busy_day_counts_once():
    busy = [Case(datetime(2024, 8, 17, tzinfo=UTC), 90, [10, 20])] * 99
    ranking = rank_cases([*busy, Case(datetime(2024, 9, 1, tzinfo=UTC), 40, [40, 50])], False)
    assert ranking.rank == (1 + 0.25) / 2
    assert ranking.interval[0] < 0.5 < ranking.interval[1]


def test_synthetic_weather_gives_a_sample_size_but_no_figure(club):
    other_log = "10G CW 2024-08-16 0605 Q1DUC EL29MF Q1AAA EL18NA"
    club.log(DUCT, other_log, SIGHT)
    report = club.skill("--others=2")
    assert report["synthetic"]
    counts = {"cases": 1, "hours": 1, "days": 1, "comparisons": 2}
    assert report["overall"].pop("path") == {"cases": 1, "days": 1} | dict.fromkeys(
        ("rank", "interval", "contactLossDb", "otherLossDb")
    )
    assert report["overall"] == counts | dict.fromkeys(
        ("rank", "interval", "contactScore", "otherScore")
    )
    days = {path[path.index("2024") :][:8] for path, _ in club.asked("t06z.wrfnatf00")}
    assert days == {"20240813", "20240816", "20240819"}

    club.server.requests.clear()
    text = club.command("skill", "--others=2", "--mirror", club.server.url).stdout
    assert "SYNTHETIC" in text
    assert "A log holds only successes" in text
    assert not club.server.requests, "the scores were kept"


def test_contacts_made_in_a_duct_outrank_hours_without_one(club):
    club.server.inject(unmarked, "grib2$")
    club.server.inject(faults.absent, "copernicus")  # Made-up hills would withhold the figures.
    # Three days before each of these, the front was over the path, and there was no duct.
    club.log(*(DUCT.replace("08-16 0604", f"08-{day:02} 1200") for day in (15, 20)))
    overall = club.skill("--others=1")["overall"]
    assert (overall["cases"], overall["days"], overall["rank"]) == (2, 2, 1)
    assert overall["contactScore"] > overall["otherScore"] + 10
    assert overall["interval"][0] < 0.5, "two days prove nothing"
    path = overall["path"]
    assert (path["cases"], path["rank"]) == (2, 1)
    assert path["contactLossDb"] < path["otherLossDb"] - 20
    said = club.command("skill", "--others=1", "--mirror", club.server.url).stdout
    assert f"{path['contactLossDb']:.0f}, against {path['otherLossDb']:.0f}" in said


def test_an_hour_that_the_archive_lacks_is_left_out_and_an_outage_is_an_error(club):
    club.log(DUCT)
    club.server.inject(faults.status(503), "20240819")
    assert (
        "error:" in club.command("skill", "--others=2", "--mirror", club.server.url, exits=1).output
    )
    club.server.heal()
    club.server.inject(faults.absent, "20240819")
    assert club.skill("--others=2")["overall"]["comparisons"] == 1


def test_a_contact_is_tested_though_the_other_stations_record_of_it_has_no_path(club):
    club.log("10G CW 2024-08-16 0603 Q1DUC EL29MF Q1AAA", DUCT)
    assert all(contact.twin_id for contact in club.contacts().values())
    assert club.command("skill", "--dry-run").stdout.startswith("Taking 1 of 1 hour")


def test_a_dry_run_sizes_the_download_and_a_log_with_nothing_to_test_says_why(club):
    club.log(*DAYS)
    said = club.command("skill", "--dry-run", "--max-hours=2", "--others=1").stdout
    assert said.startswith("Taking 2 of 3 hours with contacts, and 2 others: about 279 MiB")
    assert "error: no contact can be tested" in club.command("skill", "--band=2m", exits=1).output
