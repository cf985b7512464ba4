from datetime import timedelta

import pytest

from sondecast.errors import InputError
from sondecast.reader import AbsentError, Freshness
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


def test_a_model_with_no_schedule_is_not_guessed_at(tree, disk):
    tree.publish(profile(model="local"))
    with pytest.raises(AbsentError, match="no schedule for local"):
        disk.freshness("local", **LIMITS)


def test_limits_in_the_wrong_order_are_refused(disk):
    with pytest.raises(InputError, match="such as"):
        disk.freshness(MODEL, current_intervals=3, stale_intervals=1)
