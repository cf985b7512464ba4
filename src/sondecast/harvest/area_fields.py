"""Keep account of the fields that a run needs over an area, and of those that have been read."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

from sondecast.clock import HOUR
from sondecast.columns import Floats
from sondecast.feeds.declaration import DeclaredField, Feed
from sondecast.feeds.parameters import FieldKey
from sondecast.harvest.plan import FieldPlan
from sondecast.harvest.readings import Readings
from sondecast.harvest.spool import Answers, Spool

_Fields = dict[FieldKey, DeclaredField]
_CELL_BYTES = 4
# While the spool is still there, the map is on disk twice: as its steps, and as it is published.
_WITH_THE_MAP = 1.8


def working_disk_mib(fields: int, cells: int) -> float:
    """Estimate the most disk space that so many fields take until their map is published."""
    return _WITH_THE_MAP * fields * cells * _CELL_BYTES / 2**20


class AreaFields:
    """The needs of some hours, beginning with what the ``spool`` already has. Not for threads.

    An hour has fields of its own, and may lend some to others: its totals and means to the next
    step, or the heights of the half levels to all.
    """

    def __init__(
        self, feed: Feed, run: datetime, hours: Sequence[int], ground_m: Floats, spool: Spool
    ) -> None:
        self._feed, self._run, self._spool, self._cells = feed, run, spool, len(ground_m)
        self._plan = plan = FieldPlan(feed, ground_m)
        spool.check_room(working_disk_mib(plan.usual_fields(hours), self._cells))
        self._own = {hour: _by_key(plan.first_fields(hour)) for hour in hours}
        self._lent: dict[int, _Fields] = defaultdict(dict)
        self._lent[feed.first_read_hour] = _by_key(feed.height_fields)
        self._asked: dict[int, set[FieldKey]] = defaultdict(set)
        self._before = {hour: feed.hour_before(hour) for hour in hours}
        for hour in {*hours, *self._before.values(), feed.first_read_hour}:
            if spool.has(hour):
                self._note(hour, spool.read(hour, _by_key(self.possible(hour))))

    def possible(self, hour: int) -> list[DeclaredField]:
        """Return the fields that have not been read, and may prove to be needed."""
        fields = self._feed.height_fields if hour == self._feed.first_read_hour else []
        if hour in self._own:
            fields += self._plan.possible_fields(hour)
        elif hour and hour in self._before.values():
            fields += [it for it in self._feed.fields_at(hour) if it.row.window.is_running]
        return [it for it in fields if it.key not in self._asked[hour]]

    def lacking(self, hour: int, *, is_lent: bool) -> list[DeclaredField]:
        """Return the fields that are known to be needed, and have not been read."""
        fields = (self._lent if is_lent else self._own).get(hour, {})
        return [it for key, it in fields.items() if key not in self._asked[hour]]

    def lenders(self) -> list[int]:
        return [*self._lent]

    def add(self, hour: int, answers: Answers) -> None:
        fitting = {k: it for k, it in answers.items() if not it or len(it.values) == self._cells}
        self._spool.add(hour, fitting)
        self._note(hour, fitting)

    def is_whole(self, hour: int) -> bool:
        lenders = self._before[hour], self._feed.first_read_hour
        return not (
            self.lacking(hour, is_lent=False)
            or any(self.lacking(it, is_lent=True) for it in lenders)
        )

    def steps(self, hours: Sequence[int]) -> Iterator[tuple[int, Readings]]:
        """Yield the readings of these whole hours, and of any other step that lends to the next."""
        heights = self._load(self._feed.first_read_hour, _by_key(self._feed.height_fields))
        for hour in hours:
            if (before := self._before[hour]) and before not in hours:
                lent = {
                    key: it for key, it in self._lent[before].items() if it.row.window.is_running
                }
                yield before, self._load(before, lent)
            yield hour, heights | self._load(hour, self._own[hour])

    def _load(self, hour: int, fields: _Fields) -> Readings:
        answers = self._spool.read(hour, fields) if fields else {}
        if fields.keys() - answers.keys():
            raise FileNotFoundError(f"what was read of hour {hour} has been deleted or damaged")
        return {key: reading for key in fields if (reading := answers[key])}

    def _note(self, hour: int, answers: Answers) -> None:
        self._asked[hour].update(answers)
        if hour not in self._own or not answers:
            return
        readings = {key: it for key, it in answers.items() if it}
        self._own[hour] |= _by_key(self._plan.further_fields(hour, readings))
        before = self._before[hour]
        running = {k for k, it in readings.items() if it.began_before(self._run + before * HOUR)}
        if before and running:
            self._lent[before] |= _by_key(
                f for f in self._feed.fields_at(before) if f.key in running
            )


def _by_key(fields: Iterable[DeclaredField]) -> _Fields:
    return {field.key: field for field in fields}
