"""What ``sondecast history`` prints: a list of past runs, as JSON or as text, or one of them."""

import logging
import shlex
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Any, Literal

import click
import msgspec

from sondecast.cli._arguments import given
from sondecast.cli._console import counted, echo_json, filled_table_lines
from sondecast.clock import utc_text
from sondecast.contract.observation import Observation
from sondecast.contract.profile import Profile
from sondecast.contract.smoke import SmokeDocument
from sondecast.errors import InputError
from sondecast.reader import AbsentError, History, InvalidError, Reader
from sondecast.text import suggestion

log = logging.getLogger(__name__)

_MOST_NAMED = 12


class PastRun(msgspec.Struct, rename="camel", kw_only=True):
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


def print_history(
    reader: Reader, model: str | None, site: str | None, as_json: bool, **period: Any
) -> None:
    """Print the history of each model and site. ``period`` has ``since``, ``until``, ``last``."""
    listings = [SiteHistory(*each) for each in _subjects(reader, model, site)]
    for each in listings:
        try:
            each.add_months(reader.history_by_month(each.model, each.site, **period))
        except AbsentError:
            _check_names(reader, each.model, each.site)
            raise
        for problem in each.problems:
            log.warning("%s", problem)
        if not as_json:
            click.echo("".join(f"{line}\n" for line in each.lines()), nl=False)
    is_empty = not any(each.runs or each.observations for each in listings)
    if is_empty and model and site:
        _check_names(reader, model, site)
    if as_json:
        echo_json({"histories": listings})
    elif is_empty:
        click.echo(
            f"There is no history{' in that period' * bool(period['since'] or period['until'])}."
        )
    elif example := next((each for each in listings if each.runs), None):
        run = utc_text(example.runs[-1].reference_time)
        output = given("output")
        words = [example.model, example.site, "--run", run, *["--output", output] * bool(output)]
        click.echo(f"To extract one: sondecast history {shlex.join(words)}")


def archived_document(reader: Reader, model: str, site: str, run: datetime | None) -> bytes:
    """Return a run's document as it was published. A ``run`` of ``None`` is the latest."""
    try:
        history = reader.history(model, site, since=run, until=run, last=1)
    except AbsentError:
        _check_names(reader, model, site)
        raise
    for problem in history.problems:
        log.warning("%s", problem)
    if history.profiles or history.smoke:
        return history.entries[-1].line + b"\n"
    if history.observations:
        raise InputError(f"{model} has observations, not runs; leave out --run and add --json")
    _check_names(reader, model, site)
    raise InputError(
        f"{model} has no archived run{f' of {utc_text(run)}' if run else ''} for {site}; "
        "leave out --run to see what there is"
    )


def _subjects(reader: Reader, model: str | None, site: str | None) -> list[tuple[str, str]]:
    if model and site:
        return [(model, site)]
    subjects = []
    for slug in [model] if model else _published_models(reader):
        try:
            subjects += [(slug, listed.slug) for listed in reader.manifest(slug).sites]
        except (AbsentError, InvalidError) as error:
            if model:
                _check_names(reader, model)
                raise
            log.warning("%s is left out: %s", slug, error)
    return subjects


def _published_models(reader: Reader) -> list[str]:
    if models := reader.published_models():
        return models
    raise InputError(
        f"nothing is published in {reader.location}; run `sondecast build`, "
        "or name the tree with --output"
    )


def _check_names(reader: Reader, model: str, site: str | None = None) -> None:
    """Raise ``InputError`` if the model or the site is not published.

    Call it only when nothing was found, as a retired site or model still has its history.
    """
    try:
        sites = [listed.slug for listed in reader.manifest(model).sites]
    except AbsentError:
        raise _unknown("model", model, _published_models(reader)) from None
    if site and site not in sites:
        raise _unknown("site", site, sites)


def _unknown(what: str, wrong: str, known: list[str]) -> InputError:
    others = [name for name in known if name != wrong]
    choices = ", ".join(others[:_MOST_NAMED]) + " and more" * (len(others) > _MOST_NAMED)
    hint = suggestion(wrong, others, f"the tree has {choices or 'no other'}")
    return InputError(f"there is no history of the {what} {wrong!r}; {hint}")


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
