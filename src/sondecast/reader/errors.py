"""The errors of reading a published tree."""

from sondecast.errors import SondecastError
from sondecast.text import printable


class ReadError(SondecastError):
    """A file cannot be had. ``address`` is its path or URL, and ``reason`` is what is wrong."""

    def __init__(self, address: str, reason: str) -> None:
        super().__init__(address, reason)
        self.address, self.reason = address, printable(reason)

    def __str__(self) -> str:
        return f"{self.address}: {self.reason}"


class AbsentError(ReadError):
    """The tree answered, and has no such file."""


class UnreachableError(ReadError):
    """The tree did not answer, or refused. That says nothing of what it holds."""


class InvalidError(ReadError):
    """The file is there, and is not the document that was asked for."""


class WrongKindError(InvalidError):
    """It is another kind of document, as when a smoke model is asked for a profile."""


class UnsupportedVersionError(InvalidError):
    """Its ``schemaVersion`` is ``declared``, which is not among the ``supported``."""

    def __init__(self, address: str, declared: int, supported: tuple[int, ...]) -> None:
        advice = "upgrade sondecast" if declared > max(supported) else "build it again"
        known = " and ".join(map(str, supported))
        super().__init__(
            address, f"it has schemaVersion {declared}, and this reader knows {known}; {advice}"
        )
        self.declared, self.supported = declared, supported
        self.args = address, declared, supported  # What pickle calls the class with.
