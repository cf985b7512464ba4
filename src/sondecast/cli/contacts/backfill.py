"""``sondecast contacts enrich`` and ``skill``, which fetch from the weather archives."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from textwrap import fill
from typing import TYPE_CHECKING

import click

from sondecast.cli import option
from sondecast.cli._arguments import service_settings
from sondecast.cli._console import Console, table_lines
from sondecast.cli.contacts.logs import refuse_if_new
from sondecast.errors import InputError, SondecastError
from sondecast.units import size_text

if TYPE_CHECKING:
    from sondecast.contacts.backfill.backlog import Backlog
    from sondecast.contacts.backfill.batch import Archives
    from sondecast.contacts.contact import Contact, FindingSource, FindingState
    from sondecast.contacts.skill import PathSkill, SkillReport, SkillSample

_SOURCES: "tuple[FindingSource, ...]" = (
    *("hrrr", "narr", "world", "weather", "iemre"),
    *("radar", "terrain", "mechanism"),
)
_HEADINGS: "dict[FindingState | None, str]" = {
    "found": "Found",
    "nothing": "Nothing",
    "failed": "Failed",
    None: "To come",
}
_WIDTH = 79


@click.command()
@click.option(
    "--source",
    "chosen",
    multiple=True,
    type=click.Choice(_SOURCES, case_sensitive=False),
    metavar="NAME",
    help=f"Fetch only this: {', '.join(_SOURCES)}; may be repeated. Mechanisms are always worked "
    "out afterwards.  [default: all]",
)
@click.option("--again", is_flag=True, help="Also fetch again what is already known.")
@option.dry_run(help="Say what is missing, and fetch nothing.")
@option.mirror
@option.database
def enrich(
    chosen: "tuple[FindingSource, ...]", again: bool, is_dry_run: bool, mirror: str | None
) -> None:
    """Add the weather, the terrain and the likely mechanism to every contact that lacks them.

    Each hour that has a contact is a download of up to 70 MiB. It can be stopped at any time,
    and goes on from there. A running service does the same by itself.

    \b
    Examples:
      sondecast contacts enrich
      sondecast contacts enrich --source terrain --source radar
    """
    from sondecast.contacts.backfill.answers import keep_rehearsals_apart
    from sondecast.contacts.backfill.backlog import Backlog
    from sondecast.contacts.backfill.batch import BackfillPass

    if again and is_dry_run:
        raise click.UsageError("--dry-run cannot be combined with --again")
    sources = [source for source in _SOURCES if source in (chosen or _SOURCES)]
    with _archives_from(mirror) as archives:
        backlog = Backlog(archives.database, is_impatient=True)
        if is_dry_run:
            _print_missing(backlog, sources)
            return
        keep_rehearsals_apart(archives.database, bool(archives.is_made_up))
        for source in sources if again else ():
            backlog.reopen(source)
        completion = BackfillPass(archives, Console().progress)
        completion.run(sources)
        _print_tally(backlog)
    if completion.synthetic:
        click.echo("SYNTHETIC: this is made-up weather. A run with no --mirror replaces it.")
    if failed := [source for source in _SOURCES if source in completion.failed]:
        raise SondecastError(
            f"some contacts failed for {', '.join(failed)}; the rest is kept, so run this again "
            "to retry them"
        )


@click.command()
@click.option("--band", metavar="BAND", help="Test only this band, like 10G or 3cm.")
@click.option(
    "--max-hours",
    "hours",
    type=click.IntRange(1),
    default=20,
    show_default=True,
    metavar="N",
    help="Test at most this many hours with contacts, spread over the log's days.",
)
@click.option(
    "--others",
    type=click.IntRange(1, 30),
    default=4,
    show_default=True,
    metavar="N",
    help="Compare each with the same hour on this many other days.",
)
@click.option(
    "--min-km",
    type=click.IntRange(0, 3000),
    default=50,
    show_default=True,
    metavar="KM",
    help="Leave out paths shorter than this, as they work in any weather.",
)
@option.dry_run(help="Say how much it would download, and stop.")
@option.json(help="Print the result as JSON.")
@option.mirror
@option.database
def skill(
    band: str | None,
    hours: int,
    others: int,
    min_km: int,
    is_dry_run: bool,
    as_json: bool,
    mirror: str | None,
) -> None:
    """Test the forecasts: were the score higher and the loss lower when you made contacts?

    It scores and solves each path from the archive of HRRR, or else of GFS, at the contact's hour
    and that hour of other days. Each hour is up to 70 MiB, and its scores are kept for a month.

    \b
    Examples:
      sondecast contacts skill --dry-run
      sondecast contacts skill --band 10G --max-hours 40
    """
    import msgspec

    from sondecast.contacts.skill import make_plan, measure
    from sondecast.physics import radio

    name = None if band is None else radio.band(band).name
    with _archives_from(mirror) as archives:
        plan = make_plan(archives.database, name, min_km, hours, others)
        if not plan.contact_hours:
            raise InputError(
                f"no contact can be tested: each needs both locators, {name or 'a scored band'}, "
                f"a path of {min_km} to 3,000 km, and a time from August 2014 (outside the US, "
                "April 2021) to three hours ago"
            )
        count, taken = len(plan.downloads), len(plan.contact_hours)
        click.echo(
            f"Taking {taken:,} of {plan.hours_in_log:,} hours with contacts, and {count - taken:,} "
            f"others: about {size_text(plan.mib)}, less what is kept from before.",
            err=not is_dry_run,
        )
        if is_dry_run:
            return
        with Console().progress("hours", count) as advance:
            report = measure(archives, plan, advance)
    click.echo(msgspec.json.encode(report) if as_json else "\n".join(_skill_lines(report)))


@contextmanager
def _archives_from(mirror: str | None) -> "Iterator[Archives]":
    from sondecast.contacts.backfill.batch import open_archives

    with open_archives(service_settings().config, mirror) as archives:
        refuse_if_new(archives.database)
        yield archives


def _is_in_reach(source: "FindingSource", contact: "Contact") -> bool:
    from sondecast.contacts.backfill import columns, radar, weather
    from sondecast.contacts.positions import route_of

    match source:
        case "hrrr" | "narr" | "world":
            return columns.is_asked_of(source, route_of(contact))
        case "iemre":
            return bool(weather.reanalysis_cells(contact))
        case "radar":
            return radar.is_in_mosaic(contact)
    return True


def _download_text(source: "FindingSource", batches: "Iterable[Sequence[Contact]]") -> str:
    from sondecast.contacts.backfill.columns import download_mib
    from sondecast.contacts.positions import route_of

    # The second downloads nothing for an hour that is on the map.
    if not (word := {"hrrr": "about", "world": "at most"}.get(source)):
        return ""
    return f"{word} {size_text(sum(download_mib(source, map(route_of, it)) for it in batches))}"


def _print_missing(backlog: "Backlog", sources: "Sequence[FindingSource]") -> None:
    """List the sources that would be asked, which are those that have the contacts' places."""
    rows = []
    for source in (source for source in sources if source != "mechanism"):
        owed = (backlog.contacts(source, moment) for moment in backlog.batches(source))
        asked = ([it for it in batch if _is_in_reach(source, it)] for batch in owed)
        if batches := [*filter(None, asked)]:
            counts = f"{sum(map(len, batches)):,}", f"{len(batches):,}"
            rows.append((source, *counts, _download_text(source, batches)))
    lines = table_lines([("Source", "Contacts", "Batches", ""), *rows], right=(1, 2))
    click.echo("\n".join(lines) if rows else "There is nothing to fetch now.")


def _print_tally(backlog: "Backlog") -> None:
    rows = [("Source", *_HEADINGS.values())]
    for source, counts in backlog.tally().items():
        rows.append((source, *(f"{counts[state]:,}" for state in _HEADINGS)))
    click.echo("\n".join(table_lines(rows, right=range(1, 5))))
    if labels := backlog.labels():
        words = (f"{count:,} {name.replace('-', ' ')}" for name, count in labels.most_common())
        click.echo(f"By rule of thumb: {', '.join(words)}.")


def _skill_lines(report: "SkillReport") -> Iterator[str]:
    rows: list[tuple[str, ...]] = [
        ("Band", "Cases", "Hours", "Days", "Rank", "95% interval", "Score")
    ]
    samples = report.bands | ({"all": report.overall} if len(report.bands) > 1 else {})
    for name, it in samples.items():
        figures = _figures(it, it.contact_score, it.other_score)
        rows.append((name, f"{it.cases:,}", f"{it.hours:,}", f"{it.days:,}", *figures))
    yield from table_lines(rows, right=range(1, 6))
    yield ""
    yield fill(_verdict(report.overall.interval, "The score was", "higher", "lower"), _WIDTH)
    if path := report.overall.path:
        rows = [("Band", "Cases", "Days", "Rank", "95% interval", "Path loss in dB")]
        for name, each in ((name, it.path) for name, it in samples.items() if it.path):
            figures = _figures(each, each.contact_loss_db, each.other_loss_db)
            rows.append((name, f"{each.cases:,}", f"{each.days:,}", *figures))
        yield from ("", *table_lines(rows, right=range(1, 5)))
        if path.interval:
            yield from (
                "",
                fill(_verdict(path.interval, "The loss was", "lower", "higher"), _WIDTH),
            )
    yield ""
    yield fill(
        "A case is one path, band and hour. Its rank is the share of the other hours on that path "
        "that scored lower, or lost more, so 50% is chance. Each day counts once.",
        _WIDTH,
    )
    if report.hours_failed:
        yield f"Hours that failed to download, and are left out: {report.hours_failed:,}."
    yield "\nWhat this cannot show:"
    for caveat in report.caveats:
        yield fill(caveat, _WIDTH, initial_indent="- ", subsequent_indent="  ")


def _figures(
    sample: "SkillSample | PathSkill", own: float | None, other: float | None
) -> tuple[str, str, str]:
    if sample.interval is None:
        return "–", "–", "–"
    interval = "{:.0%} to {:.0%}".format(*sample.interval)
    return f"{sample.rank:.0%}", interval, f"{own:.0f}, against {other:.0f}"


def _verdict(interval: tuple[float, float] | None, what: str, better: str, worse: str) -> str:
    if interval is None:
        return "SYNTHETIC: the weather is made up, so no figure is given. It would mean nothing."
    low, high = interval
    if low <= 0.5 <= high:
        return "This cannot be told from chance. Only contacts on more days narrow the interval."
    direction = better if low > 0.5 else worse
    return f"{what} {direction} at the hours of these contacts than chance would explain."
