"""How kernels are compiled: cached on disk, without the GIL, and with a word about the wait."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

log = logging.getLogger(__name__)


def kernel(signature: Any) -> Callable[[Function], Function]:
    """An entry point, compiled or loaded from the cache when its module is imported.

    Numba's cache sees edits to the kernel's own file only. After changing a helper in another
    file, delete the ``.nbi`` files in ``__pycache__``.
    """

    def compile_kernel(function: Function) -> Function:
        options = {"nogil": True, "error_model": "numpy"}
        with event.install_listener("numba:compile", _notice):
            try:
                dispatcher = numba.njit(cache=True, **options)(function)
            except RuntimeError:
                log.warning("no writable cache for the decoders; set NUMBA_CACHE_DIR to a folder")
                dispatcher = numba.njit(**options)(function)
            dispatcher.compile(signature)
        dispatcher.disable_compile()
        return cast(Function, dispatcher)

    return compile_kernel


def helper(function: Function) -> Function:
    """A function that only kernels call. It is compiled into them, and cached with them."""
    return cast(Function, numba.njit(error_model="numpy")(function))


def inlined(function: Function) -> Function:
    """A helper in a hot loop, whose call must cost nothing."""
    return cast(Function, numba.njit(error_model="numpy", forceinline=True)(function))


class _CompileNotice(event.Listener):  # type: ignore[misc]
    given = False

    def on_start(self, _: object) -> None:
        if not self.given:
            self.given = True
            log.info("Compiling fast routines for their first use. It can take half a minute…")

    def on_end(self, _: object) -> None:
        pass


_notice = _CompileNotice()
