"""The root of the errors that are meant for people."""


class SondecastError(Exception):
    """A failure whose message names the cause and, where it can, what to do about it."""


class InputError(SondecastError):
    """A file or an option that the user gave cannot be used."""
