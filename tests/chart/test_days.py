import zoneinfo
from datetime import date
from importlib import resources

import numpy as np
import pytest

from sondecast import clock
from sondecast.chart import days
from sondecast.errors import InputError
from tests.chart.support import document, draw, hour, profile


def test_a_day_runs_from_seven_to_twenty_one_on_the_sites_clock():
    chart = draw(document(48, start="2026-07-15T00:00Z"))
    assert chart.hours == list(range(7, 22))
    assert "Wednesday 15 July 2026" in chart.words
    assert "Europe/Zurich time (UTC+2)" in chart.words


@pytest.mark.parametrize(("start", "first_day"), [("15:00", 15), ("16:00", 16)])
def test_a_day_needs_five_daytime_steps(start, first_day):
    source = document(30, start=f"2026-07-15T{start}Z")
    assert days(profile(source))[0] == date(2026, 7, first_day)


def test_a_day_that_is_too_thin_to_offer_is_still_drawn_on_request():
    source = document(30, start="2026-07-15T18:00Z")
    assert draw(source, day=date(2026, 7, 15)).hours == [20, 21, 22, 23]


def test_a_day_that_the_profile_lacks_is_refused_with_the_choices():
    with pytest.raises(InputError, match=r"no hours on 2026-07-20.*2026-07-15, 2026-07-16"):
        draw(document(40), day=date(2026, 7, 20))


@pytest.mark.parametrize(("every", "expected"), [(3, [8, 11, 14, 17, 20]), (6, [8, 14, 20])])
def test_coarse_steps_still_make_days(every, expected):
    source = document(72 // every, start="2026-07-15T00:00Z", every=every)
    assert len(days(profile(source))) == 3
    assert draw(source).hours == expected
    assert len(draw(source).curves("lift")) == 1


def test_a_model_that_lengthens_its_step_leaves_no_gap():
    steps = [hour(), hour(), hour(), None, None, hour(), None, None, hour()]
    chart = draw(document(steps), width_px=900)
    assert chart.hours == [10, 11, 12, 15, 18]
    assert len(chart.curves("lift")) == 1
    assert np.diff(chart.hour_x) / np.diff(chart.hour_x)[0] == pytest.approx([1, 1, 3, 3], abs=0.01)


@pytest.mark.parametrize("utc_hour", range(0, 24, 3))
def test_a_single_step_is_drawn_at_any_hour(utc_hour):
    chart = draw(document(1, start=f"2026-07-15T{utc_hour:02}:00Z"))
    assert chart.hours == [utc_hour + 2]
    assert chart.at_hours("lift") == pytest.approx([2000], abs=2)
    assert chart.parts("stability")


def test_two_steps_either_side_of_midnight_stay_together():
    chart = draw(document(2, start="2020-08-04T18:00Z", every=6, zone="Europe/Warsaw"))
    assert chart.hours == [20, 2]
    assert "Tue 4 Aug to Wed 5 Aug 2020" in chart.words


def test_without_a_zone_the_chart_says_utc_and_is_not_cut_at_midnight():
    chart = draw(document(10, start="2026-08-08T19:00Z", zone=None, longitude=-118))
    assert chart.hours == [19, 20, 21, 22, 23, 0, 1, 2, 3, 4]
    assert "UTC (the profile names no time zone)" in chart.words


def test_without_a_zone_a_long_forecast_is_cut_by_the_sun():
    chart = draw(document(48, start="2026-08-08T12:00Z", zone=None, longitude=-120))
    assert chart.hours == [*range(15, 24), *range(6)]


def test_utc_on_request_keeps_the_sites_daytime():
    chart = draw(document(48, start="2026-07-15T00:00Z"), time_zone="utc")
    assert chart.hours == list(range(5, 20))
    assert "Times in UTC" in chart.words


def test_a_half_hour_zone_shows_its_minutes():
    assert draw(document(6, start="2026-07-15T04:00Z", zone="Asia/Kolkata")).texts("hours")[0] == (
        "09:30"
    )


@pytest.mark.parametrize(
    ("day", "expected", "offsets"),
    [
        (date(2026, 3, 29), [0, 1, *range(3, 24)], "UTC+1, then UTC+2"),
        (date(2026, 10, 25), [0, 1, 2, *range(2, 24)], "UTC+2, then UTC+1"),
    ],
)
def test_a_clock_change_gives_a_day_of_23_or_25_even_hours(day, expected, offsets):
    source = document(72, start=f"{day.replace(day=day.day - 1)}T00:00Z")
    chart = draw(source, day=day, all_hours=True, width_px=900)
    assert chart.hours == expected
    assert np.ptp(np.diff(chart.hour_x)) < 0.2
    assert len(chart.curves("lift")) == 1
    assert offsets in chart.words


def test_the_day_after_a_clock_change_still_starts_at_seven():
    steps = [hour(thermal=3 if index == 48 + 6 else 1) for index in range(72)]
    chart = draw(document(steps, start="2026-10-24T00:00Z"), day=date(2026, 10, 26))
    assert (chart.hours[0], chart.row("thermal")[0]) == (7, "3.0")


@pytest.fixture
def stale_host_zones(tmp_path):
    """A host on which Vancouver still falls back in November, as Los Angeles does."""
    (tmp_path / "America").mkdir()
    rules = resources.files("tzdata.zoneinfo").joinpath("America/Los_Angeles").read_bytes()
    (tmp_path / "America/Vancouver").write_bytes(rules)
    zoneinfo.reset_tzpath([str(tmp_path)])
    zoneinfo.ZoneInfo.clear_cache()
    clock.time_zone.cache_clear()
    yield
    zoneinfo.reset_tzpath()
    zoneinfo.ZoneInfo.clear_cache()


@pytest.mark.usefixtures("stale_host_zones")
def test_british_columbia_stays_on_utc_minus_7_whatever_the_host_believes():
    source = document(1, start="2026-12-01T20:00Z", zone="America/Vancouver")
    assert (
        profile(source).hours[0].valid_at.astimezone(zoneinfo.ZoneInfo("America/Vancouver")).hour
        == 12
    )
    assert draw(source).hours == [13]


def test_hours_out_of_order_or_repeated_draw_the_same_chart():
    source = document([hour(lift=1500 + 100 * index) for index in range(6)])
    shuffled = {**source, "hours": source["hours"][::-1] + source["hours"][:1]}
    assert draw(shuffled).text == draw(source).text
