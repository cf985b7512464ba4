import pytest

from sondecast.errors import InputError
from sondecast.terrain.profile_file import read_profile

HEADER = "d (km),h(m),Ground cover height (m),zone\n"
ROWS = "0,754.4,0,A2\n1.125,1054.5,10,A1\n2.5,0,0,B\n"


@pytest.fixture
def read(tmp_path):
    def written(content):
        path = tmp_path / "hills.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_profile(path)

    return written


@pytest.mark.parametrize(
    "content",
    [
        ROWS,
        HEADER + ROWS,
        ("Höhenprofil\n\n" + HEADER + ROWS).replace("\n", "\r\n").encode("cp1252"),
        (HEADER + ROWS).replace(",", "\t").encode("utf-16"),
        (HEADER + ROWS).replace(",", ";").replace(".", ",").replace("1054", "1.054"),
        "# by hand\n" + ROWS.replace(",", "   ").lower(),
        HEADER + ROWS.replace("1054.5", '"1,054.5"') + ",,,\n",
        ROWS.replace("1.125,1054.5", "1.125 km,1054.5m") + "Total,1808.9\n",
        "km,m,zone,clutter\n10,754.4,2,\n11.125,1054.5,1,10\n12.5,0,3,\n",
        "zone,clutter,height,distance\nA2,0,754.4,0\nA1,10,1054.5,1.125\nB,0,0,2.5\n",
        HEADER.replace("d (km),h(m)", "Distance from the mast's foot,Height of foot") + ROWS,
    ],
    ids=[
        "bare",
        "header",
        "title",
        "tabs",
        "commas",
        "spaces",
        "thousands",
        "units",
        "rearranged",
        "reversed",
        "long headings",
    ],
)
def test_a_profile_is_the_same_however_it_was_saved(read, content):
    profile = read(content).profile
    assert profile.distance_km.tolist() == [0, 1.125, 2.5]
    assert profile.ground_m.tolist() == [754.4, 1054.5, 0]
    assert profile.clutter_m.tolist() == [0, 10, 0]
    assert profile.is_sea.tolist() == [False, False, True]


def test_other_columns_are_not_taken_for_clutter_and_with_no_zone_all_is_land(read):
    ground = read("km,m,latitude\n0,0,44.1\n1,0,44.2\n2,0,44.3\n")
    assert not ground.profile.clutter_m.any()
    assert ground.profile.sea_fraction == 0
    assert [*map(str, ground.notes)] == ["The profile's column 'latitude' is not used."]


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("", "at least three rows"),
        ("0,1\n1,1\n", "at least three rows"),
        (b"PK\x03\x04\0\0\xff\xfe\x81\0\0", "is not text"),
        ("0,1\n2,1\n1,1\n", "line 3: the distance '1' is not beyond line 2's"),
        ("0,1\n1,\n2,1\n3,1\n", "line 2: the height is missing"),
        ("0,x\n1,1\n2,1\n3,1\n", "line 1: the height 'x' is not a number"),
        ("km,m\nabout 0,1\n1,1\n2,1\n3,1\n", "line 2: the distance 'about 0' is not a number"),
        ("0,1\n1,1\n2,1\n#DIV/0!,1\n", "line 4: the distance '#div/0!' is not a number"),
        ("0,1\n1,1\n2,1\n3,nan\n", "line 4: the height 'nan' is not a number"),
        ("0,1\n1,-32768\n2,1\n", "line 2: the height '-32768' is not within"),
        ("0,1\n4000,1\n8000,1\n", "not within 0 to 3,000 km"),
        ("0,1,0,A2\n1,1,0,C\n2,1,0,A2\n", "line 2: the zone 'c'"),
        ("latitude,height\n0,1\n100,1\n200,1\n", "must be km and metres"),
        ("0,5 412,3\n1,5 400,1\n2,5 380,0\n", "could part cells or decimals"),
        ("m,km\n0,1\n1,1\n2,1\n", "must be km and metres"),
        ("0;1.200\n0,5;900.5\n2;800\n", "the point in '1.200' is ambiguous"),
        ("0;1,200\n1;900\n2;800\n", "the comma in '1,200' is ambiguous"),
    ],
)
def test_what_cannot_be_trusted_is_refused_by_name(read, content, complaint):
    with pytest.raises(InputError, match=r"hills\.csv") as refused:
        read(content)
    assert complaint in str(refused.value)
