"""``sondecast status``: print how the service and its forecasts stand."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import TYPE_CHECKING

import click

from sondecast.cli import option
from sondecast.cli._arguments import service_settings
from sondecast.cli._console import counted, echo_json, table_lines
from sondecast.text import printable
from sondecast.units import size_text

if TYPE_CHECKING:
    from sondecast.jobs.status.report import FeedDownloads, HourState, Status, Sweep, Transport

_MARKS: "dict[HourState, tuple[str, str]]" = {
    "published": ("ok", "published"),
    "running": (">>", "running"),
    "queued": ("..", "queued"),
    "late": ("zz", "not published yet"),
    "retrying": ("re", "to be tried again"),
    "failed": ("XX", "failed"),
    "ahead": ("--", "not reached"),
}
_SERVICE = {
    "stopped": "The service is stopped.",
    "neverStarted": "The service has never run here; `sondecast run` starts it.",
    "unknown": "The service's state is unknown.",
}
_HOURS_IN_A_ROW = 25


@click.command()
@option.json(help="Print the whole status as JSON.")
@click.option("--check", is_flag=True, help="Exit 1 if there is a problem, for a monitor.")
@option.service
def command(as_json: bool, check: bool) -> None:
    """Show each feed's age, the map's hours and gaps, the queues, failures and downloads.

    \b
    Examples:
      sondecast status
      sondecast status --config /etc/sondecast/sondecast.toml --json
    """
    from sondecast.jobs.status import read_status

    status = read_status(service_settings())
    if as_json:
        echo_json(status)
    else:
        click.echo("\n".join(_status_lines(status)))
    problems = status.problems
    if status.service == "neverStarted" and not status.feeds:
        # A monitor that looks in the wrong place must not pass for ever.
        problems = [*problems, "there is no service and no forecast here; check --config"]
    if check and problems:
        click.echo(f"error: {problems[0]}", err=True)
        raise click.exceptions.Exit(1)


def _status_lines(status: "Status") -> Iterator[str]:
    now = status.generated_at
    for problem in status.problems:
        yield click.style(f"PROBLEM: {printable(problem)}", fg="red", bold=True)
    alive = ", ".join(printable(worker.id) for worker in status.workers if worker.is_alive)
    yield _SERVICE.get(status.service, f"The service is running, on {alive}.")
    yield from _section(
        "Feeds",
        [
            (
                feed.slug,
                f"{feed.reference_time:%Y-%m-%d %H:%MZ}" if feed.reference_time else "nothing yet",
                ago(feed.reference_time, now) if feed.reference_time else "",
                "OVERDUE" * (feed.state == "overdue"),
                "its last build failed" * (feed.last_cycle == "failed"),
                "a run is being fetched" * (feed.last_cycle == "unfinished"),
            )
            for feed in status.feeds
        ],
    )
    for sweep in status.sweeps:
        yield from _sweep(sweep)
    yield from _section(
        "Gaps",
        [
            (
                f"f{gap.forecast_hour:02} of {gap.reference_time:%d %HZ}",
                f"for {gap.valid_at:%d %HZ}",
                f"the run of {gap.filled_by:%HZ} stands in" if gap.filled_by else "no data",
                f"{gap.attempts} attempt(s)",
                f"{gap.map} from {gap.model}",
                gap.reason,
            )
            for gap in status.gaps
        ],
    )
    busy = [q for q in status.queues if q.running or q.waiting or q.scheduled]
    rows = [
        (q.name, f"{q.running} running", f"{q.waiting:,} waiting", f"{q.scheduled:,} scheduled")
        for q in busy
    ]
    yield from _section("Queues", rows or [("all empty",)] * bool(status.queues))
    if status.failures:
        yield from ("", click.style("Failures in the last 24 hours", bold=True))
    for group in status.failures:
        subjects = ", ".join(group.subjects)
        yield f"  {group.count} × {printable(group.cause)}: {printable(subjects)}"
        yield f"      last {ago(group.last_at, now)}: {printable(group.last_detail)}"
    yield from _section("Downloads in the last 24 hours", [*_by_feed(status.downloads)])
    yield from _section("Transport in the last 24 hours", [*_by_host(status.transport)])


def ago(instant: datetime, now: datetime) -> str:
    """Write how far a time is from now, like "5 min ago" or "in 30 s"."""
    seconds = (now - instant).total_seconds()
    size = abs(seconds)
    span = f"{size:.0f} s" if size < 90 else f"{size / 60:.0f} min"
    span = f"{size / 3600:.1f} h" if size >= 5400 else span
    return f"{span} ago" if seconds >= 0 else f"in {span}"


def _section(title: str, rows: Sequence[Sequence[str]]) -> Iterator[str]:
    if rows:
        yield from ("", click.style(title, bold=True))
        yield from table_lines(rows, indent="  ")


def _sweep(sweep: "Sweep") -> Iterator[str]:
    done = sum(hour.state == "published" for hour in sweep.hours)
    title = f"Sweep of {sweep.reference_time:%Y-%m-%d %HZ}: {done} of {len(sweep.hours)} hours"
    yield from ("", click.style(f"{title} of {sweep.label}, for the {sweep.map} map", bold=True))
    for start in range(0, len(sweep.hours), _HOURS_IN_A_ROW):
        hours = sweep.hours[start : start + _HOURS_IN_A_ROW]
        rows = [f"{it.forecast_hour:02}" for it in hours], [_MARKS[it.state][0] for it in hours]
        yield from table_lines(rows, indent="  ", gap=1)
    states = {hour.state for hour in sweep.hours}
    if states != {"published"}:
        yield "  (" + ", ".join(" ".join(mark) for s, mark in _MARKS.items() if s in states) + ")"


def _by_feed(downloads: "list[FeedDownloads]") -> Iterator[tuple[str, ...]]:
    groups = [(f"{it.feed}{' (rehearsal)' * it.is_rehearsal}", [it]) for it in downloads]
    real = [it for it in downloads if not it.is_rehearsal]
    for name, rows in groups + [("in all", real)] * (len(real) > 1):
        mib, saved_mib = (
            sum(r.bytes for r in rows) / 2**20,
            sum(r.saved_bytes for r in rows) / 2**20,
        )
        yield (
            printable(name),
            f"{mib:.1f} MiB" if mib < 10 else size_text(mib),
            counted(sum(row.requests for row in rows), "request"),
            f"{size_text(saved_mib)} saved" * (saved_mib >= 1),
        )


def _by_host(transport: "list[Transport]") -> Iterator[tuple[str, ...]]:
    groups: dict[str, list[Transport]] = defaultdict(list)
    for row in transport:
        groups[row.host].append(row)
    for host, rows in sorted(groups.items()):
        requests, seconds = sum(r.requests for r in rows), sum(r.request_s for r in rows)
        mib = sum(row.bytes for row in rows) / 2**20
        yield (
            host,
            counted(requests, "request"),
            f"{sum(row.failures for row in rows):,} failed",
            size_text(mib),
            f"mean {1000 * seconds / max(1, requests):.0f} ms",
            f"{mib / max(seconds, 1e-3):.1f} MiB/s a connection",
        )
