// The published images on the map: the band's scores, and the radar's rain above them.

import { byId } from "../shared/dom.js";
import { theme } from "../shared/preferences.js";
import { worldY } from "./basemap.js";
import { themedPng } from "./palette.js";
import { imageAddress, notify, onChange, shown, state, update } from "./state.js";

export const leafletBounds = ([west, south, east, north]) =>
  L.latLngBounds([south, west], [north, east]);

class Picture {
  #canvas = document.createElement("canvas");
  #context = this.#canvas.getContext("2d", { willReadFrequently: true });
  #wanted = null;
  #drawnBounds = null;
  #request;

  constructor(map, name, zIndex) {
    this.name = name;
    map.createPane(name).style.zIndex = zIndex;
    this.#canvas.id = `${name}-picture`;
    const options = { pane: name, className: "picture" };
    this.overlay = L.svgOverlay(this.#canvas, map.getBounds(), options).addTo(map);
  }

  get isLoading() {
    return this.#canvas.classList.contains("is-loading");
  }

  /** With no path, it is cleared. */
  show(path, bounds) {
    const wanted = path ? `${path} ${theme()}` : null;
    if (wanted === this.#wanted) return;
    this.#wanted = wanted;
    this.#request?.abort();
    this.#request = new AbortController();
    this.#canvas.classList.toggle("is-loading", Boolean(path));
    notify(this.name, null);
    if (path) this.#load(path, bounds, this.#request.signal);
    else this.#draw(null);
  }

  /** Makes the next `show` try again, if the last one failed. */
  forgetFailure() {
    if (!this.#drawnBounds && !this.isLoading) this.#wanted = undefined;
  }

  /** Null while there is no picture to tell by. */
  covers({ lat, lon }) {
    if (!this.#drawnBounds) return null;
    const [west, south, east, north] = this.#drawnBounds;
    const across = ((lon - west + 360) % 360) / (east - west);
    const down = (worldY(lat) - worldY(north)) / (worldY(south) - worldY(north));
    const [x, y] = [across * this.#canvas.width, down * this.#canvas.height].map(Math.floor);
    return this.#context.getImageData(x, y, 1, 1).data[3] > 0;
  }

  async #load(path, bounds, signal) {
    const bitmap = await fetchBitmap(path, signal).catch(() => null);
    if (signal.aborted) return bitmap?.close();
    // After a failure the last picture goes too, or it would stand under this hour's name.
    this.#draw(bitmap, path, bounds);
    if (!bitmap) {
      const retry = () => (this.forgetFailure(), update());
      notify(this.name, `Could not load this hour’s ${this.name}.`, {
        tone: "bad",
        action: ["Try again", retry],
      });
    }
    this.#canvas.classList.remove("is-loading");
    update();
  }

  #draw(bitmap, path, bounds) {
    const canvas = Object.assign(this.#canvas, {
      width: bitmap?.width ?? 1,
      height: bitmap?.height ?? 1,
    });
    canvas.dataset.image = bitmap ? path : "";
    this.#drawnBounds = bitmap && bounds;
    if (!bitmap) return;
    this.#context.drawImage(bitmap, 0, 0);
    bitmap.close();
    this.overlay.setBounds(leafletBounds(bounds));
  }
}

async function fetchBitmap(path, signal) {
  const response = await fetch(imageAddress(path), { signal });
  if (!response.ok) return null;
  return createImageBitmap(new Blob([themedPng(await response.arrayBuffer())]));
}

export function addPictures(map) {
  const [scores, rain] = [new Picture(map, "scores", 310), new Picture(map, "radar", 320)];
  onChange(() => {
    const { hour, radar } = shown();
    scores.show((radar ?? hour)?.images[state.band], hour?.imageBounds);
    const rainImage = state.layers.includes("radar") ? radar?.rainImage : null;
    rain.show(rainImage, hour?.imageBounds);
    byId("stage").classList.toggle("has-radar", Boolean(rainImage));
    state.isDrawing = scores.isLoading;
  });
  return { scores, rain };
}
