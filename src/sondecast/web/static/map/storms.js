// Rain scatter: fetching an hour's storms, and listing those that the reader can reach.

import { byId, h, refill } from "../shared/dom.js";
import { number, units, utcTime } from "../shared/format.js";
import { latestOnly } from "../shared/loading.js";
import { bearingText, course } from "./great-circle.js";
import { placeAt } from "./maidenhead.js";
import { notify } from "./notices.js";
import { setDrawer } from "./sidebar.js";
import { fetchStorms } from "./sources.js";
import { choosePoint, onChange, shown, state, update, whenNew } from "./state.js";
import { reveal } from "./viewpoint.js";

/** Strongest first, each with its `place`, and with its course if the reader has a locator. */
export function stormsFromHome() {
  const { storms, home } = state;
  return (storms?.storms ?? []).map((storm) => {
    const place = { ...placeAt(storm.latitude, storm.longitude), locator: storm.locator };
    const way = home ? course(home, place) : {};
    return { ...storm, ...way, place, isUsable: way.rangeKm <= storms.reachKm };
  });
}

function summary(usable) {
  const { storms, home } = state;
  if (!storms) return "Looking for storms…";
  if (!storms.isRainKnown) return "This hour has no rain data.";
  if (!storms.storms.length) return "No rain is heavy enough this hour.";
  if (!home) return "Set your locator for the bearing and range of each storm.";
  const found = usable.length === 1 ? "1 storm" : `${usable.length || "No"} storms`;
  return `${found} within ${units().distance.text(storms.reachKm)} of ${home.locator}.`;
}

function sourceNote(usable) {
  const { radarObservedAt } = state.storms;
  const forecast = "The model’s rain: real storms will stand elsewhere.";
  if (!radarObservedAt) return forecast;
  const mixed = usable.some(({ source }) => source === "model") ? ` * ${forecast}` : "";
  return `From the radar of ${utcTime(radarObservedAt)} UTC. Bearings are from true north.${mixed}`;
}

function table(map, usable) {
  const open = ({ place }) => {
    setDrawer(false);
    choosePoint(place);
    reveal(map, place);
  };
  const row = (storm) => {
    const button = { type: "button", "data-key": storm.place.text, onclick: () => open(storm) };
    const mark = state.storms.radarObservedAt && storm.source === "model" ? "*" : "";
    const cells = [
      h("button", button, storm.locator, mark),
      bearingText(storm.bearingDeg),
      units().distance.text(storm.rangeKm),
      number(storm.reflectivityDbz),
    ];
    return h("tr", {}, cells.map((cell) => h("td", {}, cell)));
  };
  const heads = ["Storm", "Bearing", "Range", "dBZ"].map((name) => h("th", { scope: "col" }, name));
  const parts = [h("thead", {}, h("tr", {}, heads)), h("tbody", {}, usable.map(row))];
  return h("table", { class: "table" }, parts);
}

/** Returns a function that tries again after a failure. */
export function startStorms(map) {
  const latest = latestOnly();
  let [attempt, failure] = [0, null];

  const load = whenNew((folder) => {
    const { hour, radar } = shown();
    [state.storms, failure] = [null, null];
    const fail = (error) => {
      failure = `Could not load the storms. ${error.message}`;
      update();
    };
    // With nothing to load, this only drops the answer that may be on its way.
    if (folder) latest(fetchStorms(hour, radar), (storms) => update({ storms }), fail);
    else latest(null, () => {});
  });
  const retry = () => {
    if (failure) attempt += 1;
    update();
  };

  const draw = whenNew((isOn) => {
    const usable = stormsFromHome().filter(({ isUsable }) => isUsable);
    const text = failure ?? summary(usable);
    byId("storms").hidden = !isOn;
    refill(
      byId("storms"),
      h("p", {}, text),
      usable.length > 0 && [table(map, usable), h("p", { class: "muted" }, sourceNote(usable))],
    );
    const isWorthSaying = isOn && (failure || (state.storms && !usable.length));
    const action = failure ? ["Try again", retry] : null;
    notify("storms", isWorthSaying && text, { tone: failure ? "bad" : "quiet", action });
  });

  onChange(() => {
    const { hour, radar } = shown();
    const isOn = Boolean(hour) && state.layers.includes("scatter");
    load(isOn && (radar ?? hour).folder, attempt);
    draw(isOn, state.storms, state.home, failure, units());
  });
  return retry;
}
