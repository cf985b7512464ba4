"""Give up the rest of a harvest's reads when one of them fails."""

from collections.abc import Collection, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from typing import Any

from sondecast.harvest.filtered import UnfilteredError


@contextmanager
def cancelling(reads: Collection[Future[Any]]) -> Iterator[None]:
    """Cancel the reads that have not begun when the block ends.

    After an ``UnfilteredError`` the harvest begins again and can keep what is under way, so that
    is awaited.
    """
    try:
        yield
    except UnfilteredError:
        wait([read for read in reads if not read.cancel()])
        raise
    finally:
        for read in reads:
            read.cancel()
