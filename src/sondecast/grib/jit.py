"""Declare kernels, which run as machine code without the GIL, and supply what their loops share.

Numba compiles each kernel once. After that its code is loaded without Numba, whose import would
cost each process a third of a second and 50 MiB.
"""

import ctypes
import struct
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar, cast, get_args

import numpy as np
from numpy.typing import DTypeLike, NDArray

from sondecast.grib.kernel_cache import address_of

Function = TypeVar("Function", bound=Callable[..., Any])
Value = TypeVar("Value")

Octets = NDArray[np.uint8]
Integers = NDArray[np.int64]
Singles = NDArray[np.float32]


@dataclass(frozen=True)
class Array:
    """The kind of a kernel's argument that is an array, laid out row by row."""

    dtype: DTypeLike
    dimensions: int = 1
    readonly: bool = False

    def checked(self, array: NDArray[Any]) -> NDArray[Any]:
        """Return the array, or raise if it is not what the code will take it for."""
        flags = array.flags
        is_usable = flags.c_contiguous and flags.aligned and (self.readonly or flags.writeable)
        if not (is_usable and array.dtype == self.dtype and array.ndim == self.dimensions):
            raise TypeError(f"a kernel needs {self}, not {array.dtype} {array.shape} with {flags}")
        return array


Kind = Any
"""An ``Array``, or ``int``, ``float`` or ``bool``, or the type of a tuple of such numbers."""

OCTETS, INTEGERS = Array(np.uint8, readonly=True), Array(np.int64, readonly=True)

MAX_READ_BITS = 56

new_helpers: list[tuple[Callable[..., Any], bool]] = []
"""Those that the compiler has not yet been told of, each with whether it is inlined."""

_ENTRY = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_char_p, ctypes.c_void_p)
_SUCCESSES = 0, -2
"""Numba's statuses for returning a value, and for returning none."""


def kernel(*kinds: Kind) -> Callable[[Function], Function]:
    """Return a decorator that compiles an entry point at once, or loads it from the cache.

    It may return nothing, a ``bool``, an ``int`` or a tuple of ``int``. It cannot make arrays, so
    hand it its work space. LLVM will not vectorise a loop that writes to two rows of one array.
    """

    def load(function: Function) -> Function:
        return cast(Function, _Kernel(function, kinds))

    return load


def helper(function: Function) -> Function:
    """Let kernels call a function. It becomes part of them, and of their cache."""
    new_helpers.append((function, False))
    return function


def inlined(function: Function) -> Function:
    """Mark a helper that is always inlined, for a hot loop where a call must cost nothing."""
    new_helpers.append((function, True))
    return function


def members_of(kind: Kind) -> tuple[Kind, ...]:
    """Return the kinds within a tuple's, and none for any other."""
    return tuple(kind.__annotations__.values()) if hasattr(kind, "_fields") else get_args(kind)


def word_kinds(kinds: tuple[Kind, ...]) -> list[Kind]:
    """Return the kinds of some arguments, with each tuple's members in its place."""
    return [it for kind in kinds for it in members_of(kind) or [kind]]


class _Kernel:
    """Checks the arguments, and hands them to the code as one row of words. See ``compiler``."""

    def __init__(self, function: Callable[..., Any], kinds: tuple[Kind, ...]) -> None:
        self._name, self._kinds = function.__name__, kinds
        self._result = result = function.__annotations__["return"]
        self._room = ctypes.c_int64 * (len(get_args(result)) or 1)
        self._row = struct.Struct("".join("d" if it is float else "q" for it in word_kinds(kinds)))
        build = partial(_compile, function, kinds, result)
        self._entry = _ENTRY(address_of(function, repr(kinds), build))

    def __call__(self, *values: Any) -> Any:
        words, result = [], self._room()
        for kind, value in zip(self._kinds, values, strict=True):
            if isinstance(kind, Array):
                words.append(id(kind.checked(value)))
            else:
                words += value if isinstance(value, tuple) else (value,)
        if self._entry(self._row.pack(*words), result) not in _SUCCESSES:
            raise IndexError(f"the arrays of {self._name} do not fit each other")
        if self._result in (int, bool):
            return self._result(result[0])
        return tuple(result) if self._result else None


def _compile(*declaration: Any) -> list[bytes]:
    from sondecast.grib.compiler import machine_code

    return machine_code(*declaration)


@inlined
def index(position: int) -> Any:
    """Return a position as an unsigned number, which spares Numba's test for negative ones."""
    return np.uint64(position)


@inlined
def bits_ending_at(octets: Octets, end_bit: int, count: int) -> int:
    """Return the ``count`` bits before ``end_bit``, as a number.

    It reads the eight bytes that end there, which LLVM makes one load. Every buffer starts with the
    message's header, so this needs no spare bytes after the payload, and no copy of it.
    """
    first = ((end_bit + 7) >> 3) - 8
    word = (
        np.int64(octets[index(first)]) << 56
        | np.int64(octets[index(first + 1)]) << 48
        | np.int64(octets[index(first + 2)]) << 40
        | np.int64(octets[index(first + 3)]) << 32
        | np.int64(octets[index(first + 4)]) << 24
        | np.int64(octets[index(first + 5)]) << 16
        | np.int64(octets[index(first + 6)]) << 8
        | np.int64(octets[index(first + 7)])
    )
    return (word >> (-end_bit & 7)) & ((1 << count) - 1)  # type: ignore[return-value]


# What the inner loops need of the processor. ``compiler`` puts one instruction for each call.
def leading_zeros(word: Any) -> Any:
    raise NotImplementedError


def trailing_zeros(word: int) -> int:
    raise NotImplementedError


def count_ones(word: int) -> int:
    raise NotImplementedError


def deposit(bits: int, mask: int) -> int:
    """Spread the lowest bits over the ones of the mask. Only x86 with BMI2 has it."""
    raise NotImplementedError


def choose(condition: Any, if_true: Value, if_false: Value) -> Value:
    """Select with no branch. LLVM would make one of a plain ``if``, and mispredict half of them."""
    raise NotImplementedError
