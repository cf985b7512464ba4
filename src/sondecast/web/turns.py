"""Keeps a costly route from taking every thread, so that the others answer under a crowd."""

import asyncio
from collections.abc import AsyncIterator
from typing import Any

from fastapi import Depends, HTTPException, Request

from sondecast.web.backend import Backend, Served

_CLIENT_LEFT = 408


def at_most(count: int) -> Any:
    """For a route's ``dependencies``. Further requests wait their turn without a thread."""

    def turns(backend: Backend) -> asyncio.Semaphore:
        return asyncio.Semaphore(count)

    async def in_turn(request: Request, backend: Served) -> AsyncIterator[None]:
        async with backend.part(turns):
            # Working for those who have given up would keep a long queue long.
            if await request.is_disconnected():
                raise HTTPException(_CLIENT_LEFT)
            yield

    # The turn ends with the work, and not when a slow client has read the answer.
    return Depends(in_turn, scope="function")
