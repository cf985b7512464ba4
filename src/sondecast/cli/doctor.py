"""``sondecast doctor``: check the providers, and print what was found for each feed."""

from collections import Counter, defaultdict
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import TYPE_CHECKING

import click

from sondecast.cli import option
from sondecast.cli._arguments import chosen_config, user_path
from sondecast.cli._console import Console, echo_json
from sondecast.clock import utc_text
from sondecast.errors import InputError, SondecastError
from sondecast.text import first_few, printable

if TYPE_CHECKING:
    from sondecast.config import Config
    from sondecast.doctor import FeedReport, FieldReport, FilterReport, HostReport
    from sondecast.feeds.declaration import Feed
    from sondecast.feeds.observations import RadarFeed

_NAMES_SHOWN = 6
_RANGES_TEXT = {
    "several": "it takes several ranges at once",
    "one": "it takes one range at a time",
    "none": "it ignores ranges, so whole fields are fetched",
    "unversioned": "it does not mark a file's version, so its parts cannot be joined",
}


@click.command()
@option.model(help="A feed to check; may be repeated.")
@click.option(
    "--all", "every_model", is_flag=True, help="Check every feed that is still published."
)
@option.sites(help="The launch list, whose places are sampled.  [default: as configured]")
@option.mirror
@option.state
@option.time(
    "--reference-time",
    help="Check the model run of this time in UTC, like 2026-08-12T18:00Z.  [default: the newest]",
)
@option.json(help="Print every field's finding as JSON.")
@option.config
def command(
    models: tuple[str, ...],
    every_model: bool,
    sites: str | None,
    mirror: str | None,
    reference_time: datetime | None,
    as_json: bool,
) -> None:
    """Check that the providers still serve what we expect.

    For each feed in sondecast.toml, or else every live one, it fetches one step of the newest run,
    reports each field as found, missing or unlike its declaration, and tests each host's speed,
    byte ranges and filter. It publishes nothing, and exits 1 if a build would fail.

    \b
    Examples:
      sondecast doctor
      sondecast doctor --model rdps --json
    """
    from sondecast.doctor import PATIENCE, check_feeds
    from sondecast.feeds import feeds_named
    from sondecast.feeds.overrides import configured_feeds
    from sondecast.harvest.client import polite_client
    from sondecast.harvest.readings import Points
    from sondecast.sites.configured import configured_sites
    from sondecast.soaring.build.cycle import runnable

    if models and every_model:
        raise click.UsageError("give --model or --all, not both")
    config = chosen_config()
    catalogue = configured_feeds(config)
    slugs = [slug.lower() for slug in models or catalogue]
    if not (models or every_model or config.soaring.models is None):
        slugs = [*config.soaring.models]
    for_maps = _map_feeds(config, slugs if models else [], every_model)
    own = {feed.slug for feed in for_maps} - catalogue.keys()
    chosen = feeds_named((slug for slug in slugs if slug not in own), catalogue)
    if not models:
        chosen = runnable(chosen, reference_time, partial(click.echo, err=as_json))
    feeds = [*chosen, *for_maps]
    if not feeds:
        raise InputError("sondecast.toml lists no model; name one with --model, or use --all")
    launches, sites_path = None, user_path(sites or config.sites)
    if sites or config.expects_launches:
        launches = Points.of(configured_sites(config, sites_path))

    reports, now, state_path = [], datetime.now(UTC), config.state_folder
    with polite_client(catalogue.values(), mirror, state_path, PATIENCE, config.database) as client:
        click.echo(f"Checking {', '.join(feed.slug for feed in feeds)}…", err=True)
        for report in check_feeds(
            feeds, launches, client.labelled("doctor"), reference_time, now, Console().progress
        ):
            reports.append(report)
            if not as_json:
                click.echo("\n".join(_feed_lines(report)))
    failed = [report.model for report in reports if not report.ok]
    if as_json:
        echo_json({"ok": not failed, "feeds": reports})
    if all(report.unreachable for report in reports):
        raise SondecastError(f"no feed could be checked: {reports[0].problem}")
    if failed:
        raise SondecastError(
            f"a build would fail for {len(failed)} of {len(reports)} feed(s): {', '.join(failed)}"
        )
    if not as_json:
        click.echo(f"Nothing would stop a build of {len(reports)} feed(s).")


def _map_feeds(config: "Config", named: list[str], is_all: bool) -> list["Feed | RadarFeed"]:
    """Return the maps' feeds: the ``named`` ones, or all, or else those in use.

    A model that also makes windgrams is read for other fields here, and so is checked again.
    """
    from sondecast.feeds import FEEDS
    from sondecast.feeds.observations import MRMS
    from sondecast.maps.kind import map_kinds
    from sondecast.maps.plan import MapPlan, enabled_plans
    from sondecast.radio.station import wants_radar

    in_use, feeds = enabled_plans(config), list["Feed | RadarFeed"]()
    for kind in map_kinds():
        for plan in (MapPlan(kind, config, slug) for slug in kind.feeds):
            is_used, is_shared = plan.name in in_use, plan.model in FEEDS
            if plan.model in named and (is_used or not is_shared) if named else is_used or is_all:
                # Hour 0 has no rain to check.
                hours = tuple(hour for hour in plan.hours() if hour) or (plan.steps[1],)
                label = plan.feed.label + f", for the {kind.folder} map" * is_shared
                feeds.append(replace(plan.scheduled_feed, forecast_hours=hours, label=label))
    return feeds + [MRMS] * (MRMS.slug in named if named else is_all or wants_radar(config))


def _feed_lines(report: "FeedReport") -> list[str]:
    faulty = [field for field in report.fields if field.status != "found"]
    has_doubts = faulty or report.notes or any(host.problem for host in report.hosts)
    has_doubts = has_doubts or bool(report.filter and report.filter.problem)
    verdict = "FAILED" if not report.ok else "ok, with warnings" if has_doubts else "ok"
    body = [report.problem] if report.problem else []
    if report.reference_time and report.age_hours is not None:
        kind = "observation" if report.forecast_hour is None and report.fields else "run"
        body.append(f"{kind} {utc_text(report.reference_time)}, {_age(report.age_hours)} old")
    if report.fields:
        counts = Counter(field.status for field in report.fields)
        step = "" if report.forecast_hour is None else f" at hour {report.forecast_hour}"
        body.append(
            f"{len(report.fields)} fields{step}: {counts['found']} found, "
            f"{counts['missing']} missing, {counts['unlike']} unlike their declaration"
        )
    body += [*_fault_lines(faulty), *report.notes, *map(_host_line, report.hosts)]
    body += [_filter_line(report.filter)] if report.filter else []
    # Reasons quote what a host sent.
    lines = [f"{report.model} ({report.label}): {verdict}", *(f"  {printable(x)}" for x in body)]
    if report.remedy:
        lines += ["  To mend it, in sondecast.toml:", *(f"    {line}" for line in report.remedy)]
    return lines


def _fault_lines(faulty: "list[FieldReport]") -> list[str]:
    """Return a line for each fault. Fields share one, as one change often touches every level."""
    names = defaultdict(list)
    for field in sorted(faulty, key=lambda field: not field.stops_build):
        reason = field.detail.removeprefix(field.name).lstrip(": ").replace(field.name, "it")
        names[field.status, field.stops_build, reason].append(field.name)
    lines = []
    for (status, stops_build, reason), its in names.items():
        effect = "stops a build" if stops_build else "a build goes on"
        line = f"{status} ({effect}): {first_few(its, _NAMES_SHOWN)}"
        lines.append(f"{line} – {reason}" if reason else line)
    return lines


def _host_line(host: "HostReport") -> str:
    if host.problem:
        return f"{host.host} failed: {host.problem}"
    failures = f", {host.failures} failed" if host.failures else ""
    return (
        f"{host.host}: {host.mib_per_s:.1f} MiB/s, first byte in {host.first_byte_ms} ms "
        f"({host.bytes / 2**20:.1f} MiB in {host.requests} request(s){failures})"
        + (f"; {_RANGES_TEXT[host.ranges]}" if host.ranges else "")
    )


def _filter_line(cuts: "FilterReport") -> str:
    if cuts.problem:
        return f"the filter at {cuts.host} failed (a build goes on): {cuts.problem}"
    return (
        f"the filter at {cuts.host}: {cuts.fields} fields in {cuts.bytes / 2**10:.0f} KiB, "
        "equal to the files'"
    )


def _age(hours: float) -> str:
    if hours < 1:
        return f"{60 * hours:.0f} min"
    return f"{hours:.1f} h" if hours < 48 else f"{hours / 24:.0f} days"
