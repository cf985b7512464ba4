"""``sondecast history``: list a tree's past runs, or extract one."""

import re
from datetime import datetime
from typing import Literal

import click

from sondecast.cli import option
from sondecast.cli._arguments import chosen_config, given, user_path, utc_instant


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
@option.output(
    help="The published forecasts to read: a folder, a URL or s3://bucket/prefix.  [default: data]"
)
@option.time("--since", help="List only from this date or time on, in UTC.")
@option.time("--until", callback=_until, help="List only up to and including this date or time.")
@click.option(
    "--last", type=click.IntRange(1), metavar="N", help="List only the newest N runs of each site."
)
@option.json(help="Print the list as JSON.")
@option.time(
    "--run",
    callback=_run,
    help="Print the document of the run at this time, or of the latest with 'latest'.",
)
@click.option("--save", metavar="F", help="With --run, write the document to this file.")
@option.config
def command(
    model: str | None,
    site: str | None,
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

    from sondecast.cli.history.listing import archived_document, print_history
    from sondecast.reader import Reader
    from sondecast.storage.outputs import FORECAST, write_output

    with Reader(given("output") or chosen_config().output) as reader:
        if not (run and model and site):
            print_history(reader, model, site, as_json, since=since, until=until, last=last)
            return
        document = archived_document(reader, model, site, None if run == "latest" else run)
    if save in (None, "-"):
        click.echo(document, nl=False)
    else:
        write_output(user_path(save), document, FORECAST)
        click.echo(f"Wrote {user_path(save)}.")
