"""The root of the errors that are meant for people, and their wording without secrets."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

_USER_IN_URL = re.compile(r"(?<=://)(?![^/\s@]*:\*\*\*@|git@)[^/\s]*@")
_SECRET_PARAMETER = re.compile(
    r"(?i)([?&;#][\w.-]{0,40}(?:token|key|secret|pass|pwd|sig|auth|credential)[\w.-]{0,40}=)"
    r"[^&\s'\"]*[^&\s'\":,;)]"
)


class SondecastError(Exception):
    """A failure whose message names the cause and, where it can, what to do about it."""


class InputError(SondecastError):
    """A file or an option that the user gave cannot be used."""


@contextmanager
def naming(where: object) -> Iterator[None]:
    """Put ``where``, such as a file or a line, before the message of any ``InputError``."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{where}: {error}") from error


def refuse_past(count: int, limit: int, what: str, advice: str) -> None:
    """Raise ``InputError`` if a file has more of something than its limit."""
    if count > limit:
        raise InputError(f"it is over the limit of {limit:,} {what}; {advice}")


def describe(error: Exception) -> str:
    """Put any error into words for a person, without secrets."""
    if isinstance(error, OSError) and error.strerror:
        reason = error.strerror.lower()
        return without_secrets(f"{error.filename}: {reason}") if error.filename else reason
    if isinstance(error, SondecastError | OSError):
        return without_secrets(str(error))
    return without_secrets(
        f"an unexpected {type(error).__name__}, which is a fault of ours: {error}"
    )


def without_secrets(text: str) -> str:
    """Remove the passwords and tokens from the addresses in any text."""
    return _SECRET_PARAMETER.sub(r"\1***", _USER_IN_URL.sub("", text))


def plain_address(address: str) -> str:
    """Return a user's address, however malformed, without its password, query or fragment."""
    scheme, separator, rest = address.partition("://")
    if not separator:
        scheme, rest = "", address
    user, _, place = rest.rpartition("@")
    if re.search(r"[?#][^@]*=", user):  # The last @ is within the query.
        user, _, place = re.split(r"[?#](?=[^@]*=)", rest)[0].rpartition("@")
    # Over HTTP, a user's name alone is often a token.
    is_login = re.fullmatch(r"[\w.-]+", user) and (not scheme or "ssh" in scheme.lower())
    return scheme + separator + f"{user}@" * bool(is_login) + re.split(r"[?#]", place)[0]
