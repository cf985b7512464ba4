"""Ways in which real providers have gone wrong, for ``Server.inject``."""

import random
from collections.abc import Callable

from sondecast.standin.server import Fault, Reply, Resolve

_ERROR_PAGE = b"<!DOCTYPE html>\n<html><body><h1>Down for maintenance</h1></body></html>\n"


def status(code: int, headers: dict[str, str] | None = None) -> Fault:
    """An error page. With 200, it is one that poses as the file."""

    def fault(reply: Reply) -> None:
        reply.status, reply.file = code, _ERROR_PAGE
        reply.headers |= {"Content-Type": "text/html"} | (headers or {})

    return fault


def absent(reply: Reply) -> None:
    reply.file = None


def dropped(reply: Reply) -> None:
    reply.dropped = True


def range_ignored(reply: Reply) -> None:
    if reply.file is not None:
        reply.status = 200


def cut_off(reply: Reply) -> None:
    reply.sent_share = 0.5


def stalled(reply: Reply) -> None:
    reply.sent_share, reply.hangs = 0.5, True


def slow(latency_s: float = 0.0, bytes_per_s: float | None = None) -> Fault:
    """``bytes_per_s`` is for each connection."""

    def fault(reply: Reply) -> None:
        reply.wait_s, reply.bytes_per_s = latency_s, bytes_per_s

    return fault


def edited(change: Callable[[bytes], bytes]) -> Fault:
    """The stored file is wrong, and the server serves it faithfully."""

    def fault(reply: Reply) -> None:
        if reply.file is not None:
            reply.file = change(reply.file[:])

    return fault


def mixed_up(resolve: Resolve, *renames: tuple[str, str]) -> Fault:
    """Another file answers: the one whose path differs by these replacements."""

    def fault(reply: Reply) -> None:
        path = reply.request.path
        for old, new in renames:
            path = path.replace(old, new)
        reply.file = resolve(reply.request.host, path)

    return fault


def sometimes(share: float, fault: Fault, seed: int = 0) -> Fault:
    dice = random.Random(seed)
    return lambda reply: fault(reply) if dice.random() < share else None
