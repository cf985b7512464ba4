"""Measure what the downloads of a session cost, and write the ``[wire]`` report."""

import os
import time
from collections import defaultdict
from dataclasses import dataclass

import msgspec

from sondecast.units import MIB

# Threads that share an interpreter rarely fill every core, so this much already means "full".
_CPU_BOUND_SHARE = 0.6


@dataclass(slots=True)
class Attempt:
    """One request, from dispatch to the end of its body. A 404 is an answer, not a failure."""

    host: str
    gate_size: int
    is_retry: bool
    started_at: float
    answered_at: float | None = None
    ended_at: float = 0.0
    size: int = 0
    failed: bool = False
    is_absent: bool = False

    @property
    def duration_s(self) -> float:
        return self.ended_at - self.started_at

    @property
    def waiting_s(self) -> float:
        return (self.answered_at or self.ended_at) - self.started_at


class HostFigures(msgspec.Struct, rename="camel", frozen=True):
    requests: int
    failures: int
    bytes: int
    request_s: float
    """The durations of all its requests, added up."""
    waiting_s: float
    """The part of that which passed before each first byte."""
    gate: int


class Meter:
    """Collects attempts, and the time and CPU that were used since it was made."""

    def __init__(self) -> None:
        self._attempts: list[Attempt] = []
        self._savings_bytes: list[int] = []
        self._started_at, self._cpu_at_start = time.monotonic(), os.times()

    def record(self, attempt: Attempt) -> None:
        self._attempts.append(attempt)

    def note_saved(self, size_bytes: int) -> None:
        """Count bytes that whole fields would have had, and that were not fetched."""
        self._savings_bytes.append(size_bytes)

    def read(self) -> "Traffic":
        """Return the figures so far."""
        cpu = os.times()
        return Traffic(
            attempts=sorted(self._attempts, key=lambda attempt: attempt.ended_at),
            wall_s=time.monotonic() - self._started_at,
            user_cpu_s=cpu.user - self._cpu_at_start.user,
            system_cpu_s=cpu.system - self._cpu_at_start.system,
            cores=usable_cores(),
            saved_bytes=sum(self._savings_bytes),
        )


@dataclass(frozen=True)
class Traffic:
    """The attempts that a meter has collected, and the time and CPU that passed meanwhile."""

    attempts: list[Attempt]
    wall_s: float
    user_cpu_s: float
    system_cpu_s: float
    cores: int
    saved_bytes: int = 0

    @property
    def accepted_bytes(self) -> int:
        return sum(attempt.size for attempt in self.attempts if not attempt.failed)

    @property
    def retries(self) -> int:
        return sum(attempt.is_retry for attempt in self.attempts)

    @property
    def failures(self) -> int:
        return sum(attempt.failed for attempt in self.attempts)

    @property
    def busy_s(self) -> float:
        """How long at least one request was in flight."""
        total, covered_to = 0.0, float("-inf")
        for attempt in sorted(self.attempts, key=lambda attempt: attempt.started_at):
            total += max(0, attempt.ended_at - max(attempt.started_at, covered_to))
            covered_to = max(covered_to, attempt.ended_at)
        return max(total, 1e-9)

    @property
    def request_s(self) -> float:
        return sum(attempt.duration_s for attempt in self.attempts)

    def report(self) -> list[str]:
        """Return the ``[wire]`` lines. There are none when nothing was requested."""
        if not self.attempts:
            return []
        count, busy_s = len(self.attempts), self.busy_s
        mib = sum(attempt.size for attempt in self.attempts) / MIB
        durations = sorted(attempt.duration_s for attempt in self.attempts)
        p50_ms, p90_ms = (1000 * durations[min(count - 1, int(q * count))] for q in (0.5, 0.9))
        concurrency = self.request_s / busy_s
        gate = max(self.by_host().values(), key=lambda host: host.requests).gate
        lines = [
            f"{count} requests ({self.failures} failed), {mib:.1f} MiB, wall {self.wall_s:.1f} s",
            f"wire-busy {busy_s:.1f} s ({100 * busy_s / self.wall_s:.0f}% of wall)"
            f" · mean concurrency {concurrency:.1f}"
            f" · busy throughput {mib / busy_s:.1f} MiB/s",
            f"request latency p50 {p50_ms:.0f} ms · p90 {p90_ms:.0f} ms · max {durations[-1]:.1f} s"
            f" · mean size {mib / count:.1f} MiB",
            f"cpu user {self.user_cpu_s:.1f} s · system {self.system_cpu_s:.1f} s",
            *self._host_lines(),
            *self._saving_lines(mib),
            f"bottleneck: {self._bottleneck()} · concurrency {concurrency:.1f} of a gate of {gate}",
        ]
        return [f"[wire] {line}" for line in lines]

    def by_host(self) -> dict[str, HostFigures]:
        grouped = defaultdict(list)
        for attempt in self.attempts:
            grouped[attempt.host].append(attempt)
        return {
            host: HostFigures(
                requests=len(attempts),
                failures=sum(attempt.failed for attempt in attempts),
                bytes=sum(attempt.size for attempt in attempts),
                request_s=round(sum(attempt.duration_s for attempt in attempts), 6),
                waiting_s=round(sum(attempt.waiting_s for attempt in attempts), 6),
                gate=attempts[0].gate_size,
            )
            for host, attempts in grouped.items()
        }

    def _host_lines(self) -> list[str]:
        return [
            f"  {host}: {its.requests} requests, {its.bytes / MIB:.1f} MiB, "
            f"mean {1000 * its.request_s / its.requests:.0f} ms"
            + (f", {its.failures} failed" if its.failures else "")
            for host, its in self.by_host().items()
        ]

    def _saving_lines(self, mib: float) -> list[str]:
        saved_mib = self.saved_bytes / MIB
        if saved_mib < 0.05:
            return []
        return [f"saved {saved_mib:.1f} MiB, {saved_mib / (mib + saved_mib):.1%} of whole fields"]

    def _bottleneck(self) -> str:
        busy_cores = (self.user_cpu_s + self.system_cpu_s) / self.wall_s
        wire_idle = self.busy_s < self.wall_s / 2
        if wire_idle and self.failures and busy_cores < _CPU_BOUND_SHARE:
            return "the host (most of the time went in pauses after its failures)"
        if wire_idle or busy_cores >= _CPU_BOUND_SHARE * self.cores:
            return f"decoding ({busy_cores:.1f} of {self.cores} cores busy)"
        waiting = sum(attempt.waiting_s for attempt in self.attempts) / self.request_s
        if waiting > 0.5:
            return f"round trips ({waiting:.0%} of request time passed before the first byte)"
        return f"the host ({1 - waiting:.0%} of request time went on receiving bodies)"


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
