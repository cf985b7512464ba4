"""Which fields an hour needs: none of a level that lies under the ground at every point."""

import numpy as np

from sondecast.columns import GROUND_CLEARANCE_M, Floats
from sondecast.feeds.declaration import Feed
from sondecast.feeds.parameters import Parameter
from sondecast.harvest.readings import Key, Readings, Want
from sondecast.physics.air import standard_height_m

# The strongest high on record, 1084 hPa in Siberia, lifted the low levels some 450 m.
_HIGHEST_ABOVE_STANDARD_M = 500
# Guessing too high here only fetches a level that is then left out.
_USUALLY_ABOVE_STANDARD_M = -200


class Plan:
    """A level near the ground has its height fetched first, and the rest only if it is clear."""

    def __init__(self, feed: Feed, ground_m: Floats) -> None:
        self._feed, self._ground_m = feed, ground_m
        possible = self._levels_clear_at(_HIGHEST_ABOVE_STANDARD_M)
        sure = self._levels_clear_at(_USUALLY_ABOVE_STANDARD_M)
        self._doubtful = [hpa for hpa in possible if hpa not in sure]
        self._always_buried = len(feed.levels_hpa) - len(possible)
        self.first_wants = [Want(row) for row in feed.surface] + [
            want
            for hpa in possible
            for want in self._wants_at(hpa)
            if hpa in sure or _is_height(want)
        ]

    def further_wants(self, first: Readings) -> list[Want]:
        wants = []
        for hpa in self._doubtful:
            height = first.get(Key(Parameter.HEIGHT, hpa))
            if height and self._clears(height.values):
                wants += [want for want in self._wants_at(hpa) if not _is_height(want)]
        return wants

    def buried_levels(self, first: Readings) -> int:
        """How many levels were left unfetched because they are under the ground."""
        heights = (first.get(Key(Parameter.HEIGHT, hpa)) for hpa in self._doubtful)
        return self._always_buried + sum(not self._clears(h.values) for h in heights if h)

    def _levels_clear_at(self, lift_m: float) -> list[int]:
        levels = self._feed.levels_hpa
        return [hpa for hpa in levels if self._clears(standard_height_m(100 * hpa) + lift_m)]

    def _clears(self, height_m: Floats | float) -> bool:
        return bool(np.any(height_m > self._ground_m + GROUND_CLEARANCE_M))

    def _wants_at(self, hpa: int) -> list[Want]:
        return [Want(row, hpa) for row in self._feed.aloft if hpa in (row.only_hpa or (hpa,))]


def _is_height(want: Want) -> bool:
    return want.row.parameter is Parameter.HEIGHT
