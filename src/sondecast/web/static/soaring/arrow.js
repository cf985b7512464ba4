import { s } from "../shared/dom.js";

const CALM_BELOW_MPS = 1;

/** It flies with the wind, and north is up. A calm is a ring, and an unknown direction nothing. */
export function windArrow(x, y, { windMps, windFromDeg: fromDeg }) {
  if (windMps === null) return null;
  if (windMps < CALM_BELOW_MPS) return s("circle", { class: "calm", cx: x, cy: y, r: 2.5 });
  if (fromDeg === null) return null;
  const transform = `translate(${x} ${y}) rotate(${fromDeg})`;
  return s("path", { class: "arrow", d: "M0 6-4-5 0-2.8 4-5z", transform });
}
