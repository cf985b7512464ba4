import pytest

from sondecast.wire.meter import Attempt, Traffic

MIB = 2**20


def attempt(start, answer, end, mib=1, host="a.example", failed=False):
    return Attempt(host, 5, False, start, answer, end, mib * MIB, failed)


def test_the_report_gives_the_figures_worked_by_hand():
    attempts = [
        attempt(0, 0.1, 1, mib=2),
        attempt(0.5, 0.6, 2.5, mib=6, host="b.example"),
        attempt(4, 4.5, 4.5, mib=0, failed=True),
        attempt(5, 5.1, 6.5, mib=4),
    ]
    assert Traffic(attempts, 6.0, 1.24, 0.31, cores=2).report() == [
        "[wire] 4 requests (1 failed), 12.0 MiB, wall 6.0 s",
        "[wire] wire-busy 4.5 s (75% of wall) · mean concurrency 1.1 · busy throughput 2.7 MiB/s",
        "[wire] request latency p50 1500 ms · p90 2000 ms · max 2.0 s · mean size 3.0 MiB",
        "[wire] cpu user 1.2 s · system 0.3 s",
        "[wire]   a.example: 3 requests, 6.0 MiB, mean 1000 ms, 1 failed",
        "[wire]   b.example: 1 requests, 6.0 MiB, mean 2000 ms",
        "[wire] bottleneck: the host (84% of request time went on receiving bodies)"
        " · concurrency 1.1 of a gate of 5",
    ]


@pytest.mark.parametrize(
    ("answer_s", "cpu_s", "bottleneck"),
    [(0.1, 1, "the host"), (9, 1, "round trips"), (9, 19, "decoding")],
)
def test_the_bottleneck_is_named(answer_s, cpu_s, bottleneck):
    traffic = Traffic([attempt(0, answer_s, 10)], 10, cpu_s, 0, cores=2)
    assert traffic.report()[-1].startswith(f"[wire] bottleneck: {bottleneck} (")


def test_nothing_requested_is_nothing_reported():
    assert Traffic([], 1, 0, 0, cores=2).report() == []
