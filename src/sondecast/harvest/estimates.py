"""Estimate the bytes of a download, with what the filter and parts of messages save.

The hosts are taken to do all that we hope of them. ``Feed.field_mib`` is the cost if they do not.
"""

import numpy as np

from sondecast.feeds.declaration import Domain, Feed, Saving
from sondecast.grib.grid import Indexes, Lattice
from sondecast.harvest import boxes
from sondecast.harvest.parts import FIRST_GUESS_BYTES
from sondecast.harvest.plan import declared_grid
from sondecast.harvest.readings import Area, Where
from sondecast.units import MIB
from sondecast.wire.parts import ROUND_TRIP_BYTES

# The group tables are 11 % of a real GFS message and 25 % of HRRR's, and a guess has a margin.
_TABLES_SHARE = 0.25
# ECCC's images have five levels of three bands, in blocks of 64 by 64.
_LEVELS, _BANDS, _BLOCK_PIXELS = 5, 3, 64
# Of an image: its headers with the margins round them, and what wrong guesses cost.
_HEADERS_SHARE = 0.045


def run_mib(feed: Feed, where: Where, fields: int, steps: int) -> float:
    """Estimate the download of so many fields, in so many steps of a run."""
    return steps * step_mib(feed, where, round(fields / steps), steps)


def step_mib(feed: Feed, where: Where, fields: int, steps: int) -> float:
    """Estimate the download of so many fields of one step, in a run of so many steps."""
    if not isinstance(feed.domain, Domain) or (isinstance(where, Area) and not where.bounds):
        return fields * feed.field_mib
    grid = declared_grid(feed)
    if chosen := boxes.choose_boxes(feed, grid, where, steps):
        return boxes.size_mib(chosen, fields)
    lattice, cells, share = grid.located_lattice(), boxes.cells_read(grid, where), 1.0
    if cells.size and feed.saving is Saving.PREFIX:
        share = _prefix_share(lattice, cells, feed.domain.is_scanned_southward)
    elif cells.size and feed.saving is Saving.BLOCKS:
        share = _blocks_share(lattice, cells)
    saved_mib = (1 - share) * feed.field_mib
    is_worth_it = saved_mib * MIB > ROUND_TRIP_BYTES and feed.field_mib * MIB > FIRST_GUESS_BYTES
    return fields * (feed.field_mib - saved_mib if is_worth_it else feed.field_mib)


def _prefix_share(lattice: Lattice, cells: Indexes, is_scanned_southward: bool) -> float:
    rows = cells // lattice.columns
    needed_rows = lattice.rows - rows.min() if is_scanned_southward else rows.max() + 1
    return float(_TABLES_SHARE + (1 - _TABLES_SHARE) * needed_rows / lattice.rows)


def _blocks_share(lattice: Lattice, cells: Indexes) -> float:
    rows, columns = (axis // _BLOCK_PIXELS for axis in np.divmod(cells, lattice.columns))
    places = np.stack(np.divmod(np.unique(rows * lattice.columns + columns), lattice.columns))
    blocks = sum(np.unique(places >> it, axis=1).shape[1] for it in range(1, _LEVELS + 1))
    pixels = (1 + _BANDS * blocks) * _BLOCK_PIXELS**2
    return float(min(1, _HEADERS_SHARE + pixels / (lattice.columns * lattice.rows)))
