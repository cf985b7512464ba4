// The layers' values at the chosen place: exact from the server, or else read from the pictures' colours.

import { channels, shadeOf } from "../map/colours.js";
import { stepHolding, validMs } from "../map/hours.js";
import { fetchSheet } from "../map/pictures.js";
import { state } from "../map/state.js";
import { h } from "../shared/dom.js";
import { number, units } from "../shared/format.js";
import { tr, trc } from "../shared/language.js";
import { FetchError } from "../shared/loading.js";
import { distanceText } from "../soaring/days.js";
import { windText } from "../soaring/wording.js";
import { LAYERS, labelsOf, symbolOf, themed } from "./layers.js";
import { NO_WIND, choose } from "./state.js";
import { fetchArrows, windName, windOf } from "./wind.js";

const [NONE, NOT_KNOWN] = [trc("a layer’s value", "none"), tr("not known")];

/** For each picture: its variable, how a value is written, and what a clear pixel means. */
const MEASURES = {
  thermals: { variable: "thermal_mps", text: (it) => units().climb.text(it), clear: NONE },
  top: { variable: "top_m", text: (it) => units().altitude.text(it), clear: NONE },
  height: { variable: "height_m", text: (it) => units().altitude.text(it), clear: NONE },
  cumulus: { variable: "cumulus_base_m", text: (it) => units().altitude.text(it), clear: NONE },
  cloud: { variable: "cloud_percent", text: (it) => `${number(it)}\u00a0%`, clear: trc("the sky", "clear") },
  rain: { variable: "rain_mm_h", text: (it) => units().rain.text(it), clear: tr("dry") },
  shear: { variable: "buoyancy_shear_ratio", text: (it) => number(it, 1), clear: tr("no thermals") },
  convergence: { variable: "convergence_mps", text: (it) => units().sink.text(it), clear: NOT_KNOWN },
  distance: { variable: "distance_km", text: (it) => units().distance.text(it), clear: NONE },
};
const OVERDEVELOPED = ["storms", "overdevelopment"];
// A value lies on a shade's edge when the two differ only by the arithmetic.
const EDGE = 1e-9;

// A reading is `{text, colour}`. It has no colour where the picture is clear.

function markOf(name, { values, hazards }) {
  if (name !== "cumulus") return null;
  const marked = hazards.some((kind) => OVERDEVELOPED.includes(kind)) ? "overdeveloped" : values.is_blue && "blue";
  return state.manifest.legends.cumulus.marks.find((mark) => mark.name === marked);
}

function exactReading(name, step) {
  const { variable, text, clear } = MEASURES[name];
  const [value, mark] = [step.values[variable] ?? null, markOf(name, step)];
  if (mark) return { text: tr(mark.label), colour: mark.colour };
  if (value === null) return { text: ["cloud", "rain", "thermals"].includes(name) ? NOT_KNOWN : clear };
  return { text: text(value), colour: shadeOf(state.manifest.legends[name].shades, value + EDGE)?.colour };
}

function rangeText(low, high) {
  if (!high) return trc("more than", "over {low}", { low });
  if (!low) return trc("less than", "under {high}", { high });
  return low.startsWith("−") ? tr("{low} to {high}", { low, high }) : `${low}–${high}`;
}

/** The range that a colour of a picture stands for. Some browsers blur a canvas's colours a little. */
function readingOfColour(scale, colour, clear) {
  if (!colour) return { text: clear };
  const away = (it) => Math.hypot(...channels(it.colour).map((channel, at) => channel - channels(colour)[at]));
  const nearest = [...scale.shades, ...scale.marks].reduce((best, it) => (away(it) < away(best) ? it : best));
  if (nearest.label) return { text: tr(nearest.label), colour: nearest.colour };
  const [low, high] = labelsOf(scale).slice(scale.shades.indexOf(nearest));
  return { text: `${rangeText(low, high)}\u00a0${symbolOf(scale)}`.trim(), colour: nearest.colour };
}

/** What an export can say of a place at one hour, in the form of the server's answer. */
export async function readPictures(point, hour) {
  const colourIn = async (name) => {
    const sheet = await fetchSheet({ path: hour.images[name], bounds: hour.imageBounds }, (it) => it);
    return [name, sheet.colourOf(sheet.pixelAt(point)), sheet];
  };
  const level = state.wind === NO_WIND ? "climb" : state.wind;
  const read = Promise.all([...Object.keys(MEASURES), "hazards"].filter((name) => hour.images[name]).map(colourIn)).catch(() => {
    throw new FetchError(tr("Its pictures could not be fetched. Check your signal."), 0);
  });
  const [colours, arrows] = await Promise.all([read, fetchArrows(hour, level)]);
  const [[, , sheet]] = colours;
  const [[x, y], { width, height }] = [sheet.pixelAt(point), sheet.context.canvas];
  const tile = [(y / height) * arrows.rows, (x / width) * arrows.columns].map(Math.floor);
  return { hours: [{ ...hour, colours: Object.fromEntries(colours), winds: { [level]: windOf(arrows, ...tile) } }] };
}

function readingOf(name, step) {
  const { conditions, manifest } = state;
  if (step.colours) return name in step.colours && readingOfColour(manifest.legends[name], step.colours[name], MEASURES[name].clear);
  if (!step.values) return false;
  if (name !== "distance") return exactReading(name, step);
  const km = conditions.distances.find(({ model, day }) => model === step.model && day === step.day)?.km ?? null;
  const reading = exactReading(name, { values: { distance_km: km } });
  const isWhole = manifest.days.find(({ day }) => day === step.day).coveredShare >= 1;
  return km !== null ? { ...reading, text: `≈\u00a0${distanceText(km, isWhole)}\u00a0${units().distance.symbol}` } : reading;
}

/** The wind at the arrows' level, or else in the climb. The server leaves the heights to the sounding. */
function windAt(step) {
  const winds = step.winds ?? {
    ground: { windMps: step.values.wind_mps, windFromDeg: step.values.wind_from_deg },
    climb: { windMps: step.values.climb_wind_mps, windFromDeg: step.values.climb_wind_from_deg },
  };
  const isKnown = (name) => Number.isFinite(winds[name]?.windMps);
  const name = [state.wind, "climb", "ground"].find(isKnown);
  if (!name) return null;
  const level = state.manifest.windLevels.find((it) => it.name === name);
  const text = windText(winds[name].windMps, winds[name].windFromDeg);
  return h("div", {}, h("small", {}, windName(level)), h("b", {}, text));
}

/** An hour's hazards in words: all of them from the server, or the one that the picture shows. */
function hazardsAt(step) {
  const { conditions: { forecast }, manifest: { legends } } = state;
  const judged = forecast?.models[0].hours.find(({ at }) => Date.parse(at) === validMs(step));
  const names = step.colours?.hazards ? [readingOfColour(legends.hazards, step.colours.hazards).text] : judged?.hazards;
  return names?.length > 0 && h("p", {}, tr("This hour: {hazards}", { hazards: names.join(", ") }));
}

/** Each layer's value at the shown hour, on a button that shows that layer. */
export function valueButtons() {
  const step = stepHolding(state.conditions.hours, state.atMs);
  if (!step?.values && !step?.colours) return null;
  const button = ([layer, { label }]) => {
    const rain = layer === "cloud" && readingOf("rain", step);
    const reading = rain?.colour ? rain : readingOf(layer, step);
    if (!reading) return null;
    const attributes = { type: "button", "data-key": layer, "aria-pressed": `${layer === state.layer}`, onclick: () => choose("layer", layer) };
    const swatch = h("i", { style: reading.colour ? { background: themed(reading.colour) } : {} });
    return h("button", attributes, h("small", {}, swatch, label), h("b", {}, reading.text));
  };
  return [hazardsAt(step), Object.entries(LAYERS).map(button), windAt(step)];
}

/** Colours an hour of the timeline as the shown layer is at the chosen place. */
export function stepStyle(step) {
  const colour = step?.values && state.layer !== "distance" && readingOf(state.layer, step).colour;
  return colour ? { background: themed(colour) } : {};
}
