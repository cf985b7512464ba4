"""Run a worker as a long-lived process: its checks at start-up, its log, and its exit."""

import logging
import os
import re
import signal
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, closing, nullcontext, suppress

from msgspec.structs import replace

from sondecast import __version__
from sondecast.config import Config
from sondecast.contract.maps import MAP_KINDS
from sondecast.errors import InputError, describe, without_secrets
from sondecast.feeds import AnyFeed, feeds_named
from sondecast.feeds.declaration import Feed
from sondecast.feeds.overrides import configured_feeds
from sondecast.harvest.client import polite_client
from sondecast.jobs import heartbeat
from sondecast.jobs.job import QUEUES, Settings
from sondecast.jobs.worker import JobFailedError, Worker
from sondecast.maps.plan import enabled_plans
from sondecast.publish.destinations import Destinations
from sondecast.sites.configured import configured_sites, current_sites
from sondecast.soaring.build.coverage import map_models, middle_of
from sondecast.soaring.build.cycle import runnable, whole_requests_a_day
from sondecast.soaring.build.offers import day_text, offer_of, usual_choice
from sondecast.text import printable

log = logging.getLogger(__name__)

_REPEATED_AFTER_S = 300
# The rest must do for probes, retries, rebuilds and `doctor`.
_BUDGET_SHARE_TO_WARN = 0.7


def work_until_stopped(
    settings: Settings,
    queues: Sequence[str],
    beside: Callable[[Settings], AbstractContextManager[object]] = lambda _: nullcontext(),
) -> None:
    """Run a worker until it is asked to stop, and then end the process.

    ``beside`` is entered for as long as the worker runs, as the web server is.
    """
    is_stopping = _stop_request()
    log_in_lines()
    settings = _checked(settings, queues)
    try:
        with beside(settings), closing(Worker(settings, queues)) as worker:
            worker.start()
            which = "every queue" if len(queues) == len(QUEUES) else ", ".join(queues)
            log.info("Sondecast %s: the worker %s takes %s", __version__, worker.id, which)
            while not (is_stopping.wait(1) or worker.has_lost_its_database()):
                pass
            if is_stopping.is_set():
                log.info("stopping; the jobs in progress resume at the next start")
        if not is_stopping.is_set():
            _start_over(settings)
    except Exception as error:
        # Any other way out would leave DBOS's threads taking jobs, with no heartbeat.
        print(f"error: {describe(error)}", file=sys.stderr, flush=True)
        _leave(1)
    _leave(0)


def log_in_lines() -> None:
    handler = _LineHandler()
    for name in ("sondecast", "dbos", "uvicorn", "asyncio"):
        logger = logging.getLogger(name)
        logger.handlers, logger.propagate = [handler], False
    logging.getLogger().handlers = [handler]
    logging.captureWarnings(True)


def _checked(settings: Settings, queues: Sequence[str]) -> Settings:
    """Refuse now what would fail every job, and say what will be downloaded.

    Where the configuration names no models, the usual ones for its launches are filled in.
    """
    config = settings.config
    places = Destinations.of(settings.output, settings.state, config.publish)
    for folder in MAP_KINDS:
        places.tree.check_writable(folder)
    with polite_client((), settings.mirror, settings.state):
        pass
    costs_mib: dict[str, float] = {}
    if "soaring" in queues:
        costs_mib = _soaring_mib(config)
        config = replace(config, soaring=replace(config.soaring, models=tuple(costs_mib)))
    if "propagation" in queues:
        for plan in enabled_plans(config).values():
            costs_mib[f"the {plan.kind.folder} map from {plan.model}"] = plan.mib_a_day
    if costs_mib:
        log.info("expect to download %s", day_text(costs_mib))
    catalogue = configured_feeds(config)
    feeds = [catalogue[slug] for slug in costs_mib.keys() & catalogue]
    for limits in whole_requests_a_day(feeds):
        if limits.policy:
            log.info("%s", limits.policy)
    _warn_of_budgets(feeds)
    return replace(settings, config=config)


def _warn_of_budgets(feeds: Sequence[AnyFeed]) -> None:
    for limits, requests in whole_requests_a_day(feeds).items():
        if limits.per_day and requests >= _BUDGET_SHARE_TO_WARN * limits.per_day:
            log.warning(
                "these models make up to %s of the %s requests that %s allows in a day; a run that "
                "would pass that is not built, so give them schedules, or take fewer",
                *(f"{round(requests, -2):,}", f"{limits.per_day:,}", limits.account),
            )


def _soaring_mib(config: Config) -> dict[str, float]:
    """Return the expected download of each model in a day."""
    models, catalogue = config.soaring.models, configured_feeds(config)
    if models == ():
        return {}
    area = config.soaring.map
    if models is None and not (config.expects_launches or area):
        log.warning("there is no launch list, so no windgrams; `sondecast init` sets them up")
        return {}
    sites = current_sites(config, held=[])[0]
    if not sites and (config.expects_launches or not area):
        sites = configured_sites(config)
    if models is None:
        # A schedule says how much of a model to take, and not which models.
        whole = configured_feeds(replace(config, soaring=replace(config.soaring, schedule={})))
        places = [middle_of(area)] if area and not sites else sites
        implied = (it for it in whole.values() if isinstance(it, Feed) and it.is_implied)
        usual = usual_choice([offer_of(it, places) for it in implied])
        feeds = [catalogue[offer.feed.slug] for offer in usual]
    else:
        feeds = runnable(feeds_named(models, catalogue), None, log.warning)
    if area:
        map_models(feeds, area, sites, log.warning, is_needed=not sites)
    offers = [offer_of(feed, sites, area=area) for feed in feeds]
    if not any(offer.is_live for offer in offers):
        raise InputError(f"{', '.join(models or ())} has ended; change models under [soaring]")
    return {offer.feed.slug: offer.mib_a_day for offer in offers}


class _LineHandler(logging.Handler):
    """Writes one line for each event. A library's complaint is not repeated for five minutes."""

    def __init__(self) -> None:
        super().__init__()
        self._said_at: dict[str, float] = {}

    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[1] if record.exc_info else None
        text = record.getMessage()
        if not record.name.startswith("sondecast"):
            if isinstance(error, JobFailedError) or "cancelled" in f"{text} {error}".lower():
                return  # Both have a line of their own.
            # Of a traceback, only the line that names the error.
            named = re.findall(r"(?m)^[\w.]+(?:Error|Exception): .*", text.partition("\n")[2])
            text = re.sub(r"(?s)Traceback \(.*|\n.*", "", text)
            text = " ".join([text, *([repr(error)] if error else named[-1:])])
            now, gist = time.monotonic(), re.sub(r"\d+", "", text)[:40]
            self._said_at = {k: t for k, t in self._said_at.items() if now - t < _REPEATED_AFTER_S}
            if self._said_at.setdefault(gist, now) != now:
                return
        stamp = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(record.created))
        line = f"{stamp} {record.levelname.lower():7} {without_secrets(printable(text))}"
        try:
            print(line, file=sys.stderr, flush=True)
        except OSError:
            self.handleError(record)


def _stop_request() -> threading.Event:
    """Return an event that is set by SIGTERM, Ctrl-C, or the terminal closing."""
    is_asked = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN or number == signal.SIGINT:
            signal.signal(number, lambda *_: is_asked.set())
    return is_asked


def _start_over(settings: Settings) -> None:
    """Replace this process with the same command, which makes a new job database."""
    log.error("the job database was deleted or replaced; starting again")
    with suppress(OSError):
        (folder := settings.state / heartbeat.WORKERS_FOLDER).mkdir(parents=True, exist_ok=True)
        (folder / heartbeat.LOSS_MARK).touch()
        sys.stdout.flush()
    os.environ["BROWSER"] = "true"  # The operator has the page open already.
    os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])


def _leave(status: int) -> None:
    """End the process at once. DBOS's threads would keep an ordinary exit waiting."""
    with suppress(OSError):  # The terminal may be gone.
        sys.stdout.flush()
    os._exit(status)
