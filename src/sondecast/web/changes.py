"""Where the server learns that something new was published."""

import logging
import time
from dataclasses import dataclass

from sondecast.bucket import is_bucket
from sondecast.jobs.database import DatabaseError
from sondecast.jobs.events import EventLog
from sondecast.jobs.news import PROPAGATION_UPDATED, SOARING_UPDATED
from sondecast.web.backend import Backend

log = logging.getLogger(__name__)

# Each look at a bucket is a paid request for every model.
BUCKET_LOOK_S = 10
# A job writes its manifest, and then its event.
_WAIT_FOR_EVENT_S = 3


@dataclass(frozen=True)
class Change:
    name: str
    detail: dict[str, object]


class ChangeWatch:
    """The service's events and, for whatever else writes to the tree, its manifests."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._last_event_id: int | None = None
        self._has_asked_database = self._database_is_failing = False
        self._tags: dict[str, str] | None = None
        self._next_look_s = 0.0
        self._unannounced: dict[str, float] = {}

    def poll(self) -> list[Change]:
        """What has changed since the last call. The first call only looks."""
        logged, now_s = self._logged(), time.monotonic()
        if logged or now_s >= self._next_look_s:
            self._next_look_s = now_s + BUCKET_LOOK_S * is_bucket(self._backend.output)
            due_s = now_s + _WAIT_FOR_EVENT_S * (self._last_event_id is not None)
            try:
                self._unannounced = dict.fromkeys(self._rewritten(), due_s) | self._unannounced
            except Exception:
                if not logged:
                    raise
        announced, found = {change.name for change in logged}, []
        for folder, due_s in list(self._unannounced.items()):
            change = _change_in(folder)
            if change.name in announced or now_s >= due_s:
                del self._unannounced[folder]
                found += [change] * (change.name not in announced)
        return logged + found

    def _logged(self) -> list[Change]:
        try:
            database = self._backend.database()
            if self._last_event_id is None:
                is_new, self._has_asked_database = self._has_asked_database, True
                if not database.exists():
                    return []
                self._last_event_id = 0 if is_new else EventLog(database).latest_id()
            events = EventLog(database).after(self._last_event_id)
        except DatabaseError as error:
            if not self._database_is_failing:
                log.warning("%s; watching the manifests meanwhile", error)
            self._database_is_failing, self._has_asked_database = True, False
            return []
        self._database_is_failing = False
        self._last_event_id = events[-1].id if events else self._last_event_id
        return [Change(event.name, event.data) for event in events]

    def _rewritten(self) -> list[str]:
        """A manifest is written last, so a new one means a whole new publication."""
        before, self._tags = self._tags, manifest_tags(self._backend)
        if before is None:
            return []
        return sorted({folder for folder, _ in before.items() ^ self._tags.items()})


def manifest_tags(backend: Backend) -> dict[str, str]:
    """By folder."""
    files = backend.files
    stamps = {
        name: files.stamp(f"{name}/manifest.json") for name in files.names() if "." not in name
    }
    return {name: stamp.tag for name, stamp in stamps.items() if stamp}


def _change_in(folder: str) -> Change:
    if folder == "propagation":
        return Change(PROPAGATION_UPDATED, {})
    return Change(SOARING_UPDATED, {"model": folder})
