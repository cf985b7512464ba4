"""``sondecast contacts enrich``."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from textwrap import fill
from typing import TYPE_CHECKING, Any

import click

from sondecast.cli._console import Console
from sondecast.cli._options import mirror_option
from sondecast.cli.contacts.logs import database_options, refuse_if_new
from sondecast.cli.service import settings_from
from sondecast.errors import InputError, SondecastError
from sondecast.units import size_text

if TYPE_CHECKING:
    from sondecast.contacts.backfill.archives import Archives
    from sondecast.contacts.backfill.backlog import Backlog
    from sondecast.contacts.contact import FindingSource, FindingState

_SOURCES: "tuple[FindingSource, ...]" = (
    *("hrrr", "narr", "weather", "iemre"),
    *("radar", "terrain", "mechanism"),
)
_HEADINGS: "dict[FindingState | None, str]" = {
    "found": "Found",
    "nothing": "Nothing",
    "failed": "Failed",
    None: "To come",
}


@click.command()
@click.option(
    "--source",
    "chosen",
    multiple=True,
    type=click.Choice(_SOURCES, case_sensitive=False),
    metavar="NAME",
    help=f"Only these: {', '.join(_SOURCES)}. Mechanisms always follow.  [default: all]",
)
@click.option("--again", is_flag=True, help="Also ask anew for what has been answered.")
@click.option("--dry-run", is_flag=True, help="Say what is missing, and fetch nothing.")
@mirror_option
@database_options
def enrich(chosen: "tuple[FindingSource, ...]", again: bool, dry_run: bool, **where: Any) -> None:
    """Add the weather, the terrain and the likely mechanism to every contact that lacks them.

    Each hour that has a contact is a download of about 100 MiB. It can be stopped at any time,
    and goes on from there. A running service does the same by itself.

    \b
    Examples:
      sondecast contacts enrich
      sondecast contacts enrich --source terrain --source radar
    """
    from sondecast.contacts.backfill.answers import keep_rehearsals_apart
    from sondecast.contacts.backfill.backlog import Backlog
    from sondecast.contacts.backfill.batch import BackfillPass

    if again and dry_run:
        raise click.UsageError("--dry-run cannot be combined with --again")
    sources = [source for source in _SOURCES if source in (chosen or _SOURCES)]
    with archives_from(**where) as archives:
        backlog = Backlog(archives.database, is_impatient=True)
        if dry_run:
            return _say_owed(backlog, sources)
        keep_rehearsals_apart(archives.database, bool(archives.is_made_up))
        for source in sources if again else ():
            backlog.reopen(source)
        completion = BackfillPass(archives, Console().progress)
        completion.run(sources)
        _say_tally(backlog)
    if completion.synthetic:
        click.echo("SYNTHETIC: this is made-up weather. A run with no --mirror replaces it.")
    if failed := [source for source in _SOURCES if source in completion.failed]:
        raise SondecastError(
            f"some contacts failed for {', '.join(failed)}; the rest is kept, so run this again "
            "to retry them"
        )
    return None


@contextmanager
def archives_from(
    config_file: Path | None, state: str | None, mirror: str | None
) -> "Iterator[Archives]":
    from sondecast.contacts.backfill.archives import open_archives

    with open_archives(settings_from(config_file, None, state).config, mirror) as archives:
        refuse_if_new(archives.database)
        yield archives


def hrrr_download_text(hours: int) -> str:
    from sondecast.feeds.archives import HRRR_ARCHIVE as FEED

    fields = len(FEED.hybrid_levels) * len(FEED.aloft) + len(FEED.surface)
    return f"about {size_text(hours * fields * FEED.field_mib)}"


def _say_owed(backlog: "Backlog", sources: "Sequence[FindingSource]") -> None:
    click.echo(f"{'Source':<10}{'Contacts':>10}{'Batches':>10}")
    for source in (source for source in sources if source != "mechanism"):
        batches = backlog.batches(source)
        size = f"  {hrrr_download_text(len(batches))}" if source == "hrrr" and batches else ""
        click.echo(f"{source:<10}{sum(batches.values()):>10,}{len(batches):>10,}{size}")


def _say_tally(backlog: "Backlog") -> None:
    click.echo(f"{'Source':<10}" + "".join(f"{heading:>9}" for heading in _HEADINGS.values()))
    for source, counts in backlog.tally().items():
        click.echo(f"{source:<10}" + "".join(f"{counts[state]:>9,}" for state in _HEADINGS))
    if labels := backlog.labels():
        words = (f"{count:,} {name.replace('-', ' ')}" for name, count in labels.most_common())
        click.echo(f"By rule of thumb: {', '.join(words)}.")


if TYPE_CHECKING:
    from sondecast.contacts.skill import SkillReport, SkillSample

_WIDTH = 79


@click.command()
@click.option("--band", metavar="BAND", help="Only this band, like 10G or 3cm.")
@click.option(
    "--max-hours",
    "hours",
    type=click.IntRange(1),
    default=20,
    show_default=True,
    metavar="N",
    help="The most hours with contacts to take, spread over the log's days.",
)
@click.option(
    "--others",
    type=click.IntRange(1, 30),
    default=4,
    show_default=True,
    metavar="N",
    help="How many other days to set beside each, at the same hour.",
)
@click.option(
    "--min-km",
    type=click.IntRange(0, 3000),
    default=50,
    show_default=True,
    metavar="KM",
    help="Leave out shorter paths, which work in any weather.",
)
@click.option("--dry-run", is_flag=True, help="Say how much it would download, and stop.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@mirror_option
@database_options
def skill(
    band: str | None,
    hours: int,
    others: int,
    min_km: int,
    dry_run: bool,
    as_json: bool,
    **where: Any,
) -> None:
    """Test the band score: was it higher when you made contacts than at other times?

    It scores each path from the HRRR archive, at the hour of the contact and at the same hour of
    other days. Each hour is about 100 MiB, and its scores are kept for a month.

    \b
    Examples:
      sondecast contacts skill --dry-run
      sondecast contacts skill --band 10G --max-hours 40
    """
    import msgspec

    from sondecast.contacts.skill import make_plan, measure
    from sondecast.physics import radio

    name = None if band is None else radio.band(band).name
    with archives_from(**where) as archives:
        plan = make_plan(archives.database, name, min_km, hours, others)
        if not plan.contact_hours:
            raise InputError(
                f"no contact can be tested: each needs both locators, {name or 'a scored band'}, "
                f"a path of {min_km} to 3,000 km, and a time from August 2014 to three hours ago"
            )
        count, taken = len(plan.downloads), len(plan.contact_hours)
        click.echo(
            f"Taking {taken:,} of {plan.hours_in_log:,} hours with contacts, and {count - taken:,} "
            f"others: {hrrr_download_text(count)}, less what is kept from before.",
            err=not dry_run,
        )
        if dry_run:
            return
        with Console().progress("hours", count) as advance:
            report = measure(archives, plan, advance)
    click.echo(msgspec.json.encode(report) if as_json else "\n".join(_lines(report)))


def _lines(report: "SkillReport") -> Iterator[str]:
    yield f"{'Band':<6}{'Cases':>7}{'Hours':>7}{'Days':>6}{'Rank':>6}{'95% interval':>14}  Score"
    samples = report.bands | ({"all": report.overall} if len(report.bands) > 1 else {})
    for name, it in samples.items():
        yield f"{name:<6}{it.cases:>7,}{it.hours:>7,}{it.days:>6,}{_figures(it)}"
    yield ""
    yield fill(_verdict(report.overall), _WIDTH)
    yield ""
    yield fill(
        "A case is one path, band and hour. Its rank is the share of the other hours on that path "
        "that scored lower, so 50% is chance. Each day counts once.",
        _WIDTH,
    )
    if report.hours_failed:
        yield f"Hours that failed to download, and are left out: {report.hours_failed:,}."
    yield "\nWhat this cannot show:"
    for caveat in report.caveats:
        yield fill(caveat, _WIDTH, initial_indent="- ", subsequent_indent="  ")


def _figures(sample: "SkillSample") -> str:
    if sample.interval is None:
        return f"{'–':>6}{'–':>14}  –"
    interval = "{:.0%} to {:.0%}".format(*sample.interval)
    scores = f"{sample.contact_score:.0f}, against {sample.other_score:.0f}"
    return f"{sample.rank:>6.0%}{interval:>14}  {scores}"


def _verdict(sample: "SkillSample") -> str:
    if sample.interval is None:
        return "SYNTHETIC: the weather is made up, so no figure is given. It would mean nothing."
    low, high = sample.interval
    if low <= 0.5 <= high:
        return "This cannot be told from chance. Only contacts on more days narrow the interval."
    direction = "higher" if low > 0.5 else "lower"
    return f"The score was {direction} at the hours of these contacts than chance would explain."
