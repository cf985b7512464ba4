"""The soaring job: build the windgram, smoke and satellite feeds and the map, and upload them."""

import logging
import threading
from functools import partial
from pathlib import Path

from sondecast.clock import utc_text
from sondecast.config import Publish
from sondecast.contract.manifest import manifest_name
from sondecast.contract.runs import RunStamp
from sondecast.errors import InputError, SondecastError, describe
from sondecast.feeds import feeds_named
from sondecast.feeds.overrides import configured_feeds
from sondecast.harvest.checkpoints import kept_hours
from sondecast.jobs import notices
from sondecast.jobs.causes import UPLOAD_FAILED, cause_of
from sondecast.jobs.job import Job, Result, Settings
from sondecast.jobs.notices import (
    CYCLE,
    LAUNCH_LIST,
    SOARING_UPDATED,
    Notice,
    Notify,
    job_client,
    map_activity,
    map_updated,
)
from sondecast.progress import no_progress
from sondecast.publish.destinations import Destinations
from sondecast.publish.tree import Tree
from sondecast.publish.upload import Upload
from sondecast.sites.configured import current_sites
from sondecast.soaring.build.catalogue import describe_tree
from sondecast.soaring.build.coverage import map_models
from sondecast.soaring.build.cycle import CycleOutcome, run_cycle, runnable
from sondecast.soaring.build.events import (
    BuildEvent,
    BuildResumed,
    BuildStarted,
    DocumentsKept,
    MapStarted,
    NoneKept,
    PausesAhead,
    event_text,
)
from sondecast.soaring.build.settings import Build, WantedMap
from sondecast.soaring.build.survey import with_survey
from sondecast.soaring.map.kind import THERMALS
from sondecast.soaring.map.order import keep_only
from sondecast.wire.errors import StoppedError

log = logging.getLogger(__name__)

# Downloads stop at this share of the job's time, so that a slow model cannot keep the finished
# ones from being uploaded. Its hours are kept, and the next job goes on from them at once.
_FETCHING_SHARE = 0.8


class _Log:
    """Logs the start of each build. A cycle's results and figures go to the status instead."""

    def report(self, event: BuildEvent) -> None:
        if isinstance(
            event, DocumentsKept | NoneKept | BuildStarted | BuildResumed | PausesAhead | MapStarted
        ):
            log.info("%s", event_text(event))

    progress = staticmethod(no_progress)


def run_soaring(job: Job, settings: Settings, notify: Notify) -> Result:
    """Build each model that has a new run, upload the tree, and announce what is new."""
    config = settings.config
    if not config.soaring.models:
        return Result("done", "skipped, as this worker has no models")
    catalogue = configured_feeds(config)
    feeds = runnable(feeds_named(config.soaring.models, catalogue), None, log.debug)
    places = Destinations.of(settings.output, settings.state, config.publish)
    tree, dataset = places.tree, places.dataset_for_builds
    sites, why_unread = current_sites(config, elsewhere=dataset.sites if dataset else list)
    if why_unread:
        detail = f"{why_unread}. Its last good copy is used meanwhile"
        log.warning("%s", detail)
        notify(notices.failing(LAUNCH_LIST, cause_of(InputError()), detail))
    else:
        notify(notices.working([LAUNCH_LIST]))

    def on_published(model: str) -> None:
        describe_tree(tree, catalogue.values(), sites, Path(config.sites), build.version)
        if not places.is_outbox:
            _announce(tree, model, notify)

    wanted = None
    if area := config.soaring.map:
        mapped = map_models(feeds, area, sites)
        wanted = WantedMap(area, settings.output, config.soaring.craft, mapped) if mapped else None
        feeds = feeds if sites else [feed for feed in feeds if feed.slug in mapped]

    def upload_early(models: list[str]) -> None:
        # With a target of its own, as a build is still consulting ours. A failure is told later.
        if not _upload(
            Destinations.of(settings.output, settings.state, config.publish), models, config.publish
        ):
            for model in models:
                _announce(tree, model, notify)

    def on_mapped(_: str) -> None:
        _tend_map(settings, wanted, notify)

    kept_before = kept_hours(settings.state)
    with job_client(settings, catalogue.values(), "soaring", notify) as client:
        build = Build(
            sites,
            tree,
            _Log(),
            state=settings.state,
            dataset=dataset,
            is_rehearsal=client.is_rehearsal,
            map=wanted,
        )
        deadline = threading.Timer(_FETCHING_SHARE * config.jobs.timeout_seconds, client.cancel)
        deadline.start()
        try:
            cycle = partial(run_cycle, build, feeds, client, on_published, upload_early, on_mapped)
            outcome = with_survey(build, client, log.info, cycle)
        finally:
            deadline.cancel()
    # Running out of time is a failure only if it brought nothing that the next job can use.
    faults = outcome.failed_maps | outcome.failed
    stopped = [model for model, error in faults.items() if isinstance(error, StoppedError)]
    unfinished = stopped if kept_hours(settings.state) - kept_before else []
    _account_for(outcome, unfinished, build, notify)

    # For all that is there, and not only what is new: an earlier attempt may have been killed.
    _tend_map(settings, wanted, notify)
    if (models := tree.models()) and sites:
        describe_tree(tree, catalogue.values(), sites, Path(config.sites), build.version)
        tree.index_runs(build.dataset)
    failure = _upload(places, models, config.publish)
    for model in () if failure and places.is_outbox else models:
        _announce(tree, model, notify)
    if failure:
        return Result("failed", describe(failure), UPLOAD_FAILED)
    done = {"published": outcome.published, "mapped": outcome.mapped, "going on with": unfinished}
    detail = "; ".join(f"{what} {', '.join(slugs)}" for what, slugs in done.items() if slugs)
    return Result("unfinished" if unfinished else "done", detail)


def _upload(places: Destinations, models: list[str], settings: Publish) -> Exception | None:
    """Upload the models, if there is somewhere to. Return the error that stopped it, if any."""
    if not (places.target and models):
        return places.target_failure
    try:
        done = Upload(places.tree, places.target, settings).run(models)
    except (SondecastError, OSError) as error:
        return error
    for model, flaw in done.unfinished.items():
        log.warning("%s is not uploaded until it is built again: %s", model, flaw)
    return None


def _account_for(
    outcome: CycleOutcome, unfinished: list[str], build: Build, notify: Notify
) -> None:
    """Tell the worker what became of each model, and of its map.

    A model that fails does not fail the job: the next cycle is its next attempt.
    """
    failed = {model: error for model, error in outcome.failed.items() if model not in unfinished}
    states = {
        **dict.fromkeys(outcome.published, "published"),
        **dict.fromkeys(outcome.unchanged, "unchanged" if build.sites else "notCovering"),
        **dict.fromkeys(outcome.skipped, "notCovering"),
        **dict.fromkeys(outcome.failed, "unfinished"),
        **dict.fromkeys(failed, "failed"),
    }
    for model in build.map.models if build.map else ():
        state, name = "published" if model in outcome.mapped else "unchanged", map_activity(model)
        if model in unfinished:
            state = "unfinished"
        elif error := outcome.failed_maps.get(model):
            state, failed[name] = "failed", error
        states[name] = state
    for model, error in failed.items():
        log.warning("%s failed: %s", model, describe(error))
        notify(notices.failure(model, cause_of(error), describe(error)))
        notify(notices.failing(model, cause_of(error), describe(error)))
    notify(notices.working(states.keys() - failed.keys()))
    notify(Notice(CYCLE, states))


def _tend_map(settings: Settings, wanted: WantedMap | None, notify: Notify) -> None:
    """Remove the soaring map's runs that are replaced or unwanted, and announce those it shows."""
    name = map_updated(THERMALS.folder)
    try:
        runs, removed = keep_only(settings.output, wanted.models if wanted else ())
    except (SondecastError, OSError) as error:
        log.warning("the soaring map was not pruned: %s", describe(error))
        return
    for run in runs:
        data = {"change": "run", "model": run.model, "referenceTime": utc_text(run.reference_time)}
        notify(Notice(name, data, key=run.folder))
    if removed:
        notify(Notice(name, {"change": "pruned"}))


def _announce(tree: Tree, model: str, notify: Notify) -> None:
    if stamp := tree.document(manifest_name(model), RunStamp):
        data = {"model": model, "referenceTime": stamp.reference_time}
        notify(Notice(SOARING_UPDATED, data, key=f"{model} {stamp.generated_at}"))
