// The pickers of layer, wind, model and day, and the warnings of an old forecast.

import { legend } from "../map/colours.js";
import { setDrawer } from "../map/drawer.js";
import { staleness } from "../map/freshness.js";
import { endMs } from "../map/hours.js";
import { chooseHour, hours, notify, onChange, shown, state, whenNew } from "../map/state.js";
import { pause } from "../map/timeline.js";
import { byId, fill, h, refill } from "../shared/dom.js";
import { HOUR_MS, units } from "../shared/format.js";
import { clauses, tr, trc } from "../shared/language.js";
import { age, dayPicker, showChoices } from "../soaring/days.js";
import { pinKey } from "../soaring/pins.js";
import { LAYERS, labelsOf, symbolOf } from "./layers.js";
import { calendarOf, clockHourOf, hourOfDay } from "./runs.js";
import { BEST_MODEL, NO_WIND, choose, isShown, readersCraft, shownRun } from "./state.js";
import { windName } from "./wind.js";

// Where the board has no timetable for a model: even a schedule of one run a day has then missed one.
const STALE_MS = 48 * HOUR_MS;

const switches = [...byId("overlays").querySelectorAll("input")];

const options = (pairs) => pairs.map(([value, label]) => h("option", { value }, label));

function layerChoice([value, { label, help }]) {
  const input = h("input", { type: "radio", name: "layer", value });
  return h("label", {}, input, h("span", {}, h("b", {}, label), h("small", {}, help)));
}

const drawMenus = whenNew(({ runs, windLevels, legends: { wind } }) => {
  const levels = windLevels.map((level) => [level.name, windName(level)]);
  const models = runs.map(({ model, label, cellKm }) => [model, `${label}, ${Math.round(cellKm)}\u00a0km`]);
  for (const menu of document.querySelectorAll("[name=wind]")) fill(menu, options([...levels, [NO_WIND, tr("No wind arrows")]]));
  fill(byId("model-menu"), options([[BEST_MODEL, tr("Each day’s finest")], ...models]));
  byId("model-choice").hidden = runs.length < 2;
  const shades = wind.shades.map(({ colour }, at) => [h("b", {}, labelsOf(wind)[at]), [colour]]);
  fill(byId("wind-legend"), legend("wind", tr("Arrows fly with the wind. Speeds are in {unit}.", { unit: symbolOf(wind) }), shades));
});

/** Each day's distance: at the chosen place, or else in the best part of the area. */
function distances() {
  const { conditions, manifest } = state;
  const atPlace = ({ day, model }) => conditions.distances.find((it) => it.day === day && (it.model ?? model) === model);
  const of = (day) => {
    // A launch's distance may be from another run than the map's, and so cover other hours.
    const { km, wholeDay = day.coveredShare >= 1 } = (conditions?.distances ? atPlace(day) : { km: day.bestKm }) ?? {};
    return { day: day.day, returnKm: km, wholeDay };
  };
  return manifest.days.map(of).filter(({ returnKm }) => Number.isFinite(returnKm));
}

function goToDay(day) {
  pause();
  chooseHour(hourOfDay(hours(), day, clockHourOf(state.atMs)));
}

const drawDays = whenNew((_manifest, day, conditions) => {
  const picker = dayPicker(calendarOf(hours()), day, goToDay, distances());
  const caption = h("p", { class: "days-caption" }, conditions?.distances ? tr("XC here") : tr("Best XC"), h("br"), tr("estimate"));
  byId("days").hidden = false;
  showChoices(byId("days"), [caption, picker]);
});

const LAYERS_FOR = {
  paraglider: tr("The layers are for a paraglider"),
  "hang-glider": tr("The layers are for a hang glider"),
  sailplane: tr("The layers are for a sailplane"),
};
const LAUNCHES_FOR = {
  paraglider: trc("after “The layers are for…;”", "the launches for your paraglider"),
  "hang-glider": trc("after “The layers are for…;”", "the launches for your hang glider"),
  sailplane: trc("after “The layers are for…;”", "the launches for your sailplane"),
};

const tellCraft = whenNew((maps, readers) => {
  const text = maps !== readers && `${clauses([LAYERS_FOR[maps], LAUNCHES_FOR[readers]])}.`;
  notify("craft", text, { action: [tr("OK"), () => notify("craft", null)] });
});

function draw() {
  const { hour } = shown();
  for (const part of document.querySelectorAll(".needs-forecast")) part.classList.toggle("is-idle", !hour);
  if (!hour) return;
  tellCraft(shownRun().craft, readersCraft());
  drawMenus(state.manifest, units());
  for (const menu of document.querySelectorAll("select[name]")) {
    if (menu.value !== state[menu.name]) menu.value = state[menu.name];
  }
  for (const input of byId("layers").querySelectorAll("input")) input.checked = input.value === state.layer;
  for (const input of switches) input.checked = isShown(input.value);
  drawDays(state.manifest, hour.day, state.conditions, units(), new Date().getUTCHours());
}

export function startControls() {
  refill(byId("layers"), Object.entries(LAYERS).map(layerChoice));
  fill(byId("layer-menu"), options(Object.entries(LAYERS).map(([name, { label }]) => [name, label])));
  fill(byId("pin-key"), pinKey());
  for (const picker of [byId("layers"), ...document.querySelectorAll("select[name]")]) {
    picker.addEventListener("change", ({ target }) => choose(target.name, target.value));
  }
  // A click from the keyboard has no count, and arrowing through the layers must not close the drawer.
  byId("layers").addEventListener("click", ({ detail }) => detail && setDrawer(false));
  byId("overlays").addEventListener("change", () =>
    choose("show", switches.filter((input) => input.checked).map((input) => input.value).join() || "none"),
  );
  onChange(draw);
}

/** Warns of a forecast that has run out, or of a run that the board calls stale. Nights have no hours. */
export function warning(all, nowMs) {
  if (!all.length) return null;
  if (endMs(all.at(-1)) <= nowMs) return staleness(all, nowMs);
  const run = shownRun();
  const listed = state.board?.index.runs.find(({ model }) => model === run?.model);
  const staleMs = listed ? Date.parse(listed.staleAt) - Date.parse(listed.referenceTime) : STALE_MS;
  const isStale = run && nowMs - Date.parse(run.referenceTime) > staleMs;
  return isStale ? tr("Stale: this run of {model} is {duration} old. Do not plan on it.", { model: run.label, duration: age(run) }) : null;
}
