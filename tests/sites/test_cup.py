import pytest

from sondecast.errors import InputError
from tests.sites.support import CUP_HEADER, names, places

START = '"Ridge",RDG,DE,4830.000N,00815.000W,1524.0m,20'
CLUB = CUP_HEADER + (
    '"S01",S01,,4830.000N,00815.000E,600m,20,,,,"Merkur West"\n'
    '"L01",L01,,4831.000N,00815.000E,200m,21,,,,"Merkur Wiese"\n'
    '"Bühl [old]",BHL,,4832.000N,00815.000E,130m,2,,,,"Grass strip"\n'
    '"Baden",EDSB,,4833.000N,00815.000E,120m,5,,,,\n'
)


@pytest.mark.parametrize(
    "text",
    [
        f"{START}\n",
        f'{START},,,,"Steep"\n',
        f"* exported\n{START}\n* closed in May\n",
        f"{CUP_HEADER}{START}\n",
        f'{CUP_HEADER}{START},,,,"the "big" one",,a.jpg\n',
        f"{CUP_HEADER}{START.replace('1524.0m', '5000ft')},,,,\n",
        f"{CUP_HEADER}{START.replace('1524.0m', '1524')},,,,\n",
        f'{CUP_HEADER}{START}\n-----Related Tasks-----\n"Task","Ridge","Dune\nObsZone=0,Style=2\n',
        "Title,Code,Country,Latitude,Longitude,Elevation,Style,Direction,Length,Frequency,"
        f"Description\n{START},270,800m,123.500,\n",
        "lon,lat,elev,name\n00815.000W,4830.000N,1524m,Ridge\n",
    ],
)
def test_every_dialect_gives_the_same_launch(read, text):
    (site,) = read(text)
    assert places([site]) == [("Ridge", 48.5, -8.25)]
    assert site.launch_height_m == 1524
    assert site.wind_sectors == (), "a runway's heading is not a launch's wind"


@pytest.mark.parametrize("rest", [',,,,"Merkur"', ',,,20m,,"Merkur"', ',,,20m,,"Merkur",x,a.jpg'])
def test_the_description_is_found_in_11_12_or_14_columns_without_a_header(read, rest):
    assert names(read(f'"S01",S01,,4830.000N,00815.000E,600m,1{rest}')) == ["Merkur"]


@pytest.mark.parametrize(
    ("name", "description", "expected"),
    [
        ("B12", "Merkur", "Merkur"),
        ("DNLNCH", "Dunlap launch", "Dunlap launch"),
        ("", "Merkur", "Merkur"),
        ("B12", "", "B12"),
        ("ZELL", "Flugplatz", "ZELL"),
        ("Merkur", "Merkur has two launches", "Merkur"),
        ("K2", "Steep and short. " * 5, "K2"),
    ],
)
def test_a_description_replaces_only_a_bare_code(read, name, description, expected):
    row = f'"{name}",{name},,4830.000N,00815.000E,600m,1,,,,"{description}"'
    assert names(read(CUP_HEADER + row)) == [expected]


def test_a_height_of_zero_means_unknown(read):
    assert read(START.replace("1524.0m", "0.0m"))[0].launch_height_m is None


@pytest.mark.parametrize(
    ("selection", "expected"),
    [
        ({"names": ("MERKUR",)}, ["Merkur West", "Merkur Wiese"]),
        ({"names": ("s0?",)}, ["Merkur West"]),
        ({"names": ("edsb", "buhl")}, ["Bühl [old]", "Baden"]),
        ({"names": ("[old]",)}, ["Bühl [old]"]),
        ({"names": ("grass*",)}, ["Bühl [old]"]),
        ({"styles": ("Take-off",)}, ["Merkur West"]),
        ({"styles": ("airfields",)}, ["Bühl [old]", "Baden"]),
        ({"styles": ("5", "21", "dam")}, ["Merkur Wiese", "Baden"]),
        ({"names": ("merkur",), "styles": ("launch",)}, ["Merkur West"]),
    ],
)
def test_a_selection_keeps_what_matches_in_the_files_order(read, selection, expected):
    assert names(read(CLUB, **selection)) == expected


@pytest.mark.parametrize(
    ("selection", "message"),
    [
        ({"names": ("merkur", "badn")}, "matches 'badn'; there are 'Merkur West', 'Merkur Wiese'"),
        ({"styles": ("dam",)}, r"'dam'.*1 of style 20 \(takeoff\), 1 of style 21 \(landing\)"),
        ({"names": ("baden",), "styles": ("20",)}, "of that style.*there are 'Merkur West'$"),
    ],
)
def test_a_selection_that_finds_nothing_says_what_is_there(read, selection, message):
    with pytest.raises(InputError, match=message):
        read(CLUB, **selection)


def test_a_bad_turnpoint_matters_only_if_it_is_picked(read):
    text = CLUB + '"Mast",,,4899.000N,00815.000E,0m,8,,,,\n'
    assert names(read(text, styles=("takeoff",))) == ["Merkur West"]
    with pytest.raises(InputError, match=r"line 6 \('Mast'\).*4899"):
        read(text)


def test_a_bad_first_row_is_not_mistaken_for_a_title(read):
    with pytest.raises(InputError, match=r"line 2 \('Ridge'\)"):
        read(f"Our launches, 2026\n{START.replace('4830.000N', '4830.000')}\n{START}")
