// A Leaflet map that needs no tile server: outlines and towns are drawn from bundled files.

import "../vendor/leaflet.js";

import { fetchJson } from "../shared/loading.js";
import { onPreferenceChange } from "../shared/preferences.js";
import { tiles } from "../shared/site.js";
import { addCanvasLayer } from "./canvas-layer.js";
import { paintOutlines, unpackOutlines } from "./outlines.js";
import { paintTowns } from "./towns.js";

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
