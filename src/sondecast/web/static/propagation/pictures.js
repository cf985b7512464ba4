// The band's scores on the map, and the radar's rain above them.

import { layersOf } from "../map/hours.js";
import { Picture } from "../map/pictures.js";
import { addRelief } from "../map/relief.js";
import { notify, onChange, shown, state } from "../map/state.js";
import { byId } from "../shared/dom.js";
import { tr } from "../shared/language.js";
import { hillPicture } from "./height.js";
import { themed } from "./palette.js";
import { shownBand } from "./state.js";

const lackText = (isForHill, values) =>
  isForHill
    ? tr("This hour was made without a picture for {band} on a hill. Click a place for its score.", values)
    : tr("This hour was made without a picture for {band}. Click a place for its score.", values);

export function addPictures(map) {
  const [scores, rain] = [new Picture(map, "scores", 310, themed), new Picture(map, "radar", 320, themed)];
  const showRelief = addRelief(map);
  onChange(() => {
    const { hour, radar } = shown();
    showRelief(state.layers.includes("relief") ? layersOf(hour) : []);
    const image = (layer, path) => ({ path, bounds: layer.imageBounds, model: layer.model });
    const measured = layersOf(hour).find((layer) => radar && layer.radar === radar);
    const hill = hour && hillPicture(shownBand());
    const images = layersOf(hour).map((layer) => {
      const { images } = layer === measured ? radar : layer;
      return { ...image(layer, images[state.band]), overPath: images[hill] };
    });
    const isWhole = images.every(({ path, overPath }) => path && (overPath || !hill));
    scores.show(isWhole ? images : []);
    notify("band-lack", !isWhole && lackText(hill, { band: shownBand().label }));
    const hasRain = Boolean(measured) && state.layers.includes("radar");
    rain.show(hasRain ? [image(measured, radar.rainImage)] : []);
    byId("stage").classList.toggle("has-radar", hasRain);
    state.isDrawing = scores.isLoading;
  });
  return { scores, rain };
}
