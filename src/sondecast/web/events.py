"""``/api/events``: one watcher's news, passed to every open page."""

import asyncio
import json
import logging
from collections import deque
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Header, Request, Response
from fastapi.responses import StreamingResponse

from sondecast.bucket import is_bucket
from sondecast.web.backend import Backend, Served
from sondecast.web.changes import Change, ManifestWatch
from sondecast.web.sections import Section

log = logging.getLogger(__name__)
router = APIRouter(tags=["Service"])

_POLL_FOLDER_S, _POLL_BUCKET_S = 0.5, 10
# Under the minute after which proxies drop a silent connection.
_PING_S = 20
_KEPT_FOR_CATCHING_UP = 256


class Announcer:
    """Belongs to the server's event loop."""

    def __init__(self, backend: Backend) -> None:
        self.open_streams = 0
        self._watch = ManifestWatch(backend)
        self._poll_s = _POLL_BUCKET_S if is_bucket(backend.output) else _POLL_FOLDER_S
        self._recent: deque[Change] = deque(maxlen=_KEPT_FOR_CATCHING_UP)
        self._news = asyncio.Event()
        self._is_closed = self._is_failing = False

    async def look(self) -> None:
        try:
            changes = await asyncio.to_thread(self._watch.poll)
        except Exception as error:  # Whatever it was, the next look may succeed.
            if not self._is_failing:
                log.warning("cannot watch for new forecasts: %s", error)
            self._is_failing = True
            return
        self._is_failing = False
        if changes:
            self._recent.extend(changes)
            self._wake()

    async def keep_looking(self) -> None:
        while True:
            await asyncio.sleep(self._poll_s)
            await self.look()

    def close(self) -> None:
        """End every stream, so that the server need not wait for them."""
        self._is_closed = True
        self._wake()

    async def stream(self, after_id: int | None) -> AsyncIterator[str]:
        newest_id = self._recent[-1].id if self._recent else 0
        sent_id = newest_id if after_id is None else min(after_id, newest_id)
        self.open_streams += 1
        try:
            yield f"retry: 2000\nid: {sent_id}\n\n"
            while not self._is_closed:
                news = self._news
                for change in [each for each in self._recent if each.id > sent_id]:
                    sent_id = change.id
                    detail = json.dumps(change.detail)
                    yield f"id: {change.id}\nevent: {change.name}\ndata: {detail}\n\n"
                with suppress(TimeoutError):
                    await asyncio.wait_for(news.wait(), _PING_S)
                if not news.is_set():
                    yield "event: ping\ndata: {}\n\n"
        finally:
            self.open_streams -= 1

    def _wake(self) -> None:
        news, self._news = self._news, asyncio.Event()
        news.set()


@router.get(
    "/api/events",
    summary="News of each publication, as server-sent events",
    response_class=Response,
    responses={200: {"content": {"text/event-stream": {}}}},
)
async def events(
    request: Request,
    backend: Served,
    last_event_id: Annotated[int | None, Header(description="Resume after this event.")] = None,
) -> Response:
    """`propagation:updated` for the map, `soaring:updated` for a model, and `ping` when idle."""
    wants_body = request.scope.get("wants_body", True)
    return StreamingResponse(
        backend.part(Announcer).stream(last_event_id) if wants_body else iter(()),
        media_type="text/event-stream",
        headers={"X-Accel-Buffering": "no"},
    )


SECTION = Section(router=router)
