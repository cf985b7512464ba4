"""Ask the sources about contacts: one batch for a job, or all that is owed for ``enrich``."""

import logging
import math
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import datetime
from pkgutil import resolve_name
from threading import Event

from sondecast.contacts.backfill.answers import Answer, store_answers
from sondecast.contacts.backfill.archives import Archives, Lookup, NothingError
from sondecast.contacts.backfill.backlog import SOURCE_TERMS, Backlog
from sondecast.contacts.contact import Contact, FindingSource, FindingState
from sondecast.errors import describe
from sondecast.sql import DatabaseError
from sondecast.wire import BudgetError, FetchError, Session, UnreachableError
from sondecast.wire.errors import StalledError, StoppedError

Prepare = Callable[[Sequence[Contact], Archives, Session], Lookup]

_KEPT_EVERY_S, _MOST_UNKEPT = 1.0, 200
_BUSY_STATUSES = (429, 502, 503, 504)

log = logging.getLogger(__name__)

Progress = Callable[[str, int], AbstractContextManager[Callable[[], None]]]

_OUTAGES_TO_GIVE_UP = 2
_LABELLED_EVERY_S = 60


@dataclass
class BatchResult:
    """How many of a batch's contacts ended in each state."""

    counts: Counter[FindingState] = field(default_factory=Counter)
    error: Exception | None = None
    """The first, if any contact failed."""
    synthetic: bool = False


class BackfillPass:
    """One pass over all that is owed. The sources run side by side, and try each batch once."""

    def __init__(self, archives: Archives, progress: Progress) -> None:
        self._archives, self._progress = archives, progress
        self._backlog, self._stopping = Backlog(archives.database, is_impatient=True), Event()
        self.failed: set[FindingSource] = set()
        self.synthetic = False

    def run(self, sources: Sequence[FindingSource]) -> None:
        """Ask these sources. Mechanisms are brought up to date on the way and at the end."""
        self._backlog.dismiss_needless()
        inputs = [source for source in sources if source != "mechanism"]
        # Imported here, as threads that import at once can see half-made modules.
        for source in inputs:
            _prepare_of(source)
        with ThreadPoolExecutor(len(inputs) or 1, "backfill") as pool:
            try:
                running = [pool.submit(self._complete, source) for source in inputs]
                while wait(running, _LABELLED_EVERY_S).not_done:
                    self._complete("mechanism")
            except BaseException:
                self._stopping.set()
                self._archives.client.cancel()
                raise
        self._complete("mechanism")
        for each in running:
            each.result()

    def _complete(self, source: FindingSource) -> None:
        if not (batches := self._backlog.batches(source)):
            return
        with self._progress(source, sum(batches.values())) as advance:

            def on_contact() -> None:
                if self._stopping.is_set():
                    raise KeyboardInterrupt
                advance()

            outages = 0
            for moment in batches:
                outcome = run_batch(self._archives, self._backlog, source, moment, on_contact)
                self.synthetic |= outcome.synthetic
                if outcome.error:
                    self.failed.add(source)
                    log.warning("%s: %s", source, describe(outcome.error))
                outages = outages + 1 if is_outage(outcome.error) else 0
                if outages == _OUTAGES_TO_GIVE_UP:
                    log.warning("%s: the archive seems to be down, so the rest is left", source)
                    return


def run_batch(
    archives: Archives,
    backlog: Backlog,
    source: FindingSource,
    moment: datetime,
    on_contact: Callable[[], None] = lambda: None,
    limit_s: float = math.inf,
) -> BatchResult:
    """Ask one source about one moment's contacts, and store the answers as they come.

    Contacts that are not reached within ``limit_s`` stay owed.
    """
    outcome, unkept, kept_at = BatchResult(), list[Answer](), time.monotonic()
    if not (contacts := backlog.contacts(source, moment)):
        return outcome
    pause_s = archives.config.jobs.retry_seconds
    with archives.client.session() as session:
        for answer in _answers(contacts, archives, session, source, outcome, limit_s):
            unkept.append(answer)
            outcome.counts[answer.state] += 1
            outcome.synthetic |= bool(answer.record and answer.record.synthetic)
            if len(unkept) >= _MOST_UNKEPT or time.monotonic() - kept_at > _KEPT_EVERY_S:
                store_answers(archives.database, source, unkept, pause_s, archives.is_made_up)
                unkept, kept_at = [], time.monotonic()
            on_contact()
    if unkept:
        store_answers(archives.database, source, unkept, pause_s, archives.is_made_up)
    archives.replies.prune()
    return outcome


def is_outage(error: BaseException | None) -> bool:
    """Return whether an error means that the next request would fare no better."""
    if isinstance(error, FetchError):
        is_silent = isinstance(error, UnreachableError | StalledError | BudgetError)
        return is_silent or error.status in _BUSY_STATUSES
    return error is not None and is_outage(error.__cause__)


def _prepare_of(source: FindingSource) -> Prepare:
    prepare: Prepare = resolve_name(f"{__package__}.{SOURCE_TERMS[source].prepare}")
    return prepare


def _answers(
    contacts: Sequence[Contact],
    archives: Archives,
    session: Session,
    source: FindingSource,
    outcome: BatchResult,
    limit_s: float,
) -> Iterator[Answer]:
    def refusal(contact: Contact, error: Exception) -> Answer:
        # A stop is our own doing, and a lost database could not keep the failure.
        if isinstance(error, StoppedError | DatabaseError):
            raise error
        if isinstance(error, NothingError):
            return Answer(contact, "nothing", str(error))
        outcome.error = outcome.error or error
        return Answer(contact, "failed", describe(error))

    try:
        look_up = _prepare_of(source)(contacts, archives, session)
    except Exception as error:
        for contact in contacts:
            yield refusal(contact, error)
        return
    # From here, so that a slow download is not thrown away when it has at last come.
    deadline = time.monotonic() + limit_s
    for done, contact in enumerate(contacts):
        try:
            answer = look_up(contact)
        except Exception as error:
            if is_outage(error):
                for each in contacts[done:]:
                    yield refusal(each, error)
                return
            answer = refusal(contact, error)
        yield answer
        if time.monotonic() > deadline:
            return
