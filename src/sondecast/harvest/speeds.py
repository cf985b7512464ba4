"""What recent builds cost on each host, kept as JSON, and what the next will probably cost."""

import logging
import statistics
import threading
from datetime import datetime, timedelta
from pathlib import Path

import msgspec

from sondecast.contract.profile import Block, Instant
from sondecast.store import write_atomically
from sondecast.wire import HostFigures, Patience

log = logging.getLogger(__name__)

FILE_NAME = "transport.json"
_KEPT_BUILDS = 500
# A host that was slow is given another chance once its figures are this old.
_TRUSTED_FOR = timedelta(days=3)
_BUILDS_FOR_A_HOST = 8
_UNMEASURED_S_PER_MIB = 0.1
_LEAST_SHARE = 0.05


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
    def step_s(self) -> float:
        """What a step would have taken if no other host had helped out."""
        served = {host: its.bytes for host, its in self.hosts.items()}
        share = served.get(self.lane, 0) / max(1, sum(served.values()))
        return self.wall_s / max(1, self.steps) / max(share, _LEAST_SHARE)


class _Document(Block, frozen=True):
    schema_version: int
    builds: list[BuildFigures]


class Speeds:
    """With no ``path``, nothing outlasts the process."""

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
        self, model: str, steps: int, mib: float, hosts: list[str], now: datetime
    ) -> dict[str, float]:
        """By host. A model's own time on a host is best; else it is scaled from another's.

        Its size counts only before it has ever been timed. An unmeasured host is hoped to be
        as fast as the best, so that it is given something to be measured on.
        """
        recent = [build for build in self._builds if now - build.ended_at < _TRUSTED_FOR]
        known = {host: cost for host in hosts if (cost := _s_per_mib(recent, host))}
        best = min(known.values(), default=_UNMEASURED_S_PER_MIB)
        pace = {host: known.get(host, best) for host in hosts}
        timed = {
            build.lane: build.step_s * steps
            for build in recent
            if build.model == model and build.is_complete and build.lane in hosts
        }
        work = statistics.median([s / pace[host] for host, s in timed.items()] or [mib])
        return {host: timed.get(host, work * pace[host]) for host in hosts}

    def _load(self, otherwise: list[BuildFigures]) -> list[BuildFigures]:
        try:
            if self._path:
                return msgspec.json.decode(self._path.read_bytes(), type=_Document).builds
        except (OSError, ValueError, msgspec.DecodeError):
            pass  # The figures are only a guide, and the next builds renew them.
        return otherwise


def _s_per_mib(builds: list[BuildFigures], host: str) -> float | None:
    """With the gate full, and the pause after each failure counted in."""
    figures = [build.hosts[host] for build in builds if host in build.hosts][-_BUILDS_FOR_A_HOST:]
    if not figures:
        return None
    spent_s = sum(
        (its.request_s + its.failures * Patience.first_pause_s) / max(1, its.gate)
        for its in figures
    )
    return spent_s * 2**20 / max(1, sum(its.bytes for its in figures))
