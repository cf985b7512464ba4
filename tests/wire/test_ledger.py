import subprocess
import sys
from contextlib import closing

import pytest

from sondecast.feeds.hosts import Limits
from sondecast.wire import BudgetError, Ledger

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


def test_turns_are_spaced_evenly_across_builds(tmp_path):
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
