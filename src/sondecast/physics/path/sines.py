"""The sine transform of a complex field, by one FFT of the same length.

A field Σ cₙ·sin(nπz), for z from 0 to 1, is held at every other point of its odd continuation to
z = 2. That is the order of Makhoul (1980), and a march never leaves it. It takes a sixth less
time than SciPy's transform of each part, and spares a command SciPy's import.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sondecast.columns import Floats

Field = NDArray[Any]
"""Complex: ``[row, point]``, or its coefficients ``[row, n]``, from n = 0."""


def heights(points: int) -> Floats:
    """Return the z that each point stands for."""
    z = (2 * np.arange(points) + 0.5) / points
    return np.asarray(np.minimum(z, 2 - z))


def coefficients(field: Field) -> Field:
    mixed = np.fft.fft(field, norm="forward")
    mixed *= _shifts(field.shape[1]).conj().astype(mixed.dtype)
    mixed[:, 1:] = 1j * mixed[:, 1:] + mixed[:, :0:-1]
    mixed[:, 0] = 0
    return mixed


def field_of(sines: Field, points: int) -> Field:
    """Return the field at any even number of points. Coefficients beyond that are dropped."""
    mixed = np.zeros((len(sines), points), np.result_type(sines, np.complex64))
    # NumPy keeps to single precision only in a transform that it scales, so this undoes that.
    count, turns = min(points, sines.shape[1]), (points / 2 * _shifts(points)).astype(mixed.dtype)
    mixed[:, 1:count] = sines[:, 1:count] * (-1j * turns[1:count])
    mixed[:, :-count:-1] += sines[:, 1:count] * turns[:-count:-1]
    return np.fft.ifft(mixed, out=mixed)


def at_levels(field: Field, levels: NDArray[np.intp]) -> Field:
    """Return each row's field at z = (level − ½) / points. Level 0 is just under the ground."""
    is_mirrored, halves = levels % 2 == 0, levels // 2
    found = np.take_along_axis(field, np.where(is_mirrored, -halves, halves), axis=1)
    return np.where(is_mirrored, -found, found)


def scaling(factors: Field, kind: type) -> Callable[[Field], None]:
    """Return a function that multiplies a field's coefficients by these factors, in place."""
    shifts, mirrored = _shifts(len(factors)), factors[:0:-1]
    own: Field = np.append(0, (factors[1:] + mirrored) / 2).astype(kind)
    other: Field = (0.5j * (mirrored - factors[1:]) * shifts[1:] / shifts[:0:-1]).astype(kind)

    def scale(field: Field) -> None:
        np.fft.fft(field, out=field, norm="ortho")
        crossed = field[:, :0:-1] * other
        field *= own
        field[:, 1:] += crossed
        np.fft.ifft(field, out=field, norm="ortho")

    return scale


def filtered(values: Floats, factors: Floats) -> Floats:
    """Return real profiles at the field's points, with their cosine coefficients multiplied.

    The values are at z = (j + ½) / count, and there is a point for each factor.
    """
    points, count = len(factors), values.shape[1]
    cosines = np.fft.rfft(np.hstack([values, values[:, ::-1]]), norm="forward")[:, :points]
    cosines *= factors * _shifts(points) / _shifts(count)[:points]
    return np.fft.irfft(cosines, 2 * points, norm="forward")[:, ::2]


@lru_cache(16)
def _shifts(points: int) -> Field:
    return np.exp(0.5j * np.pi * np.arange(points) / points)
