"""Work out the problems with forecasts, workers, disks and databases."""

import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from datetime import datetime, timedelta
from pathlib import Path

from sondecast.alerts.ledger import AlertLedger
from sondecast.alerts.rules import rules_of
from sondecast.clock import utc_text
from sondecast.config import Config
from sondecast.contacts.database import ContactsDatabase
from sondecast.errors import SondecastError, describe
from sondecast.jobs import causes, heartbeat, notices
from sondecast.jobs.job import FIRST_PLAN, Settings, next_tick_at, periods_s
from sondecast.jobs.status.job_state import JobState, MapState
from sondecast.jobs.status.report import FeedStatus, Problem, Topic
from sondecast.language import labelled, listed, marked, tr, trc, trn, with_own_marks
from sondecast.radio.station import wants_radar
from sondecast.sql import DatabaseError

_CYCLES_TO_WARN = 3
# The pauses of a filter may draw one run out over seven cycles.
_UNFINISHED_CYCLES_TO_WARN = 8
# A spell of downtime alone cuts two sweeps short.
_OVERTAKEN_SWEEPS_TO_WARN = 3
# For the jobs that come round within minutes. A cycle of windgrams is warned of at its first.
_QUICK_FAILURES_TO_WARN = 2
# By the kind of job. The other kinds make the map.
_TOPICS: dict[str, Topic] = {
    "soaring": "soaring",
    "backfill": "logbook",
    "site": "service",
    "alerts": "service",
}
_ADVICE_AFTER: dict[str | None, str] = {
    "notCovering": marked("it covers no launch, so remove it from models under [soaring]"),
    "unfinished": marked(
        "a run is being fetched; if none gets finished, give it a shorter schedule"
    ),
}
_ADVICE = marked("`sondecast doctor` shows whether the provider has moved its files")
_AFTER_A_START = marked("the next try is when the service is started")

# An hour of the map takes 30 MB.
_LEAST_FREE_BYTES = 64 * 2**20
_LOSS_SHOWN_FOR_S = 900
_CLOCKS_MAY_DIFFER = timedelta(minutes=2)
# A large logbook takes seconds to read through, so a server rests this many times as long.
_REST_FOR_A_CHECK = 100

_checked_logbooks: dict[Path, tuple[object, float]] = {}
"""Of each that was sound: its size and time, and when it may be checked again."""


def forecast_problems(
    settings: Settings,
    jobs: JobState,
    maps: Mapping[str, MapState],
    feeds: list[FeedStatus],
    now: datetime,
) -> Iterator[Problem]:
    """Yield at most one problem for each feed or chore: its failure, or else its age."""
    config, told, is_cut_off = settings.config, set(), False
    for failing in jobs.failing:
        subject, kind, least = _about(failing.activity, config, jobs, maps)
        is_told_by_ledger = failing.cause == causes.NOT_DELIVERED
        if not subject or subject in told or failing.failures < least or is_told_by_ledger:
            continue
        told.add(subject)
        is_network = failing.cause == causes.NO_NETWORK
        if is_network and is_cut_off:
            continue
        is_cut_off |= is_network
        cause, times = causes.cause_text(failing.cause), ""
        if failing.failures > 1:
            times = trn(
                "({count} failure in a row)", "({count} failures in a row)", failing.failures
            )
        yield Problem(
            cause if is_network else labelled(subject, cause),
            f"{failing.detail} {times}".strip(),
            causes.advice_for(failing.cause),
            _next_try(kind, config, jobs, now),
            topic="service" if is_network else _TOPICS.get(kind, "map"),
        )
    cycles = jobs.named(notices.CYCLE)
    enabled = {it.name: it for it in maps.values() if it.plan.settings.enabled}
    for feed in feeds:
        is_map = any(feed.slug == it.name for it in maps.values())
        if feed.slug in told or (is_map and feed.slug not in enabled):
            continue
        if feed.slug in map(notices.map_activity, told):  # A soaring map follows its model.
            continue
        fruitless = sum(feed.slug in cycle.data for cycle in cycles)
        is_unfinished = feed.last_cycle == "unfinished"
        enough = _UNFINISHED_CYCLES_TO_WARN if is_unfinished else _CYCLES_TO_WARN
        if feed.state == "overdue" and feed.reference_time:
            found = tr(
                "nothing newer than {time} has been published", time=utc_text(feed.reference_time)
            )
        elif feed.state == "unpublished" and fruitless >= enough:
            found = tr("nothing has been published in {count} cycles", count=fruitless)
        else:
            continue
        told.add(feed.slug)
        advice = tr(_ADVICE_AFTER.get(feed.last_cycle, _ADVICE))
        next_try = _next_try("seed" if is_map else "soaring", config, jobs, now)
        yield Problem(
            labelled(feed.slug, found), "", advice, next_try, "map" if is_map else "soaring"
        )
    for name, each in enabled.items():
        if len(overtaken := each.overtaken_at()) >= _OVERTAKEN_SWEEPS_TO_WARN:
            found = tr(
                "newer runs overtook the last {count} sweeps by hour {hour}, so the later hours "
                "are never made",
                count=len(overtaken),
                hour=max(overtaken),
            )
            table = each.plan.kind.folder
            yield Problem(
                labelled(name, found),
                advice=tr("raise every_hours or lower last_hour under [{table}]", table=table),
                next_try=tr("the next try is with the next run"),
                topic="map",
            )


def delivery_problems(settings: Settings, jobs: JobState, now: datetime) -> Iterator[Problem]:
    """Yield a problem for each address that has a message waiting, which it would not take."""
    rules, mistakes = rules_of(settings.config)
    yield from (Problem(tr("an alert cannot be checked"), it) for it in mistakes)
    try:
        with closing(AlertLedger(settings.config)) as ledger:
            accounts = ledger.accounts() if rules else {}
    except SondecastError as error:
        yield Problem(tr("alerts cannot be checked"), describe(error))
        return
    for recipient in dict.fromkeys(it for rule in rules for it in rule.recipients):
        if (account := accounts.get(recipient.key)) and account.failing_since:
            yield Problem(
                labelled(recipient.label, tr(causes.NOT_DELIVERED)),
                trn(
                    "it has failed since {time}, at {count} attempt",
                    "it has failed since {time}, at {count} attempts",
                    account.failures,
                    time=utc_text(account.failing_since),
                ),
                causes.advice_for(causes.NOT_DELIVERED),
                _next_try("alerts", settings.config, jobs, now),
            )


def disk_problems(settings: Settings) -> Iterator[Problem]:
    places = (
        [settings.state] if "://" in settings.output else [settings.state, Path(settings.output)]
    )
    disks: dict[int, tuple[Path, int]] = {}
    for place in places:
        with suppress(OSError):
            if (usage := shutil.disk_usage(place)).total:
                disks.setdefault(place.stat().st_dev, (place, usage.free))
    for place, free_bytes in disks.values():
        if free_bytes < _LEAST_FREE_BYTES:
            yield Problem(
                tr("the disk is full"),
                tr("{folder} has {size} MiB left", folder=place, size=free_bytes // 2**20),
                tr("free some space, or lower keep_hours under [propagation]"),
                tr("the next try is as soon as there is room"),
            )


def worker_problems(settings: Settings, jobs: JobState, now: datetime) -> Iterator[Problem]:
    """Yield problems for absent or silent workers, wrong clocks and a lost job database."""
    served = {queue for worker in jobs.workers if worker.is_alive for queue in worker.queues}
    if jobs.is_lost:
        yield Problem(
            tr("the job database is gone"),
            tr("a service has run here, but nothing is left of its jobs"),
            tr(
                "no forecast is lost, and a service makes a new one: start it with `sondecast run` "
                "if it is not running, or delete {folder} if none is wanted",
                folder=settings.state / heartbeat.WORKERS_FOLDER,
            ),
            tr("the next try is within seconds if the service is running"),
        )
    elif jobs.is_unheard:
        yield Problem(
            tr("a worker is running, but records nothing"),
            tr("it cannot write to the database, as on a full disk, or it is frozen"),
            tr("look at the disk and at the worker's log"),
            tr("the next try is within {seconds} s", seconds=_heartbeat_text(settings)),
        )
    elif jobs.has_started and not served:
        yield Problem(
            tr("no worker is running, so nothing is being updated"),
            advice=tr("start it with `sondecast run`"),
            next_try=tr(_AFTER_A_START),
        )
    elif unserved := [q.name for q in jobs.queues if q.waiting and q.name not in served]:
        yield Problem(
            tr("no worker takes the jobs that wait in {queues}", queues=", ".join(unserved)),
            advice=tr("run `sondecast worker --queue {queues}`", queues=",".join(unserved)),
            next_try=tr("the next try is when that worker is started"),
        )
    for worker in jobs.workers:
        if (lead := worker.seen_at - now) > _CLOCKS_MAY_DIFFER:
            yield Problem(
                tr("a clock is wrong"),
                tr(
                    "{worker} last wrote a time {minutes} min ahead of ours",
                    worker=worker.id,
                    minutes=round(lead.total_seconds() / 60),
                ),
                tr("set both machines' clocks by NTP"),
            )
    with suppress(OSError):
        lost_s = (settings.state / heartbeat.WORKERS_FOLDER / heartbeat.LOSS_MARK).stat().st_mtime
        if abs(now.timestamp() - lost_s) < _LOSS_SHOWN_FOR_S and not jobs.is_lost:
            yield Problem(
                tr("the job database was deleted, and has been made anew"),
                tr("the day's failures and transport figures are lost, but no forecast"),
                tr("find what deleted it; this notice ends after 15 minutes"),
                tr("the next try is under way"),
            )


def database_problem(settings: Settings, error: DatabaseError) -> Problem:
    if settings.config.database:
        advice = tr("check that PostgreSQL is running, and takes this password")
    else:
        advice = tr("if the file is damaged, delete it: it holds only jobs, and a new one is made")
    seconds = _heartbeat_text(settings)
    next_try = tr("the next try is within {seconds} s if the service is running", seconds=seconds)
    return Problem(tr("the jobs are out of reach"), str(error), advice, next_try)


def output_problem(error: Exception) -> Problem:
    return Problem(
        tr("the output cannot be read"),
        describe(error),
        tr("check that it is there; a damaged file is written anew"),
        tr("the next try is with the next job"),
    )


def logbook_problems(settings: Settings) -> Iterator[Problem]:
    with closing(ContactsDatabase(settings.config)) as logbook:
        try:
            if logbook.stored_version() and logbook.file:
                _check_now_and_then(logbook, logbook.file)
        except DatabaseError as error:
            yield Problem(
                tr("logbook: it cannot be read"),
                str(error),
                tr(
                    "if it is damaged, restore a backup, or move it away and import your logs again"
                ),
                tr("the next try is as soon as it is mended"),
                topic="logbook",
            )


def _heartbeat_text(settings: Settings) -> str:
    return with_own_marks(f"{settings.config.jobs.heartbeat_seconds:g}")


def _about(
    activity: str, config: Config, jobs: JobState, maps: Mapping[str, MapState]
) -> tuple[str | None, str, int]:
    """Return a problem's subject, the kind of job that tries again, and the failures that raise it.

    There is no subject for what has been turned off since.
    """
    kind, _, whose = activity.partition("-")
    names = {name: it.name for name, it in maps.items() if it.plan.settings.enabled}
    # The seeder's own failure is told only if it has put it down to no model.
    is_explained = any(it.activity == f"seed-{name}" for it in jobs.failing for name in names)
    unexplained = listed([*names.values()], "or") if names and not is_explained else None
    backfill = (
        tr("backfill of {source}", source=whose) if whose else trc("what has failed", "backfill")
    )
    subjects = {
        "seed": names.get(whose) if whose else unexplained,
        "hour": names.get(whose or FIRST_PLAN),
        "radar": trc("what has failed", "radar") if wants_radar(config) else None,
        "prune": trc("what has failed", "pruning") if names else None,
        "alerts": trc("what has failed", "alerts") if config.alerts else None,
        "site": trc("what has failed", "the site") if config.publish.site else None,
        "backfill": backfill if config.jobs.backfill else None,
    }
    if kind in subjects:
        return subjects[kind], kind, _QUICK_FAILURES_TO_WARN
    if config.soaring.models == ():
        return None, "soaring", 1
    if activity == "soaring":
        return trc("what has failed", "windgrams"), "soaring", 1
    if activity == notices.LAUNCH_LIST:
        return trc("what has failed", "launches"), "soaring", 1
    cycles = jobs.named(notices.CYCLE)
    return activity if cycles and activity in cycles[-1].data else None, "soaring", 1


def _next_try(kind: str, config: Config, jobs: JobState, now: datetime) -> datetime | str:
    if jobs.service == "neverStarted":
        if kind == "alerts":
            return tr("the next try is at the next `sondecast alerts`")
        return tr("the next try is at the next build")
    if jobs.service == "stopped":
        return tr(_AFTER_A_START)
    if kind == "backfill":
        return tr(
            "the next try is after a pause that doubles up to a day, or with "
            "`sondecast contacts enrich`"
        )
    periods = periods_s(config.jobs)
    if kind == "hour":
        return jobs.retries.get(kind) or next_tick_at(periods["seed"], now)
    tick_at = next_tick_at(periods[kind], now)
    return min(tick_at, jobs.retries.get(kind, tick_at))


def _check_now_and_then(logbook: ContactsDatabase, file: Path) -> None:
    status, began_s = file.stat(), time.monotonic()
    stamp = status.st_size, status.st_mtime_ns
    last_stamp, due_s = _checked_logbooks.get(file, (None, 0))
    if stamp != last_stamp and began_s >= due_s:
        logbook.check_pages()
        _checked_logbooks[file] = stamp, began_s + _REST_FOR_A_CHECK * (time.monotonic() - began_s)
