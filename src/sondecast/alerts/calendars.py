"""The good hours as an Atom feed (RFC 4287) and as a calendar (RFC 5545)."""

import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from itertools import groupby
from xml.etree import ElementTree

from sondecast.alerts.good_hours import GoodHours
from sondecast.alerts.message import day_text, link_to
from sondecast.alerts.prospects import Period, joined
from sondecast.chart.captions import model_name
from sondecast.clock import HOUR, utc_text
from sondecast.config import CraftName
from sondecast.day.wording import Words, hhmm
from sondecast.language import ENGLISH, date_text, labelled, spoken, tr, trn
from sondecast.text import capitalised, first_few, printable

_ATOM = "http://www.w3.org/2005/Atom"
_MOST_IN_FULL = 20
_NEVER = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class GoodDays:
    """The coming good hours of a club or of one launch. Stale runs are left out."""

    title: str
    identity: str
    """What tells it from all others, and stays the same from run to run and in any language."""
    site: str
    """The site's address, which may be relative to the file."""
    launches: Sequence[GoodHours]
    words: Words
    craft: CraftName

    def atom(self) -> bytes:
        """Return a feed with an entry for each good day. A newer run revises that entry."""
        feed = ElementTree.Element("feed", xmlns=_ATOM)
        if spoken() != ENGLISH:
            feed.set("xml:lang", spoken())
        _add(feed, id=self._id(), title=self.title, updated=utc_text(_newest_run(self.launches)))
        _add(ElementTree.SubElement(feed, "author"), name=self.title)
        ElementTree.SubElement(feed, "link", href=link_to(self.site))
        for day, its in self._days():
            entry = ElementTree.SubElement(feed, "entry")
            title = labelled(capitalised(day_text(day)), _summary(its))
            updated = utc_text(_newest_run(its))
            _add(entry, id=self._id(day), title=title, updated=updated, content=self._text(its))
            ElementTree.SubElement(entry, "link", href=self._link(day, its))
        return bytes(ElementTree.tostring(feed, "utf-8", xml_declaration=True))

    def ical(self) -> bytes:
        """Return a calendar with an event for each stretch of good hours, in UTC."""
        from icalendar import Calendar, Event, vDuration

        calendar = Calendar(version="2.0", prodid="-//Sondecast//Good hours//EN")
        calendar.add("name", self.title)
        calendar.add("x-wr-calname", self.title)
        calendar.add("refresh-interval", vDuration(HOUR), {"VALUE": "DURATION"})
        language: dict[str, str] = {} if spoken() == ENGLISH else {"LANGUAGE": spoken()}
        for day, launches in self._days():
            periods = joined(period for it in launches for period in _shown_periods(it))
            for number, (start, end) in enumerate(periods):
                its = [
                    it for it in launches if any(start <= a < end for a, _ in _shown_periods(it))
                ]
                event = Event(transp="TRANSPARENT", status="TENTATIVE")
                event.add("uid", self._id(day, number).removeprefix("urn:uuid:"))
                for name, instant in (
                    ("dtstamp", _newest_run(its)),
                    ("dtstart", start),
                    ("dtend", end),
                ):
                    event.add(name, instant.astimezone(UTC))
                event.add("summary", _summary(its), language)
                event.add("description", self._text(its), language)
                if "://" in self.site:
                    event.add("url", self._link(day, its))
                calendar.add_component(event)
        return bytes(calendar.to_ical())

    def _days(self) -> Iterator[tuple[date, list[GoodHours]]]:
        good = [it for it in self.launches if it.stretches and not it.is_stale]
        ordered = sorted(good, key=lambda it: (it.judged.day, -it.merit))
        return ((day, [*its]) for day, its in groupby(ordered, lambda it: it.judged.day))

    def _id(self, *parts: object) -> str:
        return uuid.uuid5(uuid.NAMESPACE_URL, " ".join(map(str, (self.identity, *parts)))).urn

    def _link(self, day: date, launches: Sequence[GoodHours]) -> str:
        page = launches[0].link(self.craft) if len(launches) == 1 else f"?day={day}"
        return link_to(self.site, page)

    def _text(self, launches: Sequence[GoodHours]) -> str:
        shown, leads = launches[:_MOST_IN_FULL], [it.judged.lead for it in launches]
        lines = [labelled(printable(it.name), it.text(self.words)) for it in shown]
        if more := len(launches) - len(shown):
            lines.append(trn("And {count} more launch.", "And {count} more launches.", more))
        lines += dict.fromkeys(
            tr(
                "From {model}, run of {date} {time} UTC.",
                model=model_name(it.model),
                date=date_text(it.reference_time, "dd MMM"),
                time=hhmm(it.reference_time),
            )
            for it in leads
        )
        lines += dict.fromkeys(it.credit for it in leads if it.credit)
        caution = {
            "paraglider": tr("It is a forecast for a paraglider. Look again before you go."),
            "hang-glider": tr("It is a forecast for a hang glider. Look again before you go."),
            "sailplane": tr("It is a forecast for a sailplane. Look again before you go."),
        }
        return "\n".join([*lines, caution[self.craft]])


def _summary(launches: Sequence[GoodHours]) -> str:
    names = first_few([printable(it.name) for it in launches], 3)
    if any(it.judged.lead.synthetic for it in launches):
        return tr("SYNTHETIC, not a forecast: Good hours at {launches}", launches=names)
    return tr("Good hours at {launches}", launches=names)


def _shown_periods(hours: GoodHours) -> list[Period]:
    """Return the hours as the text gives them. A lone step has no length, so it keeps its reach."""
    pairs = zip(hours.spans, hours.periods, strict=True)
    return [(span.start, span.end) if span.start < span.end else whole for span, whole in pairs]


def _newest_run(launches: Sequence[GoodHours]) -> datetime:
    return max((it.judged.lead.reference_time for it in launches), default=_NEVER)


def _add(parent: ElementTree.Element, **texts: str) -> None:
    for tag, text in texts.items():
        ElementTree.SubElement(parent, tag).text = text
