// A Leaflet map that needs no tile server: outlines and towns are drawn from bundled files.

import "../vendor/leaflet.js";

import { tiles } from "../shared/links.js";
import { fetchJson } from "../shared/loading.js";
import { onPreferenceChange } from "../shared/preferences.js";

const NORTH_AMERICA = [[14, -140], [62, -52]];

export function createMap(element) {
  const isAnimated = !matchMedia("(prefers-reduced-motion: reduce)").matches;
  const map = L.map(element, {
    minZoom: 2,
    maxZoom: tiles ? 14 : 11,
    zoomSnap: 0.25,
    zoomAnimation: isAnimated,
    inertia: isAnimated,
    maxBounds: [[-85, -270], [85, 360]],
    attributionControl: false,
    zoomControl: false,
    keyboard: false,
    trackResize: false,
  });
  L.control.zoom({ position: "bottomleft" }).addTo(map);
  if (tiles) L.tileLayer(tiles.address).addTo(map);
  element.classList.toggle("has-tiles", Boolean(tiles));
  new ResizeObserver(() => map.invalidateSize()).observe(element);
  return map;
}

/** `load(bounds)` fetches the smallest file that covers them. `paintMore` draws on top. */
export function addBasemap(map, paintMore) {
  const basemap = { towns: [], region: null };
  let outlines;
  basemap.repaint = addCanvasLayer(map, "basemap", 350, (context, view) => {
    if (outlines) paintOutlines(context, view, outlines);
    // Tiles name their own towns.
    if (!tiles) paintTowns(context, view, basemap.towns);
    paintMore?.(context, view);
  });
  basemap.load = async (bounds) => {
    const region = L.latLngBounds(NORTH_AMERICA).contains(bounds) ? "north-america" : "world";
    if (region === basemap.region) return;
    basemap.region = region;
    try {
      const file = await fetchJson(new URL(`../vendor/basemap-${region}.json`, import.meta.url));
      [outlines, basemap.towns] = [unpackOutlines(file.outlines), file.towns];
    } catch (error) {
      basemap.region = null;
      throw error;
    }
    basemap.repaint();
    map.getContainer().dataset.basemap = region;
  };
  onPreferenceChange(basemap.repaint);
  return basemap;
}

// A canvas over the part of the map in view, painted again whenever the map comes to rest.

const MARGIN = 0.2; // Of the view on each side, so that a short drag shows no blank edge.

/** Web Mercator, from 0 to 1 across the world and down it. */
export const worldX = (lon) => (lon + 180) / 360;
export const worldY = (lat) => 0.5 - Math.asinh(Math.tan((lat * Math.PI) / 180)) / (2 * Math.PI);

/** Calls `paint(context, view)`, in CSS pixels. Returns a function that paints again. */
export function addCanvasLayer(map, paneName, zIndex, paint) {
  const pane = map.createPane(paneName);
  Object.assign(pane.style, { zIndex, pointerEvents: "none" });
  const canvas = document.createElement("canvas");
  // Leaflet moves and scales any element for us, as if it were an image.
  const overlay = L.svgOverlay(canvas, map.getBounds(), { pane: paneName }).addTo(map);

  function repaint() {
    const inView = map.getPixelBounds();
    const margin = inView.getSize().multiplyBy(MARGIN).round();
    const [corner, farCorner] = [inView.min.subtract(margin), inView.max.add(margin)];
    const { x: width, y: height } = farCorner.subtract(corner);
    const bounds = L.latLngBounds(map.unproject(corner), map.unproject(farCorner));
    const sharpness = Math.min(devicePixelRatio, 2);
    Object.assign(canvas, { width: width * sharpness, height: height * sharpness });
    overlay.setBounds(bounds);
    const context = canvas.getContext("2d");
    context.scale(sharpness, sharpness);
    const style = getComputedStyle(map.getContainer());
    const worldPx = 256 * 2 ** map.getZoom();
    const labels = [];
    paint(context, {
      /** Takes a box for a label, unless an earlier one is in the way. */
      claim(x, y, across, down) {
        const isInTheWay = (it) =>
          x < it.x + it.across && it.x < x + across && y < it.y + it.down && it.y < y + down;
        return !labels.some(isInTheWay) && labels.push({ x, y, across, down }) > 0;
      },
      width,
      height,
      bounds,
      corner,
      worldPx,
      zoom: map.getZoom(),
      x: (lon) => worldX(lon) * worldPx - corner.x,
      y: (lat) => worldY(lat) * worldPx - corner.y,
      colour: (name) => style.getPropertyValue(`--map-${name}`),
      font: (weightAndSize) => `${weightAndSize} ${style.fontFamily}`,
    });
  }

  map.on("moveend", repaint);
  return repaint;
}

export function writeWithHalo(context, view, text, x, y, colour) {
  Object.assign(context, { lineWidth: 3, lineJoin: "round", strokeStyle: view.colour("halo") });
  context.strokeText(text, x, y);
  context.fillStyle = view.colour(colour);
  context.fillText(text, x, y);
}

// Coasts, lakes, rivers and borders, from the steps that the build packs them in.

function unpackLine(steps) {
  const [xs, ys] = [[], []];
  for (let at = 0, east = 0, north = 0; at < steps.length; at += 2) {
    xs.push(worldX((east += steps[at]) / 100));
    ys.push(worldY((north += steps[at + 1]) / 100));
  }
  const extent = (values) => [Math.min(...values), Math.max(...values)];
  return { xs, ys, across: extent(xs), down: extent(ys) };
}

const unpackOutlines = (packed) =>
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
function paintOutlines(context, view, outlines) {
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

// Towns, as `[name, lat, lon, thousands of people, region]` with the largest first.

const CITY_THOUSANDS = 400;
const APART_PX = 36;
const LETTER_PX = 7;

/** Draws the towns. The smaller of two gives way, so that the map is as full at every zoom. */
function paintTowns(context, view, towns) {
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
