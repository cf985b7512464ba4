"""What a source works with, and what it gives back."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from sondecast.config import Config
from sondecast.contacts.backfill.answers import Answer
from sondecast.contacts.contact import Contact
from sondecast.contacts.database import ContactsDatabase
from sondecast.errors import SondecastError
from sondecast.feeds.archives import HRRR_ARCHIVE, NARR
from sondecast.harvest.download import polite_client
from sondecast.harvest.readings import SYNTHETIC_MARK
from sondecast.storage.cache import DiskCache, hashed_name
from sondecast.wire import Client, ContentError, Patience, Session

Content = TypeVar("Content")
Lookup = Callable[[Contact], Answer]

# IEM's database can take a minute to begin a reply. What fails is asked again later anyway.
_PATIENCE = Patience(read_s=90, attempts=4, costly_attempts=2)
_REPLIES_KEPT_S = 86_400


class NothingError(SondecastError):
    """The archive has answered, and has nothing."""


class Reply(NamedTuple, Generic[Content]):
    content: Content
    synthetic: bool


@dataclass(frozen=True)
class Archives:
    config: Config
    database: ContactsDatabase
    client: Client
    replies: DiskCache

    @property
    def state(self) -> Path:
        return Path(self.config.state).expanduser()

    @property
    def is_made_up(self) -> bool | None:
        """``None`` for a mirror whose files alone can tell."""
        if not self.client.mirror:
            return False
        return self.client.asks_stand_in or None

    def get(
        self,
        session: Session,
        url: str,
        read: Callable[[bytes], Content],
        empty: Content,
        key: str | None = None,
    ) -> Reply[Content]:
        """Only what ``read`` accepts is kept. Addresses with one ``key`` have the same reply.

        A whole reply with nothing in it is the archive's answer, and gives ``empty``.
        """
        # With the mirror in it, so that a rehearsal's weather is never taken for real.
        name = hashed_name(f"{self.client.mirror} {key or url}")
        if (kept := self.replies.get(name)) is not None:
            with suppress(ContentError):
                return Reply(read(kept), SYNTHETIC_MARK in kept)
        content, body = session.get(url, lambda body: (read(body) if body.strip() else empty, body))
        if body.strip():
            self.replies.put(name, body, make_room=False)
        return Reply(content, SYNTHETIC_MARK in body)


@contextmanager
def open_archives(config: Config, mirror: str | None) -> Iterator[Archives]:
    state = Path(config.state).expanduser()
    with (
        closing(ContactsDatabase(config)) as database,
        polite_client([HRRR_ARCHIVE, NARR], mirror, state, _PATIENCE, config.database) as client,
    ):
        yield Archives(
            config, database, client, DiskCache(state / "archives", kept_s=_REPLIES_KEPT_S)
        )
