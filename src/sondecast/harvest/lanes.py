"""Share builds among hosts by their measured speeds, so that all finish at about the same time.

A lane is the list of builds that ask one host first.
"""

import logging
import statistics
import threading
from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime, timedelta
from itertools import product
from math import prod
from pathlib import Path
from typing import Literal

import msgspec

from sondecast.contract.profile import Block, Instant
from sondecast.harvest.plan import DownloadSize
from sondecast.storage.files import read_remembered, write_atomically
from sondecast.units import MIB
from sondecast.wire import HostFigures, Patience

log = logging.getLogger(__name__)

FILE_NAME = "transport.json"
_KEPT_BUILDS = 500
# A host that was slow is given another chance once its figures are this old.
_TRUSTED_FOR = timedelta(days=3)
_BUILDS_FOR_A_HOST = 8
_UNMEASURED_S_PER_MIB = 0.1
_LEAST_SHARE = 0.05
# Every choice is tried up to this many. The built-in feeds come to 576.
_MOST_CHOICES = 50_000


class BuildFigures(Block, frozen=True):
    model: str
    reference_time: Instant
    ended_at: Instant
    lane: str
    """The host that was asked first."""
    steps: int
    wall_s: float
    is_complete: bool
    hosts: dict[str, HostFigures]

    @property
    def download(self) -> DownloadSize:
        hosts = self.hosts.values()
        requests = sum(its.requests - its.failures for its in hosts)
        return DownloadSize(requests, sum(its.bytes for its in hosts) / MIB)

    @property
    def step_s(self) -> float:
        """The time that a step would have taken if no other host had helped out."""
        served = {host: its.bytes for host, its in self.hosts.items()}
        share = served.get(self.lane, 0) / max(1, sum(served.values()))
        return self.wall_s / max(1, self.steps) / max(share, _LEAST_SHARE)


class _Document(Block, frozen=True):
    schema_version: Literal[1]
    builds: list[BuildFigures]


class Speeds:
    """The figures of recent builds, kept as JSON at ``path``, or with none only in memory."""

    def __init__(self, path: Path | None = None) -> None:
        self._path, self._lock = path, threading.Lock()
        self._builds = self._load([])

    def record(self, figures: BuildFigures) -> None:
        with self._lock:
            self._builds = [*self._load(self._builds), figures][-_KEPT_BUILDS:]
            if self._path:
                content = msgspec.json.format(msgspec.json.encode(_Document(1, self._builds)))
                try:
                    write_atomically(self._path, content + b"\n")
                except OSError as error:
                    log.warning("cannot keep the hosts' speeds in %s: %s", self._path, error)

    def predict_s(
        self, model: str, steps: int, usual: DownloadSize, hosts: list[str], now: datetime
    ) -> dict[str, float]:
        """Return how long a build would take on each host.

        The model's own time on a host is used if there is one; else it is scaled from another's.
        ``usual`` counts only until the model has been timed. An unmeasured host is taken to be
        as fast as the best, so that it is given something to be measured on.
        """
        recent = [build for build in self._builds if now - build.ended_at < _TRUSTED_FOR]
        timed = {
            b.lane: b for b in recent if b.model == model and b.is_complete and b.lane in hosts
        }
        load = next((build.download for build in reversed(timed.values())), usual)
        known = {host: _wire_s(recent, host, load) for host in hosts}
        best_s = min(filter(None, known.values()), default=load.mib * _UNMEASURED_S_PER_MIB)
        wire_s = {host: known[host] or best_s or 1.0 for host in hosts}
        timed_s = {host: build.step_s * steps for host, build in timed.items()}
        scale = statistics.median([s / wire_s[host] for host, s in timed_s.items()] or [1])
        return {host: timed_s.get(host, scale * wire_s[host]) for host in hosts}

    def _load(self, otherwise: list[BuildFigures]) -> list[BuildFigures]:
        # The figures are only a guide, and the next builds renew them.
        saved = read_remembered(self._path, _Document)
        return saved.builds if saved else otherwise


def assign_lanes(seconds: Mapping[str, Mapping[str, float]]) -> dict[str, list[str]]:
    """Return each host's builds, in their given order, from each build's seconds on each host.

    The longest lane is made as short as it can be, then the next longest, and so on. Between
    equal choices, a build goes to the earlier of its hosts.
    """
    options = {name: list(by_host) for name, by_host in seconds.items()}
    while prod(map(len, options.values())) > _MOST_CHOICES:
        name = max(options, key=lambda name: len(options[name]))
        options[name].remove(max(reversed(options[name]), key=seconds[name].__getitem__))

    def lane_times(hosts: tuple[str, ...]) -> list[float]:
        totals: dict[str, float] = defaultdict(float)
        for name, host in zip(options, hosts, strict=True):
            totals[host] += seconds[name][host]
        return sorted((round(total, 6) for total in totals.values()), reverse=True)

    lanes = defaultdict(list)
    for name, host in zip(options, min(product(*options.values()), key=lane_times), strict=True):
        lanes[host].append(name)
    return dict(lanes)


def _wire_s(builds: list[BuildFigures], host: str, load: DownloadSize) -> float | None:
    """Return the seconds for a download with the gate full, from its requests and its size."""
    figures = [build.hosts[host] for build in builds if host in build.hosts][-_BUILDS_FOR_A_HOST:]
    if not figures:
        return None
    lost_s = sum(its.waiting_s + its.failures * Patience.first_pause_s for its in figures)
    trip_s = lost_s / max(_LEAST_SHARE, sum(its.requests - its.failures for its in figures))
    receiving_s = sum(its.request_s - its.waiting_s for its in figures)
    s_per_mib = receiving_s * MIB / max(1, sum(its.bytes for its in figures))
    return (load.fields * trip_s + load.mib * s_per_mib) / max(1, figures[-1].gate)
