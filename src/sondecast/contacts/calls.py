"""Call signs."""

import re
from functools import lru_cache

_WHOLE_CALL = re.compile(r".*[A-Z][0-9]+[A-Z]+")


@lru_cache(maxsize=2**14)
def base_call(call: str) -> str:
    """Without the ``/R``, ``/P`` or foreign prefix that one log has and another lacks."""
    return max(call.split("/"), key=lambda part: (bool(_WHOLE_CALL.fullmatch(part)), len(part)))
