from datetime import timedelta

import pytest

from sondecast.day.values import ModelFacts, overdue_times
from sondecast.errors import InputError
from sondecast.reader import AbsentError, Freshness, freshness
from tests.reader.support import FIRST_RUN, MODEL, catalogue, observation, profile

LIMITS = {"current_intervals": 1, "stale_intervals": 3}


@pytest.fixture(autouse=True)
def published(tree):
    tree.publish(profile())
    tree.observe(observation(0))
    satellite = {"slug": "goes18-aod", "label": "AOD", "provider": "NOAA", "gridKm": 2}
    satellite |= {"cadenceMinutes": 10, "experimental": False}
    tree.put("models.json", catalogue({MODEL: 25}) | {"observationModels": [satellite]})


@pytest.mark.parametrize(
    ("hours", "state"),
    [(-2, "current"), (10, "current"), (10.25, "delayed"), (22, "delayed"), (22.25, "stale")],
)
def test_a_run_ages_by_its_intervals_after_its_usual_lag(disk, hours, state):
    now = FIRST_RUN + timedelta(hours=hours)
    assert disk.freshness(MODEL, now=now, **LIMITS) == Freshness(state, max(0, hours))


@pytest.mark.parametrize(("minutes", "state"), [(10, "current"), (30, "delayed"), (31, "stale")])
def test_observations_age_by_their_cadence(disk, minutes, state):
    now = FIRST_RUN + timedelta(minutes=minutes)
    assert disk.freshness("goes18-aod", now=now, **LIMITS).state == state


@pytest.mark.parametrize(
    ("run_hour", "current_h", "delayed_h"),
    # After 06 come 12, 06 and 12. After 12 come 06, 12 and 06. A run of 09 was pinned.
    [(6, 6, 30), (12, 18, 42), (9, 3, 27)],
)
def test_unevenly_spaced_runs_age_by_the_runs_that_should_follow(
    tree, disk, run_hour, current_h, delayed_h
):
    listed, run = catalogue({MODEL: 25}), FIRST_RUN.replace(hour=run_hour)
    listed["models"][0] |= {"runHours": [6, 12], "runIntervalHours": 18}
    tree.put("models.json", listed)
    model = disk.catalogue().models[0]
    for schedule in (model, ModelFacts.of(model)):
        hours = (current_h, current_h + 0.1, delayed_h, delayed_h + 0.1)
        times = (run + timedelta(hours=4 + it) for it in hours)
        states = [freshness(run, schedule, now=now, **LIMITS).state for now in times]
        assert states == ["current", "delayed", "delayed", "stale"]
    assert overdue_times(run, ModelFacts.of(model))[1] == run + timedelta(hours=4 + delayed_h)


def test_a_model_with_no_schedule_is_not_guessed_at(tree, disk):
    tree.publish(profile(model="local"))
    with pytest.raises(AbsentError, match="no schedule for local"):
        disk.freshness("local", **LIMITS)


def test_limits_in_the_wrong_order_are_refused(disk):
    with pytest.raises(InputError, match="such as"):
        disk.freshness(MODEL, current_intervals=3, stale_intervals=1)
