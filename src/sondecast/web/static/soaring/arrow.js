import { s } from "../shared/dom.js";

/** It flies with the wind, and north is up. Without a direction it is a ring. */
export function windArrow(x, y, fromDeg) {
  if (fromDeg === null) return s("circle", { class: "calm", cx: x, cy: y, r: 2.5 });
  const transform = `translate(${x} ${y}) rotate(${fromDeg})`;
  return s("path", { class: "arrow", d: "M0 6-4-5 0-2.8 4-5z", transform });
}
