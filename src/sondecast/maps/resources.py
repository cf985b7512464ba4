"""Threads and memory for work on a whole grid."""

import ctypes
import platform
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from sondecast.wire.meter import usable_cores

# Small enough for a block's levels to stay in the processor's cache.
_BLOCK_CELLS = 1 << 14
_MOST_THREADS = 8
# From glibc's malloc.h.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
# From this size NumPy asks for huge pages, so fresh memory costs little.
_LARGE_BYTES = 4 * 2**20


def thread_pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(min(usable_cores(), _MOST_THREADS), "map")


def in_blocks(count: int, work: Callable[[slice], None]) -> None:
    """Call ``work`` on every core, with one block after another of ``count`` cells."""
    with thread_pool() as pool:
        list(pool.map(work, (slice(at, at + _BLOCK_CELLS) for at in range(0, count, _BLOCK_CELLS))))


@cache
def give_back_large_blocks() -> None:
    """Make the whole process return large blocks of memory to the system when they are freed.

    Otherwise glibc lets each thread keep the fields that it once held, and the peak of a sweep
    grows by half.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, _LARGE_BYTES)
        mallopt(_M_TRIM_THRESHOLD, 2 * _LARGE_BYTES)


def share_one_heap() -> None:
    """Make the threads that start from now on use the memory that others have freed.

    Otherwise glibc gives each its own heap, and a server keeps the sum of their peaks.
    """
    give_back_large_blocks()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
