// Shaded relief: the models' own ground, as light and shade over the forecast's colours.

import { onPreferenceChange, theme } from "../shared/preferences.js";
import { addCanvasLayer } from "./basemap.js";
import { Sheet } from "./pictures.js";
import { imageAddress } from "./state.js";

// As `[red, green, blue, opacity]`. Slopes must show, and yet leave each colour its legend's.
const INKS = {
  light: { shade: [50, 38, 22, 110], light: [255, 255, 255, 70], water: [60, 130, 200, 60] },
  dark: { shade: [0, 0, 0, 130], light: [225, 235, 250, 50], water: [20, 60, 120, 70] },
};
const LEVEL = 128;
const COATS = 4;
// Compression leaves level ground a grey or two out.
const NEARLY_LEVEL = 0.03;

/** Turns the published greys into light and shade, in place. Water is published half clear. */
function ink(pixels, inks) {
  for (let at = 0; at < pixels.length; at += 4) {
    const [slope, cover] = [pixels[at] / LEVEL - 1, pixels[at + 3]];
    const isLand = cover > 192;
    const colour = isLand ? inks[slope < 0 ? "shade" : "light"] : inks.water;
    for (let channel = 0; channel < 3; channel++) pixels[at + channel] = colour[channel];
    pixels[at + 3] = colour[3] * (isLand ? Math.abs(slope) - NEARLY_LEVEL : cover > 64);
  }
}

async function fetchRelief({ relief, imageBounds }) {
  const response = await fetch(imageAddress(relief));
  if (!response.ok) throw new Error(`${relief} gave ${response.status}`);
  const blob = await response.blob();
  const [cover, shading] = await Promise.all(
    [0, 1].map(async () => new Sheet(await createImageBitmap(blob), { bounds: imageBounds })),
  );
  const { width, height } = shading.context.canvas;
  const image = shading.context.getImageData(0, 0, width, height);
  ink(image.data, INKS[theme()]);
  shading.context.putImageData(image, 0, 0);
  return { cover, shading };
}

/** Fills the models' area with one colour. Water is half clear, so it takes several coats. */
function paintPlain(context, view, drawn) {
  for (const { cover } of drawn.flatMap((it) => Array(COATS).fill(it))) cover.paint(context, view);
  Object.assign(context, { globalCompositeOperation: "source-in", fillStyle: view.colour("ground") });
  context.fillRect(0, 0, view.width, view.height);
}

/**
 * Returns `show(layers)`, which takes an hour's layers or a run, the finest first. `hasPlain` hides
 * the hatching of no data under the pictures, for those that are clear where a value is nothing.
 */
export function addRelief(map, { hasPlain = false } = {}) {
  let [layers, wanted, drawn] = [[], "", []];
  const repaintPlain = hasPlain && addCanvasLayer(map, "plain", 300, (context, view) => paintPlain(context, view, drawn));
  const repaint = addCanvasLayer(map, "relief", 335, (context, view) => {
    context.imageSmoothingQuality = "high";
    for (const { cover, shading } of [...drawn].reverse()) {
      // A finer model's ground takes the place of a coarser one's.
      context.globalCompositeOperation = "destination-out";
      cover.paint(context, view);
      context.globalCompositeOperation = "source-over";
      shading.paint(context, view);
    }
  });
  const canvas = map.getPane("relief").querySelector("canvas");
  canvas.id = "relief";

  async function show(newLayers) {
    layers = newLayers.filter((layer) => layer?.relief);
    const names = layers.map(({ relief }) => relief).join(" ");
    const mine = `${names} ${theme()}`;
    if (mine === wanted) return;
    wanted = mine;
    // The forecast can be read without it, so a failure only leaves the map flat.
    const loaded = await Promise.all(layers.map(fetchRelief)).catch(() => []);
    if (mine !== wanted) return;
    drawn = loaded;
    canvas.dataset.image = loaded.length ? names : "";
    repaint();
    if (hasPlain) repaintPlain();
  }

  onPreferenceChange(() => show(layers));
  return show;
}
