"""The root of the errors that are meant for people."""


class SondecastError(Exception):
    """A failure whose message names the cause and, where it can, what to do about it."""


class InputError(SondecastError):
    """A file or an option that the user gave cannot be used."""


def describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        reason = error.strerror.lower()
        return f"{error.filename}: {reason}" if error.filename else reason
    if isinstance(error, SondecastError | OSError):
        return str(error)
    return f"an unexpected {type(error).__name__}, which is a fault of ours: {error}"
