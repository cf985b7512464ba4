"""Bringing ``site-context.json`` up to date, and telling of what was found."""

import logging
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sondecast.contract.encoding import Version
from sondecast.contract.site_context import SiteContext, read_site_context
from sondecast.errors import InputError
from sondecast.reporting import Reporter
from sondecast.sites import Site
from sondecast.storage.files import write_atomically
from sondecast.storage.outputs import SITE_CONTEXT, check_output
from sondecast.terrain import NoGroundError, TerrainError
from sondecast.terrain.context import (
    ProfileHeads,
    doubts,
    known_entries,
    model_grounds,
    says_the_same,
    site_context,
)
from sondecast.terrain.survey import Survey, survey
from sondecast.wire import Client

log = logging.getLogger(__name__)


@dataclass
class ContextUpdate:
    """One update of the site context at ``path``. Only new or moved launches are measured."""

    sites: Sequence[Site]
    tree: ProfileHeads
    path: Path
    version: Version
    reporter: Reporter
    has_real_forecasts: bool = False

    def run(self, client: Client, force: bool = False) -> None:
        """Write what can be known, and only then raise for any launch that failed."""
        check_output(self.path, SITE_CONTEXT)
        before = read_site_context(self.path)
        known = known_entries(before, self.sites)
        found = self._measure([s for s in self.sites if force or s.slug not in known], client)
        has_real_ground = before and not all(it.synthetic for it in before.sites.values())
        if any(entry.synthetic for entry in found.entries.values()):
            if has_real_ground or self.has_real_forecasts:
                raise TerrainError(
                    f"the ground is made up, and {self.path.parent} holds real data; "
                    "give the rehearsal an output of its own"
                )
            log.warning(
                "the ground is SYNTHETIC: it is marked so, and no forecast uses its heights"
            )
        entries = known | found.entries
        if entries:
            grounds = model_grounds(self.tree, self.sites)
            self._write(site_context(self.sites, entries, grounds, self.version), before)
        self._report_failures(found, is_total=not entries)

    def _measure(self, sites: Sequence[Site], client: Client) -> Survey:
        if not sites:
            return Survey()
        _check_writable(self.path)
        self.reporter.say(f"Measuring the ground at {len(sites)} of {len(self.sites)} site(s)…")
        with client.session() as session, self.reporter.progress("Sites", len(sites)) as on_site:
            found = survey(sites, session, on_site)
        for line in session.meter.read().report():
            self.reporter.say(line)
        real = (entry for entry in found.entries.values() if not entry.synthetic)
        if count := sum(entry.elevation.source == entry.terrain.source for entry in real):
            log.warning(
                "no bare-earth survey covers %d site(s), so their elevations come from Copernicus, "
                "which includes trees and buildings",
                count,
            )
        return found

    def _write(self, context: SiteContext, before: SiteContext | None) -> None:
        for site in self.sites:
            if (entry := context.sites.get(site.slug)) and not entry.synthetic:
                for doubt in doubts(site, entry):
                    log.warning("%s (%s): %s", site.name, site.slug, doubt)
        if says_the_same(context, before):
            self.reporter.say(f"{self.path} is unchanged.")
        else:
            write_atomically(self.path, context.encode())
            self.reporter.say(f"Wrote {self.path} for {len(context.sites)} site(s).")

    def _report_failures(self, found: Survey, is_total: bool) -> None:
        """Raise for the launches that failed. One at sea gets only a warning, unless all failed."""
        slugs_by_reason: dict[str, list[str]] = {}
        for site in self.sites:
            error = found.failures.get(site.slug)
            if isinstance(error, NoGroundError) and not is_total:
                log.warning("%s (%s) is left out: %s", site.name, site.slug, error)
            elif error:
                slugs_by_reason.setdefault(str(error), []).append(site.slug)
        lines = [f"{', '.join(slugs)}: {reason}" for reason, slugs in slugs_by_reason.items()]
        if lines:
            raise TerrainError("could not measure " + "\n  nor ".join(lines))


def _check_writable(path: Path) -> None:
    """Raise ``InputError`` before the downloads if the file cannot be written."""
    try:
        tempfile.TemporaryFile(dir=next(p for p in path.parents if p.exists())).close()
    except OSError as error:
        raise InputError(
            f"cannot write {path} ({error.strerror}); choose another --output"
        ) from error
