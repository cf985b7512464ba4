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
    return np.where(values == MISSING, np.nan, values)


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


def encode(values, packing="grid_simple", bits=16, sample="GRIB2", **keys):
    """A message from ``values[row, column]``, on a 0.25° grid from 50 N 10 E unless keys differ."""
    rows, columns = values.shape
    handle = eccodes.codes_grib_new_from_samples(sample)
    try:
        grid = {"Ni": columns, "Nj": rows}
        if "gridDefinitionTemplateNumber" not in keys:
            grid |= {
                "latitudeOfFirstGridPointInDegrees": 50,
                "longitudeOfFirstGridPointInDegrees": 10,
                "latitudeOfLastGridPointInDegrees": 50 - 0.25 * (rows - 1),
                "longitudeOfLastGridPointInDegrees": 10 + 0.25 * (columns - 1),
                "iDirectionIncrementInDegrees": 0.25,
                "jDirectionIncrementInDegrees": 0.25,
            }
        for key, value in ({**keys, **grid} if len(grid) == 2 else {**grid, **keys}).items():
            eccodes.codes_set(handle, key, value)
        eccodes.codes_set(handle, "bitsPerValue", bits)
        eccodes.codes_set_values(handle, np.arange(values.size, dtype=float))
        eccodes.codes_set(handle, "packingType", packing)
        eccodes.codes_set(handle, "missingValue", MISSING)
        if np.isnan(values).any():
            eccodes.codes_set(handle, "bitmapPresent", 1)
        eccodes.codes_set(handle, "bitsPerValue", bits)
        eccodes.codes_set_values(handle, np.nan_to_num(values, nan=MISSING).ravel())
        return eccodes.codes_get_message(handle)
    finally:
        eccodes.codes_release(handle)


def places(rows, columns):
    """The coordinates of every point of ``encode``'s default grid, in the message's order."""
    row, column = np.divmod(np.arange(rows * columns), columns)
    return 50 - 0.25 * row, 10 + 0.25 * column


def assert_same_bits(actual, expected):
    assert actual.dtype == expected.dtype
    missing = np.isnan(expected)
    assert np.array_equal(np.isnan(actual), missing)
    assert actual[~missing].tobytes() == expected[~missing].tobytes()
