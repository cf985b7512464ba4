"""The client that commands and jobs fetch with."""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sondecast.feeds import AnyFeed, gate_sizes
from sondecast.feeds.hosts import QUOTAS
from sondecast.wire import Client, Ledger, Patience


@contextmanager
def polite_client(
    feeds: Iterable[AnyFeed], mirror: str | None, state: Path, patience: Patience | None = None
) -> Iterator[Client]:
    """It shares its gates and its budgets with every other process that uses ``state``."""
    with closing(Ledger(state / "requests.sqlite")) as ledger:
        yield Client(mirror, gate_sizes(feeds), patience, QUOTAS, ledger, state / "gates")
