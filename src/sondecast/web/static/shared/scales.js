// Axes for the pages' own small charts.

import { s } from "./dom.js";
import { number } from "./format.js";

export function scale([low, high], [from, to]) {
  return (value) => from + ((value - low) / (high - low || 1)) * (to - from);
}

/** About `count` round values in the unit that is shown, as `[SI value, shown value]` pairs. */
export function ticks([low, high], count, unit = { convert: (v) => v, toSi: (v) => v }) {
  const [first, last] = [unit.convert(low), unit.convert(high)];
  const rough = (last - first) / count || 1;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const found = [];
  for (let n = Math.ceil(first / step); n * step <= last; n++) {
    found.push([unit.toSi(n * step), Number((n * step).toPrecision(12))]);
  }
  return found;
}

/** Text that ends at `x`, and text whose middle is there. */
export const textBefore = (x, y, text) => s("text", { x, y, "text-anchor": "end" }, text);
export const textAround = (x, y, text) => s("text", { x, y, "text-anchor": "middle" }, text);

/** A line across a chart. */
export const levelLine = (className, [left, right], y) =>
  s("path", { class: className, d: `M${left} ${y}H${right}` });

/** A tick's shown value, with as many decimals as it has. */
export const tickText = (shown) => number(shown, `${shown}`.split(".")[1]?.length);

/** A vertical axis: a grid line for each of the `ticks`, with its value on the left. */
export function valueAxis(ticks, [left, right], y) {
  return ticks.map(([value, shown]) => [
    levelLine("grid", [left, right], y(value)),
    textBefore(left - 6, y(value) + 4, tickText(shown)),
  ]);
}

/** Path data through `[x, y]` points. A null lifts the pen, and a lone point is a dot. */
export function polyline(points) {
  const part = (point, n) =>
    point && `${points[n - 1] ? "L" : "M"}${point.map((v) => v.toFixed(1))}h0`;
  return points.map(part).filter(Boolean).join("");
}
