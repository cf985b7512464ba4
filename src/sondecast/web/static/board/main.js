// The launch board: every launch on one day.

import { TICK, byId, fill, h, icon, refill } from "../shared/dom.js";
import { onTick, onUpdate } from "../shared/events.js";
import { capitalised, dayName, units } from "../shared/format.js";
import { tr, trParts, trc, trn } from "../shared/language.js";
import { address, markSynthetic, onViewChange, setView, viewValue } from "../shared/links.js";
import {
  fetchJson,
  latestOnly,
  retryWhileShown,
  showEmpty,
  showFailure,
  showLoading,
} from "../shared/loading.js";
import { linkedPreferences, onPreferenceChange, preference } from "../shared/preferences.js";
import {
  boardAddress,
  boardIndexAddress,
  craftPicker,
  distancesAddress,
  linkCraft,
  ownCraft,
  subscriptions,
} from "../soaring/api.js";
import {
  chosenDay,
  dayPicker,
  distanceStrip,
  freshness,
  isPast,
  problemList,
  runChip,
  showChoices,
  showNoDay,
  showNotices,
  unreadDayNotice,
} from "../soaring/days.js";
import { STAR, keepPlace, placeToReturnTo } from "../soaring/device.js";
import {
  ORDERS,
  cardList,
  chosenRows,
  showsOnlyFavourites,
  showsOnlyGood,
  stripKey,
} from "./cards.js";

const FOLDED_MAP = "m9 4-6 2v14l6-2 6 2 6-2V4l-6 2zm0 0v14m6-12v14";
const REDRAW_EVERY_MS = 600_000;

const holder = byId("launches");
const list = cardList(holder, () => showsOnlyFavourites() && showRows());
const run = latestOnly();
const distances = distanceStrip(showDays);
let index, board, loadedAddress, showPins, hasFailed, drawnMoment;
let [place, mapFailures] = [placeToReturnTo(), 0];

async function fetchBoard(knownIndex) {
  const found = knownIndex ?? (await fetchJson(boardIndexAddress()));
  const day = chosenDay(found);
  const url = found.days.includes(day) ? boardAddress(day, ownCraft(found)) : null;
  return { found, url, rows: url && (await fetchJson(url)) };
}

function load(knownIndex) {
  if (!index) showLoading(holder, tr("the launches"));
  return run(fetchBoard(knownIndex), show, fail);
}

function loadAnother() {
  holder.setAttribute("aria-busy", "true");
  load(index);
}

function show({ found, url, rows }) {
  const isSame = url === loadedAddress && JSON.stringify(rows) === JSON.stringify(board);
  [index, loadedAddress, hasFailed] = [found, url, false];
  holder.removeAttribute("aria-busy");
  linkCraft(index);
  if (!isSame) [board, drawnMoment] = [rows, moment()];
  if (index.days.length) distances.load(distancesAddress(null, { craft: ownCraft(index) }));
  markSynthetic((board ?? index).synthetic);
  showFrame();
  if (board && !isSame) list.update(board);
  showRows();
  if (board && place) returnToPlace();
}

async function returnToPlace() {
  const wanted = place;
  place = null;
  await showPins?.catch(() => null); // The map pushes the cards down.
  list.returnTo(wanted);
}

/** A forecast that is on the screen stays there, with its age, while it cannot be renewed. */
function fail(error) {
  hasFailed = true;
  holder.removeAttribute("aria-busy");
  if (board && loadedAddress === boardAddress(chosenDay(index), ownCraft(index))) return;
  board = null;
  if (index) showFrame();
  showFailure(holder, tr("the launches"), error, () => load());
}

function showFrame() {
  const day = chosenDay(index);
  byId("tools").hidden = !board;
  if (!board) byId("map-holder").hidden = true;
  fill(byId("tally"));
  byId("title").textContent = day
    ? capitalised(dayName(day, { weekday: "long", day: "numeric", month: "long" }))
    : tr("Launches");
  showDays();
  refill(byId("craft"), craftPicker(index, loadAnother));
  const past =
    board && isPast(index, day) && h("p", { class: "notice tone-bad" }, tr("This day has passed."));
  const problems = problemList((board ?? index).problems, { open: !index.days.length });
  showNotices(byId("notices"), unreadDayNotice(index), past, problems);
  showRuns();
}

function showDays() {
  const day = chosenDay(index);
  const choose = (chosen) => {
    setView({ day: chosen }, { push: true });
    loadAnother();
  };
  showChoices(byId("days"), day && dayPicker(index, day, choose, distances.days()));
}

const pageLink = (path, words) => h("a", { href: address(path, linkedPreferences()) }, words);

function showRuns() {
  const clock = preference("clock") === "utc" ? tr("Times are UTC.") : tr("Times are each launch’s own.");
  const sinkMps = board?.rows.find((row) => row.outline)?.outline.sinkMps;
  const heights = sinkMps
    ? tr("Heights are above sea level, for a sink rate of {sink}.", { sink: units().sink.text(sinkMps) })
    : tr("Heights are above sea level.");
  const notes = h("p", {}, `${heights} ${clock}`);
  const scores = pageLink("flights/", tr("How the forecast does against our flights"));
  const oldestFirst = (a, b) => Date.parse(a.staleAt) - Date.parse(b.staleAt);
  fill(byId("runs"), [...index.runs].sort(oldestFirst).map(runChip));
  fill(byId("foot"), board && [stripKey(), notes, subscriptions(null, index), h("p", {}, scores)]);
}

function showRows() {
  if (!board) return showNothing();
  const rows = chosenRows(board.rows);
  byId("only-favourites").setAttribute("aria-pressed", showsOnlyFavourites());
  byId("only-good").setAttribute("aria-pressed", showsOnlyGood());
  byId("tally").textContent = tally(rows);
  showMap(rows);
  if (rows.length) list.show(rows);
  else if (viewValue("q"))
    showEmpty(holder, tr("No launch matches"), tr("None is called “{name}”.", { name: viewValue("q") }));
  else if (showsOnlyGood())
    showEmpty(holder, tr("No good hours"), tr("No launch has thermals without a hazard on this day."));
  else
    showEmpty(holder, tr("No favourites yet"), tr("Tap a launch’s star to keep it here, on this device."));
}

function showNothing() {
  if (index.days.length) showNoDay(holder, index);
  else if (index.problems.length)
    showEmpty(holder, tr("No forecast can be read"), tr("Launches appear here as soon as one can."));
  else
    showEmpty(
      holder,
      tr("No launch forecast yet"),
      trParts("Launches appear here as soon as a model’s run is published. See also {soaring} and {propagation}.", {
        soaring: pageLink("thermals/", trc("see also", "the soaring map")),
        propagation: pageLink("map/", trc("see also", "the propagation map")),
      }),
    );
}

function tally(rows) {
  const total = board.rows.length;
  const soarable = rows.filter((row) => row.outline?.hasThermals);
  const good = soarable.filter((row) => row.outline.goodHours).length;
  const shown =
    rows.length < total
      ? trn("{shown} of {count} launch", "{shown} of {count} launches", total, { shown: rows.length })
      : trn("{count} launch", "{count} launches", total);
  if (!soarable.length) return `${shown} · ${trc("launches", "none with thermals")}`;
  const withGood = good ? trc("launches", "{count} with good hours", { count: good }) : trc("launches", "none with good hours");
  return `${shown} · ${trc("launches", "{count} with thermals", { count: soarable.length })}, ${withGood}`;
}

async function showMap(rows) {
  const [isShown, { day }, map] = [viewValue("map") === "1", board, byId("map-holder")];
  byId("show-map").setAttribute("aria-pressed", isShown);
  map.hidden = !isShown;
  if (!isShown) return;
  if (!showPins) showLoading(map, tr("the map"));
  // A browser never asks again for a module that it once failed to get.
  const module = `./pins.js${mapFailures ? `?try=${mapFailures}` : ""}`;
  showPins ??= import(module).then(({ launchMap }) => launchMap(map));
  const draw = await showPins.catch(() => null);
  if (draw) return draw(rows, day);
  showFailure(map, tr("the map"), { message: tr("Check your signal.") }, () => location.reload());
  retryWhileShown(map, () => {
    [showPins, mapFailures] = [null, mapFailures + 1];
    if (board) showRows();
  });
}

/** Differs whenever the clock has changed what the cards should say. */
function moment() {
  return [Math.floor(Date.now() / REDRAW_EVERY_MS), ...index.runs.map(freshness)].join();
}

function tick() {
  if (!index) return hasFailed && load();
  showRuns();
  const isOvertaken = board && board.day !== chosenDay(index);
  if (hasFailed || isOvertaken || board?.rows.some((row) => row.isTorn)) load();
  if (!board || moment() === drawnMoment) return;
  drawnMoment = moment();
  showFrame();
  list.update(board);
  showRows();
}

function change(view) {
  setView(view);
  showRows();
}

function restoreTools() {
  byId("search").value = viewValue("q") ?? "";
  byId("sort").value = ORDERS.has(viewValue("sort")) ? viewValue("sort") : "";
}

byId("only-favourites").prepend(icon(STAR));
byId("only-good").prepend(icon(TICK));
byId("show-map").prepend(icon(FOLDED_MAP));
byId("search").oninput = ({ target }) => change({ q: target.value });
byId("sort").onchange = ({ target }) => change({ sort: target.value });
byId("only-favourites").onclick = () =>
  change({ only: showsOnlyFavourites() ? null : "favourites" });
byId("only-good").onclick = () => change({ good: showsOnlyGood() ? null : "1" });
byId("show-map").onclick = () => change({ map: viewValue("map") === "1" ? null : "1" });
onViewChange(() => {
  restoreTools();
  loadAnother();
});
onPreferenceChange((name) => name === "theme" || loadAnother());
onTick(tick);
addEventListener("pagehide", () => keepPlace(place ?? list.place()));
restoreTools();
load().then(() => onUpdate("soaring:updated", () => load()));
