import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sondecast.errors import InputError
from sondecast.sites.values import parse_height_m, parse_speed_mps, parse_wind_sectors


@pytest.mark.parametrize(
    ("text", "sectors"),
    [
        ("SW-W", [(225, 270)]),
        ("w – sw", [(225, 270)]),
        ("south-west to west", [(225, 270)]),
        ("NW-NE", [(315, 45)]),
        ("220-290", [(220, 290)]),
        ("350° - 020°", [(350, 20)]),
        ("270-360", [(270, 0)]),
        ("90-270", [(90, 270)]),
        ("N, NE", [(337.5, 22.5), (22.5, 67.5)]),
        ("S;SW", [(157.5, 202.5), (202.5, 247.5)]),
        ("WNW/100", [(270, 315), (77.5, 122.5)]),
        ("E-SE and W-NW", [(90, 135), (270, 315)]),
        ("S-W-NE", [(180, 270), (270, 45)]),
        ("NW-NO", [(315, 45)]),
        ("SE-SO", [(135, 225)]),
        ("any", [(0, 180), (180, 0)]),
        ("0-360", [(0, 180), (180, 0)]),
        ("", []),
    ],
)
def test_directions_become_clockwise_sectors(text, sectors):
    assert parse_wind_sectors(text) == tuple(sectors)


@pytest.mark.parametrize(
    ("text", "height_m"),
    [
        ("645m", 645),
        ("645,5 Metres", 645.5),
        ("644.960 m", 644.96),
        ("1 200 m", 1200),
        ("1'200 m", 1200),
        ("1.200,5 m", 1200.5),
        ("5,000 ft MSL", 1524),
        ("10,000'", 3048),
        ("-20 m", -20),
    ],
)
def test_heights_become_metres(text, height_m):
    assert parse_height_m(text) == height_m


@pytest.mark.parametrize(
    ("text", "speed_mps"),
    [("36 km/h", 10), ("36KPH", 10), ("10 kts", 5.14444), ("10 mph", 4.4704), ("7,5 m/s", 7.5)],
)
def test_speeds_become_metres_per_second(text, speed_mps):
    assert parse_speed_mps(text) == pytest.approx(speed_mps, abs=1e-5)


@pytest.mark.parametrize(
    ("parse", "text", "message"),
    [
        (parse_wind_sectors, "290-220", "either way round; write 290-75-220 or 220-290"),
        (parse_wind_sectors, "E-W", "write 90-180-270 or 270-0-90"),
        (parse_wind_sectors, "SO", "Ost or Ouest"),
        (parse_wind_sectors, "22,5-67,5", "decimal or a list"),
        (parse_wind_sectors, "400", "like SW-W"),
        (parse_wind_sectors, "not N", "like SW-W"),
        (parse_height_m, "1200", "needs a unit"),
        (parse_height_m, "300 m AGL", "needs a unit"),
        (parse_height_m, "1.200 m", "could be 1200 or about 1;"),
        (parse_height_m, "11000 m", "in feet"),
        (parse_height_m, "high", "like 645 m"),
        (parse_speed_mps, "25", "needs a unit: write km/h, kt, mph or m/s"),
        (parse_speed_mps, "10-25 km/h", "one speed"),
        (parse_speed_mps, "0 kt", "above 0"),
        (parse_speed_mps, "1.2.3 kt", "not one number"),
    ],
)
def test_a_doubtful_value_is_refused_with_the_way_to_write_it(parse, text, message):
    with pytest.raises(InputError, match=message):
        parse(text)


@given(st.text("0123456789 .,'-/°²٣NSEWOmftkh", max_size=12))
def test_nothing_typed_raises_anything_but_an_input_error(text):
    for parse in (parse_wind_sectors, parse_height_m, parse_speed_mps):
        with contextlib.suppress(InputError):
            parse(text)
