import re

import pytest

from sondecast.errors import InputError


def slugs(read, *rows, **selection):
    return [site.slug for site in read("\n".join(["name,lat,lon,wind", *rows]), **selection)]


@pytest.mark.parametrize(
    ("name", "slug"),
    [
        ("Großer Stöckerkopf (NW)", "grosser-stockerkopf-nw"),
        ("Łysa Góra / Bømoen", "lysa-gora-bomoen"),
        ("Mt._Howard's", "mt-howards"),
        ("#1 ../Ridge", "1-ridge"),
        ("ab " * 50, "-".join(["ab"] * 20)),
    ],
)
def test_a_slug_is_the_name_in_plain_letters(read, name, slug):
    assert slugs(read, f"{name},48,8") == [slug]


def test_names_in_other_scripts_get_distinct_ascii_slugs(read):
    made = slugs(read, "Юца,44,43", "朝霧高原,35,138", "Юца 2,44,43", "Чегем 2,44,43", "★,1,2")
    assert len(set(made)) == 5
    assert all(re.fullmatch("(launch|2)-[0-9a-f]{6}", slug) for slug in made)


def test_namesakes_both_survive_and_are_told_apart_by_place(read):
    made = slugs(read, "Star,45.755,-122.242", "STAR,-48.549,120.587")
    assert made == ["star-45755n-122242w", "star-48549s-120587e"]


def test_reordering_adding_and_picking_rows_moves_no_slug(read):
    rows = ["Star,45,8", "Star!,46,8", "Юца,44,43", "Twin,47,8,N", "Twin,47,8,S"]
    before = slugs(read, *rows)
    assert len(set(before)) == 5
    assert slugs(read, "Star,40,8", "New,41,8", *reversed(rows))[2:] == before[::-1]
    assert slugs(read, *rows, names=("star!",)) == [before[1]]


def test_a_given_slug_is_kept_even_against_a_namesake(read):
    sites = read("name,lat,lon,slug\nStar,45,8,\nOther,46,8,star")
    assert [site.slug for site in sites] == ["star-45000n-8000e", "star"]


def test_a_slug_given_twice_names_both_lines(read):
    with pytest.raises(InputError, match=r"line 3.*line 2 has the slug star too"):
        read("name,lat,lon,slug\nA,45,8,star\nB,46,8,star")


def test_the_time_zone_comes_from_the_place_unless_given(read):
    sites = read("name,lat,lon,tz\nZürich,47.37,8.54,\nGolden,51.3,-116.96,\nOwn,47,8,asia/tokyo")
    assert [site.time_zone for site in sites] == ["Europe/Zurich", "America/Edmonton", "Asia/Tokyo"]
