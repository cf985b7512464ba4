"""Ask the sources about contacts: one batch for a job, or all that is owed for ``enrich``."""

import logging
import math
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from pkgutil import resolve_name
from threading import Event

from sondecast.config import Config
from sondecast.contacts.backfill.answers import Answer, store_answers
from sondecast.contacts.backfill.backlog import SOURCE_TERMS, Backlog
from sondecast.contacts.contact import Contact, FindingSource, FindingState
from sondecast.contacts.database import ContactsDatabase
from sondecast.errors import SondecastError, describe
from sondecast.feeds.archives import GFS_ARCHIVE, HRRR_ARCHIVE, NARR
from sondecast.harvest.client import polite_client
from sondecast.language import Phrase
from sondecast.observed.iem import IemArchive
from sondecast.progress import Progress
from sondecast.sql import DatabaseError
from sondecast.storage.cache import DiskCache
from sondecast.wire import BudgetError, Client, FetchError, Patience, Session, UnreachableError
from sondecast.wire.errors import StalledError, StoppedError

log = logging.getLogger(__name__)

Lookup = Callable[[Contact], Answer]

# IEM's database can take a minute to begin a reply. What fails is asked again later anyway.
_PATIENCE = Patience(read_s=90, attempts=4, costly_attempts=2)
_FEEDS = (HRRR_ARCHIVE, NARR, GFS_ARCHIVE)
_REPLIES_KEPT_S = 86_400
_KEPT_EVERY_S, _MOST_UNKEPT = 1.0, 200
_BUSY_STATUSES = (429, 502, 503, 504)
_OUTAGES_TO_GIVE_UP = 2
_LABELLED_EVERY_S = 60


class NothingError(SondecastError):
    """The archive has answered, and has nothing."""

    def __init__(self, why: Phrase) -> None:
        super().__init__(why)
        self.why = why


@dataclass(frozen=True)
class Archives:
    """What a source needs to answer for contacts."""

    config: Config
    database: ContactsDatabase
    client: Client
    replies: DiskCache

    @property
    def state(self) -> Path:
        return Path(self.config.state).expanduser()

    @property
    def is_made_up(self) -> bool | None:
        """Whether the weather is synthetic. ``None`` for a mirror whose files alone can tell."""
        if not self.client.mirror:
            return False
        return self.client.asks_stand_in or None


@dataclass(frozen=True)
class Batch:
    """The contacts of one moment, as one source is asked about them."""

    source: FindingSource
    moment: datetime
    contacts: Sequence[Contact]
    archives: Archives
    session: Session

    @property
    def iem(self) -> IemArchive:
        return IemArchive(self.session, self.archives.replies, self.archives.client.mirror)


@dataclass
class BatchResult:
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


@contextmanager
def open_archives(config: Config, mirror: str | None) -> Iterator[Archives]:
    """Open the contacts' database and a client for the archives, and close both afterwards."""
    state = Path(config.state).expanduser()
    with (
        closing(ContactsDatabase(config)) as database,
        polite_client(_FEEDS, mirror, state, _PATIENCE, config.database) as client,
    ):
        replies = DiskCache(state / "archives", kept_s=_REPLIES_KEPT_S)
        yield Archives(config, database, client, replies)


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
    archives = replace(archives, client=archives.client.labelled(f"backfill-{source}"))
    with archives.client.session() as session:
        batch = Batch(source, moment, contacts, archives, session)
        for answer in _answers(batch, outcome, limit_s):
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


def _prepare_of(source: FindingSource) -> Callable[[Batch], Lookup]:
    prepare: Callable[[Batch], Lookup] = resolve_name(
        f"{__package__}.{SOURCE_TERMS[source].prepare}"
    )
    return prepare


def _answers(batch: Batch, outcome: BatchResult, limit_s: float) -> Iterator[Answer]:
    def refusal(contact: Contact, error: Exception) -> Answer:
        # A stop is our own doing, and a lost database could not keep the failure.
        if isinstance(error, StoppedError | DatabaseError):
            raise error
        if isinstance(error, NothingError):
            return Answer(contact, "nothing", error.why)
        outcome.error = outcome.error or error
        return Answer(contact, "failed", Phrase(describe(error)))

    try:
        look_up = _prepare_of(batch.source)(batch)
    except Exception as error:
        for contact in batch.contacts:
            yield refusal(contact, error)
        return
    # From here, so that a slow download is not thrown away when it has at last come.
    deadline = time.monotonic() + limit_s
    for done, contact in enumerate(batch.contacts):
        try:
            answer = look_up(contact)
        except Exception as error:
            if is_outage(error):
                for each in batch.contacts[done:]:
                    yield refusal(each, error)
                return
            answer = refusal(contact, error)
        yield answer
        if time.monotonic() > deadline:
            return
