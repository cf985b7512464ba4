"""Puts all that is new into one message, and hands it to Apprise."""

import logging
import re
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from sondecast.alerts.prospects import News, Prospect
from sondecast.alerts.rules import Recipient
from sondecast.config import Web
from sondecast.errors import InputError
from sondecast.language import ENGLISH, date_text, labelled, listed, spoken, tr, trc
from sondecast.soaring.outlook import describe_run
from sondecast.text import first_few, printable

if TYPE_CHECKING:
    from apprise import Apprise

LOCAL_SITE = "http://127.0.0.1:8000/"
"""Where links lead unless ``[web]`` has an address."""
HOW_TO_SEE_WHY = "`apprise -vv -b test ADDRESS` says why"

# Of each day. Those after them are only counted, and so promise nothing.
_MOST_IN_FULL, _MOST_NAMED = 4, 16
_PATIENCE_S = 25
# A service with less room, such as SMS, gets the brief message. Others get it whole, in parts.
_ROOM_FOR_PARTS = 1000
_MENTION = re.compile(r"(@|<(?=[!#]))(?=\S)")


class Message(NamedTuple):
    title: str
    body: str
    brief: str
    """For a service that would cut the body short, and so lose the hazards."""
    named: list[Prospect]
    """The good days that it names."""


def message_of(news: News, web: Web) -> Message:
    """Write the days that are called off, and then the good ones, each day's best first."""
    site, lines, named = web.site_address or LOCAL_SITE, list[str](), list[Prospect]()
    headlines = []
    off, on = trc("heading of good days", "Called off"), trc("heading of good days", "On")
    for word, prospects in ((off, news.off), (on, news.on)):
        days = [*_by_day(prospects)]
        for day, its in days:
            heading = labelled(word, day_text(day))
            lines += [heading, *_day_lines(its, site, prospects is news.off), ""]
            named += its[:_MOST_NAMED] if prospects is news.on else []
        if days:
            names = [*dict.fromkeys(_inert(it.name) for _, its in days for it in its)]
            when = listed([date_text(day, "EEEE") for day, _ in days])
            headlines.append(labelled(word, f"{when}, {first_few(names, 2)}"))
    everything = [*news.off, *news.on]
    lines += dict.fromkeys(
        tr("From {model_run}.", model_run=describe_run(it.run)) for it in everything
    )
    lines += dict.fromkeys(it.credit for it in everything if it.credit)
    lines.append(tr("It is only a forecast, and will change. Look again before you go."))
    title = f"{_inert(web.title)}. {'. '.join(headlines)}"
    link = link_to(site, everything[0].link * (len(everything) == 1))
    brief = tr("Hours and hazards: {link}", link=link)
    return Message(title, "\n".join(lines).replace("\u00a0", " "), brief, named)


def day_text(day: date) -> str:
    return date_text(day, "EEEE d MMMM")


def link_to(site: str, page: str = "") -> str:
    """Return the address that opens a page in the language spoken."""
    if spoken() == ENGLISH:
        return site + page
    return f"{site}{page}{'&' if '?' in page else '?'}lang={spoken()}"


def service_of(recipient: Recipient) -> "Apprise":
    """Return a recipient's service. Raise ``InputError`` without Apprise, or for a bad address."""
    try:
        import apprise
    except ImportError:
        raise InputError(
            "alerts need Apprise; install Sondecast again with the extra, as sondecast[alerts]"
        ) from None
    # Its lines quote topics, hosts and the like, which are as secret as the address.
    logging.getLogger("apprise").propagate = False
    service = apprise.Apprise.instantiate(recipient.address)
    if service is None:
        raise InputError(
            f"Apprise does not take the address of {recipient.label}; "
            "`apprise --dry-run -vv -b test ADDRESS` says why"
        )
    if "overflow=" not in recipient.address:
        has_room = service.body_maxlen >= _ROOM_FOR_PARTS
        service.overflow_mode = apprise.OverflowMode("split" if has_room else "truncate")
    return apprise.Apprise(service)


def deliver(service: "Apprise", message: Message) -> bool:
    """Send plain text, which Apprise escapes for the service. Return whether it was taken."""
    title, body, plugin = message.title, message.body, service[0]
    is_cut = plugin.overflow_mode == "truncate" and len(f"{title}\r\n{body}") > plugin.body_maxlen
    return bool(
        service.notify(
            message.brief if is_cut else body, title, body_format="text", timeout=_PATIENCE_S
        )
    )


def _by_day(prospects: Sequence[Prospect]) -> Iterator[tuple[date, list[Prospect]]]:
    ordered = sorted(prospects, key=lambda it: (it.day, -it.merit))
    return ((day, [*its]) for day, its in groupby(ordered, lambda it: it.day))


def _day_lines(prospects: Sequence[Prospect], site: str, is_off: bool) -> Iterator[str]:
    for prospect in prospects[:_MOST_IN_FULL]:
        text = prospect.text
        if is_off and prospect.has_hours:
            text = tr("Now only {hours_and_figures}", hours_and_figures=text)
        yield labelled(_inert(prospect.name), text)
        yield link_to(site, prospect.link)
    if others := [_inert(it.name) for it in prospects[_MOST_IN_FULL:]]:
        yield tr("Also {names}.", names=first_few(others, _MOST_NAMED - _MOST_IN_FULL))
        yield link_to(site, f"?day={prospects[0].day}")


def _inert(name: str) -> str:
    """Return a name that calls nobody in a chat, as ``@everyone`` would."""
    return _MENTION.sub("\\1\u200b", printable(name))
