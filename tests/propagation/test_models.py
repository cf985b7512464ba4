"""One map from several models: the finest that has a place and hour shows, and is named."""

import json
import re
from contextlib import chdir

import numpy as np
import pytest
from msgspec.structs import replace

from sondecast.config import Config, MapSettings, Station
from sondecast.config.file import load_config
from sondecast.errors import InputError
from sondecast.jobs.job import HourId, Job, Result, Settings
from sondecast.jobs.seeder import successors
from sondecast.maps.plan import map_plans, plans_of
from sondecast.maps.pruning import prune
from sondecast.maps.store import MapStore
from sondecast.radio.map_kind import PROPAGATION
from sondecast.radio.paths.forecast import weather_along
from sondecast.radio.station import wants_radar
from sondecast.sphere import GreatCircle
from sondecast.standin import Area, Server, StandIn
from sondecast.web.backend import Backend
from sondecast.web.maps import export_maps
from tests.propagation.support import HOUR, MINUTE, RUN, SEA, Clock, Rig, coast, shades_at
from tests.propagation.test_store import tiny_hour

BEYOND = (29.2, -93.2)
FINE = {"model": "hrrr-native", "levels": "native", "cell_km": 3.0}
COARSE = {"model": "gfs", "levels": "pressure", "cell_km": 27.8, "step_hours": 3}
NOW = "--now", (RUN + 1.5 * HOUR).isoformat()


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    """HRRR's hour 1 over the coast, and GFS's hours 0 and 3 over twice as much of it."""
    folder, wide = (
        tmp_path_factory.mktemp("both"),
        StandIn(Area(-96, 28.5, -93, 31), RUN + 30 * HOUR),
    )
    (folder / "sondecast.toml").write_text(
        '[propagation]\nmodels = ["hrrr-native", "gfs"]\nbounds = [-95.5, 29, -93, 30.5]\n'
        "[feeds.gfs]\nbase = 'https://noaa-gfs-bdp-pds.s3.amazonaws.com'"
    )

    def resolve(host, path):
        return (wide if "gfs" in path else coast(-12)).resolve(host, path)

    with Server(resolve) as server, chdir(folder):
        rig = Rig(server, folder)
        rig.sweep("0-3", "--model", "gfs")
        rig.sweep("1", "--model", "hrrr-native")
        yield rig


@pytest.fixture
def store(tmp_path):
    return MapStore(PROPAGATION, tmp_path, Clock(RUN))


def add(store, run_hours, step, model):
    hour, files = tiny_hour(store, RUN + run_hours * HOUR, step)
    assert store.add_hour(replace(hour, **model), files)


def timeline(store):
    return [
        ((it.valid_at - RUN) // HOUR, it.step_hours or 1, [layer.model[0] for layer in it.layers])
        for it in store.manifest().hours
    ]


def models_for(config=None, **settings):
    config = config or Config(propagation=MapSettings(**settings))
    return [plan.model for plan in plans_of(PROPAGATION, config)]


def test_a_long_step_fills_what_the_finer_model_leaves_and_no_time_is_listed_twice(store):
    for step in (0, 3, 6):
        add(store, 0, step, COARSE)
    for step in (0, 1, 3):
        add(store, 0, step, FINE)
    assert timeline(store) == [
        (0, 1, ["h", "g"]),
        (1, 1, ["h", "g"]),
        (2, 1, ["g"]),
        (3, 1, ["h", "g"]),
        (4, 2, ["g"]),
        (6, 3, ["g"]),
    ]
    held = store.manifest().current(RUN + 5.9 * HOUR)
    assert (held.step_at, held.forecast_hour) == (RUN + 3 * HOUR, 3)


def test_a_run_replaces_only_its_own_models_hours(store):
    add(store, 0, 6, COARSE)
    add(store, 0, 6, FINE)
    add(store, 6, 0, COARSE)
    store.clock.now += 10 * MINUTE
    assert prune(store, None).superseded_hours == 1
    layers = store.manifest().hours[0].layers
    assert [it.reference_time for it in layers] == [RUN, RUN + 6 * HOUR]


def test_each_models_newest_run_is_kept_whole_until_all_of_it_is_past(store):
    for step in (0, 24):
        add(store, 0, step, COARSE)
    add(store, 20, 0, FINE)
    assert not prune(store, 0, RUN + 21 * HOUR)
    add(store, 30, 0, FINE)
    assert prune(store, 0, RUN + 31 * HOUR).expired_hours == 3
    assert timeline(store) == [(30, 1, ["h"])]


def test_the_command_prunes_a_model_only_if_the_settings_choose_others(rig):
    add(rig.store, 0, 0, COARSE)
    assert "Nothing to prune" in rig.run("propagation", "--prune").stdout
    (rig.folder / "sondecast.toml").write_text("[propagation]\nmodels = ['hrrr-native']")
    assert "1 hour(s) of models that the settings lack" in rig.run("propagation", "--prune").stdout
    assert rig.hours() == []


def test_the_manifest_names_its_models_and_the_export_has_the_images_of_all(both):
    manifest = json.loads((both.root / "manifest.json").read_text())
    fine, coarse = manifest["models"]
    assert (fine["label"], fine["caveat"], coarse["label"]) == ("HRRR", None, "GFS")
    assert coarse["caveat"] == "thinDucts"
    assert manifest["area"] == [-95.5, 29, -93, 30.5]
    [under] = manifest["hours"][1]["beneath"]
    exported = dict(export_maps(Backend(Config(), "data")))
    assert f"data/propagation/{under['images']['10G']}" in exported


def test_a_place_has_the_finest_model_of_each_hour_and_a_held_step_comes_once(both):
    def steps(place):
        hours = both.conditions(place, RUN + 1.5 * HOUR)["hours"]
        return [
            (it["validAt"][11:13], it.get("stepHours"), it["model"], it["isNow"]) for it in hours
        ]

    assert steps(SEA) == [
        ("12", None, "gfs", False),
        ("13", None, "hrrr-native", True),
        ("14", None, "gfs", False),
        ("15", 3, "gfs", False),
    ]
    assert steps(BEYOND) == [("12", 3, "gfs", True), ("15", 3, "gfs", False)]
    said = both.run("conditions", "{},{}".format(*SEA), *NOW).stdout
    assert "HRRR for Wed 13 UTC" in said
    assert "GFS is read on pressure levels, which are too far apart to show thin ducts." in said


def test_only_a_models_own_levels_give_a_path_its_duct(both):
    def path(to, *more):
        ends = "29.1,-95.4", to
        return both.run(
            "path", *ends, "--mirror", both.server.url, *NOW, "--heights", "80", *more
        ).stdout

    native, coarse, _ = json.loads(path("29.1,-94.5", "--json"))["hours"]
    assert (native["model"], native["ductsKnown"]) == ("hrrr-native", True)
    assert native["lossesDb"]["duct"] is not None
    assert (coarse["model"], coarse["lossesDb"]["duct"], coarse["ductWeight"]) == ("gfs", None, 0)
    assert coarse["rainDb"] is not None

    # The very same duct, had it been found on pressure levels.
    relabelled = replace(both.store.manifest().hours[1], levels="pressure")
    circle = GreatCircle((29.1, -95.4), (29.1, -94.5))
    [sample] = weather_along(both.store, [relabelled], circle, RUN).samples
    assert np.isnan([sample.summary.ducts.top_m, sample.summary.steep_layers.top_m]).all()

    leaving = json.loads(path("29.1,-93.1", "--json"))["hours"][0]
    assert (leaving["coverage"], leaving["ductsKnown"]) == (1, False)
    assert leaving["models"] == pytest.approx({"hrrr-native": 0.5, "gfs": 0.5}, abs=0.1)
    assert "HRRR + GFS" in path("29.1,-93.1")


def test_the_ground_is_downloaded_once_in_a_run(both):
    index = both.server.resolve(
        "noaa-gfs-bdp-pds.s3.amazonaws.com", "/gfs.20260812/12/atmos/gfs.t12z.pgrb2.0p25.f003.idx"
    )
    [offset] = [int(it.split(b":")[1]) for it in index.splitlines() if b":HGT:surface" in it]
    spans = [re.findall(r"\d+", it.range) for it in both.gets("f003") if it.range]
    assert spans
    assert not [span for span in spans if int(span[0]) <= offset + 100 <= int(span[-1])]
    first, later = (both.dataset(both.hours()[n]).ground_m for n in (0, -1))
    assert np.array_equal(first, later)


def test_gfs_is_mapped_across_the_date_line(rig):
    rig.server.resolve = StandIn(Area(178, -20, 183, -16), RUN + 30 * HOUR).resolve
    rig.sweep("3", "--bounds", "179,-19,-178,-17")
    [hour] = rig.hours()
    assert (hour["model"], hour["imageBounds"]) == ("gfs", [179, -19, 182, -17])
    assert rig.dataset(hour).longitude.values[0, [0, -1]].tolist() == [179, -178]
    scores = [
        rig.conditions((-18, lon))["hours"][0]["bands"]["10G"]["score"] for lon in (179.5, -179)
    ]
    legend = json.loads((rig.root / "manifest.json").read_text())["scoreLegend"]
    # The same picture, half a turn away, where the reference projection does not wrap.
    shades = shades_at(
        rig.root / hour["images"]["10G"], [-1, -19, 2, -17], [-18] * 2, [-0.5, 1], legend
    )
    assert shades.tolist() == [
        max(s["lowest"] for s in legend if s["lowest"] <= it) for it in scores
    ]
    assert "longitudes 179.0 to -178.0" in rig.run("conditions", "-18,170", exits=1).stderr
    asked = len(rig.server.requests)
    at = "--now", RUN + 3 * HOUR, "--mirror", rig.server.url
    assert "does not cover" in rig.run("propagation", "--radar", *at).stdout
    assert len(rig.server.requests) == asked


def test_a_model_that_fails_costs_only_itself(rig, monkeypatch):
    monkeypatch.setattr(
        "sondecast.cli.propagation.sweep.newest_run",
        lambda feed, *_: RUN if feed.slug == "gfs" else None,
    )
    result = rig.sweep("3", "--model", "hrrr-native", "--model", "gfs", run=None, exits=1)
    assert "error: hrrr-native failed: no HRRR run" in result.stderr
    assert [hour["model"] for hour in rig.hours()] == ["gfs"]


@pytest.mark.parametrize(
    ("settings", "models"),
    [
        ({}, ["hrrr-native"]),
        ({"bounds": (-106, 25, -88, 40)}, ["hrrr-native"]),
        ({"bounds": (-110, 10, -85, 28)}, ["hrrr-native", "gfs"]),
        ({"bounds": (-8, 36, 2, 43)}, ["icon-eu", "gfs"]),
        ({"bounds": (170, -48, -175, -34)}, ["gfs"]),
        ({"bounds": (140, -40, 150, -30), "models": ("hrrr-native", "GFS")}, ["gfs"]),
    ],
)
def test_the_models_follow_from_the_area(settings, models):
    assert models_for(**settings) == models


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[propagation]\nmodels = ['hrrr']", "did you mean hrrr-native"),
        (
            "[propagation]\nmodels = ['hrrr-native']\nbounds = [140, -40, 150, -30]",
            "gfs would cover",
        ),
        ("[propagation]\nbounds = [20, 40, -10, 60]", "west, south, east, north"),
        ("[propagation.schedule.gfs]\nruns = [3]", r"schedule.gfs\]: GFS has no run at 3 UTC"),
        ("[propagation.schedule.gsf]\nruns = [0]", "unknown model 'gsf'"),
        ("[propagation]\nruns = [0]", r"such as \[propagation.schedule.SLUG\]"),
        ("[propagation.schedule.gfs]\nhours = 'all'", "did you mean step_hours"),
        ("[propagation.schedule]\nruns = [0]", "name the model"),
        ("[station]\nplace = 'JO6'", r"place under \[station\].*not a locator"),
    ],
)
def test_settings_that_cannot_work_say_why(tmp_path, text, said):
    (tmp_path / "it.toml").write_text(text)
    with pytest.raises(InputError, match=said):
        map_plans(load_config(tmp_path / "it.toml"))


def test_neighbouring_stations_publish_the_same_area_and_it_may_cross_the_date_line():
    def area(place):
        return PROPAGATION.settings(Config(station=Station(place))).bounds

    assert area("JO62qm") == area("51.2,14.9") == (4, 46, 24, 58)
    assert area("RF73") == (168, -42, -176, -30)
    assert models_for(Config(station=Station("JO62qm"))) == ["icon-d2", "icon-eu", "gfs"]
    assert models_for(Config(station=Station("EM13qc"))) == ["hrrr-native", "gfs"]
    assert [wants_radar(Config(station=Station(it))) for it in ("EM13", "JO62")] == [True, False]


def test_each_model_has_a_chain_of_its_own_steps_and_gfs_reaches_six_days():
    settings = Settings(Config(propagation=MapSettings(models=("hrrr-native", "gfs"))))
    assert [*map_plans(settings.config)] == ["propagation", "propagation-gfs"]
    job, hours = Job.hour(RUN, 0, plan_name="propagation-gfs"), []
    while job.kind == "hour":
        hours.append(HourId.of(job.id).hour)
        [job] = successors(job, Result("done"), settings)
    assert hours == [*range(0, 145, 3)]


def test_an_override_reaches_the_windgrams_and_the_map_each_in_its_own_fields(tmp_path):
    (tmp_path / "it.toml").write_text(
        "[propagation]\nmodels = ['gfs']\n[feeds.gfs]\nbase = 'https://copy.example'\n"
        "fields = {'SPFH:{hpa} mb' = 'Q:{hpa} mb', 'GUST:surface' = 'G:surface'}"
    )
    [plan] = map_plans(load_config(tmp_path / "it.toml")).values()
    assert (plan.feed.bases, plan.feed.aloft[-1].name) == (("https://copy.example",), "Q:{hpa} mb")


@pytest.mark.exhaustive
def test_beyond_the_rim_of_a_mesh_the_next_model_shows_and_no_export_has_the_station(rig):
    west, whole = (StandIn(Area(18, 51.5, east, 52.5), RUN + 6 * HOUR) for east in (18.8, 20))
    rig.server.resolve = lambda host, path: (west if "icon-d2" in path else whole).resolve(
        host, path
    )
    rig.run("init", "--station", "52.0123,18.3456")
    rig.sweep("3,6", "--bounds", "18,51.5,20,52.5", "--model", "icon-d2", "--model", "icon-eu")
    assert 0 < len(rig.gets("HHL")) == len({(it.path, it.range) for it in rig.gets("HHL")})
    assert [rig.conditions((52, lon))["hours"][0]["model"] for lon in (18.2, 19.8)] == [
        "icon-d2",
        "icon-eu",
    ]
    said = rig.run("path", "52,19.8", "--mirror", rig.server.url, "--now", RUN + 3 * HOUR).stdout
    assert "ICON-D2 + ICON-EU" in said
    assert "Deutscher Wetterdienst" in said
    assert "Deutscher Wetterdienst" in rig.run("conditions").stdout
    rig.run("export-site", "--to", "site")
    files = [it for top in ("site", "data") for it in (rig.folder / top).rglob("*") if it.is_file()]
    assert not [it for it in files if b"18.3456" in it.read_bytes()]
