from datetime import UTC, datetime, timedelta

import pytest

from sondecast.harvest.lanes import BuildFigures, Speeds, assign_lanes
from sondecast.harvest.plan import DownloadSize
from sondecast.wire import HostFigures

NOW, MIB = datetime(2026, 8, 12, tzinfo=UTC), 2**20


def built(model, host, wall_s, mib, failures=0, days_ago=0, helped_mib=0, waiting=0.5):
    hosts = {host: HostFigures(100, failures, mib * MIB, 5 * wall_s, waiting * 5 * wall_s, 5)}
    if helped_mib:
        hosts["other"] = HostFigures(100, 0, helped_mib * MIB, 1, 0, 5)
    return BuildFigures(model, NOW, NOW - timedelta(days=days_ago), host, 10, wall_s, True, hosts)


def predicted(model, *history, mib=1000):
    speeds = Speeds()
    for figures in history:
        speeds.record(figures)
    return speeds.predict_s(model, 10, DownloadSize(100, mib), ["slow", "fast"], NOW)


def test_lanes_finish_together():
    seconds = {
        name: {"slow": 6 * s, "fast": s} for name, s in {"a": 30, "b": 20, "c": 10, "d": 10}.items()
    }
    assert assign_lanes(seconds) == {"fast": ["a", "b", "d"], "slow": ["c"]}


def test_a_host_too_slow_to_help_is_left_idle():
    assert assign_lanes({name: {"slow": 50, "fast": 1} for name in "ab"}) == {"fast": ["a", "b"]}


def test_a_lone_build_stays_with_its_own_host_when_nothing_is_known():
    assert assign_lanes({"a": predicted("a")}) == {"slow": ["a"]}


def test_very_many_choices_still_give_every_build_a_lane():
    lanes = assign_lanes({f"m{n}": {f"h{h}": 1 + (h + n) % 7 for h in range(9)} for n in range(14)})
    assert sum(map(len, lanes.values())) == 14


def test_a_models_measured_time_counts_and_its_size_does_not():
    history = built("small", "slow", 600, mib=100), built("big", "fast", 100, mib=100)
    for mib in (1, 10_000):
        assert predicted("small", *history, mib=mib) == pytest.approx({"slow": 600, "fast": 100})


def test_a_host_timed_on_large_files_is_not_thought_quick_at_small_ones():
    large, small = (
        built("large", "slow", 60, 1000, waiting=0.5),
        built("small", "fast", 10, 1, waiting=1),
    )
    assert predicted("small", large, small)["slow"] == pytest.approx(30, rel=0.01)


def test_failures_make_a_host_dearer():
    seconds = predicted(
        "new", built("a", "slow", 10, 100, failures=50), built("b", "fast", 10, 100)
    )
    # A good reply cost 0.75 s of waits and pauses against 0.25 s, and 100 are needed, 5 at a time.
    assert seconds["slow"] - seconds["fast"] == pytest.approx(10)


def test_a_host_gets_no_credit_for_what_another_served_in_its_place():
    assert predicted("a", built("a", "slow", 10, mib=10, helped_mib=90))["slow"] == pytest.approx(
        100
    )


def test_a_host_that_was_slow_long_ago_gets_another_chance():
    seconds = predicted("a", built("a", "slow", 600, 100, days_ago=9), built("a", "fast", 100, 100))
    assert seconds["slow"] == pytest.approx(seconds["fast"])
