"""Doing all that is owed, in one process."""

import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager
from threading import Event

from sondecast.contacts.backfill.agenda import Agenda
from sondecast.contacts.backfill.archives import Archives
from sondecast.contacts.backfill.batch import is_outage, prepare_of, run_batch
from sondecast.contacts.contact import Source
from sondecast.errors import describe

log = logging.getLogger(__name__)

Progress = Callable[[str, int], AbstractContextManager[Callable[[], None]]]

_OUTAGES_TO_GIVE_UP = 2
_LABELLED_EVERY_S = 60


class Completion:
    """The sources run side by side, as their queues would. Each batch is tried once."""

    def __init__(self, archives: Archives, progress: Progress) -> None:
        self._archives, self._progress = archives, progress
        self._agenda, self._stopping = Agenda(archives.database, is_impatient=True), Event()
        self.failed: set[Source] = set()
        self.synthetic = False

    def run(self, sources: Sequence[Source]) -> None:
        """Mechanisms are always brought up to date, and now and then on the way."""
        self._agenda.dismiss_needless()
        inputs = [source for source in sources if source != "mechanism"]
        for source in inputs:
            prepare_of(
                source
            )  # Threads that import at once can see each other's half-made modules.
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

    def _complete(self, source: Source) -> None:
        if not (batches := self._agenda.batches(source)):
            return
        with self._progress(source, sum(batches.values())) as advance:

            def on_contact() -> None:
                if self._stopping.is_set():
                    raise KeyboardInterrupt
                advance()

            outages = 0
            for moment in batches:
                outcome = run_batch(self._archives, self._agenda, source, moment, on_contact)
                self.synthetic |= outcome.synthetic
                if outcome.error:
                    self.failed.add(source)
                    log.warning("%s: %s", source, describe(outcome.error))
                outages = outages + 1 if is_outage(outcome.error) else 0
                if outages == _OUTAGES_TO_GIVE_UP:
                    log.warning("%s: the archive seems to be down, so the rest is left", source)
                    return
