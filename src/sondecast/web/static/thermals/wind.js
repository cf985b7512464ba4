// The wind as arrows that fly with it, each with its speed.

import { addCanvasLayer, writeWithHalo } from "../map/basemap.js";
import { shadeOf } from "../map/colours.js";
import { longitudeNear } from "../map/places.js";
import { imageAddress, loader, notify, onChange, shown, state, whenNew } from "../map/state.js";
import { units } from "../shared/format.js";
import { tr } from "../shared/language.js";
import { fetchBytes } from "../shared/loading.js";
import { theme } from "../shared/preferences.js";
import { CALM_BELOW_MPS } from "../soaring/wording.js";
import { NO_WIND, shownRun } from "./state.js";

const [SPEED_STEP_MPS, DIRECTION_STEP_DEG, ABSENT_BYTE] = [0.2, 2, 255];
const APART_PX = 58;
const ARROW = "M0 11L-5 1.5H-1.4V-10H1.4V1.5H5Z";

export function windName({ name, heightM }) {
  if (heightM === null) return { ground: tr("Wind at the ground"), climb: tr("Wind in the climb") }[name];
  return tr("Wind at {height}", { height: units().altitude.text(heightM) });
}

/** `{windMps, windFromDeg}` of one tile of the `arrows`, or null where it has none. */
export function windOf({ bytes, rows, columns }, row, column) {
  const [speed, direction] = [0, 1].map((plane) => bytes[(plane * rows + row) * columns + column]);
  return speed === ABSENT_BYTE ? null : { windMps: speed * SPEED_STEP_MPS, windFromDeg: direction * DIRECTION_STEP_DEG };
}

function paintArrow(context, view, x, y, { windMps, windFromDeg }) {
  const { shades } = state.manifest.legends.wind;
  const isCalm = windMps < CALM_BELOW_MPS;
  const shape = new Path2D(isCalm ? "" : ARROW);
  if (isCalm) shape.arc(0, 0, 2.5, 0, 2 * Math.PI);
  const size = Math.min(1.15, 0.7 + windMps / 25);
  context.save();
  context.translate(x, y);
  context.rotate((windFromDeg * Math.PI) / 180);
  context.scale(size, size);
  // Two rims, so that it shows on the palest layer and on the darkest.
  for (const [strokeStyle, lineWidth] of [["rgb(255 255 255 / 75%)", 3.5], ["#1b2530", 1.5]]) {
    Object.assign(context, { strokeStyle, lineWidth, lineJoin: "round" }).stroke(shape);
  }
  context.fillStyle = (shadeOf(shades, windMps) ?? shades[0]).colour;
  context.fill(shape);
  context.restore();
  // Under an arrow that lies flat, and beside one that stands.
  const isFlat = Math.abs(Math.sin((windFromDeg * Math.PI) / 180)) > Math.SQRT1_2;
  if (!isCalm) writeWithHalo(context, view, units().wind.digits(windMps), x + (isFlat ? 0 : 14), y + (isFlat ? 13 : 0), "town");
}

/** `isFree` tells where the outlines' canvas, which lies exactly over this one, has no name. */
function paint(context, view, isFree) {
  const { arrows } = state;
  if (!arrows) return;
  const { rows, columns, bounds: [west, south, east, north] } = arrows;
  const middle = (west + east) / 2;
  const turn = longitudeNear(middle, view.bounds.getCenter().lng) - middle;
  const [left, top] = [view.x(west + turn), view.y(north)];
  const [across, down] = [(view.x(east + turn) - left) / columns, (view.y(south) - top) / rows];
  /** Every so many tiles, with the same margin on both sides. */
  const spaced = (count, px) => {
    const stride = Math.ceil(APART_PX / px);
    return Array.from({ length: Math.ceil(count / stride) }, (_, at) => at * stride + (((count - 1) % stride) >> 1));
  };
  Object.assign(context, { font: view.font("600 10px"), textAlign: "center", textBaseline: "middle" });
  for (const row of spaced(rows, down)) {
    for (const column of spaced(columns, across)) {
      const [x, y, wind] = [left + (column + 0.5) * across, top + (row + 0.5) * down, windOf(arrows, row, column)];
      if (!(wind && x > 0 && y > 0 && x < view.width && y < view.height)) continue;
      // It steps aside for a town's name, by less than would mislead.
      const aside = [0, -12, 12].find((px) => isFree(x - 8, y + px - 8, 28, 24));
      if (aside !== undefined) paintArrow(context, view, x, y + aside, wind);
    }
  }
}

/** Fetches one level of an hour's winds. A host that knows no ranges sends them all. */
export async function fetchArrows(hour, level) {
  const { arrows, imageBounds } = shownRun();
  const size = 2 * arrows.rows * arrows.columns;
  const start = size * state.manifest.windLevels.findIndex(({ name }) => name === level);
  const sent = await fetchBytes(imageAddress(hour.wind), { headers: { Range: `bytes=${start}-${start + size - 1}` } });
  const bytes = sent.length > size ? sent.subarray(start, start + size) : sent;
  return { ...arrows, bounds: imageBounds, name: `${hour.wind} ${level}`, bytes };
}

/** Returns `retry`, for after a failure, and `avoid(view)`, to call whenever the towns have been drawn. */
export function addWind(map) {
  let isFree = () => true;
  const paintAgain = addCanvasLayer(map, "wind", 345, (context, view) => paint(context, view, isFree));
  const repaint = whenNew(paintAgain);
  const canvas = Object.assign(map.getPane("wind").querySelector("canvas"), { id: "wind-arrows" });
  canvas.classList.add("picture");
  const loading = loader("arrows", (name) => name && fetchArrows(shown().hour, state.wind));
  onChange(() => {
    const { hour } = shown();
    const name = Boolean(hour) && state.wind !== NO_WIND && `${hour.wind} ${state.wind}`;
    if (!name) state.arrows = null;
    loading.load(name);
    // The last hour's arrows stay while the next load, and fade if that takes long.
    const isLoading = name && !loading.failure && state.arrows?.name !== name;
    canvas.classList.toggle("is-loading", isLoading);
    canvas.dataset.wind = state.arrows?.name ?? "";
    state.isDrawing ||= isLoading;
    notify("wind", loading.failure && tr("Could not load this hour’s wind."), { tone: "bad", action: [tr("Try again"), loading.retry] });
    repaint(state.arrows, theme(), units());
  });
  const avoid = (view) => {
    ({ isFree } = view);
    paintAgain();
  };
  return { retry: loading.retry, avoid };
}
