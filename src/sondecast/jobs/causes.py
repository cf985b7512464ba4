"""Sort failures into a few causes, so that the status can show a hundred alike as one.

A cause is stored in English.
"""

import re

from sondecast.errors import InputError, SondecastError
from sondecast.language import marked, tr
from sondecast.publish.published import DatasetError
from sondecast.storage.bucket import BucketError
from sondecast.wire import errors

CRASHED, TIMED_OUT = marked("the process crashed"), marked("timed out")
NO_NETWORK, NEVER_PUBLISHED = (
    marked("no connection to the provider"),
    marked("not published by the provider"),
)
UPLOAD_FAILED, NOT_DELIVERED = marked("the upload failed"), marked("a message was not delivered")

_HTTP = marked("HTTP {status} from the provider")

_DOCTOR = marked("`sondecast doctor` shows whether the provider has moved or changed its files")
_PROVIDERS_FAULT = marked("the fault is the provider's; if it lasts, run `sondecast doctor`")
_THE_LOG = marked("the log has the details; `sondecast jobs list --only failed` lists the jobs")

# Each cause's errors, its words, and what an operator can do, where the error does not say.
_CAUSES: tuple[tuple[type[Exception] | tuple[type[Exception], ...], str, str], ...] = (
    (errors.UnreachableError, NO_NETWORK, ""),
    (errors.TlsError, marked("no secure connection to the provider"), ""),
    (errors.ProxyRefusedError, marked("the proxy refused"), ""),
    (
        errors.BudgetError,
        marked("request budget used up"),
        marked("it frees up by itself; fewer models need less"),
    ),
    (
        errors.StalledError,
        marked("the download stalled"),
        marked("check this machine's connection"),
    ),
    (errors.StoppedError, TIMED_OUT, marked("raise timeout_seconds under [jobs], or fetch less")),
    (errors.MovedError, marked("the provider's files have changed"), ""),
    ((errors.AbsentError, errors.CutShortError), NEVER_PUBLISHED, _DOCTOR),
    (errors.ContentError, marked("wrong bytes from the provider"), _DOCTOR),
    (
        (BucketError, DatasetError),
        marked("the storage failed"),
        marked("check its address and its credentials"),
    ),
    (
        InputError,
        marked("a setting or the launch list is wrong"),
        marked("correct it; a setting needs a restart"),
    ),
)
_ADVICE = {cause: advice for _, cause, advice in _CAUSES} | {
    CRASHED: marked("check that the machine has memory to spare"),
    UPLOAD_FAILED: marked("check the target and its credentials; `sondecast publish` tries it now"),
    NOT_DELIVERED: marked(
        "check the address and its service; `sondecast alerts --test` tries it now"
    ),
    marked("no space left on device"): marked("free some space on the disk"),
    marked("permission denied"): marked("let the service's user write there"),
}


def advice_for(cause: str) -> str:
    """Return what an operator can do about a cause. It is empty if the error itself says."""
    if status := _http_status(cause):
        return tr(_PROVIDERS_FAULT) if status >= 500 or status == 429 else tr(_DOCTOR)
    return tr(_ADVICE.get(cause, _THE_LOG))


def cause_text(cause: str) -> str:
    """Return a stored cause in the reader's language."""
    return tr(_HTTP, status=status) if (status := _http_status(cause)) else tr(cause)


def _http_status(cause: str) -> int | None:
    found = re.fullmatch(_HTTP.format(status=r"(\d+)"), cause)
    return int(found[1]) if found else None


def cause_of(error: BaseException) -> str:
    """Return the cause of an error, in a few words that similar errors share."""
    for each in (error, error.__cause__):
        if cause := next((cause for kind, cause, _ in _CAUSES if isinstance(each, kind)), None):
            return cause
        if isinstance(each, errors.FetchError):
            return _HTTP.format(status=each.status) if each.status else marked("the download broke")
    if isinstance(error, OSError):
        return (error.strerror or marked("a file could not be used")).lower()
    return (
        marked("unusable data") if isinstance(error, SondecastError) else marked("a fault of ours")
    )
