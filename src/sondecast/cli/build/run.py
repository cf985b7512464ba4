"""Run a build from the command line, for both ``sondecast`` and ``windgram``."""

import logging
import math
import os
import traceback
from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any

import click
from msgspec.structs import replace

from sondecast.cli._arguments import grib_paths, user_path
from sondecast.cli._console import Console
from sondecast.cli.publish import launch_list, upload_and_report
from sondecast.config import Config
from sondecast.config.file import refuse_state_inside
from sondecast.contract.maps import LOCAL_MODEL
from sondecast.errors import InputError, SondecastError, describe
from sondecast.feeds import AnyFeed, feeds_named
from sondecast.feeds.declaration import Feed
from sondecast.feeds.overrides import configured_feeds
from sondecast.harvest.client import polite_client
from sondecast.harvest.plan import covers
from sondecast.harvest.readings import Points
from sondecast.physics.thermals import Physics
from sondecast.publish.destinations import Destinations
from sondecast.sites.configured import configured_sites, keep_last_good
from sondecast.sites.waypoints import Selection
from sondecast.soaring.build.catalogue import describe_tree
from sondecast.soaring.build.coverage import map_models
from sondecast.soaring.build.cycle import CycleOutcome, run_cycle, runnable
from sondecast.soaring.build.events import BuildEvent, event_text
from sondecast.soaring.build.settings import Build, WantedMap
from sondecast.sphere import Bounds
from sondecast.storage import open_storage
from sondecast.wire import Patience, UnreachableError

log = logging.getLogger(__name__)


class _BuildConsole(Console):
    """Prints each event of a build in one piece, as other lanes print too."""

    def report(self, event: BuildEvent) -> None:
        if text := event_text(event):
            self.say(text)


def run_build(
    config: Config,
    sites: str | None,
    models: Sequence[str],
    *,
    skips_ended: bool,
    skips_far: bool = False,
    follows_settings: bool = False,
    is_dry_run: bool,
    mirror: str | None,
    files: Sequence[str] = (),
    bounds: Bounds | None = None,
    selection: Selection = Selection(),  # noqa: B008
    patience: Patience | None = None,
    **choices: Any,
) -> None:
    """Build and publish the models, or else the GRIB ``files``, and print what became of each.

    With ``skips_ended``, a model that cannot have the run is passed over, rather than an error.
    With ``skips_far``, so is one on a mesh that is far from every site, without asking its host.
    If it ``follows_settings``, new launches are surveyed, and the map loses unwanted models.
    ``bounds`` replace those of the configuration's map.
    ``choices`` are fields of ``Build``, with at least ``physics`` and ``reference_time``.
    Everything that can be checked is checked before the first request to a provider.
    """
    catalogue = configured_feeds(config, is_classic=choices["physics"] == "classic")
    feeds = feeds_named(models, catalogue)
    if feeds and skips_ended:
        feeds = runnable(feeds, choices["reference_time"], click.echo)
    built = [LOCAL_MODEL] if files else [feed.slug for feed in feeds]
    is_map_asked, bounds = bounds is not None, _map_area(config, bounds, choices["physics"])
    # A map can do without launches, but a list that is named must be there.
    has_list, sites = not bounds or sites or config.expects_launches, sites or config.sites
    output, state = config.output, config.state_folder
    refuse_state_inside(output, state)
    places = Destinations.of(output, state, config.publish)
    tree, paths = places.tree, grib_paths(files)

    with (
        launch_list(sites, places.dataset) as sites_path,
        polite_client(catalogue.values(), mirror, state, patience, config.database) as client,
    ):
        config = replace(config, output=str(tree.root), state=str(state))
        dataset = None if is_dry_run else places.dataset_for_builds
        elsewhere = dataset.sites if dataset else list
        launches = configured_sites(config, sites_path, selection, elsewhere) if has_list else []
        wanted = None
        if bounds:
            slugs, is_needed = built, is_map_asked or not launches
            if not files:
                slugs = map_models(feeds, bounds, launches, log.warning, is_needed=is_needed)
            wanted = WantedMap(bounds, output, config.soaring.craft, slugs)
            if not has_list:
                feeds, built = [feed for feed in feeds if feed.slug in slugs], slugs
        build = Build(
            launches,
            tree,
            _BuildConsole(),
            state=state,
            dataset=places.dataset_for_builds,
            satellite_backfill=_satellite_backfill(),
            is_rehearsal=client.is_rehearsal,
            map=wanted if wanted and wanted.models else None,
            **choices,
        )
        if skips_far:
            feeds = [feed for feed in feeds if not _is_far(feed, build)]
            built = [feed.slug for feed in feeds]
        for name in built:
            tree.check_writable(name)
        if not built or is_dry_run:
            click.echo(_dry_run_text(build, built, sites, output))
            if feeds and config.soaring.models:
                from sondecast.soaring.build.offers import day_text, offer_of

                costs = {
                    feed.slug: offer_of(feed, launches, area=bounds).mib_a_day for feed in feeds
                }
                click.echo(f"Kept current, that downloads {day_text(costs)}.")
            return
        is_own_list = sites_path.resolve() == Path(config.sites).resolve()
        if launches and is_own_list and selection == Selection():
            keep_last_good(config, [*build.sites])

        def describe_output() -> None:
            describe_tree(tree, catalogue.values(), build.sites, sites_path, build.version)
            tree.index_runs(build.dataset)  # A build may have been killed just before it did.

        def finish_early(models: list[str]) -> None:
            describe_output()
            # A target of its own, as a build is still consulting ours. A failure is told later.
            target = Destinations.of(output, state, config.publish).target
            if places.is_outbox and target:
                with suppress(SondecastError, OSError):
                    upload_and_report(tree, target, config.publish, models)

        is_usual = not (is_map_asked or build.reference_time or build.physics == "classic")
        cycle = partial(run_cycle, build, feeds, client, meanwhile=finish_early)
        if paths:
            from sondecast.soaring.build.local_files import build_files

            outcome = build_files(build, paths, config.soaring.column_top_hpa)
        elif follows_settings and is_usual:
            from sondecast.soaring.build.survey import with_survey

            outcome = with_survey(build, client, click.echo, cycle)
        else:
            outcome = cycle()
        if launches and any(name in tree.folders() for name in built if name not in outcome.failed):
            describe_output()
        if follows_settings and is_usual:
            _remove_other_maps(output, wanted.models if wanted else ())
    try:
        if places.is_outbox and places.target and (finished := tree.models()):
            upload_and_report(tree, places.target, config.publish, finished)
    finally:
        _print_outcome(outcome, built)
    if failure := places.target_failure:
        raise SondecastError(
            f"{tree} was built without sight of what is published: {describe(failure)}"
        )
    if outcome.failed or outcome.failed_maps:
        raise click.exceptions.Exit(1)


def _satellite_backfill() -> timedelta:
    """Return how far back to fetch satellite measurements, which the environment may set."""
    if not (text := os.environ.get("METEO_GOES_BACKFILL_HOURS")):
        return Build.satellite_backfill
    try:
        if 0 <= float(text) < math.inf:
            return timedelta(hours=float(text))
    except (ValueError, OverflowError):
        pass
    raise InputError(f"GOES_BACKFILL_HOURS must be a number of hours, like 6, not {text!r}")


def _map_area(config: Config, given: Bounds | None, physics: Physics) -> Bounds | None:
    """Return the map's area. ``classic`` is a reference for windgrams, and makes no map."""
    if given and physics == "classic":
        raise InputError("--physics classic makes no map; leave it out, or --map")
    return None if physics == "classic" else given or config.soaring.map


def _remove_other_maps(output: str, models: Collection[str]) -> None:
    """Prune the soaring map. If that fails, the launches are still uploaded."""
    try:
        if open_storage(output, "thermals").read("manifest.json") is None:
            return  # A build with no map is spared the loading of all that one needs.
        from sondecast.soaring.map.order import keep_only

        _, removed = keep_only(output, models)
    except (SondecastError, OSError) as error:
        log.warning("the soaring map was not pruned: %s", describe(error))
        return
    for run in removed:
        click.echo(f"Removed the map of {run.label}, which is past or no longer in the settings.")


def _is_far(feed: AnyFeed, build: Build) -> bool:
    if not (isinstance(feed, Feed) and feed.coordinates):
        return False
    has_map = build.map and feed.slug in build.map.models
    return not (has_map or covers(feed, Points.of(build.sites)).any())


def _dry_run_text(build: Build, built: list[str], sites: str, output: str) -> str:
    if not built:
        return "Nothing to build: sondecast.toml lists no model."
    place = output if "://" in output else user_path(output)
    capped = f", capped at {build.max_steps} step(s)" if build.max_steps else ""
    history = "" if build.keeps_history else ", skipping history archives"
    parts = [f"{', '.join(built)} for {len(build.sites)} site(s) from {user_path(sites)}"]
    parts = parts if build.sites else []
    parts += [f"the map of {', '.join(build.map.models)}"] if build.map else []
    return f"Would build {' and '.join(parts)} into {place}{capped}{history}."


def _print_outcome(outcome: CycleOutcome, built: list[str]) -> None:
    """Print a summary, and each failure. If no provider answered, raise one error instead."""
    failed = {name: outcome.failed[name] for name in built if name in outcome.failed}
    unreachable = [error for error in failed.values() if isinstance(error, UnreachableError)]
    if len(unreachable) == len(built) > 1:
        raise SondecastError(f"no model could be fetched: {unreachable[0]}")
    if len(built) > 1:
        groups = {
            "published": outcome.published,
            "mapped": outcome.mapped,
            "nothing new": [slug for slug in outcome.unchanged if slug not in outcome.mapped],
            "not covering the sites": outcome.skipped,
            "failed": list(failed),
        }
        parts = [
            f"{len(slugs)} {what} ({', '.join(sorted(slugs, key=built.index))})"
            for what, slugs in groups.items()
            if slugs
        ]
        click.echo(f"Summary: {'; '.join(parts)}.")
    failures = {f"{name} build": error for name, error in failed.items()}
    failures |= {f"the map of {name}": error for name, error in outcome.failed_maps.items()}
    for what, failure in failures.items():
        if os.environ.get("METEO_TRACEBACK"):
            traceback.print_exception(failure)
        click.echo(f"error: {what} failed: {describe(failure)}", err=True)
