"""Which context each decision is made in (T.800 annex D), as tables over a sample's neighbours.

A neighbourhood is nine bits, three to a row from the top left, with the sample itself at bit 4.
"""

import numpy as np

from sondecast.grib.jpeg2000.layout import HH, HL
from sondecast.grib.jpeg2000.mq import initial_states

FIRST_REFINEMENT, LATER_REFINEMENT, RUN, UNIFORM = 14, 16, 17, 18
INITIAL_STATES = initial_states([4] + [0] * 16 + [3, 46])

_NORTH, _WEST, _EAST, _SOUTH = 1, 3, 5, 7


def _significance(orientation: int, neighbourhood: int) -> int:
    """Table D.1."""
    along, across, diagonal = (
        (neighbourhood & mask).bit_count() for mask in (0b000101000, 0b010000010, 0b101000101)
    )
    if orientation == HH:
        straight = along + across
        return (min(straight, 2), 3 + min(straight, 2), 6 + min(straight, 1), 8, 8)[diagonal]
    if orientation == HL:
        along, across = across, along
    if along == 2:
        return 8
    if along == 1:
        return 7 if across else 6 if diagonal else 5
    return 2 + across if across else min(diagonal, 2)


def _sign(neighbours: int) -> int:
    """Tables D.2 and D.3: twice the context, plus 1 if the decision is to be flipped.

    Each neighbour's significance is at its usual bit, and its sign one bit lower.
    """

    def pull(*places: int) -> int:
        total = sum((neighbours >> at & 1) * (1 - 2 * (neighbours >> at - 1 & 1)) for at in places)
        return max(-1, min(1, total))

    balance = 3 * pull(_WEST, _EAST) + pull(_NORTH, _SOUTH)
    return 2 * (9 + abs(balance)) + (balance < 0)


SIGNIFICANCE = np.array([_significance(o, n) for o in range(4) for n in range(512)], np.uint8)
SIGN = np.array([_sign(neighbours) for neighbours in range(256)], np.uint8)
