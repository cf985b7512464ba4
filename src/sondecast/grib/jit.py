"""Compile Numba kernels, cached on disk and without the GIL, and supply what their loops share."""

import fcntl
import logging
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from hashlib import blake2b
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.extending import intrinsic
from numpy.typing import NDArray

Function = TypeVar("Function", bound=Callable[..., Any])

log = logging.getLogger(__name__)

Octets = NDArray[np.uint8]
Integers = NDArray[np.int64]

OCTETS = types.Array(types.uint8, 1, "C", readonly=True)
INTEGERS = types.Array(types.int64, 1, "C", readonly=True)

MAX_READ_BITS = 56

_NEVER_ZERO = ir.Constant(ir.IntType(1), 1)
# The wrappers through which C or Python would call a function take a good part of its compiling.
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}
_HELPER_OPTIONS = _OPTIONS | {"no_cpython_wrapper": True}


def kernel(signature: Any) -> Callable[[Function], Function]:
    """Return a decorator that compiles an entry point at once, or loads it from the cache.

    Hand it its work space. One that makes arrays loads all of Numba's array functions with it.
    """

    def compile_kernel(function: Function) -> Function:
        # Numba watches only the kernel's own file, but names the cache's files after the kernel.
        name, digest = function.__qualname__, _source_digest(function.__module__)
        stem = f"{function.__module__.rpartition('.')[2]}.{name}"
        function.__qualname__ = f"{name}_{digest}"
        dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
        with event.install_listener("numba:compile", _notice):
            try:
                dispatcher._cache = _QuickCache(function)
            except RuntimeError:
                log.warning("no writable cache for the decoders; set NUMBA_CACHE_DIR to a folder")
            with _turn_to_compile(dispatcher.stats.cache_path, stem, digest):
                dispatcher.compile(signature)
        dispatcher.disable_compile()
        if dispatcher.stats.cache_path and dispatcher.stats.cache_misses:
            _drop_others(Path(dispatcher.stats.cache_path), stem, digest)
        return cast(Function, dispatcher)

    return compile_kernel


def helper(function: Function) -> Function:
    """Compile a function that only kernels call. It becomes part of them, and of their cache."""
    return cast(Function, numba.njit(**_HELPER_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """Compile a helper that is always inlined, for a hot loop where a call must cost nothing."""
    return cast(Function, numba.njit(forceinline=True, **_HELPER_OPTIONS)(function))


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


@cache
def _source_digest(module: str) -> str:
    """Return a digest of a module's source, and of all that it imports from its own package.

    A kernel's helpers and constants may be in any of those files.
    """
    package = module.partition(".")[0]
    root = Path(sys.modules[package].__path__[0]).parent
    imports = re.compile(rf"^ *from ({package}\b[\w.]*) import (\([^)]*|.*)", re.MULTILINE)
    sources: dict[str, str] = {}
    waiting, seen = [module], {module}
    while waiting:
        name = waiting.pop()
        base = root.joinpath(*name.split("."))
        files = [path for path in (base / "__init__.py", base.with_suffix(".py")) if path.is_file()]
        if files:
            sources[name] = files[0].read_text(encoding="utf-8")
        for parent, members in imports.findall(sources.get(name, "")):
            # Only a package's members can be modules.
            is_package = root.joinpath(*parent.split(".")).is_dir()
            found = {parent, *(f"{parent}.{it}" for it in re.findall(r"\w+", members) * is_package)}
            waiting += found - seen
            seen |= found
    return blake2b(repr(sorted(sources.items())).encode(), digest_size=8).hexdigest()


@contextmanager
def _turn_to_compile(folder: str | None, stem: str, digest: str) -> Iterator[None]:
    """Wait for any other process that is compiling this kernel, so as to load what it made."""
    with ExitStack() as stack:
        if folder and not any(Path(folder).glob(f"{stem}_{digest}-*.nbc")):
            _notice.on_start(None)
            with suppress(OSError):  # With no lock, each process compiles for itself.
                lock = stack.enter_context(Path(folder, f"{stem}.lock").open("ab"))
                fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _drop_others(folder: Path, stem: str, digest: str) -> None:
    """Delete what was compiled from other source, which no installer knows to remove."""
    of_any_source = re.compile(rf"{re.escape(stem)}(?:_[0-9a-f]{{16}})?-\d+\..*\.nb[ic]")
    with suppress(OSError):
        for path in folder.iterdir():
            if of_any_source.fullmatch(path.name) and digest not in path.name:
                path.unlink()


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """Loads a kernel without first importing all that Numba can compile, SciPy's BLAS included."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Tells the user once that kernels are being compiled."""

    given = False

    def on_start(self, _: object) -> None:
        if not self.given:
            self.given = True
            log.info("Compiling fast routines for their first use. It can take half a minute…")

    def on_end(self, _: object) -> None:
        pass


_notice = _CompileNotice()


def _leading_zeros(_: Any, value: Any) -> Any:
    return value(value), lambda _, builder, __, args: builder.ctlz(args[0], _NEVER_ZERO)


def _trailing_zeros(_: Any, value: Any) -> Any:
    return value(value), lambda _, builder, __, args: builder.cttz(args[0], _NEVER_ZERO)


def _choose(_: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        select = builder.select(*args)
        select.set_metadata("unpredictable", builder.module.add_metadata([]))
        return select

    return if_true(condition, if_true, if_true), emit


def _borrowed(_: Any, array: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        view = context.make_helper(builder, array, args[0])
        return builder.insert_value(args[0], ir.Constant(view.meminfo.type, None), 0)

    return array(array), emit


# What the inner loops need from LLVM, and Numba has no spelling for.
leading_zeros = intrinsic(_leading_zeros)
trailing_zeros = intrinsic(_trailing_zeros)
choose = intrinsic(_choose)
"""A conditional move. LLVM would make a branch of a plain ``if``, and mispredict half of them."""
borrowed = intrinsic(_borrowed)
"""The array without its reference count, which each inlined call would update atomically.

Take it only of an argument, which the caller keeps alive.
"""
