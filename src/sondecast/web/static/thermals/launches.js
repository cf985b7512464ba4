// The club's launches on the map, each with the board's verdict for the day, and the mark on the chosen place.

import { onMap } from "../map/basemap.js";
import { course } from "../map/places.js";
import { loader, notify, onChange, shown, state, update, whenNew } from "../map/state.js";
import { reveal } from "../map/viewpoint.js";
import { h } from "../shared/dom.js";
import { onUpdate } from "../shared/events.js";
import { HOUR_MS } from "../shared/format.js";
import { labelled, tr } from "../shared/language.js";
import { fetchJson } from "../shared/loading.js";
import { preference } from "../shared/preferences.js";
import { boardAddress, boardIndexAddress } from "../soaring/api.js";
import { KINDS, kindOf } from "../soaring/pins.js";
import { chooseLaunch, isShown, placeOf, readersCraft } from "./state.js";

const MOST_NAMED = 16;
const NAME_PX = { letter: 7.5, line: 18 };

/** The reader's craft, as addresses name it. Launches are judged for it, as on the board. */
export const craftParameter = (index) => (readersCraft() === index.craft ? null : readersCraft());

async function fetchBoard(day) {
  const index = await fetchJson(boardIndexAddress());
  // On a day that the board lacks, the launches still stand on the map, with no verdict.
  const listed = index.days.includes(day) ? day : index.days.at(-1);
  const { rows } = listed ? await fetchJson(boardAddress(listed, craftParameter(index))) : { rows: [] };
  const placed = rows.filter(({ launch }) => launch.latitude !== null);
  return { index, day, rows: listed === day ? placed : placed.map(({ launch }) => ({ launch })) };
}

/** The board's rows, the nearest to a place first, each with its course from there. */
export const launchesNear = (place) =>
  (state.board?.rows ?? []).map((row) => ({ ...row, ...course(place, placeOf(row.launch)) })).sort((a, b) => a.rangeKm - b.rangeKm);

function pinOf(map, row) {
  const { launch } = row;
  const open = () => {
    chooseLaunch(launch);
    reveal(map, placeOf(launch));
  };
  const label = labelled(launch.name, KINDS[kindOf(row)]);
  // Leaflet takes a string for HTML, so names go in as elements.
  const html = h("div", {}, h("i", { class: `pin pin-${kindOf(row)}` }), h("span", {}, launch.name));
  const icon = L.divIcon({ className: "launch-pin", iconSize: [28, 28], html });
  const pin = L.marker(onMap(map, placeOf(launch)), { icon, title: label, riseOnHover: true });
  pin.on("add", () => pin.getElement().setAttribute("aria-label", label));
  pin.on("click", open).on("keydown", ({ originalEvent: { key } }) => ["Enter", " "].includes(key) && open());
  return Object.assign(pin, { launch });
}

/** Names the pins in view, where there are few enough and a name has room. Only those take the focus. */
function arrange(map, pins) {
  for (const pin of pins) pin.setLatLng(onMap(map, placeOf(pin.launch)));
  const inView = pins.filter((pin) => map.getBounds().contains(pin.getLatLng()));
  const spots = inView.map((pin) => map.latLngToContainerPoint(pin.getLatLng()));
  const hasRoom = (pin) => {
    const { x, y } = spots[inView.indexOf(pin)];
    const widthPx = NAME_PX.letter * pin.launch.name.length + NAME_PX.line;
    return !spots.some((other, at) => inView[at] !== pin && other.x >= x && other.x - x < widthPx && Math.abs(other.y - y) < NAME_PX.line);
  };
  for (const pin of pins) {
    const isInView = inView.includes(pin);
    pin.getElement().classList.toggle("is-named", isInView && inView.length <= MOST_NAMED && hasRoom(pin));
    pin.getElement().tabIndex = isInView ? 0 : -1;
  }
}

/** Returns a function that tries again after a failure. */
export function addLaunches(map) {
  const loading = loader("board", (day) => day && fetchBoard(day));
  const pins = L.layerGroup().addTo(map);
  const chosen = L.marker([0, 0], { icon: L.divIcon({ className: "chosen-place", iconSize: [26, 26] }), interactive: false, keyboard: false });

  const drawPins = whenNew((board, isOn, isOtherDay) => {
    map.getPane("markerPane").classList.toggle("is-loading", isOtherDay);
    pins.clearLayers();
    for (const row of (isOn && board?.rows) || []) pinOf(map, row).addTo(pins);
    arrange(map, pins.getLayers());
  });
  const drawChosen = whenNew((point) => (point ? chosen.setLatLng(onMap(map, point)).addTo(map) : chosen.remove()));
  const takeTimetables = whenNew((index) => {
    const hoursOf = (run) => [run.model, (Date.parse(run.delayedAt) - Date.parse(run.referenceTime)) / HOUR_MS];
    if (index) state.overdueHours = Object.fromEntries(index.runs.map(hoursOf));
  });

  map.on("moveend", () => arrange(map, pins.getLayers()));
  onUpdate("soaring:updated", () => update({ launchNews: state.launchNews + 1 }));
  onChange(() => {
    const { board, point, view } = state;
    const day = shown().hour?.day;
    loading.load(day, state.launchNews, day && readersCraft(), preference("units"), preference("clock"));
    notify("launches", loading.failure && tr("Could not load the launches."), { action: [tr("Try again"), loading.retry] });
    takeTimetables(board?.index);
    drawPins(board, Boolean(day) && isShown("launches"), Boolean(board) && board.day !== day);
    drawChosen(day && point, view);
  });
  return loading.retry;
}
