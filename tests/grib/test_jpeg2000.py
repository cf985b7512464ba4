"""ecCodes writes with OpenJPEG, and ECCC's real fields come from JasPer: both are covered."""

import eccodes
import numpy as np
import pytest

from sondecast import grib
from sondecast.grib import eccodes_process
from tests.grib.peer_decoder import assert_same_bits, decode, encode, opened, places
from tests.reference import CORPUS, needs_reference_data

SHAPES = [(1, 9), (9, 1), (2, 2), (3, 5), (4, 64), (33, 65), (64, 129), (67, 63), (130, 131)]
REAL = [
    "golden/geps-orog-m00",
    "golden/hrdps-continental-tmp-2m",
    "golden/raqdps-pm25-sfc",
    "golden/rdps-cape-sfc-jasper",
    "other-grib/hrdps-cape",
    "other-grib/rdps-apcp",
]


@pytest.fixture
def own_kernels_only(monkeypatch):
    monkeypatch.delattr(eccodes_process, "decode")


def weather(shape, texture, seed=0):
    random = np.random.default_rng([seed, *shape])
    rows, columns = np.indices(shape)
    if texture == "smooth":
        return 280 + 9 * np.sin(rows / 17) * np.cos(columns / 11) + columns / 50
    if texture == "showers":
        return random.exponential(3, shape) * (random.random(shape) < 0.03) + (rows + columns == 0)
    return random.normal(280, 5, shape)


def assert_samples_everywhere(values, **encoding):
    message = encode(values, "grid_jpeg", **encoding)
    (field,) = grib.read(message)
    assert field.packing_name == "JPEG 2000"
    assert_same_bits(field.sample(*places(*values.shape)), decode(message))


@pytest.mark.parametrize("texture", ["smooth", "showers", "noise"])
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_every_point_of_any_shape_is_exact(shape, texture, own_kernels_only):
    assert_samples_everywhere(weather(shape, texture), bits=12)


@pytest.mark.parametrize("bits", [1, 2, 7, 8, 9, 16, 20, 24])
def test_every_bit_depth_is_exact(bits, own_kernels_only):
    assert_samples_everywhere(weather((70, 90), "smooth") + weather((70, 90), "showers"), bits=bits)


@pytest.mark.parametrize("missing_share", [0.001, 0.5, 0.99])
def test_a_bitmap_makes_a_one_row_image_that_is_still_exact(missing_share, own_kernels_only):
    values = weather((80, 90), "smooth")
    values[np.random.default_rng(1).random(values.shape) < missing_share] = np.nan
    values[0, 0] = values[-1, -1] = np.nan
    assert_samples_everywhere(values)


def test_a_point_alone_reads_as_it_does_among_others(own_kernels_only):
    message = encode(weather((150, 200), "noise"), "grid_jpeg", bits=10)
    (field,), expected, (lats, lons) = grib.read(message), decode(message), places(150, 200)
    for at in [0, 199, 200, 127 * 200 + 127, 128 * 200 + 128, 149 * 200, 150 * 200 - 1]:
        assert field.sample([lats[at]], [lons[at]]) == expected[at]


def test_a_lossy_stream_is_left_to_eccodes():
    values = weather((90, 90), "noise")
    with opened(encode(values, "grid_jpeg")) as handle:
        eccodes.codes_set(handle, "typeOfCompressionUsed", 1)
        eccodes.codes_set(handle, "targetCompressionRatio", 8)
        eccodes.codes_set_values(handle, values.ravel())
        message = eccodes.codes_get_message(handle)
    assert len(message) < values.size
    assert_same_bits(grib.read(message)[0].sample(*places(90, 90)), decode(message))


@needs_reference_data
@pytest.mark.parametrize("name", REAL)
def test_points_in_every_block_of_a_real_field_are_exact(name, own_kernels_only):
    message = (CORPUS / f"{name}.grib2").read_bytes()
    (field,), expected = grib.read(message), decode(message)
    lattice = field.grid.lattice
    across, up = np.random.default_rng(2).random((2, 4000))
    lats, lons = lattice.projection.inverse(
        lattice.first_x + across * (lattice.columns - 1) * lattice.step_x,
        lattice.first_y + up * (lattice.rows - 1) * lattice.step_y,
    )
    assert_same_bits(field.sample(lats, lons), expected[field.grid.locate(lats, lons).indexes])


def test_a_flipped_byte_never_crashes_and_is_usually_noticed():
    message = encode(weather((70, 90), "noise"), "grid_jpeg", bits=12)
    expected, random = decode(message), np.random.default_rng(3)
    start, outcomes = message.index(b"\xff\x4f\xff\x51"), []
    for at in [*range(start, start + 160), *random.integers(start, len(message) - 6, 100)]:
        damaged = bytearray(message)
        damaged[at] ^= 1 << random.integers(8)
        try:
            values = grib.read(bytes(damaged))[0].sample(*places(70, 90))
            outcomes.append("harmless" if np.array_equal(values, expected) else "wrong")
        except grib.GribError:
            outcomes.append("refused")
    assert outcomes.count("wrong") < outcomes.count("refused") / 3
