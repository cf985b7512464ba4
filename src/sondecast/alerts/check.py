"""One check of every rule: find what is new for each recipient, send it, and remember it."""

import logging
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime, timedelta, tzinfo
from functools import cache, partial

from sondecast.alerts.good_hours import launch_prospects, zone_of
from sondecast.alerts.ledger import Account, AlertLedger
from sondecast.alerts.message import Message, deliver, message_of, service_of
from sondecast.alerts.prospects import News, Promise, Prospect, news_among
from sondecast.alerts.rules import Recipient, Rule, rules_of
from sondecast.config import Config, CraftName
from sondecast.errors import InputError, SondecastError, describe
from sondecast.language import ENGLISH, Language, speaking, tr
from sondecast.reader import Reader
from sondecast.sites.configured import current_sites
from sondecast.soaring import outlook
from sondecast.soaring.findings import FindingOptions
from sondecast.soaring.tree import NoForecastError, TreeForecasts, published_launches
from sondecast.text import fold

log = logging.getLogger(__name__)

_ReadLaunches = Callable[[tuple[str, ...], int, CraftName, Language], list[outlook.LaunchOutlook]]
_Watched = tuple[list[Prospect], tzinfo]

# Long enough that a clock which is put back tells nothing twice.
_REMEMBERED_FOR = timedelta(days=30)


@dataclass
class Checked:
    """What one check did."""

    sent: list[tuple[Recipient, Message]] = field(default_factory=list)
    undelivered: list[Recipient] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    """Each is of one rule or address, and has cost only that."""
    quiet: list[Rule] = field(default_factory=list)


def check_alerts(
    config: Config, now: datetime, mirror: str | None = None, is_dry_run: bool = False
) -> Checked:
    """Send each recipient one message with all that is new, or one in each language of its rules.

    What is not delivered is not remembered, so the next check sends what is new by then.
    """
    rules, mistakes = rules_of(config)
    checked, watched = Checked(faults=mistakes), defaultdict[Recipient, list[Prospect]](list)
    read = cache(partial(_launches, config, now))
    for rule in rules:
        checked.faults += rule.faults
        try:
            prospects, zone = _in_its_language(
                rule, partial(_prospects, rule, config, now, mirror, read)
            )
        except (SondecastError, OSError) as error:
            checked.faults.append(f"{rule.name}: {describe(error)}")
            continue
        if rule.is_quiet(now, zone):
            checked.quiet.append(rule)
            continue
        for recipient in rule.recipients:
            watched[recipient] += prospects
    with closing(AlertLedger(config)) as ledger:
        accounts = ledger.accounts() if is_dry_run else {}
        for recipient, prospects in watched.items():
            if is_dry_run:
                told = accounts.get(recipient.key, Account()).told
                checked.sent += [
                    (recipient, it) for _, it in _messages(prospects, told, config, now)
                ]
                continue
            try:
                service = service_of(recipient)
            except SondecastError as error:
                checked.faults.append(describe(error))
                continue
            with ledger.changing(recipient.key) as account:
                for news, message in _messages(prospects, account.told, config, now):
                    if not deliver(service, message):
                        account.failures += 1
                        account.failing_since = account.failing_since or now
                        checked.undelivered.append(recipient)
                        break
                    _remember(account, news, message, now)
                    checked.sent.append((recipient, message))
                else:
                    account.failures, account.failing_since = 0, None
    return checked


def try_addresses(config: Config) -> Checked:
    """Send a test to every address. One that is wrong costs only itself."""
    rules, mistakes = rules_of(config)
    checked = Checked(faults=[*mistakes, *(fault for rule in rules for fault in rule.faults)])
    languages = {it: rule.settings.language for rule in rules for it in rule.recipients}
    for recipient, language in languages.items():
        with speaking(language):
            body = tr("Alerts will arrive here.")
            message = Message(tr("{site}: a test", site=config.web.title), body, body, [])
        try:
            if deliver(service_of(recipient), message):
                checked.sent.append((recipient, message))
            else:
                checked.undelivered.append(recipient)
        except SondecastError as error:
            checked.faults.append(describe(error))
    return checked


def _messages(
    prospects: list[Prospect], told: dict[str, Promise], config: Config, now: datetime
) -> list[tuple[News, Message]]:
    found = []
    for language, news in news_among(prospects, told, now).by_language():
        with speaking(language):
            found.append((news, message_of(news, config.web)))
    return found


def _remember(account: Account, news: News, message: Message, now: datetime) -> None:
    told = {key: it for key, it in account.told.items() if now - it.ends_at < _REMEMBERED_FOR}
    told |= {it.key: Promise(periods=it.good, is_open=it in message.named) for it in news.on}
    told |= {it.key: Promise(periods=told[it.key].periods, is_open=False) for it in news.off}
    account.told = told


def _in_its_language(rule: Rule, find: Callable[[], _Watched]) -> _Watched:
    try:
        with speaking(rule.settings.language):
            return find()
    except InputError:
        # A mistake in a rule is for the terminal, so it is met again in English.
        if rule.settings.language != ENGLISH:
            find()
        raise


def _prospects(
    rule: Rule, config: Config, now: datetime, mirror: str | None, read: _ReadLaunches
) -> _Watched:
    if rule.is_for_radio:
        from sondecast.alerts.openings import radio_prospects

        return radio_prospects(rule, config, now, mirror)
    settings = rule.settings
    craft = settings.craft or config.soaring.craft
    launches = read(settings.launches, settings.days, craft, settings.language)
    return [*launch_prospects(rule, launches, craft)], zone_of(launches)


def _launches(
    config: Config,
    now: datetime,
    named: tuple[str, ...],
    days: int,
    craft: CraftName,
    _language: Language,
) -> list[outlook.LaunchOutlook]:
    """Judge the coming days at the named launches, or at all. No forecast yet is no fault.

    Findings hold words, so the language that is spoken must be in the key of whoever keeps them.
    """
    options = FindingOptions(craft=craft)
    with Reader(config.output) as reader:
        try:
            published = TreeForecasts(reader)
        except NoForecastError as error:
            if error.problems:
                raise
            return []
        listed, _ = current_sites(config, elsewhere=partial(published_launches, reader))
        names = published.names() | {it.slug: it.name for it in listed}
        slugs = {fold(name): slug for slug, name in names.items()} | {it: it for it in names}
        wanted = tuple(slugs.get(fold(name).strip(), name) for name in named)
        request = outlook.OutlookRequest("today", days, wanted, options, now, with_week=False)
        launches = outlook.launch_outlooks(published, listed, request)
    for problem in published.problems:
        log.warning("%s", problem)
    return launches
