"""What all findings share. Numbers are SI whatever the reader's units; ``None`` is absent."""

import math
from datetime import datetime

import msgspec


class Record(msgspec.Struct, rename="camel", frozen=True, kw_only=True):
    """A JSON object. Its instants carry the site's UTC offset."""


def _kind(class_name: str) -> str:
    return class_name[0].lower() + class_name[1:]


class Finding(Record, frozen=True, kw_only=True, tag_field="kind", tag=_kind):
    reason: str
    """Whole sentences, in the reader's units and on the site's clock."""


class Span(Record, frozen=True, kw_only=True):
    """From one forecast step to another. A lone step starts and ends at the same instant."""

    start: datetime
    end: datetime


class Peak(Record, frozen=True, kw_only=True):
    value: float
    at: datetime


def known(value: float) -> float | None:
    """A plain float, without the noise of interpolation."""
    return round(float(value), 2) if math.isfinite(value) else None
