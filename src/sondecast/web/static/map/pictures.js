// The published images on a map.

import { tr } from "../shared/language.js";
import { theme } from "../shared/preferences.js";
import { addCanvasLayer } from "./basemap.js";
import { colourText, recolouredPng } from "./colours.js";
import { latitudeAt, longitudeNear, worldY } from "./places.js";
import { imageAddress, notify, update } from "./state.js";

const SAMPLES_ACROSS = 16;

/** One model's image, in Web Mercator over `bounds`. It is clear where the model has no value. */
export class Sheet {
  constructor(bitmap, { key, path, overPath, bounds, model }) {
    Object.assign(this, { key, path, overPath, bounds, model });
    const canvas = Object.assign(document.createElement("canvas"), { width: bitmap.width, height: bitmap.height });
    this.context = canvas.getContext("2d", { willReadFrequently: true });
    this.context.drawImage(bitmap, 0, 0);
    bitmap.close();
  }

  /** A place as `[x, y]`, in pixels from the top left corner. */
  pixelAt({ lat, lon }) {
    const [[west, south, east, north], { width, height }] = [this.bounds, this.context.canvas];
    const across = (longitudeNear(lon, (west + east) / 2) - west) / (east - west);
    return [across * width, (height * (worldY(lat) - worldY(north))) / (worldY(south) - worldY(north))];
  }

  /** The other way round. */
  placeAt([x, y]) {
    const [[west, south, east, north], { width, height }] = [this.bounds, this.context.canvas];
    const down = worldY(north) + ((worldY(south) - worldY(north)) * y) / height;
    return { lat: latitudeAt(down), lon: west + ((east - west) * x) / width };
  }

  /** A pixel's colour, like `#aabbcc`, or null if it is clear or outside. */
  colourOf([x, y]) {
    const { width, height } = this.context.canvas;
    if (!(x >= 0 && x < width && y >= 0 && y < height)) return null;
    const [red, green, blue, alpha] = this.context.getImageData(Math.floor(x), Math.floor(y), 1, 1).data;
    return alpha ? colourText([red, green, blue]) : null;
  }

  covers(place) {
    return this.colourOf(this.pixelAt(place)) !== null;
  }

  /** Draws each of its copies round the world that is in view. */
  paint(context, view) {
    const [west, south, east, north] = this.bounds;
    const [top, bottom] = [view.y(north), view.y(south)];
    const firstTurn = 360 * Math.ceil((view.bounds.getWest() - east) / 360);
    for (let turn = firstTurn; west + turn < view.bounds.getEast(); turn += 360) {
      const [left, right] = [west, east].map((lon) => Math.round(view.x(lon + turn)));
      context.drawImage(this.context.canvas, left, top, right - left, bottom - top);
    }
  }
}

/** By the picture's name. */
const FAILURES = {
  scores: tr("Could not load this hour’s scores."),
  radar: tr("Could not load this hour’s radar."),
  layer: tr("Could not load this hour’s layer."),
  rain: tr("Could not load this hour’s rain."),
  hazards: tr("Could not load this hour’s hazards."),
};

/** Several models' images as one. A finer one hides a coarser, and its edge is lined. */
export class Picture {
  #canvas;
  #repaint;
  #wanted = "";
  #sheets = [];
  #seen = {};
  #request;

  /** `themed(colour)` gives the colour to show for a published one. */
  constructor(map, name, zIndex, themed) {
    Object.assign(this, { name, themed });
    this.#repaint = addCanvasLayer(map, name, zIndex, (context, view) => {
      const [coarsest, ...finer] = [...this.#sheets].reverse();
      coarsest?.paint(context, view);
      // The line is a shadow, which shows only round the edge. It is faint unless drawn twice.
      Object.assign(context, { shadowColor: view.colour("seam"), shadowBlur: 2 * view.sharpness });
      for (const sheet of finer.flatMap((it) => [it, it])) sheet.paint(context, view);
    });
    this.#canvas = map.getPane(name).querySelector("canvas");
    this.#canvas.id = `${name}-picture`;
    this.#canvas.classList.add("picture");
  }

  get isLoading() {
    return this.#canvas.classList.contains("is-loading");
  }

  /** Takes `{path, bounds, model}` for each image, the finest first, and any `overPath` to lay over it. With none, it is cleared. */
  show(images) {
    const keyed = images.map((image) => ({ ...image, key: `${image.path} ${image.overPath} ${theme()}` }));
    const wanted = keyed.map(({ key }) => key).join();
    if (wanted === this.#wanted) return;
    this.#wanted = wanted;
    this.#request?.abort();
    this.#request = new AbortController();
    this.#canvas.classList.toggle("is-loading", images.length > 0);
    notify(this.name, null);
    if (images.length) this.#load(keyed, this.#request.signal);
    else this.#draw([]);
  }

  /** Makes the next `show` try again, if the last one failed. */
  forgetFailure() {
    if (!this.#sheets.length && !this.isLoading) this.#wanted = undefined;
  }

  /** The image that is drawn uppermost, if there is one. */
  get topSheet() {
    return this.#sheets[0];
  }

  /** Null while there is no picture to tell by. */
  covers(place) {
    return this.#sheets.length ? this.#sheets.some((sheet) => sheet.covers(place)) : null;
  }

  /** The models that are uppermost somewhere in a box. */
  modelsIn(box) {
    if (this.#seen.box !== box) {
      const uppermost = (place) => this.#sheets.find((sheet) => sheet.covers(place))?.model;
      const places = this.#sheets.flatMap(({ bounds }) => placesInBoth(box, bounds));
      this.#seen = { box, models: [...new Set(places.map(uppermost).filter(Boolean))] };
    }
    return this.#seen.models;
  }

  async #load(images, signal) {
    // A longer step's image stays through several hours.
    const sheetOf = (image) => this.#sheets.find(({ key }) => key === image.key) ?? fetchSheet(image, this.themed, signal);
    const sheets = await Promise.all(images.map(sheetOf)).catch(() => []);
    if (signal.aborted) return;
    // After a failure all go: the last picture, or a coarser model, would stand under the wrong name.
    this.#draw(sheets);
    if (!sheets.length) {
      const retry = () => (this.forgetFailure(), update());
      notify(this.name, FAILURES[this.name], {
        tone: "bad",
        action: [tr("Try again"), retry],
      });
    }
    this.#canvas.classList.remove("is-loading");
    update();
  }

  #draw(sheets) {
    [this.#sheets, this.#seen] = [sheets, {}];
    this.#canvas.dataset.image = sheets.flatMap(({ path, overPath }) => [path, overPath].filter(Boolean)).join(" ");
    this.#repaint();
  }
}

/** Places spread evenly over what two boxes share. */
function placesInBoth(box, [west, south, east, north]) {
  const spread = (low, high) =>
    Array.from({ length: low < high ? SAMPLES_ACROSS : 0 }, (_, at) => low + ((high - low) * (at + 0.5)) / SAMPLES_ACROSS);
  const turn = longitudeNear((west + east) / 2, (box[0] + box[2]) / 2) - (west + east) / 2;
  const lons = spread(Math.max(box[0], west + turn), Math.min(box[2], east + turn));
  return spread(Math.max(box[1], south), Math.min(box[3], north)).flatMap((lat) => lons.map((lon) => ({ lat, lon })));
}

export async function fetchSheet(image, themed, signal) {
  const bitmapOf = async (path) => {
    const response = await fetch(imageAddress(path), { signal });
    if (!response.ok) throw new Error(`${path} gave ${response.status}`);
    return createImageBitmap(new Blob([recolouredPng(await response.arrayBuffer(), themed)]));
  };
  const [bitmap, over] = await Promise.all([image.path, image.overPath].filter(Boolean).map(bitmapOf));
  const sheet = new Sheet(bitmap, image);
  if (over) sheet.context.drawImage(over, 0, 0);
  over?.close();
  return sheet;
}
