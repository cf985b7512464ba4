import errno
import sqlite3
import zipfile
from contextlib import closing
from datetime import date, timedelta

import pytest
from scipy import stats

from sondecast.flights.igc import LIMIT_BYTES
from sondecast.flights.scores import Pair, score_tables
from tests.flights.support import NOON, igc


def test_files_folders_and_zips_are_imported_once_and_keep_no_name(season):
    (season.logs / "Secret Pilot.IGC").write_text(igc())
    (season.logs / "notes.txt").write_text("not a flight")
    with zipfile.ZipFile(season.logs / "more.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a/again.igc", igc().replace("\r\n", "\n"))
        archive.writestr("a/elsewhere.igc", igc(place=(47, 9), start=NOON + timedelta(days=1)))
        archive.writestr("__MACOSX/a/._again.igc", b"\0\5")
    assert season.run("import", season.logs).startswith(
        "Added 2 flights from 3 files. Already here: 1."
    )
    assert season.run("import", season.logs).startswith("Added 0 flights")
    first, second = season.listed()
    assert (first["takeoffAt"][:15], first["launch"], second["launch"]) == (
        "2026-07-15T10:0",
        "hill",
        None,
    )
    assert first.keys() >= {"landingAt", "topM", "climbs"}
    assert first["climbs"][0].keys() >= {"at", "baseM", "topM", "meanMps"}
    assert not any(b"Secret" in it.read_bytes() for it in (season.folder / "state").glob("fl*"))

    with (season.folder / "launches.csv").open("a") as launches:
        launches.write("Later,47.01,9,1100\n")
    assert season.listed()[1]["launch"] == "later"


def test_a_bad_file_costs_only_itself_and_one_past_the_limit_is_refused(season):
    (season.logs / "good.igc").write_text(igc())
    (season.logs / "broken.zip").write_bytes(b"PK\x03\x04")
    with (season.logs / "huge.igc").open("wb") as file:
        file.truncate(100 * LIMIT_BYTES)
    with zipfile.ZipFile(season.logs / "bomb.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("bomb.igc", bytes(LIMIT_BYTES + 1))
    said = season.run("import", season.logs, season.folder / "absent.igc", exits=1)
    for cause in ("archive is damaged", "limit of 16 MiB", "bomb.igc: it is over", "no such file"):
        assert cause in said
    assert len(season.listed()) == 1


def test_an_archive_that_may_not_be_read_costs_only_itself(season, monkeypatch):
    def forbidden(path):  # File modes do not stop root.
        raise PermissionError(errno.EACCES, "Permission denied", str(path))

    (season.logs / "good.igc").write_text(igc())
    (season.logs / "private.zip").touch()
    monkeypatch.setattr(zipfile, "ZipFile", forbidden)
    assert "private.zip" in season.run("import", season.logs, exits=1)
    assert len(season.listed()) == 1


def test_removing_takes_only_the_chosen_flights(season):
    season.fly(3)
    season.run("import", season.logs)
    first, _, third = season.listed()
    season.run("remove", exits=2)
    assert "there is no flight" in season.run("remove", first["id"], "nonsense", exits=1)
    season.run("remove", first["id"])
    season.run("remove", "--site", "hill", "--day", "2026-07-04")
    assert season.listed() == [third]
    assert season.run("remove", "--all") == "Removed 1 flight.\n"


def test_flights_of_a_newer_format_are_refused(season):
    season.fly(1)
    season.run("import", season.logs)
    with closing(sqlite3.connect(season.folder / "state/flights.sqlite")) as database, database:
        database.execute("UPDATE sondecast_flights_about SET version = 2")
    assert "a newer Sondecast" in season.run("list", exits=1)


@pytest.mark.exhaustive
def test_flights_are_kept_in_postgresql_too(season, cluster):
    with (season.folder / "sondecast.toml").open("a") as settings:
        settings.write(f'database = "{cluster.new_database()}"\n')
    season.fly(2)
    assert season.skill()["byModel"][0]["days"] == 2
    assert season.run("remove", "--site", "hill") == "Removed 2 flights.\n"


def holds(estimate, value):
    return estimate["low"] <= value <= estimate["high"]


def test_a_planted_bias_is_found_within_its_interval_and_grows_with_the_lead(season):
    season.fly(20, top_bias_m=250, climb_bias_mps=-0.4)
    skill = season.skill()
    (score,) = skill["byLaunch"]
    top, climb = score["topM"], score["climbMps"]
    assert (score["launch"], score["days"], top["isClear"], climb["isClear"]) == (
        "hill",
        20,
        True,
        True,
    )
    assert holds(top["bias"], 250)
    assert holds(climb["bias"], -0.4)
    near, far = skill["byLead"]
    assert (near["leadHours"], far["leadHours"]) == ([0, 24], [24, 48])
    assert holds(far["topM"]["bias"], 550)
    said = " ".join(season.run("skill").split())
    assert "Hill: On 20 flown days, GFS’s top of lift was about 2" in said
    assert "Pilots choose their days" in said


def test_with_no_bias_none_is_claimed_and_the_forecast_beats_the_usual_day(season):
    season.fly(20)
    (score,) = season.skill()["byLaunch"]
    for errors in (score["topM"], score["climbMps"]):
        assert holds(errors["bias"], 0)
        assert not errors["isClear"]
        assert errors["error"]["high"] < errors["baselineError"]["value"]
    assert "flown days," not in season.run("skill")


def test_a_few_days_claim_nothing_however_far_out_they_are(season):
    season.fly(4, top_bias_m=500)
    assert not season.skill()["byLaunch"][0]["topM"]["isClear"]
    assert "too few flights" in season.run("skill")


def test_days_that_were_flown_but_called_bad_are_counted_and_so_are_those_left_out(season):
    season.fly(3)
    season.fly(1, precipitationMmHr=1)
    (season.logs / "old.igc").write_text(igc(start=NOON.replace(year=2020)))
    (season.logs / "away.igc").write_text(igc(place=(47, 9)))
    (season.logs / "glide.igc").write_text(igc([(60, 0, 0, 0), (400, 10, 0, -1)]))
    skill = season.skill()
    assert skill["unscored"] == {"noLaunch": 1, "noClimb": 1, "noForecast": 1}
    bad, wilson = (
        skill["byModel"][0]["calledBad"],
        stats.binomtest(1, 4).proportion_ci(method="wilson"),
    )
    assert (bad["of"], bad["forHazards"], bad["forNoThermals"]) == (4, 1, 0)
    assert [*bad["share"].values()] == pytest.approx([0.25, *wilson], abs=0.001)


def pairs(misses_m, launch="hill"):
    days = (date(2026, 1, 1) + timedelta(days=n) for n in range(len(misses_m)))
    return [
        Pair("gfs", launch, day, 0, 1, {"top": 2000 + miss}, {"top": 2000}, {}, "good")
        for day, miss in zip(days, misses_m, strict=True)
    ]


def test_the_interval_is_students_and_launches_that_share_a_day_do_not_narrow_it():
    misses_m = [120, -40, 310, 80, 200]
    expected = stats.ttest_1samp(misses_m, 0).confidence_interval()
    bias = score_tables(pairs(misses_m) + pairs(misses_m, "dale"))[0][0].top_m.bias
    assert (bias.low, bias.high) == pytest.approx(tuple(expected), abs=0.01)


def test_chance_alone_is_called_a_clear_bias_at_about_one_launch_in_a_hundred():
    noise_m = stats.norm(0, 400).rvs((500, 12), random_state=1)
    launches = [pair for n, misses in enumerate(noise_m.tolist()) for pair in pairs(misses, f"{n}")]
    assert sum(it.top_m.is_clear for it in score_tables(launches)[2]) <= 10
