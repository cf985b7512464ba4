// The path page: asks for the link's path, and keeps the answer current.

import { credits } from "../shared/credits.js";
import { byId, fill, h } from "../shared/dom.js";
import { onTick, onUpdate } from "../shared/events.js";
import { units } from "../shared/format.js";
import { tr } from "../shared/language.js";
import { address, markSynthetic, onViewChange, setView } from "../shared/links.js";
import { fetchJson, showEmpty, showFailure, showLoading } from "../shared/loading.js";
import { onPreferenceChange, recall, remember } from "../shared/preferences.js";
import { glance, hourly, isPast, standardAir } from "./answer.js";
import { asker, isWhole, progress } from "./asking.js";
import {
  complain,
  form,
  linkedQuery,
  showAssumed,
  showQuery,
  swapEnds,
  typedQuery,
} from "./form.js";
import { drawRover, drawSide, drawnHour, linkedRover, showProgress } from "./why.js";
import { rainScatter } from "./storms.js";

const CARD_PADDING_PX = 18;
const RESIZE_PAUSE_MS = 200;

const answer = byId("answer");
const state = byId("state");
const ask = asker();
let shown = null;
let drawnFor, resizing;

/** Shows standard air at once, and then the hours. A quiet load keeps what is shown until it has them all. */
function load({ quietly = false } = {}) {
  const query = linkedQuery();
  if (!hasPath()) return ask(null), invite();
  if (!quietly) {
    clear();
    showLoading(state, tr("the path. New ground takes a moment to fetch"));
  }
  const use = (path) => {
    if (quietly && path.pendingHours && !shown?.path.pendingHours) return;
    shown = { path, query };
    fill(state);
    draw();
  };
  const fail = (error) => {
    if (error.status === 400) return clear(), complain(error);
    if (!shown) return showFailure(state, tr("this path"), error, () => load());
    if (isWhole(shown.path) && shown.path.rover?.moved === linkedRover()) return;
    byId("progress").hidden = byId("rover-progress").hidden = true;
    showFailure(state, tr("the rest of this path"), error, () => (fill(state), draw(), load({ quietly: true })));
  };
  return ask({ ...query, rover: linkedRover(), hours: quietly ? "some" : "none" }, use, fail);
}

function clear() {
  shown = null;
  answer.hidden = true;
  complain(null);
  fill(state);
  // The last path's pictures must not stand for this one's.
  for (const picture of answer.querySelectorAll("img")) picture.removeAttribute("src");
}

/** Tells whether the link has both ends, loaded or not, so that an early change is not lost. */
function hasPath() {
  const { from, to } = linkedQuery();
  return Boolean(from && to);
}

function invite() {
  clear();
  showEmpty(state, tr("Give both ends"), tr("A locator like EM13qc, or a position like 33.10,-96.62. Paths may be up to 1,000 km long."));
}

/** What a drawing depends on, besides the answer and the preferences. */
function circumstances() {
  return [answer.clientWidth, Math.floor(Date.now() / 3_600_000)].join();
}

function draw() {
  if (!shown) return;
  const { path, query } = shown;
  answer.hidden = false;
  const width = Math.max(320, Math.min(2000, answer.clientWidth - CARD_PADDING_PX));
  const hasExpired = path.hasForecast && path.hours.every(isPast);
  const notes = [...path.notes, ...(hasExpired ? [tr("The forecast is out of date.")] : [])];
  drawnFor = circumstances();
  markSynthetic(path.synthetic);
  showAssumed(path);
  fill(
    byId("summary"),
    notes.length > 0 && h("div", { class: "notice tone-warn", id: "notes" }, notes.map((note) => h("p", {}, note)), hilltopButtons(path)),
    glance(path),
  );
  showProgress(byId("progress"), path.pendingHours && progress(path), tr("Solving the hours"));
  announce(path.pendingHours ? tr("Standard air is shown. The hours follow.") : tr("The path is ready."));
  drawSide(path, { ...query, width });
  drawRover(path, { ...query, width });
  fill(
    byId("figures"),
    h("div", { class: "details" }, hourly(path, Math.min(width, 720), drawnHour(path), chooseHour), standardAir(path)),
    rainScatter(path),
    credits(path.models).map((credit) => h("p", { class: "muted small" }, credit)),
  );
}

function announce(words) {
  if (byId("announcement").textContent !== words) fill(byId("announcement"), words);
}

function chooseHour(hour) {
  setView({ hour });
  draw();
}

/** Each puts the highest point's position in the form, so that the link holds it and Back undoes it. */
function hilltopButtons(path) {
  const button = (side) => {
    const { name, hilltop } = path[side];
    const onclick = () => {
      form.elements[side].value = `${hilltop.latitude},${hilltop.longitude}`;
      form.requestSubmit();
    };
    const rise = units().height.text(hilltop.aboveCentreM);
    return h("button", { class: "button", type: "button", onclick }, tr("Move {station} {height} up, to its highest point", { station: name, height: rise }));
  };
  const hilly = ["from", "to"].filter((side) => path[side].hilltop);
  return hilly.length > 0 && h("p", { class: "row" }, hilly.map(button));
}

function redrawIfChanged() {
  if (drawnFor !== circumstances()) draw();
}

function follow() {
  const query = linkedQuery();
  // One's own end and equipment are the same from visit to visit.
  const own = { ...recall("path"), to: null, ...(query.band && { mhz: null }) };
  const given = Object.entries(query).filter(([, value]) => value);
  showQuery(query.from ? query : { ...own, ...Object.fromEntries(given) });
  if (!form.elements.from.value) offerStation();
  load();
}

/** The server tells the station's place only to a visitor with the key. */
async function offerStation() {
  const { from, band: choice } = form.elements;
  const shownBand = choice.value;
  const { place, band } = await fetchJson(address("api/path/station.json")).catch(() => ({}));
  if (!place || from.value) return;
  from.value = place;
  const asked = linkedQuery();
  if (band && !asked.band && !asked.mhz && choice.value === shownBand) choice.value = band;
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  remember("path", typedQuery());
  setView(typedQuery(), { push: true });
  load();
});
form.addEventListener("change", ({ target }) => {
  if (target.name === "band") form.elements.mhz.value = "";
  if (hasPath() && !["from", "to"].includes(target.name)) form.requestSubmit();
});
byId("swap").addEventListener("click", () => {
  swapEnds();
  if (hasPath()) form.requestSubmit();
});
byId("hour").addEventListener("change", ({ target }) => chooseHour(target.value));
byId("rover-ends").addEventListener("click", ({ target }) => {
  if (!target.value) return;
  setView({ rover: target.value === linkedRover() ? null : target.value });
  draw();
  load({ quietly: true });
});
addEventListener("resize", () => {
  clearTimeout(resizing);
  resizing = setTimeout(redrawIfChanged, RESIZE_PAUSE_MS);
});
onPreferenceChange((name) => (name === "units" ? follow() : draw()));
onViewChange(follow);
onTick(redrawIfChanged);
onUpdate("propagation:updated", () => shown && load({ quietly: true }));
follow();
