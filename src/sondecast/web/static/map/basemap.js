// A Leaflet map that needs no tile server: outlines and towns are drawn from bundled files.

import "../vendor/leaflet.js";

import { tr } from "../shared/language.js";
import { tiles } from "../shared/links.js";
import { FetchError } from "../shared/loading.js";
import { onPreferenceChange } from "../shared/preferences.js";
import { loadTiles, loadedTiles } from "./atlas.js";
import { longitudeNear, worldX, worldY } from "./places.js";

export const BASEMAP_CREDIT = ["Natural Earth", "© OpenStreetMap", "GeoNames", tiles?.credit].filter(Boolean).join(" · ");

/** Leaflet's bounds as `[west, south, east, north]`. */
export const boxOf = (bounds) => [bounds.getWest(), bounds.getSouth(), bounds.getEast(), bounds.getNorth()];

/** A place as Leaflet's `[lat, lon]`, on the side of the date line that the map is looking at. */
export const onMap = (map, { lat, lon }) => [lat, longitudeNear(lon, map.getCenter().lng)];

export function createMap(element) {
  const isAnimated = !matchMedia("(prefers-reduced-motion: reduce)").matches;
  const map = L.map(element, {
    minZoom: 2,
    maxZoom: tiles ? 14 : 11,
    zoomSnap: 0.25,
    zoomAnimation: isAnimated,
    inertia: isAnimated,
    maxBounds: [[-85, -540], [85, 540]],
    attributionControl: false,
    zoomControl: false,
    keyboard: false,
    trackResize: false,
  });
  L.control.zoom({ position: "bottomleft", zoomInTitle: tr("Zoom in"), zoomOutTitle: tr("Zoom out") }).addTo(map);
  if (tiles) L.tileLayer(tiles.address).addTo(map);
  element.classList.toggle("has-tiles", Boolean(tiles));
  new ResizeObserver(() => map.invalidateSize()).observe(element);
  return map;
}

/**
 * Returns `repaint`, and `load`, which fetches the tiles in view, and from then on follows the view.
 * `paintMore` draws on top. `onLoad` is given the error of a load that failed, else nothing.
 */
export function addBasemap(map, { paintMore, onLoad } = {}) {
  const repaint = addCanvasLayer(map, "basemap", 350, (context, view) => {
    const pieces = loadedTiles(boxOf(view.bounds), view.zoom);
    for (const piece of pieces) paintOutlines(context, view, piece);
    // The operator's tiles name their own towns.
    if (!tiles) paintTowns(context, view, pieces);
    paintMore?.(context, view);
  });
  const { dataset } = map.getContainer();
  let newest = 0;
  async function load() {
    // Leaflet adds a listener only once.
    map.on("moveend", load);
    const mine = ++newest;
    delete dataset.basemap;
    let failure;
    try {
      if ((await loadTiles(boxOf(map.getBounds()), map.getZoom())) || mine === 1) repaint();
    } catch (error) {
      if (!(error instanceof FetchError)) throw error;
      failure = error;
      repaint();
    }
    if (mine !== newest) return;
    dataset.basemap = failure ? "failed" : "drawn";
    onLoad?.(failure);
  }
  onPreferenceChange(repaint);
  return { repaint, load };
}

// A canvas over the part of the map in view, painted again whenever the map comes to rest.

const MARGIN = 0.2; // Of the view on each side, so that a short drag shows no blank edge.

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
    const isFree = (x, y, across, down) =>
      !labels.some((it) => x < it.x + it.across && it.x < x + across && y < it.y + it.down && it.y < y + down);
    paint(context, {
      /** Whether no label is in a box. */
      isFree,
      /** Takes a box for a label, unless an earlier one is in the way. */
      claim: (x, y, across, down) => isFree(x, y, across, down) && labels.push({ x, y, across, down }) > 0,
      width,
      height,
      bounds,
      corner,
      worldPx,
      sharpness,
      zoom: map.getZoom(),
      x: (lon) => worldX(lon) * worldPx - corner.x,
      /** Of the longitude's copy that is nearest to the middle of the view. */
      nearX: (lon) => worldX(longitudeNear(lon, map.getCenter().lng)) * worldPx - corner.x,
      y: (lat) => worldY(lat) * worldPx - corner.y,
      colour: (name) => style.getPropertyValue(`--map-${name}`),
      font: (weightAndSize) => `${weightAndSize} ${style.fontFamily}`,
    });
  }

  map.on("moveend", repaint);
  map.on("drag", () => overlay.getBounds().contains(map.getBounds()) || repaint());
  return repaint;
}

export function writeWithHalo(context, view, text, x, y, colour) {
  Object.assign(context, { lineWidth: 3, lineJoin: "round", strokeStyle: view.colour("halo") });
  context.strokeText(text, x, y);
  context.fillStyle = view.colour(colour);
  context.fillText(text, x, y);
}

// Coasts, lakes, rivers and borders.

function pathOf(lines = [], { corner, width, height, worldPx }, turns) {
  const [path, left] = [new Path2D(), corner.x - turns * worldPx];
  const overlaps = ([low, high], start, size) =>
    high * worldPx >= start && low * worldPx <= start + size;
  for (const { xs, ys, across, down } of lines) {
    if (!overlaps(across, left, width) || !overlaps(down, corner.y, height)) continue;
    xs.forEach((x, at) => path[at ? "lineTo" : "moveTo"](x * worldPx - left, ys[at] * worldPx - corner.y));
  }
  return path;
}

/** Drawn over the scores. The sea is only tinted, as the best ducts lie over it. */
function paintOutlines(context, view, { box: [west, south, east, north], turns, outlines }) {
  // On whole pixels, so that no seam shows between two tiles.
  const whole = (px) => Math.round(px * view.sharpness) / view.sharpness;
  const [left, top, right, bottom] = [view.x(west), view.y(north), view.x(east), view.y(south)].map(whole);
  context.save();
  context.beginPath();
  context.rect(left, top, right - left, bottom - top);
  context.clip();
  const lines = (name) => pathOf(outlines[name], view, turns);
  const [land, lakes] = [lines("land"), lines("lakes")];
  const sea = new Path2D(land);
  sea.rect(0, 0, view.width, view.height);
  context.fillStyle = view.colour("water");
  context.fill(sea, "evenodd");
  context.fill(lakes, "evenodd");

  const stroke = (path, colour, lineWidth) => {
    Object.assign(context, { strokeStyle: view.colour(colour), lineWidth, lineJoin: "round" });
    context.stroke(path);
  };
  if (view.zoom >= 6) stroke(lines("rivers"), "river", 0.8);
  stroke(lakes, "border", 0.6);
  stroke(lines("states"), "border", 0.8);
  stroke(lines("countries"), "coast", 1.2);
  // Ducts hug the coast, and their colours would swallow a plain line.
  stroke(land, "coast-edge", 3);
  stroke(land, "coast", 1);
  context.restore();
}

// Towns, as `[name, lat, lon, thousands of people]`.

const CITY_THOUSANDS = 400;
const APART_PX = 36;
const LETTER_PX = 7;

/** Draws the towns. The smaller of two gives way, so that the map is as full at every zoom. */
function paintTowns(context, view, pieces) {
  const fewestThousands = 200 / 3 ** (view.zoom - 4);
  const towns = pieces
    .flatMap(({ towns: its, turns }) => its.map(([name, lat, lon, size]) => [name, lat, lon + 360 * turns, size]))
    .sort((a, b) => b[3] - a[3]);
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
