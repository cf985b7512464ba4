"""Build several feeds at once, in a lane for each host. A feed that fails costs only itself."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from sondecast.clock import utc_text
from sondecast.config import FILE_NAME
from sondecast.contract.manifest import manifest_name
from sondecast.contract.runs import RunStamp
from sondecast.errors import SondecastError
from sondecast.feeds import MODEL_FEEDS, AnyFeed, bases_of
from sondecast.feeds.declaration import Feed
from sondecast.feeds.hosts import QUOTAS, Limits
from sondecast.harvest.download import NotPublishedError
from sondecast.harvest.lanes import assign_lanes
from sondecast.harvest.plan import run_download
from sondecast.harvest.runs import OVERDUE_MODEL_RUNS, RunChoice, overdue_runs
from sondecast.soaring.build.builder import FeedBuilder, pause_s
from sondecast.soaring.build.events import LaneAssigned
from sondecast.soaring.build.output import NoSiteCoveredError
from sondecast.soaring.build.settings import Build
from sondecast.storage.files import read_remembered, write_atomically
from sondecast.wire import BudgetError, Client, FetchError, UnreachableError, host_of
from sondecast.wire.errors import MovedError, NoPassageError, StoppedError

if TYPE_CHECKING:
    from sondecast.soaring.build.area_map import MapBuilder

log = logging.getLogger(__name__)

# A satellite feed has one host, so its time decides nothing.
_SATELLITE_S = 1.0
_LOOKS_TO_FAIL = 3
_ABSENCES_FILE = "absences.json"


@dataclass
class CycleOutcome:
    """The feeds' slugs, by what became of each. A skipped feed covers none of the sites."""

    published: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    failed: dict[str, Exception] = field(default_factory=dict)
    mapped: list[str] = field(default_factory=list)
    """Those that have published a map. This and the next say nothing of the launches."""
    failed_maps: dict[str, Exception] = field(default_factory=dict)

    def try_map(self, slug: str, make: Callable[[], bool]) -> bool:
        """Make a map, and record what came of it. Return whether it was published."""
        try:
            if make():
                self.mapped.append(slug)
        except BrokenPipeError:
            raise
        except Exception as error:
            log.debug("the map of %s failed", slug, exc_info=True)
            self.failed_maps[slug] = error
        return slug in self.mapped


def runnable(
    feeds: Sequence[AnyFeed], run: datetime | None, say: Callable[[str], None]
) -> list[AnyFeed]:
    """Return the feeds that can have ``run``, or a new run, and say why each other is skipped."""
    reasons = {feed.slug: feed.why_not(run) for feed in feeds if isinstance(feed, Feed)}
    kept = [feed for feed in feeds if not reasons.get(feed.slug)]
    if not kept:
        return list(feeds)  # Their builds will fail, and say why.
    for slug, reason in reasons.items():
        if reason:
            say(f"Skipping {slug}: {reason}.")
    return kept


def run_cycle(
    build: Build,
    feeds: Sequence[AnyFeed],
    client: Client,
    on_published: Callable[[str], None] = lambda _: None,
    meanwhile: Callable[[list[str]], None] = lambda _: None,
    on_mapped: Callable[[str], None] = lambda _: None,
) -> CycleOutcome:
    """Find each feed's new run, and build them all.

    The builds are shared among the hosts by the time that each is likely to take. A build that
    a filter's pauses draw out holds up no other: ``meanwhile`` gets the models that are published
    once only such builds are left, and before any map is made, which may take long or be killed.
    """
    if isinstance(client.mirror, Path):  # A folder has no filter.
        feeds = [it.without_extra_hours() if isinstance(it, Feed) else it for it in feeds]
    by_slug = {feed.slug: feed for feed in feeds}
    # The tree's other models may be built by other timers, from the same budget.
    others = {slug: MODEL_FEEDS[slug] for slug in build.tree.folders() if slug in MODEL_FEEDS}
    needed = whole_requests_a_day([*(others | by_slug).values()])
    client.reserved = {limits.account: count for limits, count in needed.items()}
    cycle = _Cycle(build, by_slug, client)
    with ThreadPoolExecutor(max(1, len(feeds)), "lane") as pool:
        try:
            list(pool.map(cycle.find_run, feeds))
            quick, paused, handed_over = [], [], 0
            for host, slugs in cycle.lanes().items():
                slow = [slug for slug in slugs if cycle.is_paused(slug)]
                paused += [(host, [slug]) for slug in slow]
                quick.append((host, [it for it in slugs if it not in slow]))
            slow_builds, quick_builds = (
                [pool.submit(cycle.run_lane, on_published, *lane) for lane in lanes]
                for lanes in (paused, quick)
            )
            for lanes, builds in (quick, quick_builds), (paused, slow_builds):
                for each in builds:
                    each.result()
                maps = [(host, its) for host, slugs in lanes if (its := cycle.maps_among(slugs))]
                published = [*cycle.outcome.published]
                if published[handed_over:] and (maps or not all(it.done() for it in slow_builds)):
                    meanwhile(published)
                    handed_over = len(published)
                for each in [pool.submit(cycle.make_maps, on_mapped, *lane) for lane in maps]:
                    each.result()
        except BaseException:
            client.cancel()
            raise
    _fail_the_moved(build, feeds, client, cycle.outcome)
    return cycle.outcome


def whole_requests_a_day(feeds: Sequence[AnyFeed]) -> Counter[Limits]:
    """Count, by provider's limits, the most requests that these feeds need for whole files."""
    requests: Counter[Limits] = Counter()
    for feed in feeds:
        if isinstance(feed, Feed) and (limits := QUOTAS.get(host_of(feed.url))):
            requests[limits] += len(feed.run_hours) * run_download(feed).fields
    return requests


def _fail_the_moved(
    build: Build, feeds: Sequence[AnyFeed], client: Client, outcome: CycleOutcome
) -> None:
    """Mark as failed, in ``outcome``, each feed whose files seem to have moved.

    Such a feed has no run at all, where one that only has nothing new still has its last run. It
    fails at the third look, or at once if its published forecast is overdue.
    """
    meters = client.meters or {}
    before = read_remembered(build.memory and build.memory / _ABSENCES_FILE, dict[str, int]) or {}
    looks = dict(before)
    for feed in feeds:
        if not isinstance(feed, Feed) or feed.slug in outcome.failed:
            continue
        attempts = meters[feed.slug].read().attempts if feed.slug in meters else []
        is_absent = attempts and all(attempt.is_absent for attempt in attempts)
        if not is_absent or feed.slug not in outcome.unchanged:
            looks.pop(feed.slug, None)
            continue
        looks[feed.slug] = min(looks.get(feed.slug, 0) + 1, _LOOKS_TO_FAIL)
        if looks[feed.slug] == _LOOKS_TO_FAIL or _is_overdue(build, feed):
            outcome.unchanged.remove(feed.slug)
            outcome.failed[feed.slug] = MovedError(
                f"{feed.bases[0]} has no run of today or yesterday, so its files have probably "
                f"moved; `sondecast doctor` prints the lines to change in {FILE_NAME}"
            )
    if build.memory and looks != before:
        with suppress(OSError):  # The forecast's age will still tell.
            write_atomically(build.memory / _ABSENCES_FILE, msgspec.json.encode(looks))


class _Cycle:
    def __init__(self, build: Build, feeds: dict[str, AnyFeed], client: Client) -> None:
        self._build, self._feeds, self._client = build, feeds, client
        # Both are worked out on first use, which must not happen in two threads at once.
        self._speeds, _ = build.speeds, build.version
        self._runs: dict[str, RunChoice] = {}
        self._maps: dict[str, MapBuilder] = {}
        self.outcome = CycleOutcome()

    def find_run(self, feed: AnyFeed) -> None:
        if isinstance(feed, Feed) and (run := self._try(feed, self._due_run)):
            self._runs[feed.slug] = run

    def lanes(self) -> dict[str, list[str]]:
        seconds = {}
        for slug, feed in self._feeds.items():
            hosts = [host_of(base) for base in bases_of(feed)]
            if not isinstance(feed, Feed):
                seconds[slug] = {hosts[0]: _SATELLITE_S}
            elif slug in self._runs or slug in self._maps:
                hosts = [host for host in hosts if not self._client.is_last_resort(host)] or hosts
                hours = (self._runs.get(slug) or self._maps[slug].harvest).hours
                steps, usual = len(hours), run_download(feed, hours=hours)
                seconds[slug] = self._speeds.predict_s(slug, steps, usual, hosts, datetime.now(UTC))
        lanes = assign_lanes(seconds)
        if len(lanes) > 1:
            for host, slugs in lanes.items():
                self._build.reporter.report(LaneAssigned(host, slugs))
        return lanes

    def is_paused(self, slug: str) -> bool:
        feed = self._feeds[slug]
        return isinstance(feed, Feed) and bool(pause_s(feed, self._client))

    def run_lane(self, on_published: Callable[[str], None], host: str, slugs: list[str]) -> None:
        for slug in slugs:
            if slug in self._maps and slug not in self._runs:
                continue
            if self._try(self._feeds[slug], lambda feed, client: self._one(feed, host, client)):
                self.outcome.published.append(slug)
                on_published(slug)

    def maps_among(self, slugs: list[str]) -> list[str]:
        """Return the models whose maps are due. What stopped its launches would stop a map too."""
        return [slug for slug in slugs if slug in self._maps and slug not in self.outcome.failed]

    def make_maps(self, on_mapped: Callable[[str], None], host: str, slugs: list[str]) -> None:
        for slug in slugs:
            if self.outcome.try_map(slug, partial(self._maps[slug].finish, host)):
                on_mapped(slug)

    def _due_run(self, feed: Feed, client: Client) -> RunChoice | None:
        """Return the run that the launches lack, and note the one that the map does."""
        build, due = self._build, None
        if build.sites:
            due = (builder := FeedBuilder(build, feed, client)).due_run()
            choice = due or builder.published_choice
        else:
            from sondecast.soaring.build.area_map import run_without_launches

            choice = run_without_launches(build, feed, client)
        if choice:
            self._plan_map(feed, choice, client)
        return due

    def _plan_map(self, feed: Feed, choice: RunChoice, client: Client) -> None:
        if not self._has_map(feed):
            return
        # A build with no map is spared the loading of all that one needs.
        from sondecast.soaring.build.area_map import MapBuilder

        def plan() -> bool:
            if (its := MapBuilder(self._build, feed, client, choice)).is_due():
                self._maps[feed.slug] = its
            return False

        self._maps.pop(feed.slug, None)
        self.outcome.try_map(feed.slug, plan)

    def _has_map(self, feed: AnyFeed) -> bool:
        return bool(self._build.map and feed.slug in self._build.map.models)

    def _one(self, feed: AnyFeed, host: str, client: Client) -> object:
        """Build one feed. If its run proves broken, try the run before."""
        if not isinstance(feed, Feed):
            # HDF5 is slow to load, and only the satellites need it.
            from sondecast.soaring.build.observations import build_observations

            return build_observations(self._build, feed, client)
        choice = self._runs[feed.slug]
        try:
            return self._from_run(feed, choice, host, client)
        except (BudgetError, NoPassageError, StoppedError, UnreachableError):
            raise  # No other run would fare better.
        except (FetchError, NotPublishedError) as error:
            # Should this fail too, the first fault is the one to tell.
            with suppress(SondecastError):
                earlier = FeedBuilder(self._build, feed, client).due_run_before(choice)
                if earlier:
                    self._plan_map(feed, earlier, client)
                if earlier and (manifest := self._from_run(feed, earlier, host, client)):
                    log.warning(
                        "%s: the run %s failed, so the one before it is published: %s",
                        *(feed.slug, utc_text(choice.run), error),
                    )
                    return manifest
            raise

    def _from_run(self, feed: Feed, choice: RunChoice, host: str, client: Client) -> object:
        """Build a run, unless the daily budget would cut it short: other feeds can use the rest."""
        quota = self._client.quotas.get(host)
        remaining = self._client.ledger.remaining_today(quota) if quota else None
        needed = run_download(feed, hours=choice.hours).fields
        if quota and remaining is not None and remaining < needed:
            raise BudgetError(
                f"it needs up to {needed:,} requests, and {remaining:,} are left of "
                f"{quota.account}'s daily budget of {quota.per_day:,}; try again later"
            )
        lead = next(base for base in feed.bases if host_of(base) == host)
        heading = feed.slug if len(self._feeds) > 1 else None
        area = self._maps[feed.slug].harvest if feed.slug in self._maps else None
        return FeedBuilder(self._build, feed, client, heading).build(choice, lead, area)

    def _try(self, feed: AnyFeed, work: Callable[[Any, Client], Any]) -> Any:
        """Return the result of ``work``. If it is empty or fails, record the feed's outcome."""
        try:
            if result := work(feed, self._client.labelled(feed.slug)):
                return result
            self.outcome.unchanged.append(feed.slug)
        except BrokenPipeError:
            raise
        except Exception as error:
            has_map = self._has_map(feed)
            if isinstance(error, NoSiteCoveredError) and (len(self._feeds) > 1 or has_map):
                what = "gives only the map" if has_map else "is skipped"
                log.warning("%s %s: %s", feed.slug, what, error)
                self.outcome.skipped.append(feed.slug)
            else:
                log.debug("%s failed", feed.slug, exc_info=True)
                self.outcome.failed[feed.slug] = error
        return None


def _is_overdue(build: Build, feed: Feed) -> bool:
    stamps = filter(None, (it.document(manifest_name(feed.slug), RunStamp) for it in build.trees))
    newest = max((datetime.fromisoformat(it.reference_time) for it in stamps), default=None)
    return bool(newest and overdue_runs(feed, newest, datetime.now(UTC)) >= OVERDUE_MODEL_RUNS)
