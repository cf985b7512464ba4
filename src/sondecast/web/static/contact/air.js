// The model's columns along the path, each as its curve of M against height.

import { timeText } from "../contacts/wording.js";
import { credits } from "../shared/credits.js";
import { h, s } from "../shared/dom.js";
import { units } from "../shared/format.js";
import { tr } from "../shared/language.js";
import { polyline, scale, textAround, ticks, valueAxis } from "../shared/scales.js";

const HEIGHT_PX = 260;
const MARGINS_PX = { left: 44, top: 20, bottom: 24 };
const LANE_PX = 72;
const SHOWN_M = 2000;
// M rises by about 240 over the height shown, in standard air.
const LANE_M_UNITS = 260;

export function airSection(air, widthPx) {
  const count = Math.min(air.columns.length, Math.floor((widthPx - MARGINS_PX.left) / LANE_PX));
  const step = (air.columns.length - 1) / Math.max(1, count - 1);
  const columns = Array.from({ length: count }, (_, lane) => air.columns[Math.round(lane * step)]);
  const ducts = air.columns.filter(({ duct }) => duct?.isTrapping).length;
  const key = (name, text) => h("span", { class: "key" }, h("span", { class: name }), text);
  const total = air.columns.length;
  const share = ducts
    ? tr("A duct in {count} of {total} columns.", { count: ducts, total })
    : tr("No duct in its {total} columns.", { total });
  const source = `${air.model}, ${timeText(air.validAt)} UTC. ${share}`;
  // The map keeps a column's ducts, but not its levels.
  const hasPicture = air.columns.some(({ heightM, duct }) => heightM.length || duct);
  return [
    h("div", {}, h("h2", {}, tr("The air along the path")), h("p", { class: "muted" }, source)),
    hasPicture && drawing(columns, widthPx),
    hasPicture && h(
      "p",
      { class: "row small muted" },
      columns.some(({ heightM }) => heightM.length) && key("key-curve", tr("Modified refractivity M, rising to the right")),
      key("key-duct", tr("Duct: M falls with height, and traps signals")),
      columns.some(({ duct }) => duct && !duct.isTrapping) && key("key-layer", tr("Steep layer")),
    ),
    credits(air.licences).map((credit) => h("p", { class: "small muted" }, credit)),
  ];
}

function drawing(columns, widthPx) {
  const { height, distance } = units();
  const grounds = columns.map(({ groundM }) => groundM);
  const tops = columns.map(({ groundM, duct }) => groundM + (duct ? duct.topM + 200 : 0));
  const range = [Math.min(0, ...grounds), Math.max(Math.min(...grounds) + SHOWN_M, Math.max(...grounds) + 800, ...tops)];
  const foot = HEIGHT_PX - MARGINS_PX.bottom;
  const y = scale(range, [foot, MARGINS_PX.top]);
  const lanePx = (widthPx - MARGINS_PX.left) / columns.length;
  const lane = (column, index) => {
    const [left, width] = [MARGINS_PX.left + index * lanePx + 2, lanePx - 4];
    const box = (name, lowM, highM) =>
      s("rect", { class: name, x: left, width, y: y(highM), height: Math.max(1, y(lowM) - y(highM)) });
    const { groundM, duct } = column;
    const levels = upTo(column, range[1]);
    const least = Math.min(...levels.map(([m]) => m));
    const span = Math.max(LANE_M_UNITS, ...levels.map(([m]) => m - least));
    const x = scale([least, least + span], [left + 8, left + width - 4]);
    return [
      duct && box(duct.isTrapping ? "duct" : "layer", groundM + duct.baseM, groundM + duct.topM),
      box("earth", range[0], groundM),
      s("path", { class: "curve", d: polyline(levels.map(([m, metres]) => [x(m), y(metres)])) }),
      textAround(left + width / 2, foot + 17, distance.text(column.distanceKm)),
    ];
  };
  const label = tr("Modified refractivity against height, at places along the path");
  return s(
    "svg",
    { class: "air", width: widthPx, height: HEIGHT_PX, role: "img", "aria-label": label },
    s("text", { x: 0, y: 10 }, tr("{unit} above sea level", { unit: height.symbol })),
    valueAxis(ticks(range, 5, height), [MARGINS_PX.left, widthPx], y),
    columns.map(lane),
  );
}

/** `[M, height]` pairs, cut off at a height. */
function upTo({ heightM, mUnits }, topM) {
  const above = heightM.findIndex((metres) => metres > topM);
  const levels = mUnits.map((m, at) => [m, heightM[at]]);
  if (above < 1) return levels;
  const across = scale([heightM[above - 1], heightM[above]], [mUnits[above - 1], mUnits[above]]);
  return [...levels.slice(0, above), [across(topM), topM]];
}
