"""Build from GRIB files on disk, in place of a provider's run."""

import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from sondecast.contract.maps import LOCAL_MODEL
from sondecast.errors import SondecastError
from sondecast.harvest.files import LocalRun, harvest_files
from sondecast.soaring.build.cycle import CycleOutcome
from sondecast.soaring.build.documents import Contents, Profiles
from sondecast.soaring.build.output import NoSiteCoveredError, Output
from sondecast.soaring.build.settings import Build
from sondecast.wire.meter import Meter

log = logging.getLogger(__name__)


def build_files(build: Build, paths: Sequence[Path], top_hpa: int) -> CycleOutcome:
    """Publish the launches' documents from local GRIB files, and then the map."""
    outcome, local = CycleOutcome(), None
    try:
        with build.reporter.progress("GRIB files", len(paths)) as tick:
            local = LocalRun.of(paths, build.reference_time, tick)
        if build.sites:
            _publish(build, local, top_hpa)
            outcome.published.append(LOCAL_MODEL)
    except SondecastError as error:
        outcome.failed[LOCAL_MODEL] = error
    failure = outcome.failed.get(LOCAL_MODEL)
    if local and build.map and (not failure or isinstance(failure, NoSiteCoveredError)):
        from sondecast.soaring.build.area_map import map_files

        if outcome.try_map(LOCAL_MODEL, partial(map_files, build, local, top_hpa)) and failure:
            log.warning("%s gives only the map: %s", LOCAL_MODEL, outcome.failed.pop(LOCAL_MODEL))
    return outcome


def _publish(build: Build, local: LocalRun, top_hpa: int) -> None:
    """Publish the run in local GRIB files. It is always built again, as they may have changed."""
    meter, kind = Meter(), Profiles(LOCAL_MODEL, build.physics, build.version)
    launches = build.launches(LOCAL_MODEL, build.surveyed_sites)
    forecast = harvest_files(local, launches, kind.digest, build.max_steps, top_hpa)
    output = Output(build, kind, "The local")
    manifest = output.publish(Contents.of(forecast, kind, build.sites), meter.read())
    output.report_end(manifest, meter.read(), None)
