"""A club's schedule: the runs, hours and fields that are fetched, with the same values."""

import json
import re
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import numpy as np
import pytest

from sondecast.columns import Quantity
from sondecast.config import Config, Schedule, Soaring
from sondecast.config.file import load_config
from sondecast.contract.manifest import Skipped
from sondecast.day.steps import steps_of
from sondecast.errors import InputError
from sondecast.feeds import MODEL_FEEDS
from sondecast.feeds.overrides import configured_feeds, on_schedule
from sondecast.harvest.runs import overdue_runs, recent_runs
from sondecast.jobs.job import Settings
from sondecast.jobs.status.feeds import feed_statuses
from sondecast.publish.published import ManifestHead
from sondecast.reader import Reader
from sondecast.sites import Site
from sondecast.soaring.build.offers import offer_of
from sondecast.soaring.build.schedule import scheduled_hours
from sondecast.soaring.findings import covered_days, day_findings
from sondecast.soaring.findings.hazards import Rain
from sondecast.standin import Server, StandIn, faults
from tests.builds.rig import GFS, HRDPS, HRRR, RUN
from tests.builds.test_late_runs import published, set_clock  # noqa: F401
from tests.builds.test_long_range import harvested

SLOW = pytest.mark.exhaustive


def configure(rig, model, *lines):
    (rig.folder / "sondecast.toml").write_text("\n".join([f"[soaring.schedule.{model}]", *lines]))


def forecast_hours(document, run=RUN):
    times = (datetime.fromisoformat(hour["validAt"]) for hour in document["hours"])
    return [(at - run) // timedelta(hours=1) for at in times]


@pytest.mark.parametrize(
    ("model", "every", "lead_in_fields"),
    [
        pytest.param("gfs", (123, 126, 129, 132), 3, id="half way through a resetting mean"),
        pytest.param("gfs", (126, 129, 132, 135), 0, id="just after a reset", marks=SLOW),
        pytest.param("icon", (3, 4, 5), 3, id="means since the run began", marks=SLOW),
        pytest.param("gdps", (3, 6, 9), 1, id="rain since the run began"),
        pytest.param(
            "geps",
            (3, 6, 9),
            3,
            id="an ensemble's heat since the run began",
            marks=SLOW,
        ),
        pytest.param("hrdps-continental", (3, 4, 5), 0, id="hourly totals", marks=SLOW),
        pytest.param("nam", (13, 14, 15), 1, id="a bucket of several hours", marks=SLOW),
    ],
)
def test_the_step_after_a_gap_is_that_of_a_build_of_all_hours(model, every, lead_in_fields):
    front_at = RUN + timedelta(hours=every[-1] - 1)
    with harvested(model, every, front_at=front_at) as (_, whole, _):
        pass
    with harvested(model, (every[0], every[-1]), front_at=front_at) as (_, gapped, server):
        skipped = [r for r in server.requests if _hour_of(r.path) in every[1:-1]]
    assert whole[-1].surface[Quantity.PRECIPITATION_MM_H][0] > 0.2
    for quantity, values in whole[-1].surface.items():
        np.testing.assert_array_equal(gapped[-1].surface[quantity], values, str(quantity))
    fields = [r for r in skipped if not r.path.endswith(".idx")]
    assert {_hour_of(r.path) for r in skipped} <= {every[-2]}
    assert bool(lead_in_fields) <= len(fields) <= lead_in_fields


def _hour_of(path):
    found = re.search(r"(?:\.f|awphys|awip12|_PT?|/PT)(\d{2,3})(?!\d)", path)
    return found and int(found[1])


TEXAS = Site("texas", "Texas", 30.6, -98.5, "America/Chicago")
ALPS = Site("alps", "Alps", 46.4, 8.1, "Europe/Zurich")
ARCTIC = Site("arctic", "Arctic", 69.6, 18.9, "Europe/Oslo")
SYDNEY = Site("sydney", "Sydney", -34.2, 151, "Australia/Sydney")
JUNE, DECEMBER = (datetime(2026, month, 21, tzinfo=UTC) for month in (6, 12))


@pytest.mark.parametrize(
    ("model", "run", "sites", "hours"),
    [
        # 07:00 to 21:00 is 13 to 03 UTC. The rain is a rate, and the Alps are off the grid.
        (HRRR, DECEMBER, [TEXAS, ALPS], [1, 2, 3, *range(13, 25)]),
        # The rain is a mean, so the step after 21:00 is read too. The polar night has a daytime.
        ("gdps", DECEMBER, [ARCTIC], [6, 9, 12, 15, 18, 21]),
        ("gdps", JUNE, [ARCTIC], [*range(3, 25, 3)]),
        # The sun rises at 03:35 UTC, and sets at 19:20.
        ("gdps", JUNE, [ALPS], [6, 9, 12, 15, 18, 21]),
        ("gdps", JUNE, [SYDNEY], [3, 6, 9, 12, 21, 24]),
        ("gdps", JUNE, [ALPS, SYDNEY], [*range(3, 25, 3)]),
        # At Vancouver the sun is up from 12:07 to 04:22 UTC.
        (
            "raqdps",
            JUNE,
            [Site("v", "V", 49.3, -123.1, "America/Vancouver")],
            [1, 2, 3, 4, *range(13, 25)],
        ),
    ],
)
def test_daylight_is_the_daytime_and_the_sunshine_of_all_covered_launches(model, run, sites, hours):
    feed = on_schedule(MODEL_FEEDS[model], Schedule(last_hour=24, hours="daylight"))
    assert [*scheduled_hours(feed, run, sites)] == hours


def test_a_six_hour_step_is_kept_if_it_reaches_the_thermal_hours():
    feed = on_schedule(MODEL_FEEDS["geps"], Schedule(hours="daylight"))
    # Hour 240 is before dawn at both: 05:30 stands for the time up to 08:30, and 06:30 to 09:30.
    bir = Site("bir", "Bir", 32, 76.7, "Asia/Kolkata")
    putao = Site("putao", "Putao", 27.3, 97.4, "Asia/Yangon")
    assert [240 in scheduled_hours(feed, DECEMBER, [it]) for it in (bir, putao)] == [False, True]


def test_the_steps_beside_a_night_keep_their_own_lengths_when_the_model_s_step_grows_in_it():
    hours = [SimpleNamespace(valid_at=RUN + timedelta(hours=it)) for it in (1, 2, 3, 15, 18, 21)]
    steps = steps_of(SimpleNamespace(hours=hours, run=SimpleNamespace(reference_time=RUN)))
    lengths = [(step.before.seconds / 3600, step.after.seconds / 3600) for step in steps]
    assert lengths == [(1, 1)] * 3 + [(3, 3)] * 3
    assert [bool(step.next_hour) for step in steps] == [True, True, False, True, True, False]


@SLOW
@pytest.mark.parametrize(
    ("model", "last_hour"), [(GFS, 168), (HRRR, 48), (HRDPS, 48), ("gdps", 240), ("reps", 27)]
)
def test_a_thrifty_build_has_the_verdicts_of_a_whole_one(rig, model, last_hour):
    def built(output, *lines):
        configure(rig, model, f"last_hour = {last_hour}", *lines)
        rig.build(model, "--output", output, steps=999)
        with Reader(output) as reader:
            return reader.profile(model, "ridge").document

    whole = built("whole")
    thrifty = built("thrifty", 'hours = "daylight"', 'fields = "essential"')
    assert len(thrifty.hours) < len(whole.hours)
    assert covered_days(thrifty) == covered_days(whole)
    for day in covered_days(whole):
        ours, theirs = (day_findings(it, day) for it in (thrifty, whole))
        for report in (ours, theirs):
            report.findings[:] = [it for it in report.findings if not isinstance(it, Rain)]
        assert ours == theirs


def test_a_changed_schedule_builds_the_run_again_only_if_it_adds_something(rig):
    def is_built(*lines):
        configure(rig, "gdps", *lines)
        return "already published" not in rig.build("gdps", steps=9, run=evening).stdout

    evening = RUN - timedelta(hours=12)  # 17:00 at the launches.
    daylight, essential = 'hours = "daylight"', 'fields = "essential"'
    assert is_built("last_hour = 15", daylight, essential)
    assert forecast_hours(rig.profile("gdps"), evening) == [3, 6, 15]
    assert not rig.gets("VerticalVelocity")
    (listed,) = (it for it in rig.read("models.json")["models"] if it["slug"] == "gdps")
    assert (listed["daylightOnly"], listed["capabilities"]["verticalVelocity"]) == (True, False)
    assert not is_built("last_hour = 6", essential, "runs = [12]")
    assert is_built("last_hour = 9", essential)
    assert is_built("last_hour = 3")
    assert not is_built("last_hour = 3", daylight, essential)


def test_an_upload_replaces_the_same_run_only_with_a_schedule_that_adds_something():
    def manifest(minute, steps, last_hour, skipped):
        at = RUN + timedelta(minutes=minute)
        return ManifestHead(GFS, RUN, at, [], steps, last_hour, "same", skipped)

    daylight, later = manifest(0, 12, 48, Skipped([21, 24, 45])), 1
    assert manifest(later, 8, 24, None).replaces(daylight)
    assert not manifest(later, 6, 18, None).replaces(daylight)
    assert not daylight.replaces(manifest(-1, 16, 48, None))
    assert manifest(later, 16, 48, None).replaces(manifest(0, 16, 48, Skipped([], True)))


def test_only_scheduled_runs_are_sought_but_any_can_be_pinned(rig, set_clock):  # noqa: F811
    configure(rig, HRRR, "runs = [0, 6]")
    set_clock(4)
    assert not rig.build(HRRR, run=None, steps=1).stderr
    assert published(rig) == (RUN - timedelta(hours=6), 1)
    assert not [r for r in rig.server.requests if "t12z" in r.path]
    (listed,) = (it for it in rig.read("models.json")["models"] if it["slug"] == HRRR)
    assert (listed["runHours"], listed["runIntervalHours"]) == ([0, 6], 18)
    rig.build(HRRR, steps=1)
    assert published(rig) == (RUN, 1)


@SLOW
def test_a_feed_has_not_moved_while_runs_outside_the_schedule_are_there(rig, set_clock):  # noqa: F811
    configure(rig, HRRR, "runs = [6]")
    rig.server.inject(faults.absent, "t06z", method=None)
    set_clock(4)
    for _ in range(3):
        assert "moved" not in rig.build(HRRR, run=None).stderr


def test_runs_are_overdue_by_the_schedule():
    feed = on_schedule(MODEL_FEEDS[GFS], Schedule(runs=(12, 6)))
    # The next are 18, 24, 42 and 48 hours later, and each takes 6 more to arrive.
    ages = (0, 23, 24, 29, 30, 47, 48, 54)
    overdue = [overdue_runs(feed, RUN, RUN + timedelta(hours=age)) for age in ages]
    assert overdue == [0, 0, 1, 1, 2, 2, 3, 4]


def test_a_daily_run_that_arrives_after_midnight_still_has_one_before_it():
    feed = on_schedule(MODEL_FEEDS[GFS], Schedule(runs=(18,)))
    assert [*recent_runs(feed, JUNE)] == [JUNE - timedelta(hours=it) for it in (6, 30)]


@pytest.mark.parametrize("is_configured", [True, False])
def test_the_status_judges_by_the_settings_or_else_by_the_tree(rig, is_configured):
    configure(rig, HRRR, "runs = [12]")
    rig.build(HRRR, steps=1)
    settings = Settings(load_config() if is_configured else Config(), None)
    jobs = SimpleNamespace(named=lambda _: [])
    feeds = (feed_statuses(settings, jobs, {}, RUN + timedelta(hours=it)) for it in (50, 51))
    assert [feed.state for (feed,) in feeds] == ["current", "overdue"]


def test_doctor_checks_the_scheduled_run_and_fields(rig):
    configure(rig, "gdps", "runs = [0]", 'fields = "essential"')
    with Server(StandIn().resolve) as server:
        result = rig.run("doctor", "--model", "gdps", "--mirror", server.url, "--json")
    (report,) = json.loads(result.stdout)["feeds"]
    assert (report["ok"], report["referenceTime"][11:13]) == (True, "00")
    assert "VerticalVelocity" not in result.stdout


def test_the_estimate_counts_the_schedule():
    def fields(**keys):
        feed = on_schedule(MODEL_FEEDS[HRRR], Schedule(**keys))
        return round(offer_of(feed, [TEXAS], DECEMBER).whole_mib_a_day / feed.field_mib)

    assert fields(runs=(6,), last_hour=24, hours="daylight") == fields() * 15 // (4 * 48)
    assert fields(fields="essential") == fields() - 4 * 48 * (3 + 9)


@pytest.mark.parametrize(
    ("schedule", "runs"),
    [
        (Schedule(), [0, 6, 12, 18]),
        (Schedule(last_hour=48), [0, 3, 6, 9, 12, 15, 18, 21]),
        (Schedule(runs=(0, 3)), [0, 3]),
    ],
)
def test_a_short_run_takes_no_days_off_the_forecast_unless_it_is_asked_for(schedule, runs):
    feeds = configured_feeds(Config(soaring=Soaring(schedule={"icon-eu": schedule})))
    assert ([*feeds["icon-eu"].run_hours], feeds["icon"].run_hours) == (runs, (0, 12))


def test_the_earlier_of_the_two_last_hours_holds():
    schedules = {GFS: Schedule(last_hour=168), HRRR: Schedule(last_hour=24)}
    feeds = configured_feeds(Config(soaring=Soaring(last_hour=36, schedule=schedules)))
    assert [feeds[it].forecast_hours[-1] for it in (GFS, HRRR, "rdps")] == [36, 24, 36]


@pytest.mark.parametrize(
    ("model", "line", "words"),
    [
        ("gdps", "runs = [6]", "GDPS has no run at 6 UTC; choose runs from [0, 12]"),
        ("gfs", "runs = []", "take the model out of models"),
        ("gfs", "runs = 6", "like [6, 18]"),
        ("gfs", 'runs = ["06"]', "like [6, 18]"),
        ("gfs", "runs = [06, 18]", "without a zero"),
        ("gfs", 'hours = "day"', 'write "daylight" or "all"'),
        ("gfs", 'fields = "few"', 'write "essential" or "all"'),
        ("gfs", "run = [6]", "did you mean runs"),
        ("gdps", "last_hour = 2", "at least 3"),
        ("hrrr", "", "[soaring.schedule.hrrr]: unknown model 'hrrr'; did you mean hrrr-conus"),
        ("goes18-aod", "", "is a satellite"),
    ],
)
def test_a_wrong_schedule_is_explained(tmp_path, model, line, words):
    (path := tmp_path / "sondecast.toml").write_text(f"[soaring.schedule.{model}]\n{line}")
    with pytest.raises(InputError, match=re.escape(words)):
        configured_feeds(load_config(path))


@pytest.mark.parametrize("model", ["icon-eu", "ICON-EU"])
def test_a_schedule_keeps_its_own_runs_however_the_model_is_spelt(model):
    config = Config(soaring=Soaring(schedule={model: Schedule(runs=(3, 12))}))
    assert configured_feeds(config)["icon-eu"].run_hours == (3, 12)
