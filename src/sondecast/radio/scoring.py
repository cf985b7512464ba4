"""A whole grid's summaries and scores, a block of cells at a time, on every core."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from sondecast.harvest.step import HarvestedStep
from sondecast.physics.radio import BANDS
from sondecast.radio.kernels.scores import score_into, tables
from sondecast.radio.kernels.summaries import summarise_into
from sondecast.radio.summary_table import ROW_COUNT, Scores, SummaryTable
from sondecast.wire.meter import usable_cores

# Small enough for a block's levels to stay in the processor's cache.
_BLOCK_CELLS = 1 << 14
_MOST_THREADS = 8


def workers() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(min(usable_cores(), _MOST_THREADS), "map")


def summarise_grid(hour: HarvestedStep) -> SummaryTable:
    ground_m, rain_mm_h = hour.ground_m, hour.rain_mm_h
    if rain_mm_h is None:
        rain_mm_h = np.full_like(ground_m, np.nan)
    planes = np.empty((ROW_COUNT, len(ground_m)), np.int16)

    def summarise(cells: slice) -> None:
        summarise_into(planes, cells.start, hour.air(cells), ground_m[cells], rain_mm_h[cells])

    _in_blocks(len(ground_m), summarise)
    return planes


def score_grid(planes: SummaryTable) -> Scores:
    """From the summaries as they are stored, so that a reader's terms add up to these scores."""
    scores = np.empty((len(BANDS), planes.shape[1]), np.uint8)
    tables()  # Made once, and not by each thread.
    _in_blocks(planes.shape[1], lambda cells: score_into(scores, planes, cells))
    return scores


def _in_blocks(count: int, work: Callable[[slice], None]) -> None:
    with workers() as pool:
        list(pool.map(work, (slice(at, at + _BLOCK_CELLS) for at in range(0, count, _BLOCK_CELLS))))
