// Coasts, lakes, rivers and borders, from the steps that the build packs them in.

import { worldX, worldY } from "./canvas-layer.js";

function unpackLine(steps) {
  const [xs, ys] = [[], []];
  for (let at = 0, east = 0, north = 0; at < steps.length; at += 2) {
    xs.push(worldX((east += steps[at]) / 100));
    ys.push(worldY((north += steps[at + 1]) / 100));
  }
  const extent = (values) => [Math.min(...values), Math.max(...values)];
  return { xs, ys, across: extent(xs), down: extent(ys) };
}

export const unpackOutlines = (packed) =>
  Object.fromEntries(Object.entries(packed).map(([name, lines]) => [name, lines.map(unpackLine)]));

function pathOf(lines, { corner, width, height, worldPx }) {
  const path = new Path2D();
  const overlaps = ([low, high], start, size) =>
    high * worldPx >= start && low * worldPx <= start + size;
  for (const left of [corner.x - worldPx, corner.x, corner.x + worldPx]) {
    for (const { xs, ys, across, down } of lines) {
      if (!overlaps(across, left, width) || !overlaps(down, corner.y, height)) continue;
      xs.forEach((x, at) => {
        path[at ? "lineTo" : "moveTo"](x * worldPx - left, ys[at] * worldPx - corner.y);
      });
    }
  }
  return path;
}

/** Drawn over the scores. The sea is only tinted, as the best ducts lie over it. */
export function paintOutlines(context, view, outlines) {
  const [land, lakes] = [pathOf(outlines.land, view), pathOf(outlines.lakes, view)];
  const sea = new Path2D(land);
  sea.rect(0, 0, view.width, view.height);
  context.fillStyle = view.colour("water");
  context.fill(sea, "evenodd");
  context.fill(lakes, "evenodd");

  const stroke = (path, colour, lineWidth) => {
    Object.assign(context, { strokeStyle: view.colour(colour), lineWidth, lineJoin: "round" });
    context.stroke(path);
  };
  if (view.zoom >= 6) stroke(pathOf(outlines.rivers, view), "river", 0.8);
  stroke(lakes, "border", 0.6);
  stroke(pathOf(outlines.states, view), "border", 0.8);
  stroke(pathOf(outlines.countries, view), "coast", 1.2);
  // Ducts hug the coast, and their colours would swallow a plain line.
  stroke(land, "coast-edge", 3);
  stroke(land, "coast", 1);
}
