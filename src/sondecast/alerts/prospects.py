"""What one day promises at one launch, place or path, and whether that is news."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from typing import NamedTuple

from sondecast.day.values import JsonStruct, RunAge
from sondecast.language import Language, spoken

Period = tuple[datetime, datetime]

# Far enough under what was promised that the next run will hardly bring it back.
_LOST_UNDER_SHARE = 1 / 3
# Of hours that have begun. To call off less would only be noise.
_LEAST_WORTH_CALLING_OFF = timedelta(hours=2)


@dataclass(frozen=True, kw_only=True)
class Prospect:
    """One day at one launch, place or path, by a real and recent forecast."""

    key: str
    """The same for every forecast of that day and subject, in any language."""
    name: str
    day: date
    covered: Period
    good: list[Period]
    """Empty if the day does not reach what the rule asks."""
    nearly_good: list[Period]
    """By a lower bar, so that a day which wavers about the rule's is not called off."""
    merit: float
    text: str
    """The hours, the figures and the hazards, or what spoils the day."""
    has_hours: bool
    """Whether the text begins with hours."""
    link: str
    """From the site's root."""
    run: RunAge
    credit: str | None = None
    language: Language = field(default_factory=spoken)
    """Of the name and the text."""


class Promise(JsonStruct, frozen=True, kw_only=True):
    """What a recipient has been told of one prospect."""

    periods: list[Period]
    is_open: bool = True
    """Once it is called off, nothing more is said of that day."""

    @property
    def ends_at(self) -> datetime:
        return self.periods[-1][1]


class News(NamedTuple):
    on: list[Prospect]
    off: list[Prospect]

    def by_language(self) -> Iterator[tuple[Language, "News"]]:
        """Yield the part that is in each language, as rules for one address may differ in it."""
        for language in dict.fromkeys(it.language for it in (*self.off, *self.on)):
            yield language, News(*([it for it in its if it.language == language] for its in self))


def news_among(prospects: Iterable[Prospect], told: dict[str, Promise], now: datetime) -> News:
    """Return the days that are good and untold, and those that were promised and are lost.

    Where several rules watch the same day, it is good if any finds it so, and lost if all do.
    """
    by_key: dict[str, list[Prospect]] = {}
    for prospect in prospects:
        by_key.setdefault(prospect.key, []).append(prospect)
    news = News([], [])
    for key, views in by_key.items():
        if key not in told:
            news.on.extend([it for it in views if it.good and it.good[-1][1] > now][:1])
        elif all(_is_lost(it, told[key], now) for it in views):
            news.off.append(views[0])
    return news


def joined(periods: Iterable[Period]) -> list[Period]:
    """Return periods in order, with those that touch or overlap made one."""
    found: list[Period] = []
    for start, end in sorted(periods):
        if found and start <= found[-1][1]:
            found[-1] = found[-1][0], max(end, found[-1][1])
        else:
            found.append((start, end))
    return found


def _is_lost(prospect: Prospect, promise: Promise, now: datetime) -> bool:
    """Return whether little is left of the promised hours that are still to come.

    Other hours do not make up for them. A forecast that cannot see them says nothing.
    """
    start, end = prospect.covered
    is_seen = start <= max(now, promise.periods[0][0]) and promise.ends_at <= end
    if not (promise.is_open and now < promise.ends_at and is_seen):
        return False
    promised = _within(promise.periods, now, end)
    if now > promise.periods[0][0] and promised < _LEAST_WORTH_CALLING_OFF:
        return False
    kept = (_within(prospect.nearly_good, max(now, first), last) for first, last in promise.periods)
    left = sum(kept, timedelta())
    return left < _LOST_UNDER_SHARE * promised


def _within(periods: Sequence[Period], start: datetime, end: datetime) -> timedelta:
    overlaps = (min(last, end) - max(first, start) for first, last in periods)
    return sum((max(it, timedelta()) for it in overlaps), timedelta())
