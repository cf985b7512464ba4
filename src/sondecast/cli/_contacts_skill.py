"""``sondecast contacts skill``."""

from collections.abc import Iterator
from textwrap import fill
from typing import TYPE_CHECKING, Any

import click

from sondecast.cli._console import Console
from sondecast.cli._contact_logs import database_options
from sondecast.cli._contacts_enrich import archives_from, hrrr_download_text
from sondecast.cli._options import mirror_option
from sondecast.errors import InputError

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
