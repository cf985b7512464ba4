"""A site's profile document."""

from collections.abc import Iterable

from sondecast.contract.encoding import as_object, compact
from sondecast.contract.profile import ProfileHead
from sondecast.soaring.hours import Step


def encode_profile(head: ProfileHead, steps: Iterable[Step], point: int) -> bytes:
    return compact(as_object(head) | {"hours": [step.hour(point) for step in steps]})
