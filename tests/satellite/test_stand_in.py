import io
import re

import h5py
import pytest

from sondecast.standin import Area, StandIn
from tests.reference import CORPUS, needs_reference_data
from tests.satellite.support import HOST, NIGHT, NOON, granule_at


def test_a_scan_is_listed_a_quarter_of_an_hour_after_it_began():
    stand_in = StandIn(now=NOON.replace(minute=26))
    listed = stand_in.resolve(
        HOST, "/?list-type=2&prefix=ABI-L2-DSRF%2F2026%2F222%2F20%2F"
    ).decode()
    keys = re.findall("<Key>(.*?)<", listed)
    name = "OR_ABI-L2-DSRF-M6_G18_s20262222000213_e20262222009522_c20262222015340.nc"
    assert (len(keys), keys[0]) == (2, f"ABI-L2-DSRF/2026/222/20/{name}")
    stand_in.now = NOON
    assert stand_in.resolve(HOST, f"/{keys[0]}") is None


@pytest.mark.parametrize(("name", "night_flag"), [("DSR", 0), ("AOD", 3)])
def test_night_is_fill_in_chunks_of_24_rows(name, night_flag):
    _, content = granule_at(f"ABI-L2-{name}F", NIGHT)
    with h5py.File(io.BytesIO(content)) as file:
        image = file[name]
        assert (image.shape, image.chunks, image.shuffle) == ((5424, 5424), (24, 5424), True)
        assert (image[476, 3366], file["DQF"][476, 3366]) == (65535, night_flag)


def test_an_area_out_of_view_still_has_granules():
    alps = StandIn(Area(7, 46, 9, 47), now=NOON.replace(minute=16))
    assert granule_at("ABI-L2-AODF", NOON, alps.resolve)[1].startswith(b"\x89HDF")


@needs_reference_data
def test_its_format_and_axes_are_those_of_the_real_granule():
    path, (_, content) = next(CORPUS.glob("goes/*AODF*")), granule_at("ABI-L2-AODF", NOON)
    assert content[:12] == path.read_bytes()[:12]
    with h5py.File(path) as real, h5py.File(io.BytesIO(content)) as ours:
        for name in ("x", "y", "AOD"):
            for key in ("scale_factor", "add_offset", "units"):
                assert ours[name].attrs[key] == real[name].attrs[key]
        assert (ours["x"][:] == real["x"][:]).all()
