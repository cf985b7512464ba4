"""The tabs that a club with no radio is not shown."""

from collections.abc import Sequence

from sondecast.contacts.database import ContactsDatabase
from sondecast.errors import SondecastError
from sondecast.web.backend import Backend, Page

_RADIO_PAGES = ("map", "path", "contacts")


def without_radio(pages: Sequence[Page], shown: Page) -> list[Page]:
    """The page that is shown keeps its own tab."""
    return [page for page in pages if page.name not in _RADIO_PAGES or page == shown]


class RadioUse:
    """Once it has been seen, it is not looked for again."""

    def __init__(self, backend: Backend) -> None:
        self._backend, self.is_seen = backend, backend.config.propagation.enabled

    def is_there(self) -> bool:
        """Whether the map is turned on, or has been made by hand, or there is a logbook."""
        self.is_seen = self.is_seen or self._is_found()
        return self.is_seen

    def _is_found(self) -> bool:
        try:
            if self._backend.files.stamp("propagation/manifest.json"):
                return True
            return self._backend.part(_logbook).stored_version() is not None
        except (SondecastError, OSError):
            return False  # The pages that need the storage will say what is wrong with it.


def _logbook(backend: Backend) -> ContactsDatabase:
    return ContactsDatabase(backend.config)
