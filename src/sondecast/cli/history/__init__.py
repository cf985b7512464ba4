"""``sondecast history``: list a tree's past runs, or extract one."""

import logging
import re
import shlex
from datetime import datetime
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from sondecast.cli._console import echo_json
from sondecast.cli._options import config_option, user_path, utc_instant
from sondecast.clock import utc_text
from sondecast.errors import InputError

if TYPE_CHECKING:
    from sondecast.reader import Reader

log = logging.getLogger(__name__)

_MOST_NAMED = 12


def _until(ctx: click.Context, param: click.Parameter, text: str | None) -> datetime | None:
    """Parse the end of a period. A date with no time means the end of that day."""
    instant = utc_instant(ctx, param, text)
    if instant and text and re.fullmatch(r"\d{4}-?\d\d-?\d\d", text.strip()):
        return instant.replace(hour=23, minute=59, second=59, microsecond=999_999)
    return instant


def _run(
    ctx: click.Context, param: click.Parameter, text: str | None
) -> datetime | Literal["latest"] | None:
    return "latest" if text and text.lower() == "latest" else utc_instant(ctx, param, text)


@click.command()
@click.argument("model", required=False)
@click.argument("site", required=False)
@click.option(
    "--output",
    metavar="D",
    help="The published forecasts to read: a folder, a URL or s3://bucket/prefix.  [default: data]",
)
@click.option(
    "--since",
    metavar="T",
    callback=utc_instant,
    help="List only from this date or time on, in UTC.",
)
@click.option(
    "--until", metavar="T", callback=_until, help="List only up to and including this date or time."
)
@click.option(
    "--last", type=click.IntRange(1), metavar="N", help="List only the newest N runs of each site."
)
@click.option("--json", "as_json", is_flag=True, help="Print the list as JSON.")
@click.option(
    "--run",
    metavar="T",
    callback=_run,
    help="Print the document of the run at this time, or of the latest with 'latest'.",
)
@click.option("--save", metavar="F", help="With --run, write the document to this file.")
@config_option
def command(
    config_file: Path | None,
    model: str | None,
    site: str | None,
    output: str | None,
    since: datetime | None,
    until: datetime | None,
    last: int | None,
    as_json: bool,
    run: datetime | Literal["latest"] | None,
    save: str | None,
) -> None:
    """List past runs, or extract one as it was published.

    Without MODEL or SITE, every one that is published is listed.

    \b
    Examples:
      sondecast history gfs kasprowy --since 2026-08-01
      sondecast history --last 3 --output https://club.example/data
      sondecast history gfs kasprowy --run 2026-08-12T06:00Z --save old.json
      sondecast chart old.json --output old.svg
    """
    if run and (since or until or last):
        raise click.UsageError("--run names one run; leave out --since, --until and --last")
    if run and not (model and site):
        raise click.UsageError("--run needs a MODEL and a SITE; `sondecast history` lists them")
    if save is not None and not run:
        raise click.UsageError("--save needs a --run, such as --run latest")
    if since and until and since > until:
        raise click.UsageError("--since is later than --until; swap them")

    from sondecast.config import load_config
    from sondecast.reader import Reader

    with Reader(output or load_config(config_file).output) as reader:
        if run and model and site:
            _deliver(_extracted(reader, model, site, None if run == "latest" else run), save)
        else:
            _list(reader, model, site, since, until, last, as_json)


def _list(
    reader: "Reader",
    model: str | None,
    site: str | None,
    since: datetime | None,
    until: datetime | None,
    last: int | None,
    as_json: bool,
) -> None:
    from sondecast.cli.history.listing import SiteHistory
    from sondecast.reader import AbsentError

    listings = [SiteHistory(*each) for each in _subjects(reader, model, site)]
    for each in listings:
        try:
            each.add_months(
                reader.history_by_month(each.model, each.site, since=since, until=until, last=last)
            )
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
        click.echo(f"There is no history{' in that period' * bool(since or until)}.")
    elif example := next((each for each in listings if each.runs), None):
        run = utc_text(example.runs[-1].reference_time)
        output = click.get_current_context().params["output"]
        words = [example.model, example.site, "--run", run, *["--output", output] * bool(output)]
        click.echo(f"To extract one: sondecast history {shlex.join(words)}")


def _subjects(reader: "Reader", model: str | None, site: str | None) -> list[tuple[str, str]]:
    """Return each model and site to list."""
    from sondecast.reader import AbsentError, InvalidError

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


def _extracted(reader: "Reader", model: str, site: str, run: datetime | None) -> bytes:
    """Return a run's document as it was published. A ``run`` of ``None`` is the latest."""
    from sondecast.reader import AbsentError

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


def _deliver(document: bytes, save: str | None) -> None:
    from sondecast.storage.outputs import FORECAST, write_output

    if save in (None, "-"):
        click.echo(document, nl=False)
        return
    path = user_path(save)
    write_output(path, document, FORECAST)
    click.echo(f"Wrote {path}.")


def _published_models(reader: "Reader") -> list[str]:
    if models := reader.published_models():
        return models
    raise InputError(
        f"nothing is published in {reader.location}; run `sondecast build`, "
        "or name the tree with --output"
    )


def _check_names(reader: "Reader", model: str, site: str | None = None) -> None:
    """Raise ``InputError`` if the model or the site is not published.

    Call it only when nothing was found, as a retired site or model still has its history.
    """
    from sondecast.reader import AbsentError

    try:
        sites = [listed.slug for listed in reader.manifest(model).sites]
    except AbsentError:
        raise _unknown("model", model, _published_models(reader)) from None
    if site and site not in sites:
        raise _unknown("site", site, sites)


def _unknown(what: str, wrong: str, known: list[str]) -> InputError:
    others = [name for name in known if name != wrong]
    close = get_close_matches(wrong, others, n=1)
    choices = ", ".join(others[:_MOST_NAMED]) + " and more" * (len(others) > _MOST_NAMED)
    hint = f"did you mean {close[0]}?" if close else f"the tree has {choices or 'no other'}"
    return InputError(f"there is no history of the {what} {wrong!r}; {hint}")
