"""Keeping a worker's memory flat from one hour to the next."""

import ctypes
import platform
from functools import cache

# From glibc's malloc.h.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
# From this size NumPy asks for huge pages, so fresh memory costs little.
_LARGE_BYTES = 4 * 2**20


@cache
def give_back_large_blocks() -> None:
    """For the whole process. Left alone, glibc lets each thread keep the fields that it once
    held, and the peak of a sweep grows by half.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, _LARGE_BYTES)
        mallopt(_M_TRIM_THRESHOLD, 2 * _LARGE_BYTES)
