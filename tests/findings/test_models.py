from datetime import timedelta

import pytest

from sondecast.soaring import findings as f
from tests.chart.support import profile
from tests.findings.support import DAY, MORNING, day, ensemble, launch, said, spread, thermals

CATALOGUE = {"fine": f.ModelFacts(grid_km=3), "coarse": f.ModelFacts(grid_km=25)}
GOOD = thermals(11, 16)
OLD = "2026-07-13T00:00:00Z"


def compare(fine, coarse, now=MORNING, catalogue=CATALOGUE, site=None):
    profiles = [profile(coarse | {"model": "coarse"}), profile(fine | {"model": "fine"})]
    return f.launch_day(profiles, DAY, now, site, catalogue=catalogue)


@pytest.mark.parametrize(
    ("fine", "lead"),
    [
        (day(GOOD), "fine"),
        (day(GOOD, last=12), "coarse"),
        (day(GOOD, first=14), "coarse"),
        (day(GOOD, run=OLD), "coarse"),
        (day(GOOD, semantics={"synthetic": True}), "coarse"),
    ],
)
def test_the_finest_real_and_recent_run_that_covers_the_day_leads(fine, lead):
    assert compare(fine, day(GOOD)).lead.model == lead


def test_a_run_that_starts_at_midday_leads_once_the_morning_is_gone():
    afternoon = MORNING + timedelta(hours=7)
    assert compare(day(GOOD, first=14), day(GOOD), afternoon).lead.model == "fine"


def test_without_a_catalogue_the_shorter_step_leads():
    assert compare(day(GOOD), day(GOOD, every=3), catalogue=None).lead.model == "fine"


def test_a_day_that_no_model_covers_has_no_findings():
    assert f.launch_day([profile(day())], DAY + timedelta(days=1), MORNING) is None


def test_coarse_steps_alone_are_no_disagreement():
    agreement = compare(day(GOOD), day(thermals(12, 16), first=2, every=3)).agreement
    assert (agreement.verdict, "timing" in agreement.agree_on) == ("agree", True)


@pytest.mark.parametrize(
    ("coarse", "topics", "words"),
    [
        (day(), ["thermals"], "a window in fine, but not in coarse"),
        (day(thermals(11, 16, lift=2600)), ["top"], "2,000 m in fine, 2,600 m in coarse"),
        (day(thermals(14, 16)), ["timing"], "11:00 in fine, 14:00 in coarse"),
        (day(GOOD, windSpeedMps=10), ["wind", "limits"], "18 km/h in fine, 36 km/h in coarse"),
        (day(GOOD, precipitationMmHr=1), ["rain"], "rain in coarse, but not in fine"),
        (day(GOOD, capeJkg=1000), ["storms"], "a risk in coarse, but not in fine"),
    ],
)
def test_a_difference_is_named_with_each_models_side(coarse, topics, words):
    agreement = compare(
        day(GOOD, capeJkg=0, windGustMps=6), coarse, site=launch(max_wind_mps=8)
    ).agreement
    assert (agreement.verdict, agreement.differ_on) == ("differ", topics)
    assert words in said(agreement)


@pytest.mark.parametrize("hours", [(0, 23), (14, 14)])
def test_an_ensemble_with_no_value_for_rain_does_not_vote_for_a_dry_day(hours):
    gap = thermals(*hours, precipitationMmHr=spread(*[None] * 5, members=0))
    for fine in (day(GOOD), day(GOOD, precipitationMmHr=1)):
        agreement = compare(fine, ensemble(day(gap))).agreement
        assert "rain" not in agreement.agree_on + agreement.differ_on


@pytest.mark.parametrize("other", [day(last=10), day(run=OLD)])
def test_a_run_that_ends_early_or_is_stale_does_not_vote_against_the_day(other):
    assert compare(other, day(GOOD)).agreement.verdict == "alone"


@pytest.mark.parametrize(
    ("hours", "freshness"), [(-1, "current"), (11.5, "current"), (20.5, "delayed"), (21, "stale")]
)
def test_a_run_ages_by_its_models_own_schedule(hours, freshness):
    facts = f.ModelFacts(run_interval_hours=6, typical_publication_lag_hours=2.5)
    age = f.run_age("hrrr-conus", MORNING, MORNING + timedelta(hours=hours), facts)
    assert (age.freshness, age.age_hours) == (freshness, max(0, hours))
