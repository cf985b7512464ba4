"""Keep the ground at the launches measured, so that nobody need run ``terrain`` by hand."""

import logging
from collections.abc import Callable

from sondecast.contract.site_context import FILE_NAME, SiteContext
from sondecast.errors import SondecastError, describe
from sondecast.soaring.build.cycle import CycleOutcome
from sondecast.soaring.build.settings import Build
from sondecast.terrain.context import ContextUpdate, is_fresh
from sondecast.wire import Client, Patience

log = logging.getLogger(__name__)

# The longest that it may hold up the forecasts. What is measured by then is kept.
_PATIENCE = Patience(session_s=90)


def with_survey(
    build: Build, client: Client, say: Callable[[str], None], cycle: Callable[[], CycleOutcome]
) -> CycleOutcome:
    """Measure new launches, run a cycle, and compare its new cells with the real ground.

    A survey that fails only warns. A rehearsal has none, as no forecast uses made-up ground.
    """
    if not build.sites or client.is_rehearsal:
        return cycle()
    tree, own_client = build.tree, Client(str(client.mirror or ""), patience=_PATIENCE)

    def survey(has_new_cells: bool) -> bool:
        path, progress = tree.root / FILE_NAME, build.reporter.progress
        try:
            if build.dataset and not path.exists() and (published := build.dataset.read(FILE_NAME)):
                tree.refresh(FILE_NAME, published)
            held = tree.document(FILE_NAME, SiteContext)
            if is_fresh(held, build.sites, build.version) and not has_new_cells:
                return False
            ContextUpdate(build.sites, path, build.version, say, progress, True).run(own_client)
        except (SondecastError, OSError) as error:
            log.warning("%s; the next build tries again", describe(error))
        return True

    has_surveyed, models_before = survey(has_new_cells=False), tree.models()
    outcome = cycle()
    is_new = has_surveyed or tree.models() != models_before
    if outcome.published and is_new and (tree.root / FILE_NAME).exists():
        survey(has_new_cells=True)
    return outcome
