"""Open the database, the HTTP client and the cache that every source works with."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from sondecast.config import Config
from sondecast.contacts.backfill.answers import Answer
from sondecast.contacts.contact import Contact
from sondecast.contacts.database import ContactsDatabase
from sondecast.errors import SondecastError
from sondecast.feeds.archives import HRRR_ARCHIVE, NARR
from sondecast.harvest.download import polite_client
from sondecast.observed.iem import IemArchive
from sondecast.storage.cache import DiskCache
from sondecast.wire import Client, Patience, Session

Lookup = Callable[[Contact], Answer]

# IEM's database can take a minute to begin a reply. What fails is asked again later anyway.
_PATIENCE = Patience(read_s=90, attempts=4, costly_attempts=2)
_REPLIES_KEPT_S = 86_400


class NothingError(SondecastError):
    """The archive has answered, and has nothing."""


@dataclass(frozen=True)
class Archives:
    """What a source needs to answer for contacts."""

    config: Config
    database: ContactsDatabase
    client: Client
    replies: DiskCache

    @property
    def state(self) -> Path:
        return Path(self.config.state).expanduser()

    @property
    def is_made_up(self) -> bool | None:
        """Whether the weather is synthetic. ``None`` for a mirror whose files alone can tell."""
        if not self.client.mirror:
            return False
        return self.client.asks_stand_in or None

    def iem(self, session: Session) -> IemArchive:
        return IemArchive(session, self.replies, self.client.mirror)


@contextmanager
def open_archives(config: Config, mirror: str | None) -> Iterator[Archives]:
    """Open the contacts' database and a client for the archives, and close both afterwards."""
    state = Path(config.state).expanduser()
    with (
        closing(ContactsDatabase(config)) as database,
        polite_client([HRRR_ARCHIVE, NARR], mirror, state, _PATIENCE, config.database) as client,
    ):
        yield Archives(
            config, database, client, DiskCache(state / "archives", kept_s=_REPLIES_KEPT_S)
        )
