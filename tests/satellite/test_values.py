import io
from dataclasses import replace
from datetime import UTC, datetime

import h5py
import numpy as np
import pytest

from sondecast.feeds.observations import GOES18_AOD, GOES18_DSR
from sondecast.observed.satellite.granule import measure
from sondecast.observed.satellite.listing import Granule
from sondecast.observed.satellite.navigation import covers
from sondecast.sites import Site
from sondecast.standin import KOOTENAYS, Area
from sondecast.standin.goes import Goes
from tests.reference import CORPUS, needs_reference_data
from tests.satellite.support import (
    HOST,
    NOON,
    RIDGE,
    STAND_IN,
    client,
    granule_at,
    listing,
    points,
    read_whole,
    rewritten,
)

REAL = "OR_ABI-L2-AODF-M3_G16_s20190811000369_e20190811011136_c20190811012168.nc"
REAL_AT = datetime(2019, 3, 22, 10, 0, 36, tzinfo=UTC)
# Where it is already light: a pixel of the best grade, two of the second and two of the third.
DAWN = [
    (25.446, -43.008),
    (17.747, -45.414),
    (-8.326, -46.798),
    (8.447, -52.892),
    (17.207, -56.757),
]
MESOSCALE = "OR_ABI-L2-LSTM2-M6_G16_s20211381700538_e20211381700595_c20211381701211.nc"
AT_RIDGE = [(RIDGE.latitude, RIDGE.longitude)]


def measured(server, content, places, feed=GOES18_DSR, at=NOON):
    server.resolve = lambda host, path: content
    with client(server.url).session() as session:
        granule = Granule(at, f"https://{HOST}/granule.nc", len(content))
        found = measure(feed, granule, points(*places), session)
    pairs = zip(found.values, found.quality, strict=True)
    return [None if np.isnan(value) else (value, flag) for value, flag in pairs]


def scattered(count, west, south, east, north):
    return np.random.default_rng(0).uniform((south, west), (north, east), (count, 2)).tolist()


@needs_reference_data
def test_the_real_granule_gives_the_same_values_as_a_whole_file_read(server):
    content = (CORPUS / "goes" / REAL).read_bytes()
    places = DAWN + scattered(3000, -60, -45, -15, 45)
    expected = read_whole(content, "AOD", places)
    assert {each and each[1] for each in expected} == {None, 0, 1, 2}
    assert max(each[0] for each in expected if each) > 2.5  # Negative, if it were read as signed.
    assert measured(server, content, places, GOES18_AOD, REAL_AT) == expected


@needs_reference_data
def test_the_real_granule_is_published_with_its_best_two_grades(club, server):
    content, places = (CORPUS / "goes" / REAL).read_bytes(), [*DAWN, (40, -100)]
    key = f"ABI-L2-AODF/2019/081/10/{REAL}"
    files = {f"/{key}": content, "/?list-type=2&prefix=ABI-L2-AODF/2019/081/10/": listing(key)}
    server.resolve = lambda host, path: files.get(path, listing())
    east = replace(GOES18_AOD, url="https://noaa-goes16.s3.amazonaws.com", longitude_deg=-75)
    sites = [Site(f"s{n}", "Sea", *place, "UTC") for n, place in enumerate(places)]
    club.build(REAL_AT.replace(minute=20), sites, east)

    expected = {
        f"s{n}": [
            {"observedAt": "2019-03-22T10:00:36Z", "aot": round(each[0], 3)}
            | ({"quality": 1} if each[1] else {})
        ]
        for n, each in enumerate(read_whole(content, "AOD", places))
        if each and each[1] <= 1
    }
    assert len(expected) == 3
    published = [path.stem for path in club.path().parent.iterdir()]
    assert {slug: club.document(slug)["observations"] for slug in published} == expected
    assert "synthetic" not in club.document(published[0])


@needs_reference_data
def test_a_real_sector_is_navigated_by_its_own_axes(server):
    content = (CORPUS / "goes" / MESOSCALE).read_bytes()
    with h5py.File(io.BytesIO(content)) as file:
        extent = file["geospatial_lat_lon_extent"].attrs
        lat, lon = (float(extent[f"geospatial_{name}_center"][0]) for name in ("lat", "lon"))
    places = scattered(300, lon - 3, lat - 3, lon + 3, lat + 3)
    expected = read_whole(content, "LST", places)
    assert any(expected)
    at, feed = datetime(2021, 5, 18, 17, tzinfo=UTC), replace(GOES18_DSR, variable="LST")
    assert measured(server, content, [*places, (-30, -60)], feed, at) == [*expected, None]


@pytest.mark.parametrize(
    ("stored", "flag", "expected"),
    [
        (20000, 1, (pytest.approx(1.4912), 1)),
        (0, 0, (pytest.approx(-0.05), 0)),
        (65531, 0, None),
        (65535, 0, None),
        (20000, 255, None),
    ],
)
def test_a_pixel_counts_if_it_is_in_range_and_has_a_flag(server, stored, flag, expected):
    def paint(file):
        file["AOD"][476, 3366], file["DQF"][476, 3366] = stored, flag

    content = rewritten(paint)(granule_at("ABI-L2-AODF", NOON)[1])
    assert measured(server, content, AT_RIDGE, GOES18_AOD) == [expected]


@pytest.mark.parametrize(
    "storage",
    [
        {},
        {"compression": "gzip", "dtype": ">u2"},
        {"compression": "gzip", "shuffle": True, "fletcher32": True},
    ],
)
def test_other_ways_of_storing_the_image_read_the_same(server, storage):
    def store_again(file):
        attributes = {n: v for n, v in file["DSR"].attrs.items() if n != "DIMENSION_LIST"}
        del file["DSR"]
        image = file.create_dataset("DSR", (5424, 5424), **{"dtype": "u2"} | storage, chunks=(9, 7))
        image[476, 3366] = 30000
        image.attrs.update(attributes)

    content = rewritten(store_again)(granule_at("ABI-L2-DSRF", NOON)[1])
    never_written = (49.05, -117.6)
    found = measured(server, content, [*AT_RIDGE, never_written])
    assert found == [(pytest.approx(686.7084), 0), None]


def test_four_nearby_sites_cost_under_a_tenth_of_a_full_size_granule(server):
    goes = Goes(STAND_IN.climate, KOOTENAYS, lambda: NOON.replace(minute=16), full_size=True)
    content, places = granule_at("ABI-L2-DSRF", NOON, goes.resolve)[1], scattered(4, *KOOTENAYS)
    assert len(content) > 39e6
    assert measured(server, content, places) == read_whole(content, "DSR", places)
    spans = [request.range.removeprefix("bytes=").split("-") for request in server.requests]
    assert sum(int(last) - int(first) + 1 for first, last in spans) < len(content) / 10


def test_a_thousand_sites_share_a_few_requests(server):
    west = Area(-124, 33, -104, 52)
    goes = Goes(STAND_IN.climate, west, lambda: NOON.replace(minute=16))
    content, places = granule_at("ABI-L2-DSRF", NOON, goes.resolve)[1], scattered(1000, *west)
    expected = read_whole(content, "DSR", places)
    assert all(expected)
    assert measured(server, content, places) == expected
    assert len(server.requests) < 20


def test_the_satellite_covers_the_places_from_which_it_is_above_the_horizon():
    # From the equator, the horizon is acos(6378 / 42164) = 81.3° of longitude away.
    seen = {(49.3, -117.2), (-41, 174), (21, 203), (0, -137 + 81.2), (81.2, -137)}
    unseen = {(46.5, 8), (0, 43), (0, -137 + 81.4), (90, 0), (np.nan, 0)}
    assert covers(GOES18_DSR, *np.array([*seen]).T).all()
    assert not covers(GOES18_DSR, *np.array([*unseen]).T).any()
