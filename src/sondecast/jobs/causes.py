"""Sorting failures into a few causes, so that a hundred alike read as one."""

from sondecast.bucket import BucketError
from sondecast.errors import InputError, SondecastError
from sondecast.publish import DatasetError
from sondecast.wire import errors

CRASHED, TIMED_OUT = "the process crashed", "timed out"
NO_NETWORK, NEVER_PUBLISHED = "no connection to the provider", "not published by the provider"

_CAUSES: tuple[tuple[type[Exception] | tuple[type[Exception], ...], str], ...] = (
    (errors.UnreachableError, NO_NETWORK),
    (errors.BudgetError, "request budget used up"),
    (errors.StalledError, "the download stalled"),
    (errors.StoppedError, TIMED_OUT),
    ((errors.AbsentError, errors.CutShortError), NEVER_PUBLISHED),
    (errors.ContentError, "wrong bytes from the provider"),
    ((BucketError, DatasetError), "the storage failed"),
    (InputError, "a setting or the launch list is wrong"),
)


def cause_of(error: BaseException) -> str:
    for each in (error, error.__cause__):
        if cause := next((cause for kind, cause in _CAUSES if isinstance(each, kind)), None):
            return cause
        if isinstance(each, errors.FetchError):
            return f"HTTP {each.status} from the provider" if each.status else "the download broke"
    if isinstance(error, OSError):
        return (error.strerror or "a file could not be used").lower()
    return "unusable data" if isinstance(error, SondecastError) else "a fault of ours"
