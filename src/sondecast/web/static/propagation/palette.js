// The score's colours in each theme, and their legend. The published images have the light ones.

import { filledWith, legend, shadeOf } from "../map/colours.js";
import { onChange, state, whenNew } from "../map/state.js";
import { byId, fill, h } from "../shared/dom.js";
import { units } from "../shared/format.js";
import { tr, trc, withOwnMarks } from "../shared/language.js";
import { theme } from "../shared/preferences.js";
import { isOnHill } from "./height.js";
import { marginScale } from "./margins.js";

// Each tier keeps its hue. By night, ordinary air is the darkest and the best air the brightest.
const BY_NIGHT = {
  "#5f6b85": "#56607f", "#8490a8": "#434d67", "#aab4c6": "#333c50",
  "#d3dbe3": "#252e3a", "#e4ebea": "#212b31", "#eff3e4": "#212d29",
  "#dcedc4": "#27392a", "#bfe0a0": "#31502f",
  "#f6e36b": "#78722b", "#f9c74a": "#a0862b", "#f7a438": "#c8862a",
  "#ee6f2e": "#e0672a", "#d63c2f": "#e8453c",
  "#b01d6f": "#ee58ab", "#6e1287": "#dba4ff",
};

export const TIER_NAMES = {
  poor: trc("propagation", "poor"),
  normal: trc("propagation", "normal"),
  enhanced: trc("propagation", "enhanced"),
  strong: trc("propagation", "strong"),
  exceptional: trc("propagation", "exceptional"),
};

export const themed = (colour) => (theme() === "dark" && BY_NIGHT[colour]) || colour;

/** Styles for a box that is filled with a score's colour, and has the score written on it. */
export function scoreStyle(shades, score) {
  if (score == null) return {};
  return filledWith(themed(shadeOf(shades, score).colour));
}

// The scales. They are the same for every band and hour, so colours can be compared.

const colourOf = ({ colour }) => themed(colour);

function scoreScale({ tiers, scoreLegend }) {
  const parts = Object.entries(tiers).map(([name, from], at, all) => {
    const to = all[at + 1]?.[1] ?? Infinity;
    const label = h("span", {}, h("b", {}, `${from}`), ` ${TIER_NAMES[name]}`);
    return [label, scoreLegend.filter(({ lowest }) => lowest >= from && lowest < to).map(colourOf)];
  });
  const title = isOnHill()
    ? tr("Score on a hill, in the duct: an index, not a probability")
    : tr("Score on the ground: an index, not a probability");
  return legend("score", title, parts);
}

function rainScale({ rainLegend }) {
  const { symbol, convert } = units().rain;
  const label = ({ lowest }) => h("b", {}, withOwnMarks(`${+convert(lowest).toPrecision(lowest < 1 ? 1 : 2)}`));
  return legend(
    "rain",
    `${tr("Radar rain")}, ${symbol}`,
    rainLegend.map((shade) => [label(shade), [colourOf(shade)]]),
  );
}

export function startLegend() {
  const draw = whenNew((manifest, hasRain, isCoverage) =>
    fill(byId("legends"), manifest && [isCoverage ? marginScale() : scoreScale(manifest), hasRain && rainScale(manifest)]),
  );
  // The rain's scale stays for hours with no radar, or the map would jump as they play.
  onChange(() => draw(state.manifest, state.layers.includes("radar"), Boolean(state.coverage), theme(), units(), state.height));
}
