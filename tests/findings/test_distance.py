"""The day's distance. The hill's ground is at 1000 m, and cloud base stops its lift at 2400 m."""

import numpy as np
import pytest

from sondecast.day.launch import CRAFTS
from sondecast.day.wording import Words
from sondecast.physics import cross_country
from sondecast.soaring.findings import CrossCountry, FindingOptions, notes
from sondecast.soaring.findings.launch import DayDistance, coming_distances, farthest
from tests.chart.support import profile
from tests.findings.support import DAY, MORNING, day, flown, judge, launch, said


# Six hours of w* = 2 m/s in 3 m/s of wind, worked on paper:
#              height  climb  with centring  glide  its sink  still air  across the wind
# paraglider   1100 m  1.0    0.902          10.95  1.316     4.453      3.290 m/s
# hang glider  1100 m  1.1    0.982          13.46  1.165     6.155      5.375 m/s
# sailplane     800 m  1.2    1.017          32.89  0.973     16.81      16.54 m/s
@pytest.mark.parametrize(
    ("craft", "return_km", "downwind_km"),
    [("paraglider", 71.1, 161.0), ("hang-glider", 116.1, 197.8), ("sailplane", 357.3, 427.9)],
)
def test_the_distance_is_that_of_a_day_worked_on_paper(craft, return_km, downwind_km):
    found = judge(flown(), craft=craft).first(CrossCountry)
    assert (found.return_km, found.downwind_km, found.hours) == (return_km, downwind_km, 6)


def test_it_is_called_an_estimate_and_given_in_the_pilots_units():
    assert said(judge(flown(), units="imperial").first(CrossCountry)) == (
        "As a rough estimate, in 6 hours of climbs a paraglider could fly 44 mi out and back, "
        "or 100 mi one way downwind."
    )


def test_an_hour_with_a_hazard_counts_nothing():
    wet = judge(flown(extra={13: {"precipitationMmHr": 1}}))
    assert wet.distance_km == pytest.approx(71.1 * 5 / 6, abs=0.1)
    blown_out = judge(flown(wind_mps=11), craft="sailplane")
    assert blown_out.distance_km == 0
    assert "hazard" in blown_out.first(CrossCountry).reason


def test_a_wind_faster_than_the_glider_gets_on_leaves_only_a_flight_downwind():
    report = judge(flown(wind_mps=5))
    assert report.distance_km == 0
    assert "but not back against the wind" in report.first(CrossCountry).reason
    assert "XC is downwind: about 192\u00a0km" in notes.remarks(report, Words("metric"), None)


def test_thermals_that_only_match_the_sink_take_nobody_anywhere():
    assert "too weak or too low" in judge(flown(thermal=0.95)).first(CrossCountry).reason


def test_a_long_step_counts_for_its_whole_length():
    assert judge(flown(first=2, every=3)).distance_km == 71.1


def test_a_quiet_day_is_zero_but_a_day_that_is_only_partly_seen_is_unknown():
    assert judge(day()).distance_km == 0
    assert judge(day(last=11)).distance_km is None


@pytest.mark.parametrize("craft", CRAFTS.values(), ids=CRAFTS)
def test_the_speed_never_falls_with_stronger_or_higher_thermals(craft):
    thermal_mps, working_m = np.meshgrid(np.linspace(0, 8, 161), np.linspace(-500, 5000, 111))
    climb_mps = cross_country.mean_climb_mps(thermal_mps, craft.sink_mps, working_m)
    still_mps = cross_country.still_air_speed_mps(craft.polar, climb_mps)
    for wind_mps in (0, 3, 8):
        for speed in (cross_country.return_speed_mps, cross_country.downwind_speed_mps):
            found = speed(still_mps, wind_mps)
            assert found[0, 0] == 0 < found[-1, -1]
            assert min(np.diff(found, axis=0).min(), np.diff(found, axis=1).min()) >= 0


@pytest.mark.parametrize("craft", CRAFTS.values(), ids=CRAFTS)
def test_no_other_speed_between_thermals_gets_further(craft):
    a, b, c, fastest_mps = craft.polar
    tried_mps, climbs_mps = np.linspace(5, fastest_mps, 4000), np.array([0.2, 1, 3, 6])
    sinks_mps = np.polyval([a, b, c], tried_mps)
    best_mps = [(tried_mps / (1 + sinks_mps / climb)).max() for climb in climbs_mps]
    found = cross_country.still_air_speed_mps(craft.polar, climbs_mps)
    assert found == pytest.approx(best_mps, rel=1e-5)


def test_the_week_takes_each_day_from_its_lead_and_the_club_from_its_best_launch():
    def week(*sources):
        return coming_distances([*map(profile, sources)], MORNING, launch(), FindingOptions(), {})

    partial, whole = flown(last=12, model="hrrr"), flown()
    assert [(it.day, it.return_km, it.whole_day) for it in week(partial, whole)] == [
        (DAY, 71.1, True)
    ]
    assert [(it.return_km, it.whole_day) for it in week(partial)] == [(23.7, False)]
    assert week(day(last=12)) == []
    assert farthest([week(partial), week(whole), week(day())]) == week(whole)


@pytest.mark.parametrize("craft", CRAFTS)
@pytest.mark.parametrize("wind_mps", [0, 3])
def test_only_a_day_that_cannot_equal_the_best_distance_is_left_unjudged(craft, wind_mps):
    def week(km):
        to_beat = [DayDistance(day=DAY, return_km=km, whole_day=True)]
        options = FindingOptions(craft=craft)
        return coming_distances([source], MORNING, launch(), options, {}, to_beat)

    source = profile(flown(wind_mps=wind_mps))
    (own,) = week(0)
    assert week(own.return_km) == [own]
    assert week(2 * own.return_km) == []
