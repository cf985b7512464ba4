// Rain scatter: fetching an hour's storms, and listing those that the reader can reach.

import { setDrawer } from "../map/drawer.js";
import { layersOf } from "../map/hours.js";
import { bearingText, course, placeAt, ringAround } from "../map/places.js";
import { choosePoint, loader, notify, onChange, shown, state, whenNew } from "../map/state.js";
import { reveal } from "../map/viewpoint.js";
import { byId, h, refill, table } from "../shared/dom.js";
import { number, units, utcTime } from "../shared/format.js";
import { tr, trc, trn } from "../shared/language.js";
import { fetchStorms, shownBand } from "./state.js";

const RINGS = 8;

/** How near a storm must be on the band that is shown. */
export const reachKm = () => state.storms.bandReachKm?.[state.band] ?? state.storms.reachKm;

/** Strongest first, each with its `place`, and with its course if the reader has a locator. */
export function stormsFromHome() {
  const { storms, home } = state;
  return (storms?.storms ?? []).map((storm) => {
    const place = { ...placeAt(storm.latitude, storm.longitude), locator: storm.locator };
    const way = home ? course(home, place) : {};
    return { ...storm, ...way, place, isUsable: way.rangeKm <= reachKm() };
  });
}

/** The share of the reader's reach that the picture covers, or null while there is no picture. */
function coveredShare(scores) {
  if (scores.covers(state.home) === null) return null;
  // Each ring stands for the same area.
  const ring = (_, n) => ringAround(state.home, reachKm() * Math.sqrt((n + 0.5) / RINGS));
  const places = Array.from({ length: RINGS }, ring).flat();
  return places.filter(([lat, lon]) => scores.covers({ lat, lon })).length / places.length;
}

function summary(usable, scores) {
  const { storms, home } = state;
  if (!storms) return tr("Looking for storms…");
  if (!storms.isRainKnown) return tr("This hour has no rain data.");
  const isRadarAlone = shown().hour.rainSource === "unknown";
  if (!home && storms.storms.length) return tr("Set your locator for the bearing and range of each storm.");
  if (!home) {
    return isRadarAlone
      ? tr("No rain in the radar’s area is heavy enough this hour.")
      : tr("No rain in the forecast’s area is heavy enough this hour.");
  }
  const reach = { distance: units().distance.text(reachKm()), locator: home.locator, band: shownBand().label };
  const withinReach =
    reachKm() < storms.reachKm
      ? tr("within {distance} of {locator}, the reach on {band}", reach)
      : tr("within {distance} of {locator}", reach);
  return countText(usable.length, coveredShare(scores), isRadarAlone, withinReach);
}

function countText(count, share, isRadarAlone, withinReach) {
  const values = { withinReach, percent: Math.max(1, Math.floor(100 * share)) };
  if (share === 0 && !count) {
    return isRadarAlone
      ? tr("There is no rain data {withinReach}. It is outside the radar’s area.", values)
      : tr("There is no rain data {withinReach}. It is outside the forecast’s area.", values);
  }
  if (share === 1 && !isRadarAlone) {
    return count ? trn("{count} storm {withinReach}.", "{count} storms {withinReach}.", count, values) : tr("No storms {withinReach}.", values);
  }
  const covered =
    share === null || isRadarAlone
      ? tr("The rain data covers perhaps only a part of the area {withinReach}.", values)
      : tr("The rain data covers {percent}\u00a0% of the area {withinReach}.", values);
  const found = count
    ? trn("That part has {count} storm.", "That part has {count} storms.", count)
    : tr("That part has no rain that is heavy enough.");
  return `${covered} ${found}`;
}

function sourceNote(usable) {
  const { radarObservedAt } = state.storms;
  const forecast = tr("The model’s rain: real storms will stand elsewhere.");
  if (!radarObservedAt) return forecast;
  const mixed = usable.some(({ source }) => source === "model") ? ` * ${forecast}` : "";
  return tr("From the radar of {time} UTC. Bearings are from true north.", { time: utcTime(radarObservedAt) }) + mixed;
}

function stormTable(map, usable) {
  const open = ({ place }) => {
    setDrawer(false);
    choosePoint(place);
    reveal(map, place);
  };
  const row = (storm) => {
    const button = { type: "button", "data-key": storm.place.text, onclick: () => open(storm) };
    const mark = state.storms.radarObservedAt && storm.source === "model" ? "*" : "";
    return [
      h("button", button, storm.locator, mark),
      bearingText(storm.bearingDeg),
      units().distance.text(storm.rangeKm),
      number(storm.reflectivityDbz),
    ];
  };
  return table({ class: "table" }, [tr("Storm"), tr("Bearing"), trc("distance", "Range"), "dBZ"], usable.map(row));
}

/** `scores` is the picture on the map. Returns a function that tries again after a failure. */
export function startStorms(map, scores) {
  const loading = loader("storms", (folders) => {
    state.storms = null;
    return folders && fetchStorms(shown().hour, shown().radar);
  });

  const draw = whenNew((isOn) => {
    const usable = stormsFromHome().filter(({ isUsable }) => isUsable);
    const failure = loading.failure && `${tr("Could not load the storms.")} ${loading.failure.message}`;
    const text = failure ?? (isOn ? summary(usable, scores) : "");
    byId("storms").hidden = !isOn;
    refill(
      byId("storms"),
      h("p", {}, text),
      usable.length > 0 && [stormTable(map, usable), h("p", { class: "muted" }, sourceNote(usable))],
    );
    const isWorthSaying = isOn && (failure || (state.storms && !usable.length));
    const action = failure ? [tr("Try again"), loading.retry] : null;
    notify("storms", isWorthSaying && text, { tone: failure ? "bad" : "quiet", action });
  });

  onChange(() => {
    const { hour, radar } = shown();
    const isOn = Boolean(hour) && state.layers.includes("scatter");
    loading.load(isOn && [radar, ...layersOf(hour)].map((layer) => layer?.folder).join());
    draw(isOn, state.storms, state.home, state.band, scores.isLoading, loading.failure, units());
  });
  return loading.retry;
}
