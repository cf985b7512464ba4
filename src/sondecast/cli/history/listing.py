"""The list that ``sondecast history`` prints for one model and site, as JSON or as text."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Literal

import msgspec

from sondecast.cli._console import counted, filled_table_lines
from sondecast.contract.observation import Observation
from sondecast.contract.profile import Profile
from sondecast.contract.smoke import SmokeDocument
from sondecast.reader import History


class PastRun(msgspec.Struct, rename="camel", kw_only=True):
    """A summary of one archived document."""

    reference_time: datetime
    generated_at: datetime
    kind: Literal["profile", "smoke"]
    schema_version: int
    steps: int
    first_valid_at: datetime | None
    last_valid_at: datetime | None
    members: int | None
    physics: str | None
    synthetic: bool


class SiteHistory(msgspec.Struct):
    """One model's past runs or observations at one site, oldest first."""

    model: str
    site: str
    runs: list[PastRun] = []
    observations: list[Observation] = []
    problems: list[str] = []

    def add_months(self, months: Iterable[History]) -> None:
        """Add months, given newest first. Only summaries are kept, so that years fit in memory."""
        for month in months:
            self.runs[:0] = [*map(_summary, month.profiles), *map(_summary, month.smoke)]
            self.observations[:0] = month.observations
            self.problems[:0] = map(str, month.problems)

    def lines(self) -> Iterator[str]:
        """Yield a table of the runs, and one of the observations."""
        for noun, rows in (
            ("run", [*map(_run_row, self.runs)]),
            ("observation", [*map(_observation_row, self.observations)]),
        ):
            if rows:
                yield f"{self.model} at {self.site}: {counted(len(rows), noun)}"
                yield from filled_table_lines(rows, right=["Steps"])
                yield ""


def _summary(document: Profile | SmokeDocument) -> PastRun:
    run, hours = document.run, document.hours
    return PastRun(
        reference_time=run.reference_time,
        generated_at=run.generated_at,
        kind="profile" if isinstance(document, Profile) else "smoke",
        schema_version=document.schema_version,
        steps=len(hours),
        first_valid_at=hours[0].valid_at if hours else None,
        last_valid_at=hours[-1].valid_at if hours else None,
        members=run.members,
        physics=document.semantics.physics if isinstance(document, Profile) else None,
        synthetic=(document.semantics if isinstance(document, Profile) else document).synthetic,
    )


def _run_row(run: PastRun) -> dict[str, str]:
    notes = ["SYNTHETIC"] * run.synthetic + [f"{run.members} members"] * bool(run.members)
    if run.kind == "profile":
        notes.append(f"contract {run.schema_version}, {run.physics}")
    return {
        "Run": _minute(run.reference_time),
        "Built": _minute(run.generated_at),
        "Steps": str(run.steps),
        "Last step": _minute(run.last_valid_at),
        "Notes": ", ".join(notes),
    }


def _observation_row(observation: Observation) -> dict[str, str]:
    numbers = {
        "Sun W/m²": observation.downward_shortwave_wm2,
        "AOT": observation.aot,
        "Quality flag": observation.quality,
    }
    cells = {heading: "" if n is None else f"{n:g}" for heading, n in numbers.items()}
    return {"Observed": _minute(observation.observed_at), **cells}


def _minute(instant: datetime | None) -> str:
    """Write a time in the form that ``--run`` accepts."""
    if instant is None:
        return ""
    return f"{instant.astimezone(UTC).replace(tzinfo=None).isoformat(timespec='minutes')}Z"
