import json
import re
import socket
import tomllib
import zipfile
from dataclasses import replace
from datetime import date
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from sondecast import grib
from sondecast.cli import sondecast
from sondecast.config import Config
from sondecast.config.file import load_config
from sondecast.feeds import MODEL_FEEDS
from sondecast.feeds.overrides import configured_feeds
from sondecast.harvest.plan import covers
from sondecast.harvest.readings import Points
from sondecast.jobs.service import _soaring_mib, _warn_of_budgets
from sondecast.sites import Site
from sondecast.sites.files import read_sites
from sondecast.soaring.build import offers
from sondecast.soaring.build.offers import offer_of
from sondecast.soaring.build.thrift import thrifty_schedules
from sondecast.standin import Server, StandIn
from tests.reference import CORPUS, needs_reference_data

DUNDEE = "Dundee,49.29,-117.18,"
TEXAS = "Packsaddle,30.61,-98.51,"
YUKON = "Sima,60.6,-135.06,"
MEXICO = "El Peñón,19.06,-100.09,"
ANDES = "Vizcachas,-33.6,-70.5,"


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments):
    return CliRunner().invoke(sondecast, arguments, catch_exceptions=False)


def init(rows, *arguments, name="club.csv"):
    Path(name).write_text("\n".join(["name,lat,lon,height (m)", *rows]), encoding="utf-8")
    return run("init", name, *arguments)


def written():
    return tomllib.loads(Path("sondecast.toml").read_text(encoding="utf-8"))


def gib_a_day(text, slug):
    size, unit = re.search(rf" {slug} +([\d.]+) ([MG])iB a day", text).groups()
    return float(size) / (1024 if unit == "M" else 1)


@pytest.mark.parametrize(
    ("rows", "models"),
    [
        ([DUNDEE], ["hrdps-continental", "gfs"]),
        ([TEXAS], ["hrrr-conus", "gfs"]),
        ([TEXAS, YUKON], ["hrdps-continental", "hrrr-conus", "gfs"]),
        ([ANDES], ["gdps", "gfs"]),
    ],
)
def test_each_launch_gets_its_finest_established_model_and_the_longest_range(rows, models):
    assert init(rows).exit_code == 0
    assert written()["soaring"]["models"] == models


def test_settings_that_name_no_models_keep_the_ones_that_they_had():
    init(["Fiesch,46.4,8.1,", ANDES])
    assert written()["soaring"]["models"] == ["icon-d2", "gdps", "gfs"]
    assert [*_soaring_mib(Config(sites="club.csv"))] == ["gdps", "gfs"]


def test_a_bare_build_works_afterwards_on_the_picked_launches():
    result = init([DUNDEE, "Erie,49.2,-117.41,"], "--pick", "dun*", "--output", "public/wx")
    assert "sondecast build" in result.stdout
    with Server(StandIn().resolve) as server:
        assert run("build", "--mirror", server.url, "--max-steps", "1").exit_code == 0
    for model in ("hrdps-continental", "gfs"):
        assert [path.name for path in Path("public/wx", model, "sites").iterdir()] == [
            "dundee.json"
        ]


def test_it_needs_no_network(monkeypatch):
    monkeypatch.setattr(socket, "socket", None)
    assert init([DUNDEE], "--all", "--propagation").exit_code == 0


def test_the_costs_are_near_the_measured_ones():
    screen = init([DUNDEE]).stdout
    # Whole runs were measured at 4.6 and 14 GiB, and a launch needs 7% of an RDPS message.
    assert 0.07 < gib_a_day(screen, "rdps") / (4 * 4.6) < 0.12
    assert gib_a_day(screen, "geps") == pytest.approx(2 * 14, rel=0.15)
    parts = gib_a_day(screen, "hrdps-continental") + gib_a_day(screen, "gfs")
    assert gib_a_day(screen, "about") == pytest.approx(parts, rel=0.05)


@pytest.mark.parametrize(
    ("rows", "morning_run"),
    # GFS takes 6 hours. The sun's 06:30 is 14:19 UTC at Dundee, 20:27 at Manilla, 18:30 on 180°.
    [([DUNDEE], 6), (["Manilla,-30.68,150.65,"], 12), (["A,-17,179,", "B,-17,-179,"], 12)],
)
def test_the_schedule_has_the_run_that_is_newest_in_the_local_morning(rows, morning_run):
    init(rows, "--model", "gfs")
    schedule = written()["soaring"]["schedule"]["gfs"]
    assert morning_run in schedule["runs"]
    assert {*schedule.pop("runs")} <= {morning_run, (morning_run + 12) % 24}
    assert schedule == {"last_hour": 168, "hours": "daylight", "fields": "essential"}


@pytest.mark.parametrize(
    ("field_mib", "runs", "last_hour"),
    [(0.02, (3, 15), 72), (0.125, (3, 15), 48), (0.17, (3,), 72), (1, (3,), 48)],
)
def test_a_new_model_gets_the_schedule_that_its_declared_cost_affords(
    monkeypatch, field_mib, runs, last_hour
):
    monkeypatch.setattr(offers, "run_mib", lambda *given: given[-1] * 50 * field_mib)
    gfs, alps = MODEL_FEEDS["gfs"], [Site("a", "A", 46.4, 8.1, "Europe/Zurich")]
    hours = {"run_hours": tuple(range(0, 24, 3)), "forecast_hours": tuple(range(1, 79))}
    new = replace(gfs, slug="new", grid_km=7, lag_hours=2.5, field_mib=field_mib, **hours)
    schedule = thrifty_schedules([offer_of(new, alps), offer_of(gfs, alps)])["new"]
    assert (schedule.runs, schedule.last_hour) == (runs, last_hour)


def test_all_takes_only_live_feeds_that_cover_a_launch():
    init(["Manilla,-30.68,150.65,"], "--all")
    assert written()["soaring"]["models"] == ["gdps", "gfs", "geps", "goes18-dsr", "goes18-aod"]
    result = init([TEXAS], "--all", "--force")
    assert "rrfs" in written()["soaring"]["models"]
    assert not re.search(r"\bnam\b|hrdps-west", result.output + str(written()))


def test_the_service_warns_of_a_request_budget_only_when_models_have_no_schedules(caplog):
    init([DUNDEE], "--all")
    config = load_config(Path("sondecast.toml"))
    _warn_of_budgets([configured_feeds(config)[slug] for slug in config.soaring.models])
    assert not caplog.text
    _warn_of_budgets([configured_feeds(Config())[slug] for slug in config.soaring.models])
    assert "of the 86,400 requests that ECCC allows" in caplog.text


MERKUR, SIGNES, TROMSO = "Merkur,48.76,8.28,645", "Signes,43.27,5.83,", "Fløya,69.62,19,"
AIGUILLE = "Aiguille du Midi,45.88,6.89,3700"
slow = partial(pytest.param, marks=pytest.mark.exhaustive)


@pytest.mark.parametrize(
    ("rows", "runs_a_day"),
    [
        ([MERKUR], {"icon-d2": 2}),
        (["Piedrahíta,40.42,-5.3,"], {"icon-eu": 2}),
        ([MERKUR, SIGNES], {"icon-d2": 1, "icon-eu": 1}),
        ([AIGUILLE, TROMSO], {"icon-d2": 1, "icon-eu": 1}),
        (["Izaña,28.3,-16.5,2200"], {"gdps": 2}),
        slow([AIGUILLE], {"icon-d2": 2}),
        slow(["On the masked rim,43.62,8,"], {"icon-eu": 1}),
        slow(["Úlfarsfell,64.15,-21.71,"], {"icon-eu": 1}),
        slow([TROMSO], {"icon-eu": 1}),
        slow(["Babadağ,36.53,29.18,1900"], {"icon-eu": 2}),
        slow(["Ağrı,39.7,44.3,"], {"icon-eu": 1}),
        slow([MERKUR, SIGNES, TEXAS], {"icon-d2": 1, "hrrr-conus": 1, "icon-eu": 1}),
    ],
)
def test_a_club_in_europe_gets_its_finest_icon_and_gfs_within_6_gib_a_day(rows, runs_a_day):
    assert init(rows).stderr == ""
    config = load_config(Path("sondecast.toml"))
    assert config.soaring.models == (*runs_a_day, "gfs")
    schedules, feeds = config.soaring.schedule, configured_feeds(config)
    assert {slug: len(schedules[slug].runs) for slug in runs_a_day} == runs_a_day
    sites, june = read_sites(Path("club.csv")), date(2027, 6, 21)
    assert sum(offer_of(feeds[slug], sites, june).mib_a_day for slug in schedules) < 6 * 1024
    if (europe := schedules.get("icon-eu")) and europe.last_hour > 51:
        assert {*europe.runs} <= {0, 6, 12, 18}


def test_icon_eu_s_short_runs_are_told_apart_and_never_taken_for_a_long_schedule():
    # Here the run of 03 UTC, which ends at hour 51, is the newest in the morning.
    init(["Úlfarsfell,64.15,-21.71,"], "--model", "icon-eu")
    schedule = written()["soaring"]["schedule"]["icon-eu"]
    assert (schedule["runs"], schedule["last_hour"]) == ([0], 120)
    runs = "[0, 6, 12, 18], to hour 120, and at [3, 9, 15, 21], to hour 51"
    assert runs in Path("sondecast.toml").read_text()


def test_a_dry_run_tells_what_a_changed_schedule_comes_to():
    whole = gib_a_day(init([MERKUR]).stdout, "icon-d2")
    path = Path("sondecast.toml")
    path.write_text(path.read_text().replace("runs = [3, 15]", "runs = [3]"))
    said = run("build", "--dry-run", "--mirror", ".").stdout
    assert gib_a_day(said, "about") == pytest.approx(whole / 2, abs=0.1)


def test_launches_that_a_chosen_model_does_not_cover_are_named():
    result = init([TEXAS, MEXICO], "--model", "HRRR-conus", "--model", "hrrr-conus")
    assert written()["soaring"]["models"] == ["hrrr-conus"]
    assert result.stderr == "warning: hrrr-conus does not cover El Peñón\n"


@pytest.mark.parametrize(("height", "top_hpa"), [("", 600), (900, 600), (2600, 500), (5000, 400)])
def test_the_column_is_raised_over_high_launches(height, top_hpa):
    init([f"{DUNDEE}{height}", f"{TEXAS}300"])
    assert written()["soaring"]["column_top_hpa"] == top_hpa


def test_the_map_is_off_unless_asked_for():
    init([TEXAS])
    assert written()["propagation"] == {"enabled": False, "every_hours": 6}


def test_the_map_surrounds_the_launches_that_hrrr_covers_and_stops_at_its_edge():
    result = init([DUNDEE, ANDES], "--propagation")
    west, south, east, north = written()["propagation"]["bounds"]
    assert -125 < west < -119 < -115 < east < -110
    assert 44 < south < 47.5 < 51 < north <= 52
    assert "map does not cover Vizcachas" in result.stderr
    assert "`sondecast propagation` builds it" in result.stdout


def test_a_map_of_launches_outside_hrrr_surrounds_them_and_comes_from_gfs():
    assert "but it misses thin ducts" in init([ANDES], "--propagation").stdout
    west, south, east, north = written()["propagation"]["bounds"]
    assert west < -75 < -66 < east
    assert south < -37 < -29 < north


def test_an_existing_file_is_replaced_only_by_force():
    Path("sondecast.toml").write_text("not even TOML")
    result = init([TEXAS])
    assert (result.exit_code, Path("sondecast.toml").read_text()) == (1, "not even TOML")
    assert "--force" in result.stderr
    assert init([TEXAS], "--force").exit_code == 0
    assert written()["sites"] == "club.csv"


def test_the_user_s_text_stays_text():
    name, output = 'it\'s "our" #1 \\ 🪂.csv', 'C:\\new" # \x7f'
    pattern = '[!"\n\\]*'
    result = init(
        ['"A ""b""\n[jobs]",49.29,-117.18,'], "--output", output, "--pick", pattern, name=name
    )
    assert result.exit_code == 0
    document = written()
    assert (document["sites"], document["output"]) == (name, output)
    assert document["soaring"]["pick"] == [pattern]
    assert "jobs" not in document
    assert run("build", "--dry-run", "--mirror", ".").exit_code == 0


def test_the_commented_example_works_once_uncommented():
    init([DUNDEE])
    path = Path("sondecast.toml")
    path.write_text(re.sub(r"(?m)^# (\[launches|height|wind|max_)", r"\1", path.read_text()))
    assert set(written()["launches"]["dundee"]) == {
        "height",
        "wind",
        "max_wind",
        "max_gust",
        "max_wind_aloft",
    }
    assert run("build", "--dry-run", "--mirror", ".").exit_code == 0


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["--model", "nam"], 1, "use rrfs"),
        (["--model", "hrr"], 1, "did you mean hrrr-conus"),
        (["--model", "hrrr-conus"], 1, "choose from gdps, gfs"),
        (["--pick", "nowhere"], 1, "no waypoint matches"),
        (["--output", "s3://club/wx"], 1, "must be a folder"),
        (["--output", "club.csv"], 1, "must be a folder"),
        (["--output", "a\nb"], 1, "control character"),
        (["--output", "caf\udce9"], 1, "not UTF-8"),
        (["--sites", "club.csv"], 2, "once"),
        (["--all", "--model", "gfs"], 2, "not both"),
    ],
)
def test_what_could_not_be_built_is_refused_and_nothing_is_written(arguments, code, words):
    result = init([ANDES], *arguments)
    assert result.exit_code == code
    assert words in result.stderr
    assert not Path("sondecast.toml").exists()


def test_with_no_list_named_it_reads_sites_json_or_says_what_to_give():
    assert "Name a CSV" in run("init").stderr
    site = {"slug": "a", "name": "A", "latitude": 30, "longitude": -98, "timeZone": "UTC"}
    Path("sites.json").write_text(json.dumps({"schemaVersion": 2, "sites": [site]}))
    assert run("init").exit_code == 0


@needs_reference_data
@pytest.mark.parametrize(
    ("slug", "sample"),
    [
        *((slug, f"{slug}-tmp-2m") for slug in ("gdps", "rdps", "hrdps-continental")),
        *((slug, f"{slug}-tmp-2m-m00") for slug in ("geps", "reps")),
        *((slug, "hrrr-tmp-850mb") for slug in ("hrrr-conus", "rrfs")),
        ("gfs", "gfs-tmp-850mb"),
        ("nam", "nam-uv-10m"),
        ("nam-conus-nest", "nam-nest-tmp-bitmap"),
        ("raqdps", "raqdps-pm25-sfc"),
    ],
)
def test_a_declared_domain_covers_what_its_real_grid_does(slug, sample):
    feed = MODEL_FEEDS[slug]
    grid = grib.read((CORPUS / "golden" / f"{sample}.grib2").read_bytes())[0].grid
    real = grid.lattice
    assert (feed.domain.kind, feed.domain.columns) == (grid.kind, real.columns)
    assert feed.domain.rows == real.rows
    # A fifth of a cell either side of each edge, at the corners and the middles, and the globe.
    columns, rows = np.meshgrid(
        *([-0.7, -0.3, n / 2, n - 0.7, n - 0.3] for n in (real.columns, real.rows))
    )
    edges = real.projection.inverse(
        real.first_x + columns.ravel() * real.step_x, real.first_y + rows.ravel() * real.step_y
    )
    globe = np.meshgrid(np.arange(-85.1, 90, 5), np.arange(-179.1, 180, 5))
    lats, lons = (np.append(edge, its) for edge, its in zip(edges, globe, strict=True))
    on_grid = grid.locate(lats, lons).indexes >= 0
    assert on_grid.any()
    assert covers(feed, Points(lats, lons)).tolist() == on_grid.tolist()


@pytest.mark.parametrize(
    "area",
    [("--near", "49.3,-117.2,25"), ("--near", "DN19jh, 20 mi"), ("--bounds", "-118,49,-117,50")],
)
def test_an_area_takes_a_clubs_launches_out_of_a_national_file_and_is_kept(area):
    init([TEXAS, DUNDEE, YUKON], *area)
    assert run("sites").stdout == run("sites", "club.csv", *area).stdout
    assert [it["slug"] for it in json.loads(run("sites", "--json").stdout)["sites"]] == ["dundee"]


@pytest.mark.parametrize(
    "near", ["49.3,-117.2", "-117.2,49.3,25", "49,-117,0", "49,-117,5 kg", "x"]
)
def test_a_near_that_is_no_circle_says_how_to_write_one(near):
    refused = run("sites", "club.csv", "--near", near)
    assert refused.exit_code == 2
    assert "latitude, longitude and km, like 46.68,7.85,40" in refused.stderr


@pytest.mark.parametrize(
    ("rows", "area"),
    [
        # A degree north and south is 111 km, and at 49° that is 1.53° east and west.
        ([DUNDEE], (-119, 48, -115.5, 50.5)),
        ([TEXAS, DUNDEE, "Near,49.6,-116.2,"], (-119, 48, -114.5, 51)),
        (["West,-17,179.8,", "East,-16.8,-179.9,"], (178.5, -18, -178.5, -15.5)),
    ],
)
def test_the_soaring_map_surrounds_the_largest_group_of_launches(rows, area):
    said = init(rows).output
    assert load_config().soaring.map == area
    assert ("It leaves out Packsaddle" in said) == (TEXAS in rows)


def test_the_soaring_map_is_counted_and_can_be_moved_or_left_out():
    def day_mib(*flags):
        assert init([DUNDEE + "1700"], "--force", *flags).exit_code == 0
        return sum(_soaring_mib(load_config()).values())

    alone_mib = day_mib("--no-map")
    assert load_config().soaring.map is None
    assert 1.2 * alone_mib < day_mib() < day_mib("--map=-122,48,-114,52") < 4 * 1024
    refused = init([DUNDEE], "--force", "--model", "hrrr-conus", "--map=5,45,11,48")
    assert "the area lies outside it" in refused.stderr
    assert load_config().soaring.map == (-122, 48, -114, 52)


def test_the_soaring_maps_memory_is_told_as_it_was_measured():
    """``benchmarks.thermals`` takes 460 MiB for this area of ICON-D2."""
    said = init(["Niesen,46.6,7.8,"], "--map=6,45.5,10,48").output
    assert 400 < int(re.search(r"(\d+) MiB of memory, and up to .* of disk", said)[1]) < 550


def test_the_service_chooses_models_for_a_map_with_no_launches():
    Path("sondecast.toml").write_text("[soaring]\nmap = [-100, 29, -97, 32]")
    costs_mib = _soaring_mib(load_config())
    assert [*costs_mib] == ["hrrr-conus", "gfs"]
    assert all(costs_mib.values())


@pytest.mark.parametrize(
    ("typed", "place"),
    [
        ("49.29,-117.18", (49.29, -117.18)),
        ("49.29, -117.18", (49.29, -117.18)),
        ("-33.6 -70.5", (-33.6, -70.5)),
        ("46.4°N,8.1°E", (46.4, 8.1)),
    ],
)
def test_a_position_becomes_a_launch_with_windgrams(typed, place):
    assert "--station=" in run("init", *typed.split(), "--name", 'Big "O", west').stdout
    config = load_config()
    (launch,) = read_sites(Path(config.sites))
    assert (launch.name, launch.latitude, launch.longitude) == ('Big "O", west', *place)
    assert config.soaring.models
    assert (config.propagation.enabled, config.station.place) == (False, None)


def test_a_position_never_replaces_a_launch_list_and_a_wrong_one_writes_nothing():
    assert run("init", "-117.18,49.29").exit_code == 1
    assert not [*Path().iterdir()]
    init([TEXAS], name="launches.csv")
    assert "launches.csv is already here" in run("init", "49.29,-117.18", "--force").stderr
    assert "Packsaddle" in Path("launches.csv").read_text()


def test_github_gets_a_wheel_and_a_workflow_that_is_renewed_only_while_it_is_unedited():
    Path(".gitignore").write_text("notes")
    assert "gh-pages" in init([MERKUR], "--github-pages").stdout
    assert {"notes", "/data/", "/state/"} <= {*Path(".gitignore").read_text().split()}
    (wheel,) = Path(".github").glob("sondecast-*.whl")
    assert b"numba==" in zipfile.ZipFile(wheel).read("sondecast/constraints.txt")
    settings, workflow = written(), Path(".github/workflows/forecast.yml")
    workflow.unlink()
    assert run("init", "--github-pages").exit_code == 0
    assert written() == settings
    workflow.write_text(edited := workflow.read_text().replace("7,37", "7"))
    assert "has been edited" in run("init", "--github-pages").stderr
    assert workflow.read_text() == edited


@pytest.mark.parametrize(
    "settings",
    ['station.place = "JO62qm"', '[[alerts]]\nto = "ntfy://secret"', 'sites = "../club.csv"'],
)
def test_settings_that_are_private_or_lead_out_of_the_folder_are_not_readied_for_github(settings):
    Path("sondecast.toml").write_text(settings)
    assert run("init", "--github-pages").exit_code == 1
    assert not Path(".github").exists()


def test_a_station_keeps_its_bands_and_a_log_is_sent_to_the_right_command():
    Path("may.edi").write_text("[REG1TEST;1]")
    assert "`sondecast contacts import`" in run("init", "may.edi").stderr
    assert run("init", "JO62qm", "--band", "23cm", "--band", "2m").exit_code == 0
    assert [*load_config().station.bands] == ["1.2G", "144"]
