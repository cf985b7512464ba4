// Towns, as `[name, lat, lon, thousands of people]` with the largest first.

import { writeWithHalo } from "./canvas-layer.js";

const CITY_THOUSANDS = 400;
const APART_PX = 36;
const LETTER_PX = 7;

/** The smaller of two towns gives way, so that the map is as full at every zoom. */
export function paintTowns(context, view, towns) {
  const fewestThousands = 200 / 3 ** (view.zoom - 4);
  const drawn = [];
  context.textBaseline = "middle";
  context.textAlign = "left";
  for (const [name, lat, lon, thousands] of towns) {
    if (thousands < fewestThousands) break;
    if (!view.bounds.contains([lat, lon])) continue;
    const [x, y, isCity] = [view.x(lon), view.y(lat), thousands >= CITY_THOUSANDS];
    const isCrowding = (it) => Math.hypot((it.x - x) / 2, it.y - y) < APART_PX;
    const widthPx = 12 + LETTER_PX * name.length;
    if (drawn.some(isCrowding) || !view.claim(x - 4, y - 7, widthPx, 14)) continue;
    drawn.push({ x, y });
    context.font = view.font(isCity ? "600 12px" : "400 11px");
    writeWithHalo(context, view, name, x + 6, y, "town");
    context.beginPath();
    context.arc(x, y, isCity ? 2.5 : 1.8, 0, 2 * Math.PI);
    context.stroke();
    context.fill();
  }
}

const plain = (name) => name.normalize("NFD").replace(/[^a-z]/gi, "").toLowerCase();

/** Those whose name begins with the text: whole names first, then the largest. */
export function townsNamed(towns, text) {
  const wanted = plain(text);
  if (!wanted || /\d/.test(text)) return [];
  const found = towns.filter(([name]) => plain(name).startsWith(wanted));
  return found.sort(([a], [b]) => (plain(b) === wanted) - (plain(a) === wanted));
}
