"""How the service stands: the status page's data, ``/healthz``, and ``/metrics`` for Prometheus."""

import time
from collections.abc import Iterable, Iterator
from typing import get_args

import msgspec
from fastapi import Response
from prometheus_client import (
    CollectorRegistry,
    Counter,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.core import GaugeMetricFamily
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sondecast import __version__
from sondecast.jobs.status import read_status
from sondecast.jobs.status.report import HourState, Status
from sondecast.language import LANGUAGES, marked, spoken
from sondecast.web.access import HasKey
from sondecast.web.backend import Backend, Page, Section, Served
from sondecast.web.concurrency import ResultCache
from sondecast.web.events import Announcer
from sondecast.web.responses import JSON, Router, as_json

router = Router(tags=["Service"])
_metrics_router = Router(tags=["Service"])

_FRESH_FOR_S = 2
_NOT_ANSWERING = {503: {"description": "The tree's storage is not answering"}}
_SECONDS = (0.005, 0.025, 0.1, 0.25, 1, 2.5, 10)
_TRANSPORT = {
    "requests": "requests",
    "failures": "failures",
    "bytes": "bytes",
    "request_seconds": "request_s",
    "waiting_seconds": "waiting_s",
}


class Health(msgspec.Struct):
    status: str
    version: str


def _statuses(backend: Backend) -> ResultCache[Status]:
    return ResultCache(len(LANGUAGES))


def whole_status(backend: Backend) -> Status:
    """Return the status with its private parts. It is read once for a language's open pages."""
    key = (backend.changes_seen, time.monotonic() // _FRESH_FOR_S, spoken())
    return backend.part(_statuses).get(
        key, lambda: read_status(backend.settings, backend.database())
    )


@router.answers("/api/status.json", "What `sondecast status` knows", Status)
def status(backend: Served, has_key: HasKey) -> Response:
    """Without the key it has no workers, queues, failures or transport, and no error's details."""
    whole = whole_status(backend)
    return as_json(whole if has_key else whole.for_the_public())


@router.answers("/healthz", "Whether this server can answer", Health, responses=_NOT_ANSWERING)
def health(backend: Served) -> Response:
    """A late provider is no reason to restart a server, so problems are left to `/metrics`."""
    backend.files.stamp("runs.json")
    return Response(msgspec.json.encode(Health("ok", __version__)), media_type=JSON)


class Meters:
    """The server's Prometheus metrics, with the service's status as gauges."""

    def __init__(self, backend: Backend) -> None:
        self._backend, self.registry = backend, CollectorRegistry()
        self.requests = Counter(
            "sondecast_http_requests", "Answers.", ["route", "status"], registry=self.registry
        )
        self.seconds = Histogram(
            "sondecast_http_response_seconds",
            "Time to an answer's first byte.",
            ["route"],
            buckets=_SECONDS,
            registry=self.registry,
        )
        ProcessCollector(registry=self.registry)
        self.registry.register(self)

    def collect(self) -> Iterator[GaugeMetricFamily]:
        streams = self._backend.part(Announcer).open_streams
        yield _gauge("event_streams", "Open event streams.", [(streams,)])
        yield from _service_gauges(whole_status(self._backend))


def _gauge(
    name: str, meaning: str, rows: Iterable[tuple[object, ...]], *labels: str
) -> GaugeMetricFamily:
    """Build a gauge from rows that each hold the labels' values, and then the number."""
    family = GaugeMetricFamily(f"sondecast_{name}", meaning, labels=labels)
    for *values, number in rows:
        if isinstance(number, int | float):
            family.add_metric([*map(str, values)], float(number))
    return family


def _service_gauges(status: Status) -> Iterator[GaugeMetricFamily]:
    yield _gauge("alerts", "Problems that `sondecast status` shows.", [(len(status.problems),)])
    yield _gauge("workers", "Workers alive.", [(sum(each.is_alive for each in status.workers),)])
    yield _gauge("gaps", "Hours that a sweep has left out.", [(len(status.gaps),)])
    ages = [(feed.slug, feed.age_hours and feed.age_hours * 3600) for feed in status.feeds]
    yield _gauge("feed_age_seconds", "Since the start of the published run.", ages, "feed")
    current = [(feed.slug, feed.state == "current") for feed in status.feeds]
    yield _gauge("feed_current", "1 unless overdue or unpublished.", current, "feed")
    hours = [
        (sweep.map, sweep.model, state, sum(hour.state == state for hour in sweep.hours))
        for sweep in status.sweeps
        for state in get_args(HourState)
    ]
    yield _gauge("sweep_hours", "Hours of the newest sweep.", hours, "map", "model", "state")
    states = ("running", "waiting", "scheduled")
    jobs = [(each.name, state, getattr(each, state)) for each in status.queues for state in states]
    yield _gauge("jobs", "Jobs in each queue.", jobs, "queue", "state")
    failures = [(group.cause, group.count) for group in status.failures]
    yield _gauge("failures_last_day", "Failed jobs in the last 24 hours.", failures, "cause")
    for name, field in _TRANSPORT.items():
        totals = dict.fromkeys((row.host for row in status.transport), 0.0)
        for row in status.transport:
            totals[row.host] += getattr(row, field)
        meaning = f"Provider {name.replace('_', ' ')} in the last 24 hours."
        yield _gauge(f"wire_{name}_last_day", meaning, totals.items(), "host")


class CountRequests:
    """Counts and times requests by route. By path, visitors could make up new series."""

    def __init__(self, app: ASGIApp, meters: Meters) -> None:
        self._app, self._meters = app, meters

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began_s = time.perf_counter()

        async def counting(message: Message) -> None:
            if message["type"] == "http.response.start":
                route = getattr(scope.get("route"), "path", "other")
                self._meters.requests.labels(route, message["status"]).inc()
                self._meters.seconds.labels(route).observe(time.perf_counter() - began_s)
            await send(message)

        await self._app(scope, receive, counting)


@_metrics_router.answers("/metrics", "Figures for Prometheus", "text/plain")
def metrics(backend: Served) -> Response:
    text = generate_latest(backend.part(Meters).registry)
    return Response(text, media_type="text/plain; version=0.0.4")


SECTION = Section(
    pages=(
        Page(
            name="status",
            path="status/",
            title=marked("Status"),
            tab=marked("Status"),
            needs_server=True,
        ),
        Page(name="reference", path="api/", title=marked("API"), needs_server=True),
    ),
    router=router,
)

METRICS_SECTION = Section(router=_metrics_router)
