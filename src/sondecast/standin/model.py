"""A provider's model, as far as the stand-in imitates it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from sondecast.standin.grids import Grid
from sondecast.standin.items import Item


@dataclass(frozen=True, kw_only=True, eq=False)
class Model:
    name: str
    roots: tuple[str, ...]
    """Each ``HOST/PREFIX`` that serves it."""
    path: str
    """A format string of ``day``, ``run`` (two digits), ``hour`` and ``part``."""
    contents: Callable[[str, int, int], list[Item]]
    """What a file holds, by its ``part``, run hour and forecast hour. Nothing: no such file."""
    grid: Grid
    centre: int
    packing: str
    run_hours: Sequence[int]
    hours: Sequence[int]
    complete_after: timedelta
    has_index: bool = False
    members: int = 0
    counts_minutes: bool = False
    last_run: datetime | None = None

    def contents_of(self, part: str, run: datetime, hour: int) -> list[Item]:
        return self.contents(part, run.hour, hour)

    def has_published(self, run: datetime, hour: int, now: datetime) -> bool:
        """Hours arrive in order, over the second half of the wait for the last."""
        if run.hour not in self.run_hours or hour not in self.hours:
            return False
        wait = self.complete_after * (1 + hour / self.hours[-1]) / 2
        return run + wait <= now and run <= (self.last_run or run)
