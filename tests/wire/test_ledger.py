import math
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest

from sondecast.feeds.hosts import Limits
from sondecast.wire import BudgetError, Client, Ledger, UnreachableError
from sondecast.wire.shared_ledger import SharedLedger

DAILY, PACED = Limits("daily", per_day=3), Limits("paced", per_minute=30)


class Clock:
    now = 1_800_000_000.0

    def __call__(self):
        return self.now


def test_a_spent_budget_refuses_until_a_whole_day_has_passed():
    clock = Clock()
    with closing(Ledger(clock=clock)) as ledger:
        assert [ledger.take(DAILY, 0) for _ in range(3)] == [0, 0, 0]
        clock.now += 23.9 * 3600
        with pytest.raises(BudgetError, match="3 requests a day"):
            ledger.take(DAILY, 0)
        clock.now += 1.2 * 3600
        assert ledger.remaining_today(DAILY) == 3


def test_requests_are_spaced_evenly_across_builds(tmp_path):
    waits = []
    for _ in range(3):
        with closing(Ledger(tmp_path / "ledger", Clock())) as ledger:
            waits.append(ledger.take(PACED, 60))
    assert waits == [0, 2, 4]


def test_processes_that_count_at_once_lose_no_request(tmp_path):
    script = (
        "import sys, pathlib; from sondecast.wire import Ledger\n"
        "from sondecast.feeds.hosts import Limits\n"
        "ledger = Ledger(pathlib.Path(sys.argv[1]))\n"
        "for _ in range(300): ledger.take(Limits('shared', per_day=1000), 0)"
    )
    path = tmp_path / "ledger"
    workers = [subprocess.Popen([sys.executable, "-c", script, path]) for _ in range(3)]
    assert [worker.wait() for worker in workers] == [0, 0, 0]
    with closing(Ledger(path)) as ledger:
        assert ledger.remaining_today(Limits("shared", per_day=1000)) == 100


def test_a_clock_that_ran_fast_leaves_no_host_alone_for_hours():
    clock = Clock()
    with closing(Ledger(clock=clock)) as ledger:
        clock.now += 6 * 3600
        ledger.take(PACED, 60)
        clock.now -= 6 * 3600
        assert [ledger.take(PACED, 60) for _ in range(2)] == [0, 2]


def test_a_request_that_reached_no_host_is_not_counted(short_pauses):
    with socket.socket() as closed, closing(Ledger()) as ledger:
        closed.bind(("127.0.0.1", 0))
        mirror = f"http://127.0.0.1:{closed.getsockname()[1]}"
        client = Client(mirror, quotas={"data.example": DAILY}, ledger=ledger)
        with client.session() as session, pytest.raises(UnreachableError):
            session.get("https://data.example/file", bytes)
        assert ledger.remaining_today(DAILY) == 3


def test_machines_on_postgresql_share_the_count_the_pace_and_a_back_off(cluster, tmp_path):
    address, daily = cluster.new_database(), Limits("shared", per_day=100)
    ledgers = [SharedLedger(address, tmp_path / name) for name in "abc"]

    def is_granted(ledger):
        with suppress(BudgetError):
            return ledger.take(daily, 0) == 0
        return False

    with ThreadPoolExecutor(6) as pool:
        assert sum(pool.map(is_granted, ledgers * 40)) == 100
    slow = Limits("slow", per_minute=0.2)
    waits_s = [ledger.take(slow, 900) for ledger in ledgers]
    assert [math.ceil(wait_s / 300) for wait_s in waits_s] == [0, 1, 2]
    ledgers[0].back_off(PACED, 600)
    with pytest.raises(BudgetError, match="left alone"):
        ledgers[1].take(PACED, 60)
    for ledger in ledgers:
        ledger.close()
    assert not [*tmp_path.iterdir()]


def test_with_the_database_down_a_machine_counts_for_itself(cluster, tmp_path, caplog):
    with closing(SharedLedger(cluster.url("absent"), tmp_path / "ledger")) as ledger:
        ledger.take(DAILY, 0)
        assert ledger.remaining_today(DAILY) == 2
    assert caplog.text.count("counts its own requests meanwhile") == 1
