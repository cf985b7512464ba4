"""``runs.json``: each model's published run, copied from its manifest."""

from typing import Annotated, Literal

import msgspec

from sondecast.contract.profile import Block, IndentedDocument, Slug

FILE_NAME = "runs.json"

UTC_INSTANT_PATTERN = r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z$"
_InstantText = Annotated[str, msgspec.Meta(pattern=UTC_INSTANT_PATTERN)]


class RunStamp(Block, frozen=True):
    """Kept as text, so that it is copied exactly. Any kind of manifest decodes as one."""

    reference_time: _InstantText
    generated_at: _InstantText


class RunIndex(IndentedDocument, frozen=True):
    schema_version: Literal[1]
    runs: dict[Slug, RunStamp]
