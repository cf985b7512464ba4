"""A job process: it runs one job after another for a worker, and dies with that worker.

Orders come on standard input and messages leave on standard output, a line of JSON each.
"""

import gc
import logging
import os
import queue
import signal
import sys
import threading
from collections.abc import Callable
from importlib import import_module

import msgspec

from sondecast.errors import describe
from sondecast.jobs.causes import cause_of
from sondecast.jobs.job import Job, Result
from sondecast.jobs.news import Ended, LogLine, Message, News
from sondecast.jobs.settings import Settings
from sondecast.text import printable

Tell = Callable[[News], None]

# Each is the function ``run_KIND(job, settings, tell)`` of its module.
_BODIES = {
    "hour": "sondecast.jobs.map_work",
    "radar": "sondecast.jobs.map_work",
    "prune": "sondecast.jobs.map_work",
    "soaring": "sondecast.jobs.soaring_work",
    "backfill": "sondecast.jobs.backfill_work",
}


class Order(msgspec.Struct, frozen=True):
    job: Job
    settings: Settings


class _Channel(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self._pipe = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)  # Whatever a library prints must not pass for a message.

    def send(self, message: Message) -> None:
        assert self.lock
        with self.lock:
            self._pipe.write(msgspec.json.encode(message) + b"\n")
            self._pipe.flush()

    def emit(self, record: logging.LogRecord) -> None:
        self.send(LogLine(record.levelno, printable(record.getMessage())))


def _run(order: Order, tell: Tell) -> Result:
    kind = order.job.kind
    if kind not in _BODIES:
        return Result("failed", f"this version has no job called {kind!r}", "unknown kind of job")
    try:
        body = getattr(import_module(_BODIES[kind]), f"run_{kind}")
        result: Result = body(order.job, order.settings, tell)
    except Exception as error:
        return Result("failed", printable(describe(error)), cause_of(error))
    return result


def _listen(orders: "queue.SimpleQueue[bytes]") -> None:
    for line in sys.stdin.buffer:
        orders.put(line)
    os.killpg(0, signal.SIGKILL)


def main() -> None:
    # A service manager signals every process. Only the worker may decide what that means.
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    os.nice(int(sys.argv[1]))
    channel = _Channel()
    logging.getLogger("sondecast").setLevel(logging.INFO)
    # Libraries' warnings too, or they would reach the log raw and in several lines.
    logging.getLogger().addHandler(channel)
    logging.captureWarnings(True)
    orders: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=[orders], daemon=True).start()
    while True:
        channel.send(Ended(_run(msgspec.json.decode(orders.get(), type=Order), channel.send)))
        gc.collect()


if __name__ == "__main__":
    main()
