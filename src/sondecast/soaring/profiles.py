"""A site's profile document."""

from collections.abc import Iterable
from typing import Any, Protocol

from sondecast.contract.encoding import as_object, compact
from sondecast.contract.profile import ProfileHead


class DerivedStep(Protocol):
    """One instant of a run at every site, from a single forecast or from an ensemble."""

    def hour(self, site: int, /) -> dict[str, Any]:
        """The site's published hour, rounded."""


def encode_profile(head: ProfileHead, steps: Iterable[DerivedStep], point: int) -> bytes:
    return compact(as_object(head) | {"hours": [step.hour(point) for step in steps]})
