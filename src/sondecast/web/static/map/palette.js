// The score's colours in each theme, and their legend. The published images have the light ones.

import { byId, fill, h } from "../shared/dom.js";
import { units } from "../shared/format.js";
import { theme } from "../shared/preferences.js";
import { onChange, state, whenNew } from "./state.js";

// Each tier keeps its hue. By night, ordinary air is the darkest and the best air the brightest.
const BY_NIGHT = {
  "#5f6b85": "#56607f", "#8490a8": "#434d67", "#aab4c6": "#333c50",
  "#d3dbe3": "#252e3a", "#e4ebea": "#212b31", "#eff3e4": "#212d29",
  "#dcedc4": "#27392a", "#bfe0a0": "#31502f",
  "#f6e36b": "#78722b", "#f9c74a": "#a0862b", "#f7a438": "#c8862a",
  "#ee6f2e": "#e0672a", "#d63c2f": "#e8453c",
  "#b01d6f": "#ee58ab", "#6e1287": "#dba4ff",
};
const SIGNATURE_BYTES = 8;
const PLTE = 0x504c5445;

const themed = (colour) => (theme() === "dark" && BY_NIGHT[colour]) || colour;

const channels = (colour) => [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));

/** Styles for a box that is filled with a score's colour, and has the score written on it. */
export function scoreStyle(legend, score) {
  if (score == null) return {};
  const background = themed(legend.findLast(({ lowest }) => lowest <= score).colour);
  const [red, green, blue] = channels(background).map((each) => (each / 255) ** 2.2);
  const isLight = 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.179;
  return { background, color: isLight ? "#000" : "#fff" };
}

/** Rewrites a PNG's palette, which costs nothing beside repainting millions of pixels. */
export function themedPng(png) {
  const [bytes, words] = [new Uint8Array(png), new DataView(png)];
  // A chunk is its length, type, content and checksum.
  let typeAt = SIGNATURE_BYTES + 4;
  while (words.getUint32(typeAt) !== PLTE) typeAt += 12 + words.getUint32(typeAt - 4);
  const endAt = typeAt + 4 + words.getUint32(typeAt - 4);
  for (let at = typeAt + 4; at < endAt; at += 3) {
    const colour = `#${(words.getUint32(at) >>> 8).toString(16).padStart(6, "0")}`;
    bytes.set(channels(themed(colour)), at);
  }
  words.setUint32(endAt, crc32(bytes.subarray(typeAt, endAt)));
  return bytes;
}

function crc32(bytes) {
  let crc = ~0;
  for (const byte of bytes) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return ~crc;
}

// The scales. They are the same for every band and hour, so colours can be compared.

const swatch = ({ colour }) => h("i", { style: { background: themed(colour) } });

function scale(name, title, parts) {
  const part = ([label, shades]) =>
    h("li", {}, h("span", { class: "swatches" }, shades.map(swatch)), label);
  return h(
    "div",
    { class: `legend legend-${name}` },
    h("p", {}, title),
    h("ol", {}, parts.map(part)),
  );
}

function scoreScale({ tiers, scoreLegend }) {
  const parts = Object.entries(tiers).map(([name, from], at, all) => {
    const to = all[at + 1]?.[1] ?? Infinity;
    const label = h("span", {}, h("b", {}, `${from}`), ` ${name}`);
    return [label, scoreLegend.filter(({ lowest }) => lowest >= from && lowest < to)];
  });
  return scale("score", "Score: an index, not a probability", parts);
}

function rainScale({ rainLegend }) {
  const { symbol, convert } = units().rain;
  const label = ({ lowest }) => h("b", {}, `${+convert(lowest).toPrecision(lowest < 1 ? 1 : 2)}`);
  return scale(
    "rain",
    `Radar rain, ${symbol}`,
    rainLegend.map((shade) => [label(shade), [shade]]),
  );
}

export function startLegend() {
  const draw = whenNew((manifest, hasRain) =>
    fill(byId("legends"), manifest && [scoreScale(manifest), hasRain && rainScale(manifest)]),
  );
  // The rain's scale stays for hours with no radar, or the map would jump as they play.
  onChange(() => draw(state.manifest, state.layers.includes("radar"), theme(), units()));
}
