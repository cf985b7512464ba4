// The scales. They are the same for every band and hour, so colours can be compared.

import { byId, fill, h } from "../shared/dom.js";
import { units } from "../shared/format.js";
import { theme } from "../shared/preferences.js";
import { themed } from "./palette.js";
import { onChange, state, whenNew } from "./state.js";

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
