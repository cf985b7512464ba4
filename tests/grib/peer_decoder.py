"""ecCodes as the second implementation: it writes test messages and gives expected values."""

from contextlib import contextmanager

import eccodes
import numpy as np

MISSING = 1e30


@contextmanager
def opened(message):
    handle = eccodes.codes_new_from_message(bytes(message))
    try:
        yield handle
    finally:
        eccodes.codes_release(handle)


def values_of(handle):
    eccodes.codes_set(handle, "missingValue", MISSING)
    values = eccodes.codes_get_values(handle)
    values[values == MISSING] = np.nan
    return values


def decode(message):
    with opened(message) as handle:
        return values_of(handle)


def handles(path):
    """Each field of a file as ecCodes splits it, multi-field messages included."""
    eccodes.codes_grib_multi_support_on()
    try:
        with path.open("rb") as file:
            eccodes.codes_grib_multi_support_reset_file(file)
            while handle := eccodes.codes_grib_new_from_file(file):
                try:
                    yield handle
                finally:
                    eccodes.codes_release(handle)
    finally:
        eccodes.codes_grib_multi_support_off()


def encode(values, packing="grid_simple", bits=16, edition=2, grid=None, **keys):
    """A message from ``values[row, column]``, where NaN is left out by a bitmap.

    ``grid`` holds the keys of its geometry, by default 0.01° cells from 50 N 10 E.
    """
    rows, columns = values.shape
    geometry = {"Ni": columns, "Nj": rows}
    if grid is None:
        grid = corners(50, 10, 50 - 0.01 * (rows - 1), 10 + 0.01 * (columns - 1), 0.01, 0.01)
    if "gridType" in grid:
        geometry = {"gridType": grid["gridType"]} | geometry
    handle = eccodes.codes_grib_new_from_samples(f"GRIB{edition}")
    try:
        for key, value in (geometry | grid | {"packingType": packing} | keys).items():
            eccodes.codes_set(handle, key, value)
        eccodes.codes_set(handle, "missingValue", MISSING)
        if np.isnan(values).any():
            eccodes.codes_set(handle, "bitmapPresent", 1)
        if packing != "grid_ieee":
            eccodes.codes_set(handle, "bitsPerValue", bits)
        eccodes.codes_set_values(handle, np.nan_to_num(values, nan=MISSING).ravel())
        if edition == 2:
            eccodes.codes_set(handle, "numberOfDataPoints", values.size)
        return eccodes.codes_get_message(handle)
    finally:
        eccodes.codes_release(handle)


def corners(first_lat, first_lon, last_lat, last_lon, step_lat, step_lon):
    return {
        "latitudeOfFirstGridPointInDegrees": float(first_lat),
        "longitudeOfFirstGridPointInDegrees": float(first_lon),
        "latitudeOfLastGridPointInDegrees": float(last_lat),
        "longitudeOfLastGridPointInDegrees": float(last_lon),
        "jDirectionIncrementInDegrees": float(step_lat),
        "iDirectionIncrementInDegrees": float(step_lon),
    }


def places(rows, columns):
    """The coordinates of every point of the default grid, in the message's order."""
    row, column = np.divmod(np.arange(rows * columns), columns)
    return 50 - 0.01 * row, 10 + 0.01 * column


def coordinates(message):
    with opened(message) as handle:
        return [eccodes.codes_get_array(handle, key) for key in ("latitudes", "longitudes")]


def assert_same_bits(actual, expected):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    bits = f"u{actual.itemsize}"
    differ = actual.view(bits) != expected.view(bits)
    assert np.isnan(actual[differ]).all()
    assert np.isnan(expected[differ]).all()
