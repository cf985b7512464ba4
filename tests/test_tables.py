"""A launch list, a profile and a sounding each take every way that a table may be saved."""

import pytest
from numpy import column_stack
from numpy.testing import assert_allclose

from sondecast.errors import InputError
from sondecast.observed.soundings import read_soundings
from sondecast.sites.files import read_sites
from sondecast.terrain.profile_file import read_profile

FOOT_M = 0.3048


def launches(path):
    return [(it.latitude, it.launch_height_m) for it in read_sites(path)]


def profile(path):
    found = read_profile(path).profile
    return column_stack((found.distance_km, found.ground_m))


def sounding(path):
    (found,) = read_soundings(path)
    return column_stack((found.pressure_hpa, found.height_m))


# Each has a heading and three values for the column before the height, and then for the others.
KINDS = {
    launches: [("lat", 47.5, 46.25, 45.5), ("lon", 8.5, 9.5, 10.5), ("name", "Aa", "Bb", "Cc")],
    profile: [("distance", 0.0, 1.5, 2.5)],
    sounding: [("pres", 940.5, 880.5, 845.5), ("temp", 20.5, 16.5, 14.5), ("dwpt", 9.5, 8.5, 2.5)],
}
HEIGHTS_M = (609.6, 1219.2, 1524.0)


def table(kind, heading="height (m)", spell=str, separator=",", units=None, line="{}"):
    first, *others = KINDS[kind]
    rows = [*zip(first, (heading, *map(spell, HEIGHTS_M)), *others, strict=True)]
    if units:
        rows.insert(1, ("-", units, *"-" * len(others)))
    return "".join(line.format(separator.join(map(str, row))) + "\n" for row in rows)


def feet(metres):
    return round(metres / FOOT_M)


def german(metres):
    return f"{metres:,}".translate(str.maketrans(",.", ".,"))


def joined(text):
    header, first, *rest = text.splitlines(keepends=True)
    return "".join([header, first, header, *rest])


SPELLINGS = {
    "semicolons": lambda it: table(it, separator=";").replace(".", ","),
    "tabs": lambda it: table(it, separator="\t"),
    "spaces": lambda it: table(it, separator="  "),
    "markdown": lambda it: table(it, separator=" | ", line="| {} |").replace("\n", "\n|-|-|\n", 1),
    "spaces around commas": lambda it: table(it, separator=" , "),
    "sep line": lambda it: "sep=:\n" + table(it, separator=":"),
    "quoted": lambda it: table(it, separator='", "', line='"{}"'),
    "titles": lambda it: "Site, coordinates\nMeasured in May, 2026\n\n" + table(it),
    "empty rows": lambda it: table(it, line="{}\n,,,\n"),
    "comments": lambda it: table(it, line='# 12, 13\n"# a, b",,\n{}'),
    "header as a comment": lambda it: "# " + table(it, "height (ft)", feet),
    "header repeated": lambda it: joined(table(it)),
    "empty first column": lambda it: table(it, line=",{}"),
    "a cell of two lines": lambda it: table(it, line='{},"a\nnote"'),
    "capitals": lambda it: table(it).upper(),
    "another language": lambda it: table(it, "Höhe [m]"),
    "feet in brackets": lambda it: table(it, "Elevation (feet)", feet),
    "feet run together": lambda it: table(it, "heightft", feet),
    "feet in camel case": lambda it: table(it, "altitudeFt", feet),
    "feet in a row of units": lambda it: table(it, "height", feet, units="ft"),
    "feet after the number": lambda it: table(it, "height", lambda m: f"{feet(m)} ft"),
    "kilometres": lambda it: table(it, "height_km", lambda m: f"{m / 1000:.4f}"),
    "exponents": lambda it: table(it, spell="{:e}".format),
    "thousands": lambda it: table(it, spell='"{:,}"'.format),
    "german thousands": lambda it: table(it, spell=german, separator=";"),
    "swiss thousands": lambda it: table(it, spell=lambda m: f"{m:,}".replace(",", "’")),
}


def read(kind, tmp_path, text):
    (path := tmp_path / "table.txt").write_text(text)
    return kind(path)


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("kind", KINDS)
def test_every_reader_takes_every_spelling(tmp_path, kind, spelling):
    expected = column_stack((KINDS[kind][0][1:], HEIGHTS_M))
    assert_allclose(read(kind, tmp_path, SPELLINGS[spelling](kind)), expected)


@pytest.mark.parametrize("kind", KINDS)
def test_an_open_quote_swallows_no_row(tmp_path, kind):
    with pytest.raises(InputError, match=r"line 3, .* has a quote that is not closed"):
        read(kind, tmp_path, table(kind).replace("1219", '"1219'))


def test_joined_launch_lists_may_order_their_columns_differently(tmp_path):
    text = "name,lat,lon,alt (m)\nAa,47.5,8.5,600\nName,Lon,Lat,Alt (ft)\nBb,9.5,46.25,4000\n"
    assert read(launches, tmp_path, text) == [(47.5, 600), (46.25, 1219.2)]


def test_between_spaces_a_name_of_two_words_needs_quotes_or_a_gap(tmp_path):
    for row in ('"Le Grand" 47.5 8.5', "Le Grand  47.5  8.5"):
        assert read(launches, tmp_path, f"name lat lon\n{row}") == [(47.5, None)]
    with pytest.raises(InputError, match=r"line 2, .* one value under each heading"):
        read(launches, tmp_path, "name lat lon\nHill 2 47.5 8.5")


def test_a_profile_may_give_its_distances_in_metres_or_miles(tmp_path):
    for heading, last_km in (("Distance (m)", 0.2), ("d [mi]", 321.8688)):
        found = read(profile, tmp_path, f"{heading},h\n0,1\n100,1\n200,1\n")
        assert found[-1, 0] == pytest.approx(last_km)


def test_a_dew_point_depression_is_not_taken_for_the_dew_point(tmp_path):
    with pytest.raises(InputError, match="no dew point column"):
        read(sounding, tmp_path, table(sounding).replace("dwpt", "dew point (depression)"))
