"""What changes late in a run: longer steps, thinner columns, and buckets that reset."""

from contextlib import contextmanager
from datetime import timedelta

import numpy as np
import pytest

from sondecast.columns import Quantity
from sondecast.feeds import MODEL_FEEDS
from sondecast.harvest.forecast import harvest_run
from sondecast.harvest.ground import Launches
from sondecast.sites import Site
from sondecast.standin import Area, Server, StandIn
from sondecast.wire import Client
from tests.builds.rig import NOW, RUN, SITES, nearest, site


@contextmanager
def harvested(model, hours, place=SITES[0], **stand_in):
    providers = StandIn(now=NOW, **stand_in)
    launches = Launches.of([Site(*place.values())], model, is_classic=False)
    with Server(providers.resolve) as server, Client(server.url).session() as session:
        forecast = harvest_run(MODEL_FEEDS[model], RUN, hours, launches, session, lambda c: c)
        assert not forecast.unusable
        yield providers, list(forecast.steps.values()), server


@pytest.mark.parametrize(
    ("model", "hours"),
    [
        ("gfs", (117, 120, 123, 126, 129)),
        ("geps", (189, 192, 198)),
        ("gdps", (168, 171, 174)),
        ("nam", (11, 12, 13, 14, 15)),
        ("nam", (35, 36, 39, 42)),
        ("rrfs", (23, 24, 25)),
    ],
)
def test_rain_is_right_across_resets_and_changes_of_step(model, hours):
    front_at = RUN + timedelta(hours=hours[-2])
    with harvested(model, hours, front_at=front_at) as (providers, steps, _):
        member = 0 if MODEL_FEEDS[model].members else None
        for before, hour, columns in zip(hours, hours[1:], steps[1:], strict=False):
            airs = [providers.air(model, RUN, h, member) for h in range(before + 1, hour + 1)]
            expected = np.mean([air.rain_mm_h[nearest(air, SITES[0])] for air in airs])
            found = columns.surface[Quantity.PRECIPITATION_MM_H][0]
            assert found == pytest.approx(expected, abs=0.005)
        assert steps[-2].surface[Quantity.PRECIPITATION_MM_H][0] > 0.2


def test_gdps_is_asked_only_for_what_its_thin_hours_have(caplog):
    with harvested("gdps", (171,)) as (providers, (columns,), server):
        assert all(providers.resolve(r.host, r.path) for r in server.requests)
    assert columns.levels[Quantity.PRESSURE_PA][:, 0].tolist()[-2:] == [85_000, 70_000]
    assert Quantity.CAPE_JKG not in columns.surface
    assert not caplog.records


@pytest.mark.parametrize("model", ["hrrr-conus", "nam", "reps", "hrdps-continental"])
@pytest.mark.parametrize(
    "place", [site("west", 47.5, -122), site("east", 44.5, -71.3)], ids=["west", "east"]
)
def test_wind_is_from_true_north_on_both_sides_of_a_turned_grid(model, place):
    lat, lon = place["latitude"], place["longitude"]
    area = Area(lon - 0.1, lat - 0.1, lon + 0.1, lat + 0.1)
    with harvested(model, (3,), place, area=area) as (providers, (columns,), _):
        air = providers.air(model, RUN, 3, 0 if MODEL_FEEDS[model].members else None)
    east, north = (part[nearest(air, place)] for part in air.wind_mps(air.ground_m + 10))
    assert columns.surface[Quantity.WIND_DIRECTION_DEG][0] == pytest.approx(
        np.degrees(np.arctan2(-east, -north)) % 360, abs=0.1
    )


@pytest.mark.parametrize("model", ["hrdps-continental", "rdps", "geps"])
def test_cape_that_was_not_computed_is_absent_and_not_a_number(model):
    night = 21
    with harvested(model, (night,)) as (_, (columns,), _):
        assert np.isnan(columns.surface[Quantity.CAPE_JKG]).all()


def test_the_configured_last_hour_ends_every_model_and_the_catalogue_says_so(rig):
    (rig.folder / "sondecast.toml").write_text("[soaring]\nlast_hour = 13")
    rig.build("gfs", steps=999)
    assert rig.read("gfs/manifest.json")["lastForecastHour"] == 12
    assert max(model["horizonHours"] for model in rig.read("models.json")["models"]) == 13
